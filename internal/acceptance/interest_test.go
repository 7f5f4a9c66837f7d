package acceptance_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/throngtest"
)

// pacing never stops, and never strays from its place.
func pacing(speed float64) Thing {
	return Thing{Pace: throng.Vec3{Z: speed}, logic: func(x *Thing, _ *throng.Tick) {
		if z := x.Position().Z; z > 2 && x.Pace.Z > 0 || z < -2 && x.Pace.Z < 0 {
			x.Pace.Z = -x.Pace.Z
		}
	}}
}

func countUpdates(w *throngtest.World, c *throngtest.Client, ticks int) map[throng.ID]int {
	counts := map[throng.ID]int{}
	c.OnMove = func(e *client.Entity) { counts[e.ID()]++ }
	w.Step(ticks)
	c.OnMove = nil
	return counts
}

func TestWindowsGiveTheSameCountAtEveryPhase(t *testing.T) {
	for _, c := range []struct{ interval, divisor, want int }{{1, 1, 600}, {1, 4, 150}, {1, 12, 50}, {6, 4, 100}, {6, 12, 50}, {10, 4, 60}} {
		game := newGame(throng.Kind{UpdateInterval: c.interval})
		game.Settings().Interest.MidDivisor = c.divisor
		w := throngtest.New(t, game)
		viewer := w.Join("", slow)
		for range 150 {
			spawn(w, at(50), pacing(1.4))
		}
		w.Run(2 * time.Second)
		counts := countUpdates(w, viewer, 600)
		same(t, "entities heard of", len(counts), 150)
		for _, got := range counts {
			same(t, fmt.Sprint("updates at ", c), got, c.want)
		}
	}
}

func TestPrioritiesAt50Metres(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	ids := map[throng.Priority]throng.ID{}
	for _, priority := range []throng.Priority{throng.Normal, throng.High, throng.Low, throng.Background} {
		ids[priority] = spawn(w, at(50), pacing(1.4))
		change(w, ids[priority], func(x *Thing) { x.SetPriority(priority) })
	}
	w.Run(time.Second)
	counts := countUpdates(w, c, 600)
	background := ids[throng.Background]
	for priority, perSecond := range map[throng.Priority]int{throng.Normal: 15, throng.High: 60, throng.Low: 5, throng.Background: 0} {
		same(t, priority.String(), counts[ids[priority]], 10*perSecond)
		same(t, "quiet", c.Entity(ids[priority]).Quiet(), perSecond == 0)
	}
	change(w, background, func(x *Thing) { x.Pace = throng.Vec3{} })
	same(t, "once it stops", countUpdates(w, c, 120)[background], 1)
	near(t, "where it stopped", c.Entity(background).Pose().Position.Distance(view(t, w, background).Position()), 0, 0.01)
}

func TestOverridesTheSpeedCapAndOwnEntities(t *testing.T) {
	game := playerGame()
	game.Settings().Interest.LowTiers = &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 1, MidDivisor: 30, FarDivisor: 120}
	w := throngtest.New(t, game)
	c, _ := play(w, "Ada", slow)
	want := map[throng.ID]int{spawn(w, at(100), pacing(5)): 50, spawn(w, at(100), pacing(40)): 100, spawn(w, at(100), pacing(400)): 600}
	for x, count := range map[float64]int{20: 600, 27: 20, 70: 5} {
		id := spawn(w, at(x), pacing(1))
		change(w, id, func(x *Thing) { x.SetPriority(throng.Low) })
		want[id] = count
	}
	w.Do(func(w *throng.World) { want[throng.SpawnFor(w, c.ID(), at(5000), pacing(1))] = 600 })
	w.Run(time.Second)
	same(t, "updates", countUpdates(w, c, 600), want)
}

func TestTheFirstUpdateAfterEnteringIsNotHeldBack(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", perfect)
	w.Step(30)
	for range 24 {
		id := spawn(w, at(100), pacing(1))
		same(t, "updates on the next tick", countUpdates(w, c, 1)[id], 1)
	}
}

func TestEnteringAndLeaving(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", perfect)
	id := spawn(w, at(121), Thing{})
	for _, step := range []struct {
		x     float64
		ticks int
		held  bool
	}{{121, 60, false}, {120, 16, true}, {136, 300, true}, {137, 55, true}, {130, 30, true}, {137, 58, true}, {137, 32, false}, {125, 60, false}} {
		change(w, id, func(x *Thing) { x.SetPosition(at(step.x)) })
		w.Step(step.ticks)
		same(t, fmt.Sprint("held at ", step), c.Entity(id) != nil, step.held)
	}
	for _, x := range []float64{10, 150, 10, 5000, 10} {
		change(w, id, func(thing *Thing) { thing.Teleport(at(x)) })
		same(t, "held in the tick of a teleport", c.Entity(id) != nil, x == 10)
	}
}

type (
	Pebble struct{ throng.Entity }
	Tower  struct{ throng.Entity }
	Sun    struct{ throng.Entity }
)

func TestKindsWithTheirOwnRangeAndSeveralFoci(t *testing.T) {
	game := throng.NewGame("test")
	throng.Register[Pebble](game, throng.Kind{Range: 10})
	throng.Register[Tower](game, throng.Kind{Range: 2000})
	throng.Register[Sun](game, throng.Kind{Range: throng.Everywhere})
	game.OnStart(func(w *throng.World) {
		w.OpenSpace("cave")
		for _, x := range []float64{9, 11, 1999, 2001, 9005} {
			throng.Spawn(w, at(x), Pebble{})
			throng.Spawn(w, at(-x), Tower{})
		}
		throng.Spawn(w, at(1e6), Sun{})
		throng.Spawn(w.In("cave"), at(0), Sun{})
	})
	w := throngtest.New(t, game)
	c := w.Join("", slow)
	held := func() (all []string) {
		w.Run(2 * time.Second)
		for e := range c.Entities() {
			all = append(all, fmt.Sprint(e.Kind(), latest(e).X))
		}
		return slices.Sorted(slices.Values(all))
	}
	same(t, "from the origin", held(), "[Pebble9 Sun1e+06 Tower-11 Tower-1999 Tower-9]")
	w.Do(func(w *throng.World) { must(t, w.SetFocus(c.ID(), throng.Overworld, at(9000), at(-9000))) })
	same(t, "from two points", held(), "[Pebble9005 Sun1e+06 Tower-9005]")
	w.Do(func(w *throng.World) { must(t, w.SetFocus(c.ID(), throng.Overworld)) })
	same(t, "from nowhere", held(), "[]")
}

func TestFiveThousandArriveNearestFirstWithinTheBudget(t *testing.T) {
	game := newGame(throng.Kind{})
	game.Settings().ClientBandwidth = 200
	game.OnStart(func(w *throng.World) {
		for range 5000 {
			throng.Spawn(w, w.Rand().InDisc(119), Thing{})
		}
	})
	w := throngtest.New(t, game)
	c := w.Connect("", throngtest.Link{Delay: 30 * time.Millisecond, Loss: 0.05})
	furthest := 0.0
	sent := 0
	start := w.Now()
	c.OnEnter = func(e *client.Entity) {
		if distance := latest(e).Length(); distance < furthest {
			t.Fatalf("one at %v m came after one at %v", distance, furthest)
		}
		furthest = latest(e).Length()
	}
	c.Tap(func(packet []byte) bool {
		sent += len(packet)
		if float64(sent) > w.Now().Sub(start).Seconds()*25_000+2200 {
			t.Fatalf("%d bytes in %v", sent, w.Now().Sub(start))
		}
		return true
	})
	w.Until("all have arrived", func() bool { return c.Len() == 5000 })
	near(t, "share of the budget used", float64(sent)/w.Now().Sub(start).Seconds()/25_000, 0.9, 0.1)
}

func crowded(t *testing.T, game *throng.Game, link throngtest.Link) (*throngtest.World, *throngtest.Client, throng.ID) {
	w := throngtest.New(t, game)
	c, _ := play(w, "Ada", link)
	var pet throng.ID
	w.Do(func(w *throng.World) {
		for range 400 {
			throng.Spawn(w, w.Rand().InDisc(20), Thing{logic: func(x *Thing, _ *throng.Tick) { x.SetPosition(x.Rand().InDisc(20)) }})
		}
	})
	w.Until("all have arrived", func() bool { return c.Len() == 401 })
	w.Do(func(w *throng.World) { pet = throng.SpawnFor(w, c.ID(), at(0), pacing(1)) })
	w.Run(5 * time.Second)
	return w, c, pet
}

func TestOverBudgetOwnEntitiesGoFirstAndNoneStarves(t *testing.T) {
	game := playerGame()
	game.Settings().ClientBandwidth = 128
	w, c, pet := crowded(t, game, slow)
	before := c.Stats().BytesIn
	counts := countUpdates(w, c, 600)
	near(t, "kbit/s", float64(c.Stats().BytesIn-before)*8/10_000, 124, 5)
	same(t, "its own", counts[pet], 600)
	delete(counts, pet)
	all := make([]int, 0, len(counts))
	for _, n := range counts {
		all = append(all, n)
	}
	if len(all) != 400 || slices.Max(all)-slices.Min(all) > 1 {
		t.Errorf("%d others got from %d to %d updates", len(all), slices.Min(all), slices.Max(all))
	}
}

func TestTheRateBacksOffOnANarrowLinkAndRecovers(t *testing.T) {
	w, c, _ := crowded(t, playerGame(), throngtest.Link{Delay: 30 * time.Millisecond, Bandwidth: 150})
	sent := 0
	c.Tap(func(packet []byte) bool {
		sent += len(packet)
		return true
	})
	for range 20 {
		w.Run(time.Second)
		if behind := w.Tick() - c.Tick(); behind > 24 {
			t.Errorf("the client is %d ticks behind", behind)
		}
	}
	near(t, "kbit/s on a link of 150", float64(sent)*8/20_000, 135, 20)
	c.SetLink(throngtest.Link{Delay: 30 * time.Millisecond})
	w.Run(5 * time.Second)
	sent = 0
	w.Run(time.Second)
	near(t, "kbit/s once it is wide", float64(sent)*8/1000, 505, 10)
}

func TestSendRateAndKeepAlives(t *testing.T) {
	game := newGame(throng.Kind{})
	game.Settings().SendRate = 20
	w := throngtest.New(t, game)
	c := w.Join("", slow)
	packets := func() float64 {
		w.Run(time.Second)
		before := c.Stats().PacketsIn
		w.Run(10 * time.Second)
		return float64(c.Stats().PacketsIn-before) / 10
	}
	id := spawn(w, at(0), Thing{})
	near(t, "packets a second with nothing to say", packets(), 4, 1)
	change(w, id, func(x *Thing) { x.Pace = at(1) })
	near(t, "with plenty", packets(), 20, 0)
}

func TestALostPoseIsMadeGood(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{Priority: throng.Background}))
	c := w.Join("", slow)
	id := spawn(w, at(100), pacing(1))
	held := hold(w, c, id)
	w.Run(time.Second)
	c.Tap(func([]byte) bool { return false })
	change(w, id, func(x *Thing) { x.Pace = throng.Vec3{} })
	w.Step(2)
	c.Tap(nil)
	w.Run(400 * time.Millisecond)
	near(t, "metres from its resting place", latest(held).Distance(view(t, w, id).Position()), 0, 0.01)
}

func TestCountersWrapAndAnIdleEntityChangesAfterHours(t *testing.T) {
	game := playerGame()
	game.Settings().TickRate = 10
	w := throngtest.NewWith(t, game, throngtest.Options{FirstTick: 1<<32 - 1000})
	c, avatar := play(w, "Ada", throngtest.Link{Delay: 30 * time.Millisecond, Loss: 0.02})
	idle := spawn(w, at(5), Thing{})
	busy := spawn(w, at(5), Thing{logic: func(x *Thing, _ *throng.Tick) { x.Count = x.Runs }})
	must(t, c.SetInput(Steer{X: 0.001}))
	// Packets, chunks, inputs and ticks all pass 2¹⁶.
	w.Step(70_000)
	change(w, idle, func(x *Thing) {
		x.Name = "awake"
		x.Pace = at(1)
	})
	w.Step(20)
	same(t, "name", c.Entity(idle).Field("Name"), "awake")
	near(t, "position", c.Entity(idle).Pose().Position.X, 6.7, 0.3)
	near(t, "count", float64(decoded(t, c.Entity(busy)).Count), 70_018, 5)
	near(t, "metres of input", view(t, w, avatar).Position().X, 7.002, 0.001)
}

func TestManyOwnEntitiesStarveNeitherEachOtherNorTheRest(t *testing.T) {
	game := playerGame()
	game.Settings().ClientBandwidth = 64
	w := throngtest.New(t, game)
	c, _ := play(w, "", slow)
	restless := Thing{logic: func(x *Thing, _ *throng.Tick) { x.SetPosition(x.Rand().InDisc(20)) }}
	w.Do(func(w *throng.World) {
		for range 100 {
			throng.SpawnFor(w, c.ID(), at(0), restless)
		}
		throng.Spawn(w, at(0), restless)
	})
	w.Run(3 * time.Second)
	same(t, "entities heard of", len(countUpdates(w, c, 300)), 101)
}

func TestASubscriptionHoldsAnEntityAnywhere(t *testing.T) {
	for _, options := range everyLayout {
		w := throngtest.NewWith(t, guestGame(), options)
		guild := census(t, w, throng.Key[Guild]("masons")).ID
		ada, _ := logIn(w, "ada")
		bob, his := logIn(w, "bob")
		cyd, _ := logIn(w, "cyd")
		withGuest(w, his, func(g *Guest, tick *throng.Tick) {
			tick.OpenSpace("moon")
			must(t, errors.Join(g.TeleportTo("moon", at(5000)), tick.Subscribe(ada.ID(), his), tick.Subscribe(ada.ID(), guild), tick.Subscribe(bob.ID(), guild)))
		})
		w.Run(2 * time.Second)
		shouts := 0
		for _, c := range []*throngtest.Client{ada, bob, cyd} {
			c.OnEvent = func(client.Event) { shouts++ }
		}
		ada.Reconnect()
		w.Run(2 * time.Second)
		withGuest(w, his, func(g *Guest, tick *throng.Tick) {
			g.Count = 7
			_ = tick.Call(guild, Poke{})
		})
		w.Run(2 * time.Second)
		same(t, "what she has", []any{shouts, ada.Entity(his).Field("Count"), ada.Entity(his).Space(), ada.Entity(guild).Space(), cyd.Len()}, "[2 7 moon (nowhere) 2]")
		must(t, bob.Close())
		w.Until("he has left", func() bool { return ada.Entity(his) == nil })
		logIn(w, "bob")
		hold(w, ada, his)
		w.Do(func(w *throng.World) {
			must(t, errors.Join(w.Unsubscribe(ada.ID(), his), w.Unsubscribe(ada.ID(), guild)))
		})
		w.Until("she has let them go", func() bool { return ada.Len() == 2 })
	}
}
