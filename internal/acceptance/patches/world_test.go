package patches_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type (
	Hero struct {
		throng.Entity
		N   int `net:"all"`
		Log []string
	}
	Pet struct {
		throng.Entity
		N int `net:"all"`
	}
	Poke struct{}
)

func plain() *throng.Game {
	g := build[Hero]()
	g.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, origin, Hero{}) })
	return g
}

func withPets(kind throng.Kind) *throng.Game {
	g := plain()
	throng.Register[Pet](g, kind)
	throng.OnCall(g, func(p *Pet, _ *throng.Tick, _ Poke) { p.N++ })
	return g
}

func pets() *throng.Game { return withPets(throng.Kind{}) }

func petFor(w *throngtest.World, c *throngtest.Client) (id throng.ID) {
	w.Run(time.Second)
	w.Do(func(w *throng.World) { id = throng.SpawnFor(w, c.ID(), origin, Pet{N: 7}) })
	w.Run(time.Second)
	return id
}

func TestAnOnlinePlayersPetReturnsWithThePatch(t *testing.T) {
	w, _ := start(t, pets(), 2)
	ada := w.LogIn("ada", throngtest.Link{})
	id := petFor(w, ada)
	must(t, w.Deploy(plain()))
	w.Run(2 * time.Second)
	must(t, w.Deploy(pets()))
	w.Run(30 * time.Second)
	same(t, "the pet is back while she plays", live[Pet](w, id), "true")
	_ = ada.Close()
	w.Run(2 * time.Second)
	ada = w.LogIn("ada", throngtest.Link{})
	w.Run(2 * time.Second)
	same(t, "after a new login", []int{get[Pet](t, w, id).N, ada.Len()}, "[7 2]")
}

func TestAGuestsPetDoesNotOutliveItsOwner(t *testing.T) {
	w, _ := start(t, pets(), 2)
	ada := w.Join("ada", throngtest.Link{})
	petFor(w, ada)
	must(t, w.Deploy(plain()))
	_ = ada.Close()
	w.Run(5 * time.Second)
	must(t, w.Deploy(pets()))
	w.Run(10 * time.Second)
	same(t, "entities", w.Stats().Entities, "0")
}

func TestAnOfflinePetSurvivesLoginsOnTheOldBuild(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, pets(), 2)
		ada := w.LogIn("ada", throngtest.Link{})
		id := petFor(w, ada)
		_ = ada.Close()
		w.Run(2 * time.Second)
		ship(w, plain())
		for range 2 {
			ada = w.LogIn("ada", throngtest.Link{})
			w.Run(2 * time.Second)
			same(t, "old", ada.Len(), "1")
		}
		w.Crash(pets(), time.Second)
		ada = w.LogIn("ada", throngtest.Link{})
		w.Run(3 * time.Second)
		same(t, "pet", []int{get[Pet](t, w, id).N, ada.Len()}, "[7 2]")
	})
}

type Mount struct{ Rider, Mount throng.ID }

func riding(g *throng.Game, heroRides bool) *throng.Game {
	throng.OnTransaction(g, func(t *throng.Transaction, m Mount) error {
		if heroRides {
			h, _ := throng.Member[Hero](t, m.Rider)
			return h.Attach(m.Mount)
		}
		p, _ := throng.Member[Pet](t, m.Rider)
		return p.Attach(m.Mount)
	})
	return g
}

func TestARiderAndAMountOfWhichOneIsANewKind(t *testing.T) {
	for _, heroRides := range []bool{true, false} {
		t.Run(fmt.Sprint("heroRides=", heroRides), func(t *testing.T) {
			bothWays(t, func(t *testing.T, ship shipper) {
				w, _ := start(t, riding(pets(), heroRides), 2)
				ada := w.LogIn("ada", throngtest.Link{})
				w.Run(time.Second)
				hero := ada.Avatar().ID()
				pet := spawn(w, Pet{N: 7})
				m := Mount{pet, hero}
				if heroRides {
					m = Mount{hero, pet}
				}
				w.Do(func(w *throng.World) { _ = w.Transact(m, hero, pet) })
				w.Run(time.Second)
				ship(w, plain())
				if w.Stats().Clients == 0 {
					ada = w.LogIn("ada", throngtest.Link{})
				}
				w.Run(5 * time.Second)
				same(t, "the hero is in the world", []any{live[Hero](w, hero), ada.Err, ada.Len()}, "[true <nil> 1]")
				ship(w, riding(pets(), heroRides))
				same(t, "pet", get[Pet](t, w, pet).N, "7")
			})
		})
	}
}

func TestANewKindInAnOnDemandCell(t *testing.T) {
	mk := func(g *throng.Game) *throng.Game {
		g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("") })
		return g
	}
	for _, retire := range []bool{false, true} {
		t.Run(fmt.Sprint("retire=", retire), func(t *testing.T) {
			bothWays(t, func(t *testing.T, ship shipper) {
				w, _ := start(t, mk(pets()), 2)
				ada := w.LogIn("ada", throngtest.Link{})
				w.Run(time.Second)
				id := spawn(w, Pet{N: 7})
				if retire {
					_ = ada.Close()
					w.Run(40 * time.Second)
				}
				ship(w, mk(plain()))
				w.LogIn("ada", throngtest.Link{})
				w.Run(3 * time.Second)
				ship(w, mk(pets()))
				w.LogIn("bob", throngtest.Link{})
				w.Run(10 * time.Second)
				same(t, "pet", get[Pet](t, w, id).N, "7")
			})
		})
	}
}

func TestAKeyedEntityOfANewKindIsNotMadeTwice(t *testing.T) {
	for _, create := range []throng.Creation{throng.Placeless, throng.AsSpace} {
		bothWays(t, func(t *testing.T, ship shipper) {
			mk := func() *throng.Game {
				g := withPets(throng.Kind{Create: create})
				throng.OnAsk(g, func(p *Pet, _ *throng.Tick, _ Mount) (int, error) { p.N++; return p.N, nil })
				return g
			}
			w, _ := start(t, mk(), 2)
			var n int
			must(t, w.Ask(throng.Key[Pet]("k"), "a", Mount{}, &n))
			ship(w, plain())
			ship(w, mk())
			must(t, w.Ask(throng.Key[Pet]("k"), "a", Mount{}, &n))
			same(t, "repeat", n, "1")
			must(t, w.Ask(throng.Key[Pet]("k"), "b", Mount{}, &n))
			same(t, "next", []int{n, w.Stats().Entities}, "[2 1]")
		})
	}
}

func TestANewKindInASpaceThatTheOldBuildCloses(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, pets(), 2)
		w.Do(func(w *throng.World) { w.OpenSpace("cave"); throng.Spawn(w.In("cave"), origin, Pet{}) })
		w.Run(time.Second)
		ship(w, plain())
		w.Do(func(w *throng.World) { _ = w.CloseSpace("cave") })
		w.Run(time.Second)
		w.Do(func(w *throng.World) { w.OpenSpace("cave") })
		ship(w, pets())
		same(t, "entities", w.Stats().Entities, "0")
	})
}

func TestAKindThatIsTransientForOneBuild(t *testing.T) {
	w, _ := start(t, pets(), 1)
	ada := w.LogIn("ada", throngtest.Link{})
	owned := petFor(w, ada)
	wild := spawn(w, Pet{N: 8})
	restart(w, withPets(throng.Kind{Transient: true}))
	w.LogIn("ada", throngtest.Link{})
	w.Run(2 * time.Second)
	same(t, "entities", w.Stats().Entities, "1")
	restart(w, pets())
	w.LogIn("ada", throngtest.Link{})
	w.Run(2 * time.Second)
	same(t, "pets", []int{get[Pet](t, w, owned).N, get[Pet](t, w, wild).N}, "[7 8]")
}

func TestTimersJobsAndSavesOfANewMessageRunOnce(t *testing.T) {
	type Late struct{ Text string }
	type Work struct{}
	mk := func() *throng.Game {
		g := plain()
		throng.OnCall(g, func(h *Hero, _ *throng.Tick, m Late) { h.Log = append(h.Log, m.Text); h.N++ })
		throng.OnJob(g, func(context.Context, Work) (Late, error) { return Late{"job"}, nil })
		throng.OnFailed(g, func(h *Hero, _ *throng.Tick, _ Work, _ throng.CallFailure) { h.N++ })
		return g
	}
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, mk(), 2)
		id := spawn(w, Hero{})
		throngtest.With(w, id, func(h *Hero, t *throng.Tick) {
			h.After(20*time.Second, Late{"timer"})
			_, _ = h.StartJob(Work{}, 10*time.Second)
			_ = h.Save(Late{"save"})
			_ = h.TakeKey("k", Late{"key"})
			_ = t.Call(h.ID(), Late{"call"})
		})
		ship(w, plain())
		w.Run(30 * time.Second)
		ship(w, plain())
		ship(w, mk())
		w.Run(3 * time.Second)
		h := get[Hero](t, w, id)
		same(t, fmt.Sprint(h.Log), h.N, "5")
	})
}

func TestATimerWaitsUntilAFieldThatItsMessageHasLostIsDropped(t *testing.T) {
	v1 := plain()
	v2 := plain()
	{
		type Regrow struct{ N int }
		throng.OnCall(v2, func(h *Hero, _ *throng.Tick, m Regrow) { h.N += m.N })
	}
	type Regrow struct{ N, Unused int }
	throng.OnCall(v1, func(h *Hero, _ *throng.Tick, m Regrow) { h.N += m.N })
	w, _ := start(t, v1, 1)
	id := spawn(w, Hero{})
	throngtest.With(w, id, func(h *Hero, _ *throng.Tick) { h.After(5*time.Second, Regrow{3, 1}) })
	restart(w, v2)
	w.Run(10 * time.Second)
	same(t, "before the drop", []any{get[Hero](t, w, id).N, w.Stats().Faults["message carried"]}, "[0 1]")
	throng.Drop(v2, "Regrow.Unused")
	restart(w, v2)
	same(t, "after it", get[Hero](t, w, id).N, "3")
}

func TestAMigratedTimerFiresOnceAcrossARollback(t *testing.T) {
	v1 := plain()
	v2 := plain()
	{
		type Pay struct{ Cents int }
		throng.OnCall(v2, func(h *Hero, _ *throng.Tick, m Pay) { h.N += m.Cents / 100 })
		throng.MigrateMessage(v2, func(old struct{ Coins int }, m *Pay) { m.Cents = old.Coins * 100 })
	}
	type Pay struct{ Coins int }
	throng.OnCall(v1, func(h *Hero, _ *throng.Tick, m Pay) { h.N += m.Coins })
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, v1, 2)
		id := spawn(w, Hero{})
		throngtest.With(w, id, func(h *Hero, _ *throng.Tick) { h.After(30*time.Second, Pay{3}) })
		ship(w, v2)
		throngtest.With(w, id, func(h *Hero, _ *throng.Tick) { h.SetYaw(1) })
		restart(w, v1)
		w.Run(35 * time.Second)
		ship(w, v2)
		same(t, "paid", get[Hero](t, w, id).N, "3")
	})
}

func TestAnAnswerIsGivenAgainAcrossBuilds(t *testing.T) {
	type R1 struct{ Total, Extra int }
	type R2 struct {
		Sum  int64 `throng:"was=Total"`
		Note string
	}
	v1 := plain()
	v2 := plain()
	var second any
	{
		type Gift struct {
			N    int
			From string
		}
		second = Gift{N: 5}
		throng.OnAsk(v2, func(h *Hero, _ *throng.Tick, m Gift) (R2, error) { h.N += m.N; return R2{int64(h.N), "hi"}, nil })
	}
	type Gift struct{ N int }
	throng.OnAsk(v1, func(h *Hero, _ *throng.Tick, m Gift) (R1, error) { h.N += m.N; return R1{h.N, 1}, nil })
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, v1, 2)
		id := spawn(w, Hero{})
		var r1 R1
		var r2 R2
		must(t, w.Ask(id, "a", Gift{5}, &r1))
		ship(w, v2)
		same(t, "a on the patch", []any{w.Ask(id, "a", second, &r2), r2.Sum}, "[<nil> 5]")
		must(t, w.Ask(id, "b", second, &r2))
		ship(w, plain())
		ship(w, v1)
		same(t, "b rolled back", []any{w.Ask(id, "b", Gift{5}, &r1), r1.Total}, "[<nil> 10]")
		same(t, "given", get[Hero](t, w, id).N, "10")
	})
}

func TestACallOnANewKindIsUnreadableAndNotGone(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		old := plain()
		throng.OnCall(old, func(*Hero, *throng.Tick, Poke) {})
		throng.OnTransaction(old, func(*throng.Transaction, Mount) error { return nil })
		throng.OnFailed(old, func(h *Hero, _ *throng.Tick, _ Poke, f throng.CallFailure) {
			h.Log = append(h.Log, fmt.Sprint(errors.Is(f.Err, throng.ErrUnreadable)))
		})
		throng.OnFailed(old, func(h *Hero, _ *throng.Tick, _ Mount, f throng.CallFailure) {
			h.Log = append(h.Log, fmt.Sprint(errors.Is(f.Err, throng.ErrUnreadable)))
		})
		w, _ := start(t, pets(), 2)
		hero := spawn(w, Hero{})
		pet := spawn(w, Pet{N: 7})
		ship(w, old)
		for range 2 {
			throngtest.With(w, hero, func(_ *Hero, t *throng.Tick) { _ = t.Call(pet, Poke{}); _ = t.Transact(Mount{}, hero, pet) })
			w.Run(12 * time.Second)
		}
		same(t, "failures", get[Hero](t, w, hero).Log, "[true true true true]")
		ship(w, pets())
		same(t, "pet", get[Pet](t, w, pet).N, "7")
	})
}

func TestAnUpgradeStepRunsOnceWhateverCrashes(t *testing.T) {
	for _, how := range []string{"world", "worker", "store"} {
		for _, ticks := range []int{0, 2, 40} {
			t.Run(fmt.Sprint(how, ticks), func(t *testing.T) {
				var pet, hero throng.ID
				old := plain()
				patch := pets()
				for _, g := range []*throng.Game{old, patch} {
					throng.OnCall(g, func(h *Hero, _ *throng.Tick, _ Poke) { h.N++ })
				}
				patch.OnUpgrade("gift", func(w *throng.World) { pet = throng.Spawn(w, origin, Pet{}); _ = w.Call(hero, Poke{}) })
				w, _ := start(t, old, 3)
				hero = spawn(w, Hero{})
				w.Run(2 * time.Second)
				must(t, w.ReplaceWorker(patch))
				w.FailStore(how == "store")
				w.Step(ticks)
				if how == "worker" {
					w.CrashWorkerOf(pet)
					w.Run(5 * time.Second)
					must(t, w.Deploy(patch))
				} else {
					w.Crash(old, time.Second)
					w.Run(2 * time.Second)
					restart(w, patch)
				}
				w.Run(3 * time.Second)
				same(t, "entities and gifts", []int{w.Stats().Entities, get[Hero](t, w, hero).N}, "[2 1]")
			})
		}
	}
}

func TestAnUpgradeStepSeesTheStoredWorld(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		patch := plain()
		throng.OnCall(patch, func(h *Hero, _ *throng.Tick, _ Poke) { h.N++ })
		w, _ := start(t, plain(), 1)
		id := spawn(w, Hero{})
		patch.OnUpgrade("a gift for those near", func(w *throng.World) {
			_, found := throng.Find[Hero](w, id)
			same(t, "Find", found, "true")
			for h := range throng.Near[Hero](w, origin, 10) {
				_ = w.Call(h.ID(), Poke{})
			}
		})
		ship(w, patch)
		same(t, "gifts", get[Hero](t, w, id).N, "1")
	})
}

func TestAStepThatPanicsLeavesTheWorldAsItWas(t *testing.T) {
	type V2 struct {
		throng.Entity
		Cents int
		Log   []string
	}
	patch := build[V2]()
	throng.Migrate(patch, func(old struct{ N int }, h *V2) { h.Cents = old.N * 100 })
	patch.OnUpgrade("bad", func(*throng.World) { panic("oops") })
	w, _ := start(t, plain(), 2)
	w.Do(func(w *throng.World) {
		for i := range 40 {
			throng.Spawn(w, throng.Vec3{X: float64(i) * 200}, Hero{N: 1})
		}
	})
	w.Run(3 * time.Second)
	refused(t, w.Deploy(patch), "upgrade step")
	w.Run(5 * time.Second)
	same(t, "entities", w.Stats().Entities, "40")
}

func TestAMigrationThatPanicsInARollLosesNothing(t *testing.T) {
	type V2 struct {
		throng.Entity
		Cents int
		Log   []string
	}
	patch := build[V2]()
	throng.Migrate(patch, func(old struct{ N int }, h *V2) { h.Cents = 100 / old.N })
	w, _ := start(t, plain(), 1)
	ada := w.LogIn("ada", throngtest.Link{})
	wild := spawn(w, Hero{Log: []string{"x"}})
	w.Run(time.Second)
	id := ada.Avatar().ID()
	refused(t, w.Deploy(patch), "has a migration that panicked")
	setAll := func(n int) {
		for _, each := range []throng.ID{wild, id} {
			throngtest.With(w, each, func(h *Hero, _ *throng.Tick) { h.N = n })
		}
	}
	setAll(1)
	w.Run(2 * time.Second)
	// The store does not show this yet, so nothing refuses the build.
	w.FailStore(true)
	setAll(0)
	w.FailStore(false)
	must(t, w.Deploy(patch))
	w.Run(3 * time.Second)
	refused(t, ada.Err, "it has been kept")
	restart(w, plain())
	w.LogIn("ada", throngtest.Link{})
	w.Run(3 * time.Second)
	same(t, "both are back", []any{live[Hero](w, wild), live[Hero](w, id), w.Stats().Entities}, "[true true 2]")
}
