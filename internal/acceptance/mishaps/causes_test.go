package mishaps_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Ada pays through a transient go-between that holds nothing: it passes the gold on in the same run.
func TestGoldThroughATransient(t *testing.T) {
	for _, how := range []string{"call", "spawn", "transaction"} {
		for _, workers := range []int{1, 4} {
			t.Run(fmt.Sprint(how, "/", workers), func(t *testing.T) {
				var doubled []int
				for wait := range 32 {
					g, c := chests()
					throng.Register[Courier](g, throng.Kind{Transient: true})
					var ada, bob, courier, chest throng.ID
					throng.OnCall(g, func(x *Hero, _ *throng.Tick, m Parcel) { x.Gold += m.N; _ = x.Save(Saved{}) })
					throng.OnCall(g, func(*Hero, *throng.Tick, Saved) {})
					throng.OnCall(g, func(*Chest, *throng.Tick, Saved) {})
					throng.OnSpawn(g, func(x *Chest, _ *throng.Tick) { _ = x.Save(Saved{}) })
					throng.OnTransaction(g, func(t *throng.Transaction, m Mint) error {
						chest = throng.Spawn(t, spot, Chest{Gold: m.N})
						return nil
					})
					throng.OnCall(g, func(x *Courier, t *throng.Tick, m Parcel) {
						if how == "call" {
							_ = t.Call(m.To, m)
						} else {
							chest = throng.Spawn(t, spot, Chest{Gold: m.N})
						}
					})
					g.OnStart(func(w *throng.World) {
						ada = throng.Spawn(w, spot, Hero{Gold: 100})
						bob = throng.Spawn(w, spot, Hero{})
						courier = throng.Spawn(w, spot, Courier{})
					})
					w := throngtest.NewWith(t, g, throngtest.Options{Workers: workers})
					w.Run(3 * time.Second)
					throngtest.With(w, ada, func(x *Hero, t *throng.Tick) {
						x.Gold -= 100
						if how == "transaction" {
							_ = t.Transact(Mint{100}, courier)
						} else {
							_ = t.Call(courier, Parcel{bob, 100})
						}
					})
					w.Step(wait)
					w.Crash(g, time.Second)
					w.Run(time.Second)
					ids := []throng.ID{ada, bob}
					if chest != 0 {
						ids = append(ids, chest)
					}
					if c.take(w, ids...) > 100 {
						doubled = append(doubled, wait)
					}
				}
				if doubled != nil {
					t.Errorf("100 gold became 200, with a crash after these ticks: %v", doubled)
				}
			})
		}
	}
}

// Ada pays for a transaction that names no entity, and only spawns.
func TestTransactionWithNoMembers(t *testing.T) {
	var doubled []int
	for wait := range 32 {
		g, c := chests()
		var ada throng.ID
		var made []throng.ID
		throng.OnCall(g, func(*Chest, *throng.Tick, Saved) {})
		throng.OnSpawn(g, func(x *Chest, _ *throng.Tick) { _ = x.Save(Saved{}) })
		throng.OnTransaction(g, func(t *throng.Transaction, m Mint) error {
			made = append(made, throng.Spawn(t, spot, Chest{Gold: m.N}))
			return nil
		})
		g.OnStart(func(w *throng.World) { ada = throng.Spawn(w, spot, Hero{Gold: 100}) })
		w := throngtest.New(t, g)
		w.Run(3 * time.Second)
		throngtest.With(w, ada, func(x *Hero, t *throng.Tick) {
			if t.Transact(Mint{100}) == nil {
				x.Gold -= 100
			}
		})
		w.Step(wait)
		w.Crash(g, time.Second)
		w.Run(time.Second)
		if c.take(w, append(made, ada)...) != 100 {
			doubled = append(doubled, wait)
		}
	}
	if doubled != nil {
		t.Errorf("100 gold became 200, with a crash after these ticks: %v", doubled)
	}
}

// Ada pays 100 to open a vault, by a call on its key. Its OnSpawn fills it.
func TestKeyedEntityKeptWithoutTheCallThatMadeIt(t *testing.T) {
	var doubled []int
	for wait := range 32 {
		g, c := chests()
		var ada, chest throng.ID
		throng.Register[Vault](g, throng.Kind{Create: throng.AsSpace})
		throng.OnSpawn(g, func(_ *Vault, t *throng.Tick) { chest = throng.Spawn(t, spot, Chest{Gold: 100}) })
		throng.OnCall(g, func(*Vault, *throng.Tick, Ping) {})
		g.OnStart(func(w *throng.World) { ada = throng.Spawn(w, spot, Hero{Gold: 100}) })
		w := throngtest.New(t, g)
		w.Run(3 * time.Second)
		throngtest.With(w, ada, func(x *Hero, t *throng.Tick) { x.Gold -= 100; _ = t.Call(throng.Key[Vault]("v"), Ping{}) })
		w.Step(wait)
		w.Crash(g, time.Second)
		w.Run(time.Second)
		ids := []throng.ID{ada}
		if chest != 0 {
			ids = append(ids, chest)
		}
		if c.take(w, ids...) != 100 {
			doubled = append(doubled, wait)
		}
	}
	if doubled != nil {
		t.Errorf("Ada has her gold and the vault is filled, with a crash after these ticks: %v", doubled)
	}
}

// A lair makes a new boss when its call on the old one is ErrGone.
func TestGoneThenBack(t *testing.T) {
	wrong := map[int]int{}
	for wait := range 12 {
		g, c := chests()
		var lair throng.ID
		var made []throng.ID
		throng.OnCall(g, func(*Chest, *throng.Tick, Ping) {})
		throng.OnCall(g, func(*Hero, *throng.Tick, Saved) {})
		throng.OnFailed(g, func(x *Hero, t *throng.Tick, _ Ping, _ throng.CallFailure) {
			made = append(made, throng.Spawn(t, spot, Chest{Gold: 100}))
			_ = x.Save(Saved{})
		})
		g.OnStart(func(w *throng.World) {
			for _, at := range places() {
				throng.Spawn(w, at, Hero{})
			}
			lair = throng.Spawn(w, spot, Hero{})
			made = []throng.ID{throng.Spawn(w, places()[7], Chest{Gold: 100})}
		})
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		throngtest.With(w, made[0], func(x *Chest, _ *throng.Tick) { x.Despawn() })
		throngtest.With(w, lair, func(_ *Hero, t *throng.Tick) { _ = t.Call(made[0], Ping{}) })
		w.Step(wait * 2)
		w.Crash(g, time.Second)
		w.Run(time.Second)
		if got := c.take(w, made...); got > 100 {
			wrong[wait*2] = got
		}
	}
	if len(wrong) > 0 {
		t.Errorf("both the old boss and its replacement are kept, by ticks before the crash: %v", wrong)
	}
}
