package mishaps_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Two entities call each other for ever, or one saves again on each receipt.
func TestStopWithEndlessCalls(t *testing.T) {
	for _, how := range []string{"calls", "saves", "retried transaction"} {
		t.Run(how, func(t *testing.T) {
			g, _ := chests()
			throng.OnTransaction(g, func(*throng.Transaction, Make) error { return errors.New("not yet") })
			throng.OnFailed(g, func(x *Chest, t *throng.Tick, m Make, _ throng.CallFailure) { _ = t.Transact(m, x.ID()) })
			throng.OnCall(g, func(x *Chest, t *throng.Tick, _ Ping) {
				x.Gold++
				switch how {
				case "calls":
					_ = t.Call(x.ID(), Ping{})
				case "saves":
					_ = x.Save(Ping{})
				default:
					_ = t.Transact(Make{}, x.ID())
				}
			})
			g.OnStart(func(w *throng.World) { _ = w.Call(throng.Spawn(w, spot, Chest{}), Ping{}) })
			w := throngtest.New(t, g)
			w.Run(time.Second)
			w.Restart(g, time.Second)
		})
	}
}

// A trade between two workers is waiting when the server is told to stop.
func TestStopWithATradeWaiting(t *testing.T) {
	for offset := range 8 {
		g, _ := chests()
		var made []throng.ID
		outcome := "nothing"
		throng.OnCall(g, func(_ *Chest, t *throng.Tick, _ Ping) { _ = t.Transact(Make{}, made[0], made[7]) })
		throng.OnTransaction(g, func(*throng.Transaction, Make) error { outcome = "it ran"; return nil })
		throng.OnFailed(g, func(_ *Chest, _ *throng.Tick, _ Make, f throng.CallFailure) { outcome = f.Err.Error() })
		g.OnStart(func(w *throng.World) {
			for _, at := range places() {
				made = append(made, throng.Spawn(w, at, Chest{}))
			}
		})
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		throngtest.With(w, made[0], func(x *Chest, _ *throng.Tick) { x.After(time.Duration(offset)*time.Second/30, Ping{}) })
		began := w.Tick()
		w.Restart(g, 0)
		took := w.Tick() - began
		w.Run(time.Second)
		if outcome != "it ran" {
			t.Errorf("offset %d: the restart took %d ticks, and the trade's outcome is: %s", offset, took, outcome)
		}
	}
}

// Entities on several workers keep calling a player who is offline.
func TestBusyOfflinePlayerIsNotGone(t *testing.T) {
	g, c := chests()
	var hero throng.ID
	on := false
	sent := 0
	failed := map[string]int{}
	throng.OnTick(g, func(x *Chest, t *throng.Tick) {
		if on {
			sent++
			_ = t.Call(hero, Parcel{N: 1})
		}
	})
	throng.OnFailed(g, func(_ *Chest, _ *throng.Tick, _ Parcel, f throng.CallFailure) { failed[f.Err.Error()]++ })
	throng.OnCall(g, func(x *Hero, _ *throng.Tick, m Parcel) { x.Gold += m.N })
	g.OnStart(func(w *throng.World) {
		for _, at := range places() {
			throng.Spawn(w, at, Chest{})
		}
	})
	g.OnJoin(func(w *throng.World, s throng.Session) { hero = throng.SpawnFor(w, s.Client, spot, Hero{}) })
	w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
	ada := w.LogIn("ada", throngtest.Link{})
	w.Run(2 * time.Second)
	_ = ada.Close()
	w.Run(6 * time.Second)
	on = true
	w.Run(70 * time.Second)
	ada = w.LogIn("ada", throngtest.Link{})
	w.Run(35 * time.Second)
	if ada.Err != nil {
		t.Errorf("Ada cannot log in: %v", ada.Err)
	}
	on = false
	w.Run(3 * time.Second)
	if got := c.take(w, hero); got != sent {
		t.Errorf("%d of %d calls arrived; failures: %v", got, sent, failed)
	}
}

var errDeclined = errors.New("the card was declined")

// A player logs out while her job runs, and the job then fails.
func TestJobErrorReachesAStoredEntity(t *testing.T) {
	wrong := map[int]string{}
	for offset := range 8 {
		g, c := chests()
		var hero throng.ID
		var heard error
		throng.OnJob(g, func(context.Context, Work) (Worked, error) { return Worked{}, errDeclined })
		throng.OnCall(g, func(*Hero, *throng.Tick, Worked) {})
		throng.OnCall(g, func(x *Hero, _ *throng.Tick, _ Ping) { _, _ = x.StartJob(Work{}, 5*time.Second) })
		throng.OnFailed(g, func(_ *Hero, _ *throng.Tick, _ Work, f throng.CallFailure) { heard = f.Err })
		g.OnJoin(func(w *throng.World, s throng.Session) { hero = throng.SpawnFor(w, s.Client, spot, Hero{}) })
		w := throngtest.New(t, g)
		ada := w.LogIn("ada", throngtest.Link{})
		w.Run(time.Second)
		_ = ada.Close()
		w.Step(offset * 4)
		w.Do(func(w *throng.World) { _ = w.Call(hero, Ping{}) })
		w.Run(10 * time.Second)
		c.take(w, hero)
		if !errors.Is(heard, errDeclined) {
			wrong[offset] = fmt.Sprint(heard)
		}
	}
	if len(wrong) > 0 {
		t.Errorf("the hero should hear %q, and by offset hears %v", errDeclined, wrong)
	}
}

// One Ask, whose handler pays out and despawns its entity, while the store is slow.
func TestOneAskRunsOnce(t *testing.T) {
	for _, workers := range []int{1, 4} {
		for _, seconds := range []int{0, 3, 12} {
			g, c := chests()
			var hero throng.ID
			var w *throngtest.World
			var until time.Time
			throng.Register[Vault](g, throng.Kind{Create: throng.Placeless})
			throng.OnCall(g, func(*Vault, *throng.Tick, Ping) {})
			throng.OnCall(g, func(x *Hero, _ *throng.Tick, m Parcel) { x.Gold += m.N })
			throng.OnTick(g, func(*Hero, *throng.Tick) { // Ask runs the ticks itself, so this ends the outage
				if w != nil {
					w.FailStore(w.Now().Before(until))
				}
			})
			throng.OnAsk(g, func(x *Vault, t *throng.Tick, m Mint) (bool, error) {
				x.Despawn()
				return true, t.Call(hero, Parcel{N: m.N})
			})
			g.OnStart(func(w *throng.World) {
				hero = throng.Spawn(w, spot, Hero{})
				_ = w.Call(throng.Key[Vault]("order"), Ping{})
			})
			w = throngtest.NewWith(t, g, throngtest.Options{Workers: workers})
			w.Run(2 * time.Second)
			until = w.Now().Add(time.Duration(seconds) * time.Second)
			w.Step(1)
			err := w.Ask(throng.Key[Vault]("order"), "order-17", Mint{100}, nil)
			w.Run(3 * time.Second)
			if got := c.take(w, hero); got != 100 || err != nil {
				t.Error(fmt.Sprint(workers, " workers, outage of ", seconds, " s: gold ", got, ", error ", err))
			}
		}
	}
}

type (
	Penpal struct {
		throng.Entity
		Sent int
		Got  []int
	}
	Letter struct{ N int }
	Write  struct{ To throng.ID }
)

// Ada and Bob are offline. Two entities each have Ada write to Bob, whom others call too. Nothing crashes or fails.
func TestOrderFromAStoredSender(t *testing.T) {
	var wrong []string
	for second := range places() {
		for gap := range 4 {
			g, _ := chests()
			var got []int
			var posts []throng.ID
			ids := map[string]throng.ID{}
			throng.Register[Penpal](g, throng.Kind{})
			throng.OnCall(g, func(x *Penpal, t *throng.Tick, m Write) { x.Sent++; _ = t.Call(m.To, Letter{x.Sent}) })
			throng.OnCall(g, func(x *Penpal, _ *throng.Tick, m Letter) { x.Got = append(x.Got, m.N); got = slices.Clone(x.Got) })
			busy := false
			throng.OnCall(g, func(*Penpal, *throng.Tick, Ping) {})
			throng.OnTick(g, func(_ *Chest, t *throng.Tick) {
				if busy && t.Rand().IntN(30) == 0 {
					_ = t.Call(ids["bob"], Ping{})
				}
			})
			g.OnStart(func(w *throng.World) {
				for _, at := range places() {
					posts = append(posts, throng.Spawn(w, at, Chest{}))
				}
			})
			g.OnJoin(func(w *throng.World, s throng.Session) { ids[s.Account] = throng.SpawnFor(w, s.Client, spot, Penpal{}) })
			w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
			ada := w.LogIn("ada", throngtest.Link{})
			bob := w.LogIn("bob", throngtest.Link{})
			w.Run(time.Second)
			_ = ada.Close()
			_ = bob.Close()
			w.Run(7 * time.Second)
			busy = true
			for i := range 6 {
				throngtest.With(w, posts[[]int{7, second}[i%2]], func(_ *Chest, t *throng.Tick) { _ = t.Call(ids["ada"], Write{ids["bob"]}) })
				w.Step(gap)
			}
			w.Run(3 * time.Second)
			if !slices.Equal(got, []int{1, 2, 3, 4, 5, 6}) {
				wrong = append(wrong, fmt.Sprint(got))
			}
		}
	}
	if wrong != nil {
		t.Errorf("Bob should get letters 1 to 6 in order, and in %d of 32 cases gets: %v", len(wrong), wrong)
	}
}

// Two letters are saved on their way. The first one's handler panics once, and the second's result is saved.
func TestOrderAfterAPanicAndACrash(t *testing.T) {
	g, _ := chests()
	var ada, bob throng.ID
	var got []int
	broken := true
	throng.Register[Penpal](g, throng.Kind{})
	throng.OnCall(g, func(*Penpal, *throng.Tick, Saved) {})
	throng.OnCall(g, func(x *Penpal, _ *throng.Tick, m Letter) {
		if m.N == 1 && broken {
			panic("on purpose")
		}
		x.Got = append(x.Got, m.N)
		got = slices.Clone(x.Got)
		_ = x.Save(Saved{})
	})
	g.OnStart(func(w *throng.World) {
		ada = throng.Spawn(w, spot, Penpal{})
		bob = throng.Spawn(w, spot, Penpal{})
	})
	w := throngtest.NewWith(t, g, throngtest.Options{OnMistake: func(error) {}})
	w.Run(3 * time.Second)
	throngtest.With(w, ada, func(x *Penpal, t *throng.Tick) {
		_ = t.Call(bob, Letter{1})
		_ = t.Call(bob, Letter{2})
		_ = x.Save(Saved{})
	})
	w.Step(3)
	broken = false
	w.Crash(g, time.Second)
	w.Run(time.Second)
	if !slices.IsSorted(got) {
		t.Errorf("Bob got %v", got)
	}
}
