package acceptance_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

// Sprinter's pace depends on a field, and an action moves it too.
type Sprinter struct {
	throng.Entity
	Name string `net:"all"`
	Wind
	Dashes int
}

type (
	Wind struct {
		Stamina float64 `net:"owner"`
	}
	Dash struct{}
)

func sprint(body throng.Body, w *Wind, input any, delta float64) {
	switch in := input.(type) {
	case Steer:
		body.Move(throng.Vec3{X: float64(in.X), Z: float64(in.Z)}.Scale(delta * (1 + w.Stamina/10)))
		w.Stamina = max(0, w.Stamina-delta/7)
	case Dash:
		body.Move(body.Rotation().Forward().Scale(0.3))
	}
}

type track struct {
	*throngtest.Client
	w    *throngtest.World
	id   throng.ID
	wind *Wind
}

func newTrack(t *testing.T, kind throng.Kind, options throngtest.Options, link throngtest.Link) *track {
	game := throng.NewGame("track")
	throng.Register[Sprinter](game, kind)
	throng.OnInput(game, func(s *Sprinter, t *throng.Tick, in Steer) { sprint(s, &s.Wind, in, t.Delta) })
	throng.OnAction(game, func(s *Sprinter, t *throng.Tick, in Dash) {
		s.Dashes++
		sprint(s, &s.Wind, in, t.Delta)
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{X: 0.123456, Z: -3}, Sprinter{Wind: Wind{3}})
	})
	r := &track{w: throngtest.NewWith(t, game, options)}
	r.Client, r.id = play(r.w, "Ada", link)
	r.wind = client.Predict(r.Client.Client, sprint)
	r.w.Run(2 * time.Second)
	return r
}

func (r *track) server(f func(*Sprinter)) {
	throngtest.With(r.w, r.id, func(s *Sprinter, _ *throng.Tick) { f(s) })
}

func (r *track) roam(t *testing.T, turns int) {
	for i := range turns {
		way := geom.FromYaw(float64(i * i)).Forward().Scale(5)
		must(t, r.SetInput(&Steer{float32(way.X), float32(way.Z)}))
		must(t, r.Act(Dash{}, geom.Probe{}))
		r.w.Step(17)
	}
}

func (r *track) agrees(t *testing.T) {
	t.Helper()
	must(t, r.SetInput(nil))
	r.w.Run(2 * time.Second)
	r.server(func(s *Sprinter) {
		near(t, "metres from the server's", r.Avatar().Pose().Position.Distance(s.Position()), 0, 1e-9)
		same(t, "stamina", r.wind.Stamina, s.Stamina)
	})
}

var far = throngtest.Link{Delay: 150 * time.Millisecond}

func TestOnACleanLinkPredictionIsImmediateAndNeedsNoCorrection(t *testing.T) {
	for kind, options := range map[throng.Kind]throngtest.Options{{}: {}, {Rotation: throng.WholeRotation}: {Workers: 4}, {Precision: 0.1}: {Churn: true}} {
		r := newTrack(t, kind, options, far)
		corrections := r.Stats().Corrections
		start := r.Avatar().Pose().Position
		must(t, r.SetInput(Steer{X: 6}))
		r.w.Step(1)
		near(t, "metres on the first frame", r.Avatar().Pose().Position.X-start.X, 0.07, 0.06)
		r.roam(t, 20)
		r.server(func(s *Sprinter) { s.Name = "a field that is not predicted" })
		r.roam(t, 20)
		r.agrees(t)
		r.server(func(s *Sprinter) { same(t, "dashes", s.Dashes, 40) })
		same(t, "corrections", r.Stats().Corrections-corrections, 0)
	}
}

func TestAfterAShoveItConvergesSmoothlyWithinARoundTripAnd200ms(t *testing.T) {
	for _, trip := range []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, 500 * time.Millisecond} {
		r := newTrack(t, throng.Kind{}, throngtest.Options{}, throngtest.Link{Delay: trip / 2})
		must(t, r.SetInput(Steer{X: 6}))
		r.w.Run(time.Second)
		r.server(func(s *Sprinter) {
			s.SetPosition(s.Position().Add(throng.Vec3{Z: 2}))
			s.Stamina = 9
		})
		last := r.Avatar().Pose().Position
		for end := r.w.Now().Add(trip + 190*time.Millisecond); r.w.Now().Before(end); last = r.Avatar().Pose().Position {
			r.w.Frame(time.Second / 144)
			near(t, fmt.Sprint("a frame's step at ", trip), r.Avatar().Pose().Position.Distance(last), 0.2, 0.17)
		}
		near(t, "z", last.Z, -1, 1e-9)
		near(t, "stamina", r.wind.Stamina, 8.9, 0.1)
		r.w.Run(trip)
		corrections := r.Stats().Corrections
		r.agrees(t)
		same(t, "later corrections", r.Stats().Corrections-corrections, 0)
	}
}

func TestAPredictedAvatarSnapsToATeleport(t *testing.T) {
	r := newTrack(t, throng.Kind{}, throngtest.Options{}, far)
	r.server(func(s *Sprinter) { s.Teleport(at(2)) })
	for range 100 {
		r.w.Frame(5 * time.Millisecond)
		if r.Avatar().Pose().Position != at(2) && r.Avatar().Pose().Position.Z != -3 {
			t.Fatalf("drawn at %v", r.Avatar().Pose().Position)
		}
	}
	r.agrees(t)
}

func TestPredictionRecoversFromLostInputs(t *testing.T) {
	r := newTrack(t, throng.Kind{}, throngtest.Options{Workers: 4}, awful)
	r.roam(t, 10)
	r.SetLink(throngtest.Link{Loss: 1})
	r.roam(t, 4)
	r.SetLink(awful)
	r.roam(t, 10)
	r.agrees(t)
}

func TestAFastClockIsSlowedSoThatNoInputIsDropped(t *testing.T) {
	r := newTrack(t, throng.Kind{}, throngtest.Options{}, slow)
	must(t, r.SetInput(Steer{X: 1}))
	r.Frozen = true
	start := r.w.Now()
	corrections := r.Stats().Corrections
	for range 3600 {
		r.w.Step(1)
		must(t, r.Update(start.Add(r.w.Now().Sub(start)*102/100)))
	}
	same(t, "dropped, and corrections", fmt.Sprint(r.w.Stats().Faults["input queue full"], r.Stats().Corrections-corrections), "0 0")
}

func TestPredictingAFieldOfAnotherTypeIsAnError(t *testing.T) {
	r := newTrack(t, throng.Kind{}, throngtest.Options{}, perfect)
	client.Predict(r.Client.Client, func(throng.Body, *struct{ Stamina int }, any, float64) {})
	r.w.Step(1)
	if !strings.Contains(fmt.Sprint(r.Err), "Sprinter.Stamina is sent as float64") {
		t.Error(r.Err)
	}
}

func TestARotationThatIsNotSentIsCorrectedToo(t *testing.T) {
	r := newTrack(t, throng.Kind{Rotation: throng.NoRotation}, throngtest.Options{}, far)
	r.server(func(s *Sprinter) { s.SetRotation(geom.Facing(throng.Vec3{X: 1, Y: 1})) })
	dashes := func() uint64 {
		before := r.Stats().Corrections
		for range 60 {
			must(t, r.Act(Dash{}, geom.Probe{}))
			r.w.Step(1)
		}
		return r.Stats().Corrections - before
	}
	same(t, "corrected at first, and later", fmt.Sprint(dashes() > 0, dashes()), "true 0")
	r.agrees(t)
}

func TestPredictingAFieldThatIsNotSentIsAnError(t *testing.T) {
	r := newTrack(t, throng.Kind{}, throngtest.Options{}, perfect)
	client.Predict(r.Client.Client, func(throng.Body, *struct{ Dashes int }, any, float64) {})
	r.w.Step(1)
	if !strings.Contains(fmt.Sprint(r.Err), "Sprinter.Dashes; the server sends no such field") {
		t.Error(r.Err)
	}
}
