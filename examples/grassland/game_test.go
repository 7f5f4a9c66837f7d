package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

type player struct {
	*throngtest.Client
	t      *testing.T
	world  *throngtest.World
	bow    *ability.Observer
	events map[string]int
}

func start(t *testing.T) *throngtest.World {
	return throngtest.NewWith(t, newGame(), throngtest.Options{Workers: 3})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logIn(t *testing.T, world *throngtest.World, name string) *player {
	t.Helper()
	p := &player{Client: world.LogIn(name, throngtest.Link{Delay: 40 * time.Millisecond}), t: t, world: world, events: map[string]int{}}
	p.bow = ability.Observe(p.Client.Client)
	p.OnEvent = func(e client.Event) { p.events[e.Name]++ }
	world.Until(name+" has a bow", func() bool { return p.Avatar() != nil && len(p.bow.Known(p.id())) == 1 })
	return p
}

func (p *player) id() throng.ID { return p.Avatar().ID() }

func (p *player) at() throng.Vec3 { return p.Avatar().Pose().Position }

func (p *player) bag() Goods {
	var h Hunter
	must(p.t, p.Avatar().Decode(&h))
	return h.Bag
}

func (p *player) send(command any) { must(p.t, p.Command(p.id(), command, nil)) }

func (p *player) goTo(to throng.Vec3) {
	p.t.Helper()
	throngtest.With(p.world, p.id(), func(h *Hunter, _ *throng.Tick) { h.Teleport(to) })
	p.world.Run(time.Second)
}

func (p *player) nearestDeer() (nearest *client.Entity) {
	p.t.Helper()
	p.world.Until("a deer is in view", func() bool {
		for e := range p.Entities() {
			if e.Kind() == "Deer" && (nearest == nil || e.Pose().Position.Distance(p.at()) < nearest.Pose().Position.Distance(p.at())) {
				nearest = e
			}
		}
		return nearest != nil
	})
	return nearest
}

func (p *player) shoot(deer *client.Entity) {
	up := throng.Vec3{Y: 0.7}
	must(p.t, p.bow.Cast(bow, ability.AimAt(p.at().Add(up), deer.Pose().Position.Add(up))))
}

func (p *player) enterCave(party uint32) {
	p.t.Helper()
	p.send(JoinParty{party})
	p.send(EnterCave{})
	p.world.Until("the hunter is in a cave", func() bool { return p.Avatar().Space() != throng.Overworld })
}

func TestDeerGrazeFleeSleepAndComeBack(t *testing.T) { testDeer(t, start(t)) }
func TestOneDeerGivesOneHide(t *testing.T)           { testBow(t, start(t)) }
func TestATradeNeedsBoth(t *testing.T)               { testTrade(t, start(t)) }
func TestEachPartyHasACave(t *testing.T)             { testCave(t, start(t)) }

func TestWithChurn(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *throngtest.World){"bow": testBow, "trade": testTrade} {
		t.Run(name, func(t *testing.T) { test(t, throngtest.NewWith(t, newGame(), throngtest.Options{Churn: true})) })
	}
}

func testDeer(t *testing.T, world *throngtest.World) {
	ada := logIn(t, world, "ada")
	// Herds are placed by chance, so she may have to look in a few places.
	for x := 100_000.0; x == 100_000 || ada.Len() == 1 && x < 110_000; x += 1000 {
		ada.goTo(throng.Vec3{X: x})
	}
	deer := ada.nearestDeer()
	was := deer.Pose().Position
	world.Until("it grazes", func() bool { return deer.Pose().Position.Distance(was) > 0.5 })
	ada.goTo(deer.Pose().Position.Add(throng.Vec3{X: 5}))
	if deer.Field("Fleeing") != true {
		t.Error("it does not flee")
	}
	ada.goTo(throng.Vec3{})
	world.Until("it sleeps", func() bool { v, ok := throngtest.Find[Deer](world, deer.ID()); return ok && v.Asleep() })
	world.Until("it is stored", func() bool { _, ok := throngtest.Find[Deer](world, deer.ID()); return !ok })
	ada.goTo(was)
	world.Until("it is back", func() bool { return ada.Entity(deer.ID()) != nil })
}

func testBow(t *testing.T, world *throngtest.World) {
	ada := logIn(t, world, "ada")
	bob := logIn(t, world, "bob")
	ada.enterCave(1) // it has just one deer
	bob.enterCave(1)
	world.Run(time.Second)
	deer := ada.nearestDeer()
	ada.shoot(deer)
	bob.shoot(bob.nearestDeer())
	world.Run(2 * time.Second)
	if hides := ada.bag().Hides + bob.bag().Hides; hides != 1 || ada.Entity(deer.ID()) != nil {
		t.Errorf("%d hides, not 1", hides)
	}
}

// traders stand far apart, to be on different workers. Ada has a hide, and offers it for 4 coins.
func traders(t *testing.T, world *throngtest.World) (ada, bob *player, accept Offer) {
	ada = logIn(t, world, "ada")
	bob = logIn(t, world, "bob")
	throngtest.With(world, ada.id(), func(h *Hunter, _ *throng.Tick) { h.Bag.Hides = 1 })
	bob.goTo(throng.Vec3{X: -500})
	ada.send(Offer{To: bob.id(), Give: Goods{Hides: 1}, Get: Goods{Coins: 4}})
	world.Run(2 * time.Second)
	return ada, bob, Offer{To: ada.id(), Give: Goods{Coins: 4}, Get: Goods{Hides: 1}}
}

var before, after = [2]Goods{{1, 10}, {0, 10}}, [2]Goods{{0, 14}, {1, 6}}

func bags(a, b *player) [2]Goods { return [2]Goods{a.bag(), b.bag()} }

func testTrade(t *testing.T, world *throngtest.World) {
	ada, bob, accept := traders(t, world)
	bob.send(Offer{To: ada.id(), Get: accept.Get})
	world.Run(time.Second)
	if got := bags(ada, bob); got != before {
		t.Fatalf("traded without agreement: %v", got)
	}
	bob.send(accept)
	world.Until("both hear of it", func() bool { return ada.events["Traded"] == 1 && bob.events["Traded"] == 1 })
	ada.send(Offer{To: bob.id(), Give: accept.Get, Get: accept.Give}) // she has no second hide
	bob.send(accept)
	world.Until("that fails", func() bool { return ada.events["Failed"]+bob.events["Failed"] > 0 })
	if got := bags(ada, bob); got != after {
		t.Errorf("got %v, want %v", got, after)
	}
}

func TestACrashKeepsAllOfATradeOrNone(t *testing.T) {
	for ticks := 0; ticks < 16; ticks += 2 {
		for _, whole := range []bool{true, false} {
			t.Run(fmt.Sprint(ticks, whole), func(t *testing.T) {
				world := start(t)
				ada, bob, accept := traders(t, world)
				bob.send(accept)
				world.Step(ticks)
				promised := ada.events["Traded"]+bob.events["Traded"] > 0
				if whole {
					world.Crash(newGame(), time.Second)
					ada = logIn(t, world, "ada")
					bob = logIn(t, world, "bob")
				} else {
					world.CrashWorkerOf(bob.id())
					world.Run(4 * time.Second)
				}
				got := bags(ada, bob)
				t.Log(promised, got)
				if got != after && (promised || got != before) {
					t.Errorf("got %v; promised: %v", got, promised)
				}
			})
		}
	}
}

func testCave(t *testing.T, world *throngtest.World) {
	ada := logIn(t, world, "ada")
	bob := logIn(t, world, "bob")
	cat := logIn(t, world, "cat")
	outside := bob.at()
	ada.enterCave(1)
	bob.enterCave(1)
	cat.enterCave(2)
	cave := ada.Avatar().Space()
	other := cat.Avatar().Space()
	if bob.Avatar().Space() != cave || other == cave {
		t.Fatal("the parties are mixed up")
	}
	open := func(s throng.Space) (is bool) {
		world.Do(func(w *throng.World) { is = w.SpaceOpen(s) })
		return is
	}
	ada.send(LeaveCave{})
	must(t, bob.Close())
	world.Until("the empty cave closes", func() bool { return !open(cave) })
	if !open(other) {
		t.Error("the other closed too")
	}
	bob = logIn(t, world, "bob")
	if bob.Avatar().Space() != throng.Overworld || bob.at().Distance(outside) > 0.1 {
		t.Errorf("Bob is at %v in %q", bob.at(), bob.Avatar().Space())
	}
	bob.enterCave(1)
	bob.nearestDeer()
}
