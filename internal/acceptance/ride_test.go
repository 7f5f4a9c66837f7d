package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

type (
	Board struct {
		Rider, Mount throng.ID
		Fails        bool
	}
	Stroll struct{ X, Z float32 }
)

func (s Stroll) step(body throng.Body, delta float64) {
	body.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Scale(delta))
}

// Ship goes round in a circle of 40 m, turning as it goes.
type Ship struct {
	throng.Entity
	Stopped bool
}

func (s *Ship) Tick(t *throng.Tick) {
	if !s.Stopped {
		s.Move(geom.FromYaw(s.Yaw() + 0.25*t.Delta).Forward().Scale(10 * t.Delta))
	}
}

// Sailor paces the deck, if it is told to.
type Sailor struct {
	throng.Entity
	Paces  bool
	Failed string
}

func (s *Sailor) Tick(t *throng.Tick) {
	angle := float64(t.TickNumber()) / 20
	if s.Paces {
		s.Body().SetPosition(throng.Vec3{X: 3 * math.Sin(angle), Z: 4 * math.Cos(angle)})
	}
}

func (s *Sailor) OnCallFailed(_ *throng.Tick, f throng.CallFailure) {
	s.Failed = fmt.Sprint(f.Err, " ", errors.Is(f.Err, throng.ErrCycle))
}

func shipGame(game *throng.Game) *throng.Game {
	throng.Register[Ship](game, throng.Kind{})
	throng.Register[Sailor](game, throng.Kind{Shape: geom.Sphere(0.3)})
	throng.OnInput(game, func(x *Thing, t *throng.Tick, s Stroll) { s.step(x.Body(), t.Delta) })
	throng.OnTransaction(game, func(t *throng.Transaction, b Board) (err error) {
		if sailor, notOne := throng.Member[Sailor](t, b.Rider); notOne == nil {
			err = sailor.Attach(b.Mount)
		} else if thing, notOne := throng.Member[Thing](t, b.Rider); notOne == nil {
			err = thing.Attach(b.Mount)
		}
		if b.Fails {
			return errors.New("undone")
		}
		return err
	})
	return game
}

func board(t *testing.T, w *throngtest.World, rider, mount throng.ID) {
	w.Do(func(w *throng.World) { must(t, w.Transact(Board{Rider: rider, Mount: mount}, rider, mount)) })
	w.Until("it is aboard", func() bool {
		v, _ := throngtest.Find[throng.Entity](w, rider)
		return v.Mount() == mount
	})
}

func launch(w *throngtest.World, p throng.Vec3, sailor Sailor) (ship, rider throng.ID) {
	w.Do(func(w *throng.World) {
		ship = throng.Spawn(w, p, Ship{Stopped: true})
		rider = throng.Spawn(w, p.Add(at(2)), sailor)
	})
	return ship, rider
}

func sail(w *throngtest.World, ship throng.ID) {
	throngtest.With(w, ship, func(s *Ship, _ *throng.Tick) { s.Stopped = false })
}

func TestARiderIsRunHeldAndDrawnWithItsMountAcrossSeams(t *testing.T) {
	for _, options := range []throngtest.Options{{}, {Workers: 4, Gateways: 2}, {Workers: 3, Churn: true}} {
		game := shipGame(playerGame())
		// The ship goes in and out of sight, and through every band.
		game.Settings().Interest.Range = 70
		game.Settings().Interest.ExitMargin = 1
		game.Settings().Interest.FarRadius = 50
		w := throngtest.NewWith(t, game, options)
		for i := range 100 {
			spawn(w, throng.Vec3{X: float64(i%10*30 - 100), Z: float64(i/10*30 - 140)}, Thing{})
		}
		c, _ := play(w, "Ada", awful)
		ship, sailor := launch(w, at(10), Sailor{})
		board(t, w, sailor, ship)
		w.Until("the client knows", func() bool { return c.Entity(sailor) != nil && c.Entity(sailor).Mount() != nil })
		sail(w, ship)
		seen, unseen := 0, 0
		for range 30 * 60 {
			w.Step(1)
			mount, _ := throngtest.Find[Ship](w, ship)
			rider, _ := throngtest.Find[Sailor](w, sailor)
			near(t, "metres off its place", rider.Position().Distance(mount.Position().Add(geom.FromYaw(mount.Yaw()).Rotate(at(2)))), 0, 1e-9)
			drawn := c.Entity(sailor)
			under := c.Entity(ship)
			switch {
			case drawn != nil:
				seen++
				near(t, "metres drawn off its place", drawn.Pose().Position.Distance(under.Pose().Position.Add(under.Pose().Rotation.Rotate(at(2)))), 0, 1e-9)
			case under == nil:
				unseen++
			}
		}
		if seen < 300 || unseen < 100 || seen+unseen < 30*60-30 || options.Workers > 1 && w.Stats().Handovers == 0 {
			t.Errorf("%+v: it was seen on %d ticks and unseen on %d", options, seen, unseen)
		}
	}
}

func TestAShotAtSomeoneWalkingOnAMovingShipIsExact(t *testing.T) {
	for _, named := range []bool{true, false} {
		game := shipGame(rangeGame())
		game.Settings().Interest.MidDivisor = 1
		game.Settings().Interest.FarDivisor = 1
		if named {
			game.Settings().Interest.MidDivisor = 4
			game.Settings().Interest.FarDivisor = 4
		}
		r := newRange(t, game, throngtest.Options{Workers: 2}, throngtest.Link{Delay: 80 * time.Millisecond, Jitter: 10 * time.Millisecond})
		ship, sailor := launch(r.w, throng.Vec3{X: -40, Z: 5}, Sailor{Paces: true})
		board(t, r.w, sailor, ship)
		sail(r.w, ship)
		r.w.Run(2 * time.Second)
		for range 40 {
			r.w.Step(7)
			r.w.Frame(5 * time.Millisecond)
			v, off := r.shoot(sailor, throng.Vec3{}, named)
			same(t, "hits", v.Hits, []throng.ID{sailor})
			// Without a sighting, the ship's heading is known to a third of a degree, on the ground as aboard.
			near(t, "metres between the drawn place and the tested", off, 0, map[bool]float64{true: 1e-6, false: 0.04}[named])
		}
	}
}

func TestAPlayerOnAMovingShipIsPredictedWithNoCorrections(t *testing.T) {
	w := throngtest.NewWith(t, shipGame(playerGame()), throngtest.Options{Workers: 2})
	c, avatar := play(w, "Ada", slow)
	client.Predict(c.Client, func(body throng.Body, _ *struct{}, input any, delta float64) { input.(Stroll).step(body, delta) })
	ship, _ := launch(w, at(1), Sailor{})
	must(t, c.SetInput(Stroll{}))
	board(t, w, avatar, ship)
	sail(w, ship)
	w.Run(2 * time.Second)
	corrections := c.Stats().Corrections
	must(t, c.SetInput(Stroll{X: 1}))
	w.Run(3 * time.Second)
	must(t, c.SetInput(Stroll{}))
	w.Run(time.Second)
	same(t, "corrections", c.Stats().Corrections, corrections)
	near(t, "metres from the ship's middle", c.Avatar().Pose().Position.Distance(c.Entity(ship).Pose().Position), 2, 0.01)

	change(w, avatar, (*Thing).Detach)
	w.Run(time.Second)
	same(t, "her mount", c.Avatar().Mount() == nil, true)
	near(t, "ashore", c.Avatar().Pose().Position.Distance(view(t, w, avatar).Position()), 0, 1e-9)
}

func TestACycleIsRefusedAndAFailedTransactionAttachesNothing(t *testing.T) {
	w := throngtest.New(t, shipGame(playerGame()))
	var ids [7]throng.ID
	w.Do(func(w *throng.World) {
		for i := range ids {
			ids[i] = throng.Spawn(w, at(float64(i)), Sailor{})
		}
	})
	try := func(b Board) string {
		throngtest.With(w, ids[6], func(s *Sailor, tick *throng.Tick) {
			s.Failed = ""
			must(t, tick.Transact(b, b.Rider, b.Mount))
		})
		w.Step(5)
		asker, _ := throngtest.Find[Sailor](w, ids[6])
		rider, _ := throngtest.Find[Sailor](w, b.Rider)
		return fmt.Sprint(rider.Mount() == b.Mount, " ", asker.State().Failed)
	}
	same(t, "undone", try(Board{ids[1], ids[0], true}), "false undone false")
	for i := range 4 {
		same(t, "stacked", try(Board{Rider: ids[i+1], Mount: ids[i]}), "true ")
	}
	const cycle = "false an entity cannot ride itself, or anything that it carries true"
	same(t, "a cycle", try(Board{Rider: ids[0], Mount: ids[3]}), cycle)
	same(t, "itself", try(Board{Rider: ids[0], Mount: ids[0]}), cycle)
	same(t, "too high", try(Board{Rider: ids[5], Mount: ids[4]}), "false riders can be stacked only 4 deep false")
	same(t, "too deep", try(Board{Rider: ids[0], Mount: ids[5]}), "false riders can be stacked only 4 deep false")
}

func TestARideOutlastsACrashFollowsATeleportAndEndsWithItsMount(t *testing.T) {
	game := shipGame(playerGame())
	w := throngtest.New(t, game)
	ship, sailor := launch(w, at(10), Sailor{})
	board(t, w, sailor, ship)
	w.Step(3)
	w.Crash(game, time.Second)
	c, avatar := play(w, "Ada", slow)
	w.Run(time.Second)
	same(t, "after the crash", c.Entity(sailor).Mount().ID(), ship)
	board(t, w, avatar, ship)
	throngtest.With(w, ship, func(s *Ship, tick *throng.Tick) {
		tick.OpenSpace("sea")
		must(t, s.TeleportTo("sea", at(1000)))
	})
	w.Run(time.Second)
	same(t, "at sea", []any{c.Avatar().Space(), c.Avatar().Pose().Position, c.Entity(sailor).Pose().Position}, []any{"sea", at(990), at(1002)})
	throngtest.With(w, ship, func(s *Ship, _ *throng.Tick) { s.Despawn() })
	w.Run(time.Second)
	same(t, "sunk", []any{c.Len(), c.Entity(sailor).Mount() == nil, c.Entity(sailor).Pose().Position}, []any{2, true, at(1002)})
}

func TestAHiddenMountHidesItsRidersButNotFromThem(t *testing.T) {
	game := shipGame(playerGame())
	throng.OnFilter(game, func(_, entity throng.Subject[struct{}]) throng.Verdict {
		if entity.Kind == "Ship" {
			return throng.Hide
		}
		return throng.Allow
	})
	w := throngtest.New(t, game)
	ada, avatar := play(w, "Ada", slow)
	bob, _ := play(w, "Bob", slow)
	ship, _ := launch(w, at(10), Sailor{})
	bob.OnEnter = func(e *client.Entity) { same(t, "the ship entered", e.ID() == ship, false) }
	board(t, w, avatar, ship)
	w.Run(time.Second)
	same(t, "who holds what", []bool{ada.Entity(ship) != nil, bob.Entity(avatar) != nil}, "[true false]")
	change(w, avatar, (*Thing).Detach)
	w.Run(time.Second)
	same(t, "and after", []bool{ada.Entity(ship) != nil, bob.Entity(avatar) != nil}, "[false true]")
}
