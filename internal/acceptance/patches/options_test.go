package patches_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func withOptions(tickRate int, options throng.Kind) *throng.Game {
	game := throng.NewGame("patches")
	game.Settings().TickRate = tickRate
	throng.Register[Hero](game, options)
	return game
}

func TestAStoredEntityFollowsItsKindUnlessItHasChosen(t *testing.T) {
	w := throngtest.New(t, withOptions(60, throng.Kind{UpdateInterval: 6, Priority: throng.Low, SleepWhenUnobserved: time.Second}))
	follower := spawn(w, Hero{})
	chooser := spawn(w, Hero{})
	paced := spawn(w, Hero{})
	// It chooses just what its kind has.
	throngtest.With(w, chooser, func(h *Hero, _ *throng.Tick) {
		h.SetUpdateInterval(6)
		h.SetPriority(throng.Low)
		must(t, h.SleepWhenUnobserved(time.Second))
	})
	throngtest.With(w, paced, func(h *Hero, _ *throng.Tick) { h.SetUpdateRate(10) })
	w.Run(3 * time.Second)
	restart(w, withOptions(30, throng.Kind{UpdateInterval: 2, Priority: throng.High}))
	for id, want := range map[throng.ID]string{follower: "[2 true false]", chooser: "[6 false true]", paced: "[3 true false]"} {
		throngtest.With(w, id, func(h *Hero, _ *throng.Tick) {
			same(t, "interval, high priority and sleep", []any{h.UpdateInterval(), h.Priority() == throng.High, h.Asleep()}, want)
		})
	}
}

func TestEachStartRunsAtEveryStartAndNotInARoll(t *testing.T) {
	type Torch struct{ throng.Entity }
	game := plain()
	throng.Register[Torch](game, throng.Kind{Transient: true})
	game.OnUpgrade("hero", func(w *throng.World) { throng.Spawn(w, origin, Hero{}) })
	game.OnEachStart(func(w *throng.World) {
		for hero := range throng.Near[Hero](w, origin, 10) {
			throng.Spawn(w, hero.Position(), Torch{})
		}
	})
	w := throngtest.NewWith(t, game, throngtest.Options{Workers: 2})
	for name, ship := range map[string]func(){
		"restart": func() { w.Restart(game, time.Second) },
		"crash":   func() { w.Crash(game, time.Second) },
		"roll":    func() { must(t, w.Deploy(game)) },
	} {
		w.Run(2 * time.Second)
		ship()
		w.Run(time.Second)
		same(t, "a hero and a torch after a "+name, w.Stats().Entities, "2")
	}
}

func TestAViewFromTheOldBuildDoesNotMisreadAMigratedField(t *testing.T) {
	type (
		Cents struct {
			throng.Entity
			Cents int
			Log   []string
		}
		Watcher struct {
			throng.Entity
			Of           throng.ID
			Looks, Wrong int
		}
	)
	watch := func(game *throng.Game, coins func(*throng.Tick, throng.ID) (int, bool)) *throng.Game {
		throng.Register[Watcher](game, throng.Kind{})
		throng.OnTick(game, func(x *Watcher, t *throng.Tick) {
			if n, found := coins(t, x.Of); found && n == 5 {
				x.Looks++
			} else if found {
				x.Wrong++
			}
		})
		return game
	}
	old := watch(plain(), func(t *throng.Tick, id throng.ID) (int, bool) {
		if view, found := throng.Find[Hero](t, id); found {
			return view.State().N, true
		}
		return 0, false
	})
	patch := watch(build[Cents](), func(t *throng.Tick, id throng.ID) (int, bool) {
		if view, found := throng.Find[Cents](t, id); found {
			return view.State().Cents / 100, true
		}
		return 0, false
	})
	throng.Migrate(patch, func(old struct{ N int }, h *Cents) { h.Cents = old.N * 100 })
	w := throngtest.NewWith(t, old, throngtest.Options{Workers: 2})
	const pairs = 16
	var watchers []throng.ID
	w.Do(func(w *throng.World) {
		watchers = nil
		for i := range pairs {
			hero := throng.Spawn(w, throng.Vec3{X: float64(i) * 200}, Hero{N: 5})
			watchers = append(watchers, throng.Spawn(w, throng.Vec3{X: float64(pairs-i) * 200}, Watcher{Of: hero}))
		}
	})
	w.Run(5 * time.Second)
	must(t, w.ReplaceWorker(patch))
	w.Run(5 * time.Second)
	for _, id := range watchers {
		if x := get[Watcher](t, w, id); x.Wrong > 0 || x.Looks < 400 {
			t.Errorf("a watcher has seen the coins %d times, and something else %d times", x.Looks, x.Wrong)
		}
	}
}

func TestAMistakeInAPatchIsFoundAtStartUp(t *testing.T) {
	type Unknown struct{ N int }
	step := func(*throng.World) {}
	for cause, mistake := range map[string]func(*throng.Game){
		"still has all of that unchanged": func(g *throng.Game) { throng.Migrate(g, func(struct{ N int }, *Hero) {}) },
		"Unknown has a migration":         func(g *throng.Game) { throng.MigrateMessage(g, func(struct{ M int }, *Unknown) {}) },
		"there is no such field":          func(g *throng.Game) { throng.MigrateBack(g, []string{"M"}, func(struct{ Q int }, *Hero) {}) },
		"drops Hero.N, and still has":     func(g *throng.Game) { throng.Drop(g, "Hero.N") },
		"drops Hero, and still has":       func(g *throng.Game) { throng.Drop(g, "Hero") },
		"cannot be dropped":               func(g *throng.Game) { throng.Drop(g, "Hero.") },
		"two upgrade steps": func(g *throng.Game) {
			g.OnUpgrade("twice", step)
			g.OnUpgrade("twice", step)
		},
	} {
		game := plain()
		mistake(game)
		refused(t, game.Check(), cause)
	}
}
