package mishaps_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// mine is an on-demand space whose first load puts 100 gold in one cell. Each client looks at that cell.
func mine(made *[]throng.ID) (*throng.Game, census) {
	g, c := chests()
	g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
	g.OnLoad(func(w *throng.World, cell throng.Cell) {
		if cell.First && cell.Min.X == 0 && cell.Min.Z == 0 {
			*made = append(*made, throng.Spawn(w.In("mine"), spot, Chest{Gold: 100}))
		}
	})
	g.OnJoin(func(w *throng.World, s throng.Session) {
		if w.SpaceOpen("mine") {
			_ = w.SetFocus(s.Client, "mine", spot)
		}
	})
	return g, c
}

// A dungeon is reset while the store is away. What is then put in it, and retires, is deleted by the earlier closing.
func TestResetSpaceKeepsWhatRetiresLater(t *testing.T) {
	for _, outage := range []bool{false, true} {
		g, c := chests()
		g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
		w := throngtest.New(t, g)
		w.FailStore(outage)
		w.Run(2 * time.Second)
		w.Do(func(w *throng.World) { _ = w.CloseSpace("mine") })
		w.Step(5)
		w.Do(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
		w.Step(5)
		var chest throng.ID
		w.Do(func(w *throng.World) { chest = throng.Spawn(w.In("mine"), spot, Chest{Gold: 100}) })
		w.Run(4 * time.Second)
		w.FailStore(false)
		w.Run(3 * time.Second)
		if got := c.take(w, chest); got != 100 {
			t.Errorf("outage %v: the chest has %d gold, not 100; nothing crashed", outage, got)
		}
	}
}

// A space is reset while one of its cells is being claimed.
func TestResetSpaceLoadsFirstOnce(t *testing.T) {
	for _, workers := range []int{1, 4} {
		for offset := range 40 {
			g, c := chests()
			var made []throng.ID
			g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
			g.OnLoad(func(w *throng.World, cell throng.Cell) {
				if cell.First && cell.Min.X == 0 && cell.Min.Z == 0 {
					made = append(made, throng.Spawn(w.In("mine"), spot, Chest{Gold: 100}))
				}
			})
			g.OnJoin(func(w *throng.World, s throng.Session) { _ = w.SetFocus(s.Client, "mine", spot) })
			w := throngtest.NewWith(t, g, throngtest.Options{Workers: workers})
			ada := w.Connect("Ada", throngtest.Link{})
			w.Step(offset)
			w.Do(func(w *throng.World) { _ = w.CloseSpace("mine"); w.OpenSpaceOnDemand("mine") })
			w.Run(3 * time.Second)
			_ = ada.Close()
			w.Run(8 * time.Second)
			w.Join("Bob", throngtest.Link{})
			w.Run(3 * time.Second)
			if got := c.take(w, made...); got != 100 {
				t.Errorf("%d workers, offset %d: the cell has %d gold, not 100", workers, offset, got)
			}
		}
	}
}

// A dungeon with 8 chests is closed, opened and filled again, around a crash.
func TestResetSpaceAcrossACrash(t *testing.T) {
	for _, how := range []string{"world", "worker"} {
		t.Run(how, func(t *testing.T) {
			wrong := map[int]int{}
			for wait := range map[string]int{"world": 12, "worker": 8}[how] {
				g, c := chests()
				var made []throng.ID
				fill := func(w *throng.World) {
					w.OpenSpace("mine")
					for _, at := range places() {
						made = append(made, throng.Spawn(w.In("mine"), at, Chest{Gold: 100}))
					}
				}
				var keeper throng.ID
				throng.OnCall(g, func(*Hero, *throng.Tick, Saved) {})
				g.OnStart(func(w *throng.World) { fill(w); keeper = throng.Spawn(w, spot, Hero{}) })
				w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
				w.Run(8 * time.Second)
				if how == "worker" {
					w.CrashWorkerOf(made[wait])
					w.Step(10)
					w.Do(func(w *throng.World) { _ = w.CloseSpace("mine"); fill(w) })
				} else {
					throngtest.With(w, keeper, func(x *Hero, t *throng.Tick) { _ = t.CloseSpace("mine"); fill(&t.World); _ = x.Save(Saved{}) })
					w.Step(wait * 3)
					w.Crash(g, time.Second)
				}
				w.Run(5 * time.Second)
				if got := c.take(w, made...); got != 800 {
					wrong[wait] = got
				}
			}
			if len(wrong) > 0 {
				t.Errorf("the dungeon should have 800 gold, and by case has %v", wrong)
			}
		})
	}
}

// A dungeon is reset in the tick in which one of its chests changes workers. Nothing crashes or fails.
func TestResetSpaceDuringAHandover(t *testing.T) {
	wrong := map[int]int{}
	for to := range places() {
		g, c := chests()
		var made []throng.ID
		fill := func(w *throng.World) {
			w.OpenSpace("mine")
			for _, at := range places() {
				made = append(made, throng.Spawn(w.In("mine"), at, Chest{Gold: 100}))
			}
		}
		throng.OnCall(g, func(x *Chest, _ *throng.Tick, _ Ping) { x.Teleport(places()[to]) })
		g.OnStart(fill)
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		throngtest.With(w, made[4], func(x *Chest, _ *throng.Tick) { x.After(time.Millisecond, Ping{}) })
		w.Do(func(w *throng.World) { _ = w.CloseSpace("mine"); fill(w) })
		w.Run(time.Second)
		if got := c.take(w, made...); got != 800 {
			wrong[to] = got
		}
	}
	if len(wrong) > 0 {
		t.Errorf("the dungeon should have 800 gold, and by the chest's destination has %v", wrong)
	}
}

// A space is reset while the claim of a retired cell is with the store.
func TestResetSpaceWhileACellReturns(t *testing.T) {
	wrong := map[int]int{}
	for offset := range 12 {
		var made []throng.ID
		g, c := mine(&made)
		w := throngtest.New(t, g)
		ada := w.Join("Ada", throngtest.Link{})
		w.Run(time.Second)
		_ = ada.Close()
		w.Run(8 * time.Second)
		w.Connect("Bob", throngtest.Link{})
		w.Step(offset)
		w.FailStore(true)
		w.Step(3)
		w.Do(func(w *throng.World) { _ = w.CloseSpace("mine"); w.OpenSpaceOnDemand("mine") })
		w.Step(3)
		w.FailStore(false)
		w.Run(3 * time.Second)
		if got := c.take(w, made...); got != 100 {
			wrong[offset] = got
		}
	}
	if len(wrong) > 0 {
		t.Errorf("the new mine should have 100 gold, and by offset has %v", wrong)
	}
}

// Cells retire during an outage, and their space is then closed. Nothing crashes.
func TestClosedSpaceLosesItsStoredCells(t *testing.T) {
	for _, workers := range []int{1, 4} {
		g, c := chests()
		g.Settings().RetireAfter = 10 * time.Second
		var made []throng.ID
		g.OnStart(func(w *throng.World) {
			w.OpenSpaceOnDemand("mine")
			for _, at := range places() {
				made = append(made, throng.Spawn(w.In("mine"), at, Chest{Gold: 100}))
			}
		})
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: workers})
		w.Run(8 * time.Second)
		w.FailStore(true)
		w.Run(15 * time.Second)
		w.Do(func(w *throng.World) { _ = w.CloseSpace("mine") })
		w.Run(time.Second)
		w.FailStore(false)
		w.Run(5 * time.Second)
		w.Do(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
		w.Run(time.Second)
		if got := c.take(w, made...); got != 0 {
			t.Errorf("%d workers: the closed space still has %d gold when it is opened again", workers, got)
		}
	}
}

// A space is closed while a cell's load waits for the store. Much later it is opened again.
func TestSpaceClosedWhileACellLoads(t *testing.T) {
	var made []throng.ID
	g, c := mine(&made)
	w := throngtest.New(t, g)
	w.FailStore(true)
	w.Run(2 * time.Second)
	ada := w.Join("Ada", throngtest.Link{})
	w.Run(time.Second)
	w.Do(func(w *throng.World) { _ = w.CloseSpace("mine") })
	_ = ada.Close()
	w.FailStore(false)
	w.Run(10 * time.Second)
	w.Do(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
	w.Join("Bob", throngtest.Link{})
	w.Run(3 * time.Second)
	if got := c.take(w, made...); got != 100 {
		t.Errorf("the new mine has %d gold, not 100", got)
	}
}

// OnSpaceClosed pays a reward after a wide query, and the world crashes.
func TestClosedHookSurvivesACrash(t *testing.T) {
	var lost []int
	for wait := range 6 {
		g, c := chests()
		var hero throng.ID
		throng.OnCall(g, func(*Hero, *throng.Tick, Saved) {})
		throng.OnCall(g, func(x *Hero, _ *throng.Tick, m Parcel) { x.Gold += m.N })
		g.OnSpaceClosed(func(w *throng.World, _ throng.Space) {
			for range throng.Near[Chest](w, places()[7], 100) {
			}
			_ = w.Call(hero, Parcel{N: 100})
		})
		g.OnStart(func(w *throng.World) {
			w.OpenSpace("mine")
			hero = throng.Spawn(w, spot, Hero{})
			for _, at := range places() {
				throng.Spawn(w, at, Chest{})
			}
		})
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		throngtest.With(w, hero, func(x *Hero, t *throng.Tick) { _ = t.CloseSpace("mine"); _ = x.Save(Saved{}) })
		w.Step(wait)
		w.Crash(g, time.Second)
		w.Run(time.Second)
		var open bool
		w.Do(func(w *throng.World) { open = w.SpaceOpen("mine") })
		if !open && c.take(w, hero) != 100 {
			lost = append(lost, wait)
		}
	}
	if lost != nil {
		t.Errorf("the space is closed and its hook never ran, with a crash after these ticks: %v", lost)
	}
}

// The documented dungeon: it is closed, a knock makes it afresh, and the world crashes.
func TestDungeonKnockedAgainAcrossACrash(t *testing.T) {
	wrong := map[int]int{}
	for wait := range 10 {
		g, c := chests()
		var made []throng.ID
		var hero throng.ID
		dungeon := throng.Key[Vault]("mine")
		throng.Register[Vault](g, throng.Kind{Create: throng.AsSpace})
		throng.OnSpawn(g, func(_ *Vault, t *throng.Tick) {
			for _, at := range places() {
				made = append(made, throng.Spawn(t, at, Chest{Gold: 100}))
			}
		})
		throng.OnCall(g, func(*Vault, *throng.Tick, Ping) {})
		g.OnStart(func(w *throng.World) { hero = throng.Spawn(w, spot, Hero{}); _ = w.Call(dungeon, Ping{}) })
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		w.Do(func(w *throng.World) { _ = w.CloseSpace("mine") })
		w.Step(2)
		throngtest.With(w, hero, func(_ *Hero, t *throng.Tick) { _ = t.Call(dungeon, Ping{}) })
		w.Step(wait * 3)
		w.Crash(g, time.Second)
		w.Run(2 * time.Second)
		if got := c.take(w, made...); got > 800 {
			wrong[wait*3] = got
		}
	}
	if len(wrong) > 0 {
		t.Errorf("the dungeon should have 800 gold at most, and by ticks before the crash has %v", wrong)
	}
}

// The first OnLoad of some cells panics, and they then change workers.
func TestFirstLoadAfterAPanicAndAMove(t *testing.T) {
	g, c := chests()
	var made []throng.ID
	broken := true
	g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
	g.OnLoad(func(w *throng.World, cell throng.Cell) {
		for _, at := range places() {
			if cell.First && cell.Min.X == at.X-30 && cell.Min.Z == at.Z-30 {
				if broken {
					panic("on purpose")
				}
				made = append(made, throng.Spawn(w.In("mine"), at, Chest{Gold: 100}))
			}
		}
	})
	g.OnJoin(func(w *throng.World, s throng.Session) { _ = w.SetFocus(s.Client, "mine", places()...) })
	w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4, OnMistake: func(error) {}})
	w.Join("Ada", throngtest.Link{})
	w.Run(2 * time.Second)
	w.Do(func(w *throng.World) {
		for _, at := range places() {
			throng.Spawn(w.In("mine"), at, Hero{})
		}
	})
	w.Run(8 * time.Second)
	broken = false
	w.Restart(g, time.Second)
	w.Join("Ada", throngtest.Link{})
	w.Run(3 * time.Second)
	if got := c.take(w, made...); got != 800 {
		t.Errorf("the mended build made %d gold, not 800", got)
	}
}

// A chest is given to a player in the tick in which its cell retires.
func TestSetOwnerAsTheCellRetires(t *testing.T) {
	for offset := range 100 {
		g, _ := chests()
		var chest throng.ID
		throng.OnCall(g, func(x *Chest, _ *throng.Tick, m Give) {
			if err := x.SetOwner(m.To); err != nil {
				t.Error(err)
			}
		})
		g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
		g.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, spot, Hero{}) })
		w := throngtest.New(t, g)
		ada := w.LogIn("ada", throngtest.Link{})
		w.Do(func(w *throng.World) { chest = throng.Spawn(w.In("mine"), spot, Chest{Gold: 100}) })
		w.Step(offset)
		w.Do(func(w *throng.World) { _ = w.Call(chest, Give{ada.ID()}) })
		w.Run(2 * time.Second)
		if v, found := throngtest.Find[Chest](w, chest); !found || v.Owner() != ada.ID() {
			t.Errorf("offset %d: SetOwner succeeded, but Ada has no chest (in the world: %v)", offset, found)
		}
	}
}

// Cells retire during an outage, change workers, and are watched again.
func TestRetiredCellComesBackOnAnotherWorker(t *testing.T) {
	for seed := range 4 {
		g, _ := chests()
		var made []throng.ID
		g.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("mine") })
		g.OnLoad(func(w *throng.World, cell throng.Cell) {
			for _, at := range places() {
				if cell.First && cell.Min.X == at.X-30 && cell.Min.Z == at.Z-30 {
					made = append(made, throng.Spawn(w.In("mine"), at, Chest{Gold: 100}))
				}
			}
		})
		g.OnJoin(func(w *throng.World, s throng.Session) { _ = w.SetFocus(s.Client, "mine", places()...) })
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		ada := w.Join("Ada", throngtest.Link{})
		w.Run(8 * time.Second)
		w.FailStore(true)
		w.Run(2 * time.Second)
		_ = ada.Close()
		w.Run(5 * time.Second)
		// A crowd elsewhere has the cells shared out afresh.
		w.Do(func(w *throng.World) {
			for i := range 40 {
				throng.Spawn(w.In([]throng.Space{"", throng.Nowhere}[seed%2]), throng.Vec3{X: float64(i * 64 * (seed/2*2 - 1))}, Hero{})
			}
		})
		w.Run(7 * time.Second)
		bob := w.Join("Bob", throngtest.Link{})
		w.Run(time.Second)
		w.FailStore(false)
		w.Run(10 * time.Second)
		there := 0
		for _, id := range made {
			if _, found := throngtest.Find[Chest](w, id); found {
				there++
			}
		}
		if there != 8 || len(made) != 8 {
			t.Errorf("seed %d: %d of %d chests are in the cells that Bob watches; he holds %d", seed, there, len(made), bob.Len())
		}
	}
}
