package worker_test

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
)

// The tests inside package worker cannot import package throng, which imports that package. So they get their world from here.
func init() { worker.NewStage = newStage }

// Traveller is an avatar with a timer, a stream and a shape.
type Traveller struct {
	throng.Entity
	Steps Steps `net:"all,stream=keyframes"`
}

// Steps is a stream that never changes.
type Steps struct{ Count int }

func (s *Steps) AppendChange(b []byte) []byte { return b }

func (s *Steps) AppendKeyframe(b []byte) []byte { return binary.AppendVarint(b, int64(s.Count)) }

func (tr *Traveller) OnSpawn(*throng.Tick) { tr.After(time.Hour, Nudge{}) }

func (tr *Traveller) Tick(*throng.Tick) { tr.SetPosition(tr.Position().Add(throng.Vec3{X: 0.01})) }

// newStage runs two workers until one has a client's avatar, and the other has a ghost of it.
func newStage(t *testing.T) worker.Stage {
	game := throng.NewGame("stage")
	throng.Register[Traveller](game, throng.Kind{Shape: geom.Sphere(1)})
	throng.OnCall(game, func(*Traveller, *throng.Tick, Nudge) {})
	throng.OnInput(game, func(tr *Traveller, _ *throng.Tick, s Steer) { tr.SetYaw(float64(s.X)) })
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{X: 5, Z: 5}, Traveller{})
	})
	w, err := sim.New(worker.DefinitionOf(game), sim.Config{Workers: 2, Checks: true})
	must(t, err)
	for !w.Ready() {
		must(t, w.Step())
	}
	end, err := w.Connect(stream.Identity{Name: "Ada"}, sim.Link{})
	must(t, err)
	c := client.New(end)
	for range 30 {
		must(t, w.Step(func(core *worker.Worker) {
			if c.Avatar() != nil {
				core.RunWorld(func() { throng.Find[Traveller](core.World().Context.(*throng.Tick), c.Avatar().ID()) })
			}
		}))
		must(t, c.Update(w.Now()))
		if c.Avatar() != nil {
			must(t, c.SetInput(Steer{1}))
		}
	}

	stage := worker.Stage{Home: w.Workers[0].Worker, Other: w.Workers[1].Worker}
	if stage.Home.Stats().Entities == 0 {
		stage.Home, stage.Other = stage.Other, stage.Home
	}
	for e := range stage.Home.Entities() {
		stage.Avatar = e
	}
	return stage
}
