package acceptance_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

const frame = time.Second / 144

func TestHowFarBehindEntitiesAreDrawn(t *testing.T) {
	for _, c := range []struct{ rate, interval, maxExtra, behind int }{
		{60, 1, 30, 3}, {30, 1, 30, 2}, {10, 1, 30, 2}, {60, 6, 30, 3 + 4}, {60, 24, 30, 3 + 22}, {60, 60, 30, 3 + 30}, {60, 24, 0, 3},
	} {
		game := newGame(throng.Kind{UpdateInterval: c.interval})
		game.Settings().TickRate = c.rate
		game.Settings().SlowUpdateMaxDelayTicks = c.maxExtra
		w := throngtest.New(t, game)
		id := spawn(w, at(-7), Thing{Pace: at(1)})
		born := w.Tick()
		held := hold(w, w.Join("", perfect), id)
		w.Run(10 * time.Second)
		near(t, fmt.Sprint("ticks behind at ", c), float64(w.Tick())-held.DrawnTick(), float64(c.behind), 0.01)
		near(t, "position", held.Pose().Position.X, -7+float64(w.Tick()-born-int64(c.behind))/float64(c.rate), 0.02)
	}
}

func TestJitterAddsToTheDelay(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	spawn(w, at(0), Thing{Pace: at(1)})
	c := w.Join("", throngtest.Link{Delay: 50 * time.Millisecond, Jitter: 60 * time.Millisecond})
	for range 1000 {
		w.Frame(frame)
	}
	near(t, "delay in ms", float64(c.Stats().Delay.Milliseconds()), 100, 20)
}

func TestNoFrameIsDrawnBetweenTheEndsOfATeleport(t *testing.T) {
	for seed := range uint64(20) {
		w := throngtest.NewWith(t, newGame(throng.Kind{UpdateInterval: 1 + int(seed%3)*5}), throngtest.Options{Seed: seed})
		id := spawn(w, at(20), Thing{Pace: throng.Vec3{Z: 2}})
		held := hold(w, w.Join("", awful), id)
		for _, x := range []float64{-20, 70, 20, 100} {
			change(w, id, func(thing *Thing) { thing.Teleport(at(x)) })
			from := held.Pose().Position.X
			for range 250 {
				w.Frame(frame)
				if held.Pose().Position.X != from && held.Pose().Position.X != x {
					t.Fatalf("seed %d: drawn at %v, going from %v to %v", seed, held.Pose().Position, from, x)
				}
			}
			same(t, "it arrives", held.Pose().Position.X, x)
		}
	}
}

func TestAnEntityIsCarriedForTwoGapsAtMost(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 12}))
	c := w.Join("", perfect)
	id := spawn(w, at(0), Thing{Pace: at(3)})
	held := hold(w, c, id)
	w.Run(2 * time.Second)
	c.Tap(func([]byte) bool { return false })
	w.Run(time.Second)
	near(t, "metres past its last update", held.Pose().Position.X-latest(held).X, 24*3.0/60, 0.01)
	c.Tap(nil)
	for range 300 {
		before := held.Pose().Position.X
		w.Frame(frame)
		near(t, "a step while the error is blended away", held.Pose().Position.X-before, 0.05, 0.05)
	}
	near(t, "error at the end", held.Pose().Position.X, 3*(held.DrawnTick()-float64(w.Tick()))/60+view(t, w, id).Position().X, 0.6)
}

func TestAQuietEntityStandsAndThenSlidesInAQuarterSecond(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{Priority: throng.Background}))
	id := spawn(w, at(50), Thing{Pace: at(2)})
	held := hold(w, w.Join("", perfect), id)
	w.Step(10)
	stood := held.Pose().Position.X
	w.Run(5 * time.Second)
	same(t, "it stands", held.Pose().Position.X, stood)
	change(w, id, func(x *Thing) { x.Pace = throng.Vec3{} })
	end := view(t, w, id).Position().X
	for tick := range 20 {
		near(t, "sliding", held.Pose().Position.X, stood+(end-stood)*min(1, float64(tick)/15), 0.02)
		w.Step(1)
	}
}

func TestStartingAfterALongRestIsNotSpreadOverTheRest(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 6}))
	id := spawn(w, at(0), Thing{})
	held := hold(w, w.Join("", slow), id)
	w.Run(30 * time.Second)
	change(w, id, func(x *Thing) { x.Pace = at(3) })
	for range 144 {
		before := held.Pose().Position.X
		w.Frame(frame)
		near(t, "a step", held.Pose().Position.X-before, 3.0/144, 3.0/144)
	}
	near(t, "position", held.Pose().Position.X, 2.6, 0.3)
}

func TestAShoveBetweenRunsIsNotTakenForSpeed(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 120}))
	id := spawn(w, at(0), Thing{})
	held := hold(w, w.Join("", slow), id)
	w.Run(3 * time.Second)
	change(w, id, func(x *Thing) { x.Move(at(5)) })
	for range 300 {
		w.Step(1)
		near(t, "drawn between the two places", held.Pose().Position.X, 2.5, 2.51)
	}
	same(t, "at the end", held.Pose().Position.X, 5)
}

func TestAnOutageLeavesNoLastingError(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	steady := w.Join("", slow)
	id := spawn(w, at(0), Thing{Pace: at(2)})
	w.Run(time.Second)
	c.SetLink(throngtest.Link{Loss: 1})
	change(w, id, func(x *Thing) { x.Pace = at(-2) })
	w.Run(5 * time.Second)
	c.SetLink(slow)
	w.Run(time.Second)
	near(t, "metres off", c.Entity(id).Pose().Position.Distance(steady.Entity(id).Pose().Position), 0, 0.1)
}

func TestVelocityIsRightWhateverElseHappensInAnInterval(t *testing.T) {
	game := newGame(throng.Kind{UpdateInterval: 30})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, at(0), Thing{Pace: at(5)}) })
	w := throngtest.New(t, game)
	c, vehicle := play(w, "", perfect)
	must(t, c.SetInput(Steer{}))
	mob := spawn(w, at(0), Thing{})
	w.Step(70)
	change(w, mob, func(x *Thing) {
		x.Pace = at(5)
		x.logic = func(x *Thing, _ *throng.Tick) { x.SetUpdateInterval(1) }
	})
	w.Until("the mob moves", func() bool { return view(t, w, mob).Position().X > 0 })
	for range 70 {
		near(t, "a mob that sped up its logic", view(t, w, mob).Velocity().X, 5, 0.02)
		near(t, "a vehicle that gets input between runs", view(t, w, vehicle).Velocity().X, 5, 0.02)
		w.Step(1)
	}
}

func TestSpaceAndPoseChangeTogether(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, avatar := play(w, "", slow)
	w.Do(func(w *throng.World) { w.OpenSpace("cave") })
	change(w, avatar, func(x *Thing) { must(t, x.TeleportTo("cave", at(900))) })
	for range 100 {
		w.Frame(frame)
		same(t, "in the cave", c.Avatar().Space() == "cave", c.Avatar().Pose().Position.X == 900)
	}
	same(t, "space", c.Avatar().Space(), "cave")
}
