package acceptance_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type (
	// Remit is a call that carries gold. Its receiver passes it on to the first of Then, or else keeps it.
	Remit struct {
		Gold int
		Then []throng.ID
	}
	// Transfer is the same as a transaction.
	Transfer struct {
		From, To throng.ID
		Gold     int
	}
)

// bankGame hurries the checkpoint of whoever receives gold, and of nobody else.
func bankGame() *throng.Game {
	receive := func(x *Trader, gold int) {
		x.Gold += gold
		_ = x.Save(Letter{"saved"})
	}
	game := traderGame()
	throng.OnCall(game, func(x *Trader, t *throng.Tick, r Remit) {
		if len(r.Then) > 0 {
			_ = t.Call(r.Then[0], Remit{r.Gold, r.Then[1:]})
			return
		}
		receive(x, r.Gold)
	})
	throng.OnTransaction(game, func(t *throng.Transaction, m Transfer) error {
		from, errFrom := throng.Member[Trader](t, m.From)
		to, errTo := throng.Member[Trader](t, m.To)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		from.Gold -= m.Gold
		receive(to, m.Gold)
		return nil
	})
	throng.OnSpawn(game, func(x *Trader, _ *throng.Tick) {
		if x.Name == "pouch" {
			receive(x, 0)
		}
	})
	return game
}

// bank is a world whose payer has 100 gold, all of it saved.
type bank struct {
	w                     *throngtest.World
	payer, courier, payee throng.ID
	// markers take no part, and so stay on the worker that has their place.
	markers map[throng.Vec3]throng.ID
}

func newBank(t *testing.T, options throngtest.Options) *bank {
	b := &bank{w: populated(t, bankGame(), options)}
	b.w.Do(func(w *throng.World) {
		b.payer = throng.Spawn(w, west, Trader{Gold: 100})
		b.courier = throng.Spawn(w, west, Trader{})
		b.payee = throng.Spawn(w, east, Trader{})
		b.markers = map[throng.Vec3]throng.ID{west: throng.Spawn(w, west, Thing{}), east: throng.Spawn(w, east, Thing{})}
	})
	b.w.Run(1500 * time.Millisecond)
	return b
}

// balances returns the payer's gold and the payee's. A pouch that was never saved has none.
func (b *bank) balances(t *testing.T) string {
	received := 0
	if payee, found := throngtest.Find[Trader](b.w, b.payee); found {
		received = payee.State().Gold
	}
	return fmt.Sprint(traderOf(t, b.w, b.payer).Gold, received)
}

func (b *bank) payeeIsSaved() bool {
	payee, found := throngtest.Find[Trader](b.w, b.payee)
	return found && len(payee.State().Letters) > 0
}

// payments are the ways for the payer to move 30 gold.
var payments = map[string]func(b *bank, payer *Trader, t *throng.Tick){
	"transaction": func(b *bank, _ *Trader, t *throng.Tick) {
		_ = t.Transact(Transfer{b.payer, b.payee, 30}, b.payer, b.payee)
	},
	"call": func(b *bank, payer *Trader, t *throng.Tick) {
		payer.Gold -= 30
		_ = t.Call(b.payee, Remit{Gold: 30})
	},
	"two calls": func(b *bank, payer *Trader, t *throng.Tick) {
		payer.Gold -= 30
		_ = t.Call(b.courier, Remit{30, []throng.ID{b.payee}})
	},
	"spawn": func(b *bank, payer *Trader, t *throng.Tick) {
		payer.Gold -= 30
		b.payee = throng.Spawn(t, east, Trader{Name: "pouch", Gold: 30})
	},
}

func crashWorld(b *bank) {
	b.w.Crash(bankGame(), 0)
	b.w.Run(time.Second)
}

func crashWorkerOf(w *throngtest.World, id throng.ID) {
	w.CrashWorkerOf(id)
	w.Run(4 * time.Second)
}

// crashAtEachTick pays and crashes, in a new world for each tick from the payment until the payee is told that it is saved.
func crashAtEachTick(t *testing.T, options throngtest.Options, crash func(*bank)) {
	for name, pay := range payments {
		t.Run(name, func(t *testing.T) {
			const mostTicks = 30
			for ticks := range mostTicks {
				b := newBank(t, options)
				throngtest.With(b.w, b.payer, func(x *Trader, tick *throng.Tick) { pay(b, x, tick) })
				b.w.Step(ticks)
				saved := b.payeeIsSaved()
				crash(b)
				got := b.balances(t)
				if saved {
					same(t, "balances after a crash that follows the save", got, "70 30")
					return
				}
				if got != "70 30" && got != "100 0" {
					t.Errorf("a crash %d ticks after the payment leaves the balances %s", ticks, got)
				}
			}
			t.Error("the payee was never told that it is saved")
		})
	}
}

func TestACrashOfTheWorldNeitherMakesNorLosesGold(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) { crashAtEachTick(t, options, crashWorld) })
}

func TestACrashOfOneWorkerNeitherMakesNorLosesGold(t *testing.T) {
	for name, side := range map[string]throng.Vec3{"the payer's": west, "the payee's": east} {
		t.Run(name, func(t *testing.T) {
			crashAtEachTick(t, throngtest.Options{Workers: 2}, func(b *bank) { crashWorkerOf(b.w, b.markers[side]) })
		})
	}
}

func TestWhatACrashFindsUnsavedIsUndoneOnBothSides(t *testing.T) {
	for name, pay := range payments {
		t.Run(name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				b := newBank(t, options)
				b.w.FailStore(true)
				throngtest.With(b.w, b.payer, func(x *Trader, tick *throng.Tick) { pay(b, x, tick) })
				b.w.Run(time.Second)
				same(t, "balances while the store fails", b.balances(t), "70 30")
				same(t, "told that it is saved", b.payeeIsSaved(), false)
				crashWorld(b)
				same(t, "balances after a crash", b.balances(t), "100 0")
			})
		})
	}
}

func TestACallWhoseSenderIsSavedRunsAfterACrash(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		b := newBank(t, options)
		throngtest.With(b.w, b.payer, func(x *Trader, tick *throng.Tick) {
			payments["two calls"](b, x, tick)
			must(t, x.Save(Letter{"saved"}))
		})
		b.w.Until("the payer is saved", func() bool { return len(traderOf(t, b.w, b.payer).Letters) > 0 })
		crashWorld(b)
		same(t, "balances", b.balances(t), "70 30")
		same(t, "failures", traderOf(t, b.w, b.payer).Failures, "[]")
	})
}

// Nest spawns two more when it is spawned, until its Depth runs out.
type Nest struct {
	throng.Entity
	Depth    int
	Children []throng.ID
	Saved    bool
}

func nestGame() *throng.Game {
	game := traderGame()
	throng.Register[Nest](game, throng.Kind{})
	throng.OnCall(game, func(n *Nest, _ *throng.Tick, _ Letter) { n.Saved = true })
	throng.OnSpawn(game, func(n *Nest, t *throng.Tick) {
		if n.Depth > 0 {
			n.Children = []throng.ID{throng.Spawn(t, west, Nest{Depth: n.Depth - 1}), throng.Spawn(t, east, Nest{Depth: n.Depth - 1})}
		}
		if n.Depth == 2 {
			_ = n.Save(Letter{})
		}
	})
	return game
}

func familySize(w *throngtest.World, id throng.ID) int {
	nest, found := throngtest.Find[Nest](w, id)
	if !found {
		return 0
	}
	size := 1
	for _, child := range nest.State().Children {
		size += familySize(w, child)
	}
	return size
}

func TestTheChildrenOfASpawnHookAreSavedWithTheirParent(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		w := populated(t, nestGame(), options)
		var parent throng.ID
		w.Do(func(w *throng.World) { parent = throng.Spawn(w, west, Nest{Depth: 2}) })
		w.Until("the parent is saved", func() bool {
			nest, found := throngtest.Find[Nest](w, parent)
			return found && nest.State().Saved
		})
		w.Crash(nestGame(), 0)
		w.Run(time.Second)
		same(t, "the family, and all entities", []int{familySize(w, parent), w.Stats().Entities - bystanders}, "[7 7]")
	})
}

func TestTheChildrenOfANewAvatarAreSavedWithIt(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		game := nestGame()
		game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, west, Nest{Depth: 1}) })
		w := populated(t, game, options)
		_, avatar := logIn(w, "ada")
		w.Crash(game, 0)
		_, returned := logIn(w, "ada")
		same(t, "the avatar", returned, avatar)
		same(t, "the family, and all entities", []int{familySize(w, avatar), w.Stats().Entities - bystanders}, "[3 3]")
	})
}
