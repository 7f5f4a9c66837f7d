package acceptance_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Counter is a bank's counter, or one of its customers.
type Counter struct {
	throng.Entity
	Balance int
	// Served has the tick on which each transaction began that it has been in.
	Served []int64
	Moves  int
	// Begun counts the deposits that it has begun.
	Begun int
}

// OnAuthorityGained counts the entity's changes of worker.
func (c *Counter) OnAuthorityGained(*throng.Tick) { c.Moves++ }

// Deposit moves one coin. Visit has its receiver begin a deposit.
type (
	Deposit struct {
		From, To throng.ID
		BegunAt  int64
	}
	VisitBank struct{ Bank throng.ID }
)

func depositGame(t *testing.T) *throng.Game {
	game := throng.NewGame("bank")
	throng.Register[Counter](game, throng.Kind{})
	throng.OnCall(game, func(c *Counter, tick *throng.Tick, m VisitBank) {
		c.Begun++
		must(t, tick.Transact(Deposit{From: c.ID(), To: m.Bank, BegunAt: tick.TickNumber()}, c.ID(), m.Bank))
	})
	throng.OnTransaction(game, func(tx *throng.Transaction, m Deposit) error {
		from, errFrom := throng.Member[Counter](tx, m.From)
		to, errTo := throng.Member[Counter](tx, m.To)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		from.Balance--
		to.Balance++
		from.Served = append(from.Served, m.BegunAt)
		to.Served = append(to.Served, m.BegunAt)
		return nil
	})
	throng.OnFailed(game, func(_ *Counter, _ *throng.Tick, _ Deposit, f throng.CallFailure) {
		t.Errorf("a deposit failed: %v", f.Err)
	})
	return game
}

// spawnCounters spreads some over many cells, and waits for the cells to be shared out.
func spawnCounters(w *throngtest.World, count int) (ids []throng.ID) {
	w.Do(func(w *throng.World) {
		ids = nil
		for n := range count {
			ids = append(ids, throng.Spawn(w, throng.Vec3{X: float64(n%8*130 + 30), Z: float64(n/8*130 + 30)}, Counter{}))
		}
	})
	w.Run(4 * time.Second)
	return ids
}

func counterOf(w *throngtest.World, id throng.ID) (c Counter) {
	w.Do(func(w *throng.World) {
		view, _ := throng.Find[Counter](w, id)
		c = view.State()
	})
	return c
}

func TestABusyEntityStaysPutAndServesItsTransactionsInTurn(t *testing.T) {
	for _, storeAway := range []bool{false, true} {
		t.Run(fmt.Sprint("the store is away: ", storeAway), func(t *testing.T) {
			w := throngtest.NewWith(t, depositGame(t), throngtest.Options{Workers: 4})
			ids := spawnCounters(w, 41)
			bank, customers := ids[20], slices.Delete(slices.Clone(ids), 20, 21)
			movesBefore := counterOf(w, bank).Moves
			w.FailStore(storeAway)
			const ticks, each = 200, 4
			for tick := range ticks {
				w.Do(func(w *throng.World) {
					for n := range each {
						must(t, w.Call(customers[(tick*each+n)%len(customers)], VisitBank{bank}))
					}
				})
			}
			w.Step(30)

			got := counterOf(w, bank)
			// The bank may be lent once, and come back, before it is seen to be busy.
			if got.Balance != ticks*each || got.Moves > movesBefore+2 {
				t.Errorf("half a second after the last, %d of %d deposits have run, and the bank has moved %d times", got.Balance, ticks*each, got.Moves-movesBefore)
			}
			// One that begins on another worker can be overtaken only while it is on its way: a search, a request and the journey take 8 ticks.
			var latest int64
			for _, begunAt := range got.Served {
				latest = max(latest, begunAt)
				if latest-begunAt > 8 {
					t.Fatalf("a deposit of tick %d has waited for one of tick %d", begunAt, latest)
				}
			}
			for _, id := range customers {
				if served := counterOf(w, id).Served; !slices.IsSorted(served) {
					t.Errorf("a customer's deposits ran in the order %v", served)
				}
			}
		})
	}
}

func TestTransactionsThatWantEachOthersEntitiesAllRun(t *testing.T) {
	w := throngtest.NewWith(t, depositGame(t), throngtest.Options{Workers: 4})
	ids := spawnCounters(w, 24)
	const rounds = 40
	for round := range rounds {
		w.Do(func(w *throng.World) {
			for n, id := range ids {
				must(t, w.Call(id, VisitBank{ids[(n+1+round%23)%len(ids)]}))
			}
		})
		w.Step(2)
	}
	w.Run(5 * time.Second)
	for _, id := range ids {
		if c := counterOf(w, id); c.Balance != 0 || len(c.Served) != 2*rounds {
			t.Errorf("entity %d has been in %d of its %d transactions", id, len(c.Served), 2*rounds)
		}
	}
}

// With few customers, each of whom is busy too, the bank would be lent to each in turn if it forgot how busy it was whenever it moved.
func TestASteadilyBusyEntityStaysPut(t *testing.T) {
	for _, every := range []int{1, 3} {
		w := throngtest.NewWith(t, depositGame(t), throngtest.Options{Workers: 3})
		ids := spawnCounters(w, 12)
		for n := range 600 / every {
			w.Do(func(w *throng.World) { must(t, w.Call(ids[1+n%11], VisitBank{ids[0]})) })
			w.Step(every - 1)
		}
		w.Step(30)
		if bank := counterOf(w, ids[0]); bank.Moves > 10 {
			t.Errorf("in %d deposits, the bank has moved %d times", bank.Balance, bank.Moves)
		}
	}
}

// An entity that has asked for a key cannot change workers until the store answers.
func TestAnEntityThatIsHeldBackIsSeenInTheMiddleOfAnotherWorkersCell(t *testing.T) {
	type (
		Wander struct{ To throng.Vec3 }
		Named  struct{}
		Count  struct{}
	)
	game := depositGame(t)
	throng.OnCall(game, func(*Counter, *throng.Tick, Named) {})
	throng.OnCall(game, func(c *Counter, _ *throng.Tick, m Wander) {
		if c.Balance == 0 {
			must(t, c.TakeKey("wanderer", Named{}))
		}
		c.Balance++
		c.Teleport(m.To)
	})
	throng.OnCall(game, func(c *Counter, tick *throng.Tick, _ Count) {
		c.Balance = len(slices.Collect(throng.Near[Counter](tick, c.Position(), 1)))
	})
	w := throngtest.NewWith(t, game, throngtest.Options{Workers: 3})
	ids := spawnCounters(w, 24)
	w.FailStore(true)
	for _, id := range ids[1:] {
		w.Do(func(w *throng.World) {
			host, _ := throng.Find[Counter](w, id)
			must(t, w.Call(ids[0], Wander{host.Position()}))
		})
		w.Step(10)
		w.Do(func(w *throng.World) { must(t, w.Call(id, Count{})) })
		w.Step(10)
		if neighbours := counterOf(w, id).Balance; neighbours != 1 {
			t.Fatalf("entity %d finds %d neighbours", id, neighbours)
		}
	}
}
