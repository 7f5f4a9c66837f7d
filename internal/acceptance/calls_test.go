package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Courier posts its letters at the moment that When names.
type Courier struct {
	Trader
	When       string
	Live, Gone throng.ID
}

// Dispatch has a courier post its letters now.
type Dispatch struct{}

func (c *Courier) post(t *throng.Tick) {
	c.When = ""
	_ = t.Call(c.Live, Letter{"first"})
	_ = t.Call(c.Gone, Letter{"lost"})
	_ = t.Call(c.Live, Letter{"second"})
}

func (c *Courier) OnAbandoned(t *throng.Tick) time.Duration {
	if c.When == "abandoned" {
		c.post(t)
	}
	return 0
}

func (c *Courier) OnAuthorityLost(t *throng.Tick) {
	if c.When == "leaving" {
		c.post(t)
	}
}

func courierGame() *throng.Game {
	game := traderGame()
	throng.Register[Courier](game, throng.Kind{})
	throng.OnCall(game, func(c *Courier, t *throng.Tick, _ Dispatch) { c.post(t) })
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, west, Courier{}) })
	return game
}

// postOffice is a world in which Ada's courier has the address of a trader that lives far away, and of one that is gone.
type postOffice struct {
	t             *testing.T
	w             *throngtest.World
	ada           *throngtest.Client
	courier, live throng.ID
}

func newPostOffice(t *testing.T, options throngtest.Options) *postOffice {
	p := &postOffice{t: t, w: populated(t, courierGame(), options)}
	p.live = spawnTrader(p.w, beside(3000), Trader{})
	gone := spawn(p.w, east, Thing{})
	p.ada, p.courier = logIn(p.w, "ada")
	change(p.w, gone, (*Thing).Despawn)
	p.withCourier(func(c *Courier, _ *throng.Tick) {
		c.Live = p.live
		c.Gone = gone
	})
	p.w.Run(2 * time.Second)
	return p
}

func (p *postOffice) withCourier(hook func(*Courier, *throng.Tick)) {
	throngtest.With(p.w, p.courier, hook)
}

func (p *postOffice) expectEachCallToEndOnce() {
	p.t.Helper()
	p.w.Run(2 * time.Second)
	same(p.t, "letters", traderOf(p.t, p.w, p.live).Letters, "[first second]")
	logIn(p.w, "ada")
	p.w.Run(time.Second)
	p.withCourier(func(c *Courier, _ *throng.Tick) {
		same(p.t, "failures", c.Failures, "[{lost} is [the entity is gone]]")
	})
	same(p.t, "letters once the sender is back", traderOf(p.t, p.w, p.live).Letters, "[first second]")
}

func TestACallRunsOrFailsThoughItsSenderLogsOut(t *testing.T) {
	for _, when := range []string{"abandoned", "leaving"} {
		t.Run(when, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				p := newPostOffice(t, options)
				p.withCourier(func(c *Courier, _ *throng.Tick) { c.When = when })
				logOut(t, p.w, p.ada)
				p.expectEachCallToEndOnce()
			})
		})
	}
}

func TestACallRunsOrFailsThoughItsSenderWasLoadedForOneTick(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		p := newPostOffice(t, options)
		logOut(t, p.w, p.ada)
		p.w.Do(func(w *throng.World) { must(t, w.Call(p.courier, Dispatch{})) })
		p.expectEachCallToEndOnce()
	})
}

func TestACallRunsOrFailsThoughItsSenderChangesWorkers(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		p := newPostOffice(t, options)
		p.withCourier(func(c *Courier, tick *throng.Tick) {
			c.post(tick)
			c.Teleport(east)
		})
		p.expectEachCallToEndOnce()
	})
}

func TestACallRunsOrFailsThoughTheServerStops(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		p := newPostOffice(t, options)
		p.withCourier(func(c *Courier, _ *throng.Tick) { c.When = "abandoned" })
		p.w.Restart(courierGame(), time.Hour)
		p.expectEachCallToEndOnce()
	})
}

func TestACallRunsThoughItsSenderDespawns(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		p := newPostOffice(t, options)
		p.withCourier(func(c *Courier, tick *throng.Tick) {
			c.post(tick)
			c.Despawn()
		})
		p.w.Run(2 * time.Second)
		same(t, "letters", traderOf(t, p.w, p.live).Letters, "[first second]")
		same(t, "failures counted", p.w.Stats().Faults["call refused"], 1)
	})
}

type (
	// Purchase is a transaction, and Loan a job. Both fail with an error that wraps errTooPoor.
	Purchase struct{ Price int }
	Loan     struct{ Gold int }
)

func TestAGamesErrorMatchesAfterItsSenderHasMovedOrBeenStored(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		game := traderGame()
		throng.OnTransaction(game, func(_ *throng.Transaction, p Purchase) error {
			return fmt.Errorf("buying for %d: %w", p.Price, errTooPoor)
		})
		throng.OnJob(game, func(context.Context, Loan) (Letter, error) {
			return Letter{}, errors.Join(errors.New("the bank says no"), errTooPoor)
		})
		throng.OnCall(game, func(_ *Trader, tick *throng.Tick, _ Dispatch) { must(t, tick.Transact(Purchase{3}, tick.Caller())) })
		w := populated(t, game, options)
		ada, id := logIn(w, "ada")
		shop := spawnTrader(w, west, Trader{})

		throngtest.With(w, id, func(x *Trader, tick *throng.Tick) {
			must(t, tick.Transact(Purchase{1}, shop))
			x.Teleport(east)
		})
		w.Run(time.Second)
		throngtest.With(w, id, func(x *Trader, _ *throng.Tick) {
			_, err := x.StartJob(Loan{2}, time.Minute)
			must(t, err)
			x.Teleport(west)
		})
		w.Run(time.Second)
		logOut(t, w, ada)
		throngtest.With(w, shop, func(_ *Trader, tick *throng.Tick) { must(t, tick.Call(id, Dispatch{})) })
		w.Run(time.Second)
		logIn(w, "ada")
		same(t, "failures", traderOf(t, w, id).Failures, "[{1} is [too poor] {2} is [too poor] {3} is [too poor]]")
	})
}

func TestAStoredEntitysOverdueTimersFireBeforeALaterCall(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		w := throngtest.NewWith(t, traderGame(), options)
		ada, id := logIn(w, "ada")
		throngtest.With(w, id, func(x *Trader, _ *throng.Tick) {
			x.After(4*time.Second, Letter{"second timer"})
			x.After(3*time.Second, Letter{"first timer"})
			x.After(time.Hour, Letter{"distant timer"})
		})
		logOut(t, w, ada)
		w.Run(5 * time.Second)
		w.Do(func(w *throng.World) { must(t, w.Call(id, Letter{"call"})) })
		w.Run(time.Second)
		logIn(w, "ada")
		same(t, "letters", traderOf(t, w, id).Letters, "[first timer second timer call]")
	})
}

func TestTheOverdueTimersOfARetiredCellFireBeforeALaterCall(t *testing.T) {
	// Churn is left out: an entity that changes workers on every tick never rests in a cell that nobody has loaded.
	for _, options := range []throngtest.Options{{Workers: 1}, {Workers: 2}} {
		game := traderGame()
		game.Settings().RetireAfter = time.Second
		game.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("wilds") })
		w := throngtest.NewWith(t, game, options)
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w.In("wilds"), west, Trader{}) })
		throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { x.After(5*time.Second, Letter{"timer"}) })
		w.Run(4 * time.Second)
		same(t, "entities in the world", w.Stats().Entities, 0)
		w.Run(2 * time.Second)
		w.Do(func(w *throng.World) { must(t, w.Call(id, Letter{"call"})) })
		w.Step(20)
		same(t, "letters", traderOf(t, w, id).Letters, "[timer call]")
	}
}

func TestTheFailureOfATransactionsCallGoesToItsCaller(t *testing.T) {
	type Forward struct{ To throng.ID }
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		game := traderGame()
		throng.OnTransaction(game, func(t *throng.Transaction, m Forward) error { return t.Call(m.To, Letter{"late"}) })
		w := populated(t, game, options)
		member := spawnTrader(w, west, Trader{})
		caller := spawnTrader(w, east, Trader{})
		gone := spawnTrader(w, west, Trader{})
		w.Do(func(w *throng.World) { must(t, w.Call(gone, Letter{"first"})) })
		w.Run(time.Second)
		throngtest.With(w, gone, func(x *Trader, _ *throng.Tick) { x.Despawn() })
		throngtest.With(w, caller, func(_ *Trader, tick *throng.Tick) { must(t, tick.Transact(Forward{gone}, member)) })
		w.Run(3 * time.Second)
		same(t, "the caller's failures", traderOf(t, w, caller).Failures, "[{late} is [the entity is gone]]")
		same(t, "the member's", traderOf(t, w, member).Failures, "[]")
	})
}

func TestAnAskThatPanickedIsTriedAgainAfterAMinute(t *testing.T) {
	type Pay struct{}
	broken := true
	game := traderGame()
	throng.OnAsk(game, func(x *Trader, _ *throng.Tick, _ Pay) (int, error) {
		x.Gold++
		if broken {
			panic("on purpose")
		}
		return x.Gold, nil
	})
	w := throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(error) {}})
	id := spawnTrader(w, west, Trader{})
	pay := func() string {
		var gold int
		err := w.Ask(id, "order", Pay{}, &gold)
		return fmt.Sprint(gold, errors.Is(err, throng.ErrPanicked))
	}
	same(t, "the first try", pay(), "0 true")
	broken = false
	same(t, "a repeat within the minute", pay(), "0 true")
	w.Restart(game, time.Minute)
	same(t, "a repeat after it", pay(), "1 false")
	same(t, "another", pay(), "1 false")
}

func TestAnIdempotencyKeyIsRefusedForADifferentMessage(t *testing.T) {
	const reused = "the idempotency key has been used for a different message; give each request a key of its own"
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		w := throngtest.NewWith(t, guestGame(), options)
		_, id := logIn(w, "ada")
		add := func(key string, n int) string {
			var count int
			err := w.Ask(id, key, Add{n}, &count)
			return fmt.Sprint(count, err)
		}
		for range 2 {
			same(t, "a message, and its repeat", []string{add("order", 5), add("order", 5)}, "[5 <nil> 5 <nil>]")
			same(t, "another value", add("order", 6), "0 "+reused)
			same(t, "another type", w.Ask(id, "order", Census{}, nil), reused)
			same(t, "refusals counted", w.Stats().Faults["ask refused"], 2)
			w.Restart(guestGame(), time.Minute)
		}
		same(t, "another key", add("next order", 6), "11 <nil>")
	})
}
