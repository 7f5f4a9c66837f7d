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

func TestACallLoadsAnEntityOfARetiredCell(t *testing.T) {
	game := guestGame()
	game.Settings().RetireAfter = time.Second
	w := throngtest.NewWith(t, game, throngtest.Options{Workers: 2})
	var id throng.ID
	w.Do(func(w *throng.World) {
		w.OpenSpaceOnDemand("wild")
		id = throng.Spawn(w.In("wild"), at(1), Guest{})
	})
	withGuest(w, id, func(g *Guest, _ *throng.Tick) { must(t, g.TakeKey("hermit", Poke{})) })
	for want := 1; want <= 2; want++ {
		w.Until("it is stored", func() bool { return w.Stats().Entities == 0 })
		var count int
		must(t, w.Ask(id, fmt.Sprint(want), Add{1}, &count))
		same(t, "count", count, want)
	}
	w.Until("it is stored", func() bool { return w.Stats().Entities == 0 })
	w.Do(func(w *throng.World) { must(t, w.CloseSpace("wild")) })
	w.Step(10)
	for _, target := range []throng.Target{id, throng.Key[Guest]("hermit")} {
		same(t, "in a closed space", w.Ask(target, "k", Census{}, nil), throng.ErrGone)
	}
}

func TestCallsAreDeferredOrderedAndHandledBetweenRuns(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 255}))
	c := w.Join("", perfect)
	from := spawn(w, at(0), Thing{})
	to := spawn(w, at(1), Thing{})
	held := hold(w, c, to)
	throngtest.With(w, from, func(_ *Thing, tick *throng.Tick) {
		must(t, errors.Join(tick.Call(to, Poke{1}), tick.Call(to, Poke{2}), tick.Call(to+100, Poke{3})))
	})
	same(t, "in the caller's tick", view(t, w, to).State().Count, 0)
	w.Step(1)
	same(t, "a tick later", view(t, w, to).State().Diary, []string{fmt.Sprint("poke 1 from ", from), fmt.Sprint("poke 2 from ", from)})
	same(t, "on the client, in that tick", held.Field("Count"), 2)
	w.Step(3) // the store is asked first
	same(t, "the sender is told", view(t, w, from).State().Diary, []string{"failed {3} gone=true"})
}

func TestAFailureGoesToTheHandlerOfItsTypeOrElseToTheHook(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.OnCall(game, func(*Thing, *throng.Tick, Shout) {})
	throng.OnFailed(game, func(x *Thing, _ *throng.Tick, s Shout, f throng.CallFailure) {
		x.note("shout %d gone=%v", s.N, errors.Is(f.Err, throng.ErrGone))
	})
	w := throngtest.New(t, game)
	sender := spawn(w, at(0), Thing{})
	gone := spawn(w, at(1), Thing{})
	change(w, gone, (*Thing).Despawn)
	throngtest.With(w, sender, func(_ *Thing, tick *throng.Tick) {
		must(t, errors.Join(tick.Call(gone, Shout{N: 1}), tick.Call(gone, Poke{2})))
	})
	w.Run(time.Second)
	same(t, "the diary", view(t, w, sender).State().Diary, "[shout 1 gone=true failed {2} gone=true]")
}

func TestAHandlerForOneFailureHidesNoOther(t *testing.T) {
	type Mute struct{ throng.Entity }
	game := newGame(throng.Kind{})
	mistakes := 0
	throng.Register[Mute](game, throng.Kind{})
	throng.OnCall(game, func(*Thing, *throng.Tick, Shout) {})
	throng.OnFailed(game, func(*Mute, *throng.Tick, Shout, throng.CallFailure) {})
	w := throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(error) { mistakes++ }})
	var mute throng.ID
	w.Do(func(w *throng.World) { mute = throng.Spawn(w, at(0), Mute{}) })
	for want, message := range []any{Shout{}, Poke{}} {
		throngtest.With(w, mute, func(_ *Mute, tick *throng.Tick) { must(t, tick.Call(mute, message)) })
		w.Run(time.Second)
		same(t, "mistakes", mistakes, want)
	}
}
