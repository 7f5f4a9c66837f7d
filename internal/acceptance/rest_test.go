package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

type (
	// Guild is made by the first call on its key.
	Guild struct {
		throng.Entity
		Count, Births int `net:"all"`
	}
	// Cave is the state of a space.
	Cave struct {
		throng.Entity
		Depth int `net:"all"`
	}
	// Guest tells of what happens to it.
	Guest struct {
		throng.Entity
		Count int `net:"all"`
		Diary []string
		Stays time.Duration
	}

	Census struct{}
	Roll   struct {
		ID            throng.ID
		Count, Births int
		Key           string
		Diary         []string
	}
	Sum   struct{ Of []int }
	Total struct{ N int }
	Pick  struct{ Name string }
)

func (g *Guild) OnSpawn(*throng.Tick) { g.Births++ }

func (g *Guest) note(args ...any) { g.Diary = append(g.Diary, fmt.Sprint(args...)) }

func (g *Guest) OnCallFailed(_ *throng.Tick, f throng.CallFailure) {
	for _, known := range []error{throng.ErrKeyTaken, throng.ErrTimedOut, throng.ErrGone} {
		if errors.Is(f.Err, known) {
			g.note("is ", known)
			return
		}
	}
	g.note(f.Message, ": ", f.Err)
}

func (g *Guest) OnAbandoned(*throng.Tick) time.Duration { return g.Stays }

func (g *Guest) OnEvicted(_ *throng.Tick, from throng.Space) {
	g.note("evicted from ", from)
	g.Teleport(at(7))
}

func guestGame() *throng.Game {
	game := newGame(throng.Kind{})
	throng.Register[Guild](game, throng.Kind{Create: throng.Placeless})
	throng.Register[Cave](game, throng.Kind{Create: throng.AsSpace})
	throng.Register[Guest](game, throng.Kind{})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if s.Name != "" {
			throng.SpawnFor(w, s.Client, throng.Vec3{}, Guest{})
		}
	})
	throng.OnSessionCommand(game, func(w *throng.World, s throng.Session, p Pick) (throng.ID, error) {
		if w.Avatar(s.Client) != 0 {
			return 0, errors.New("picked already")
		}
		return throng.SpawnFor(w, s.Client, throng.Vec3{}, Thing{Name: p.Name}), nil
	})
	throng.OnCall(game, func(g *Guild, _ *throng.Tick, p Poke) {
		g.Count++
		if p.N < 0 {
			g.Despawn()
		}
		_ = g.Emit(Shout{N: p.N})
	})
	throng.OnCall(game, func(c *Cave, _ *throng.Tick, p Poke) { c.Depth += p.N })
	throng.OnCall(game, func(g *Guest, _ *throng.Tick, p Poke) { g.note("poke ", p.N, " as ", g.Key()) })
	throng.OnCall(game, func(g *Guest, _ *throng.Tick, t Total) { g.note("total ", t.N) })
	throng.OnAsk(game, func(g *Guild, _ *throng.Tick, _ Census) (Roll, error) {
		return Roll{g.ID(), g.Count, g.Births, g.Key(), nil}, nil
	})
	throng.OnAsk(game, func(g *Guest, _ *throng.Tick, _ Census) (Roll, error) {
		return Roll{g.ID(), g.Count, 0, g.Key(), g.Diary}, nil
	})
	throng.OnAsk(game, func(g *Guest, _ *throng.Tick, a Add) (int, error) {
		if a.N == 0 {
			return 0, errors.New("nothing to add")
		}
		g.Count += a.N
		return g.Count, nil
	})
	throng.OnJob(game, func(ctx context.Context, s Sum) (total Total, _ error) {
		for _, n := range s.Of {
			total.N += 6 / n
			switch n {
			case -1:
				return total, errors.New("negative")
			case -2:
				<-ctx.Done()
			}
		}
		return total, nil
	})
	return game
}

func census(t *testing.T, w *throngtest.World, target throng.Target) (tally Roll) {
	t.Helper()
	must(t, w.Ask(target, fmt.Sprint("census ", w.Now().UnixNano()), Census{}, &tally))
	return tally
}

func withGuest(w *throngtest.World, id throng.ID, do func(*Guest, *throng.Tick)) {
	throngtest.With(w, id, do)
}

func logIn(w *throngtest.World, account string) (*throngtest.Client, throng.ID) {
	c := w.LogIn(account, slow)
	w.Until("the avatar has entered", func() bool { return c.Avatar() != nil })
	return c, c.Avatar().ID()
}

var everyLayout = []throngtest.Options{{}, {Workers: 3, Gateways: 2}, {Workers: 3, Churn: true}}

func TestCallsOnAKeyMakeOneEntityWhichLastsUntilItDespawns(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		throng.OnTick(game, func(g *Guest, tick *throng.Tick) {
			if g.Count > 0 {
				g.Count--
				must(t, tick.Call(throng.Key[Guild]("masons"), Poke{}))
			}
		})
		w := throngtest.NewWith(t, game, options)
		w.Do(func(w *throng.World) {
			for i := range 10 {
				throng.Spawn(w, at(float64(i)*200), Guest{Count: 60})
			}
		})
		w.Run(20 * time.Second)
		masons := throng.Key[Guild]("masons")
		first := census(t, w, masons)
		same(t, "the guild", first, Roll{first.ID, 600, 1, "masons", nil})
		w.Crash(game, time.Hour)
		same(t, "after a crash", census(t, w, masons), first)
		w.Do(func(w *throng.World) {
			must(t, w.Call(masons, Poke{-1}))
			same(t, "a key that cannot be", w.Call(throng.Key[Guild](""), Poke{}) != nil, true)
		})
		w.Run(time.Second)
		second := census(t, w, masons)
		same(t, "the next", []any{second.ID != first.ID, second.Count, w.Stats().Entities}, "[true 0 11]")
		same(t, "a kind that is not made so", w.Ask(throng.Key[Guest]("nobody"), "k", Census{}, nil), throng.ErrGone)
	}
}

func TestAKeyIsTakenByOneAndFindsItEvenInTheStore(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		w := throngtest.NewWith(t, game, options)
		ada, hers := logIn(w, "ada")
		bob, his := logIn(w, "bob")
		for _, id := range []throng.ID{hers, his} {
			withGuest(w, id, func(g *Guest, _ *throng.Tick) { must(t, g.TakeKey("queen", Poke{1})) })
		}
		w.Run(time.Second)
		same(t, "diaries", []any{census(t, w, hers).Diary, census(t, w, his).Diary}, "[[poke 1 as queen] [is the key is taken]]")

		must(t, ada.Close())
		w.Until("she has gone", func() bool { return bob.Entity(hers) == nil })
		bob.OnEnter = func(e *client.Entity) { t.Error("a stored entity was seen") }
		withGuest(w, his, func(_ *Guest, tick *throng.Tick) {
			must(t, errors.Join(tick.Call(hers, Poke{2}), tick.Call(hers, Poke{3})))
		})
		w.Run(time.Second)
		var count int
		for range 2 {
			must(t, w.Ask(throng.Key[Guest]("queen"), "gift", Add{5}, &count))
			same(t, "her count", count, 5)
			w.Crash(game, time.Minute)
		}
		same(t, "a refusal", w.Ask(hers, "none", Add{}, nil), "nothing to add")
		w.Run(time.Second)
		same(t, "live entities", w.Stats().Entities, 0)
		ada, _ = logIn(w, "ada")
		same(t, "on her return", []any{ada.Avatar().Field("Count"), census(t, w, hers).Diary[1:]}, "[5 [poke 2 as queen poke 3 as queen]]")
	}
}

func TestAnAnswerWaitsForTheStoreAndSurvivesItsWorker(t *testing.T) {
	w := throngtest.NewWith(t, guestGame(), throngtest.Options{Workers: 2})
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	w.Run(2 * time.Second)
	w.CrashWorkerOf(id)
	var count int
	must(t, w.Ask(id, "once", Add{1}, &count))
	same(t, "count", count, 1)
	same(t, "a reply of another type", w.Ask(id, "k", Add{1}, new(string)), "the reply to acceptance_test.Add needs a *int, not *string")
	same(t, "no such message", w.Ask(id, "k", Poke{}, nil), "acceptance_test.Poke cannot be asked; pass its handler to throng.OnAsk")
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

func TestAJobEndsOnceWhereverItsEntityIs(t *testing.T) {
	for _, options := range everyLayout {
		var mistakes []error
		options.OnMistake = func(err error) { mistakes = append(mistakes, err) }
		w := throngtest.NewWith(t, guestGame(), options)
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
		for _, job := range []Sum{{[]int{1, 2}}, {[]int{-1}}, {[]int{0}}, {[]int{-2}}, {[]int{3}}} {
			withGuest(w, id, func(g *Guest, _ *throng.Tick) {
				timer, err := g.StartJob(job, 400*time.Millisecond)
				must(t, err)
				if job.Of[0] == 3 {
					g.Cancel(timer)
				}
			})
			w.Run(time.Second)
		}
		same(t, "diary", census(t, w, id).Diary, []string{"total 9", "{[-1]}: negative", "{[0]}: the game's code panicked", "is the job timed out"})
		same(t, "mistakes", len(mistakes), 1)
	}
}

func TestAJobThatACrashLosesComesBackAsAFailure(t *testing.T) {
	game := guestGame()
	w := throngtest.New(t, game)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	withGuest(w, id, func(g *Guest, _ *throng.Tick) {
		_, err := g.StartJob(Sum{}, time.Second)
		must(t, errors.Join(err, g.Save(Poke{})))
	})
	w.Crash(game, time.Minute)
	w.Step(5)
	same(t, "diary", census(t, w, id).Diary, "[is the job timed out poke 0 as ]")
}

func TestASubscriptionHoldsAnEntityAnywhere(t *testing.T) {
	for _, options := range everyLayout {
		w := throngtest.NewWith(t, guestGame(), options)
		guild := census(t, w, throng.Key[Guild]("masons")).ID
		ada, _ := logIn(w, "ada")
		bob, his := logIn(w, "bob")
		cyd, _ := logIn(w, "cyd")
		withGuest(w, his, func(g *Guest, tick *throng.Tick) {
			tick.OpenSpace("moon")
			must(t, errors.Join(g.TeleportTo("moon", at(5000)), tick.Subscribe(ada.ID(), his), tick.Subscribe(ada.ID(), guild), tick.Subscribe(bob.ID(), guild)))
		})
		w.Run(2 * time.Second)
		shouts := 0
		for _, c := range []*throngtest.Client{ada, bob, cyd} {
			c.OnEvent = func(client.Event) { shouts++ }
		}
		ada.Reconnect()
		w.Run(2 * time.Second)
		withGuest(w, his, func(g *Guest, tick *throng.Tick) {
			g.Count = 7
			_ = tick.Call(guild, Poke{})
		})
		w.Run(2 * time.Second)
		same(t, "what she has", []any{shouts, ada.Entity(his).Field("Count"), ada.Entity(his).Space(), ada.Entity(guild).Space(), cyd.Len()}, "[2 7 moon (nowhere) 2]")
		must(t, bob.Close())
		w.Until("he has left", func() bool { return ada.Entity(his) == nil })
		logIn(w, "bob")
		hold(w, ada, his)
		w.Do(func(w *throng.World) {
			must(t, errors.Join(w.Unsubscribe(ada.ID(), his), w.Unsubscribe(ada.ID(), guild)))
		})
		w.Until("she has let them go", func() bool { return ada.Len() == 2 })
	}
}

func TestASessionPicksSwitchesAndGivesAway(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		w := throngtest.NewWith(t, game, options)
		ada, err := w.Admit(throng.Login{Account: "ada"}, slow)
		must(t, err)
		bob, _ := logIn(w, "bob")
		cyd, _ := logIn(w, "cyd")
		must(t, ada.SessionCommand(Pick{"first"}, nil))
		same(t, "a second pick", ask(t, w, ada, 0, Pick{"again"}), "<nil> refused: picked already")
		same(t, "an entity's command", ask(t, w, ada, 0, Add{}), "<nil> refused: Add is for an entity, and not for the session")
		w.Until("she has it", func() bool { return ada.Avatar() != nil })
		first := ada.Avatar().ID()
		second := throng.ID(0)
		w.Do(func(w *throng.World) {
			second = throng.SpawnFor(w, ada.ID(), throng.Vec3{}, Thing{Name: "second", Purse: "gold"})
		})
		walk := func(c *throngtest.Client, id throng.ID) {
			w.Do(func(w *throng.World) { must(t, w.SetAvatar(c.ID(), id)) })
			w.Until("it is the avatar", func() bool { return c.Avatar() != nil && c.Avatar().ID() == id })
			must(t, c.SetInput(Steer{X: 1}))
			w.Run(time.Second)
			must(t, c.SetInput(nil))
			w.Run(time.Second)
		}
		walk(ada, first)
		walk(ada, second)
		walk(ada, first)
		onlooker := record(t, cyd)
		change(w, second, func(x *Thing) { must(t, x.SetOwner(bob.ID())) })
		walk(bob, second)
		near(t, "the first's metres", view(t, w, first).Position().X, 2, 0.02)
		near(t, "the second's", view(t, w, second).Position().X, 2, 0.02)
		same(t, "who has the purse", []any{ada.Entity(second).Field("Purse"), bob.Entity(second).Field("Purse"), *onlooker}, "[<nil> gold []]")
		same(t, "her command", ask(t, w, ada, second, Add{1}), "<nil> refused: the entity is not yours")
		w.Restart(game, time.Minute)
		bob, _ = logIn(w, "bob")
		same(t, "it returns with him", []any{hold(w, bob, second).Owned(), bob.Entity(first)}, "[true <nil>]")
	}
}

func TestTheGameSaysHowLongAnAvatarStays(t *testing.T) {
	for _, options := range everyLayout {
		w := throngtest.NewWith(t, guestGame(), options)
		bob, _ := logIn(w, "bob")
		ada, hers := logIn(w, "ada")
		withGuest(w, hers, func(g *Guest, _ *throng.Tick) { g.Stays = 10 * time.Second })
		must(t, ada.Close())
		left := w.Now()
		w.Until("she has gone", func() bool { return w.Now().Sub(left) > time.Second && bob.Entity(hers) == nil })
		near(t, "seconds", w.Now().Sub(left).Seconds(), 10.4, 0.4)
		ada, _ = logIn(w, "ada")
		must(t, ada.Close())
		left = w.Now()
		w.Run(time.Second)
		_, again := logIn(w, "ada")
		same(t, "a login need not wait", []any{again == hers, w.Now().Sub(left) < 3*time.Second}, "[true true]")
	}
}

func TestASpaceHasStateEmptiesClosesAndSendsItsPlayersBack(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		heard := []string{}
		game.OnSpaceEmpty(func(w *throng.World, s throng.Space) {
			heard = append(heard, "empty "+string(s))
			must(t, w.CloseSpace(s))
		})
		game.OnSpaceClosed(func(_ *throng.World, s throng.Space) { heard = append(heard, "closed "+string(s)) })
		w := throngtest.NewWith(t, game, options)
		ada, hers := logIn(w, "ada")
		w.Do(func(w *throng.World) { must(t, w.Call(throng.Key[Cave]("cave 1"), Poke{3})) })
		w.Run(time.Second)
		withGuest(w, hers, func(g *Guest, _ *throng.Tick) { must(t, g.TeleportTo("cave 1", at(5000))) })
		w.Run(20 * time.Second)
		var depths []any
		for e := range ada.Entities() {
			depths = append(depths, e.Field("Depth"))
		}
		same(t, "while she is there", []any{depths, heard}, "[[<nil> 3] []]")
		must(t, ada.Close())
		w.Run(10 * time.Second)
		same(t, "after", []any{heard, w.Stats().Entities}, "[[empty cave 1 closed cave 1] 0]")
		ada, _ = logIn(w, "ada")
		same(t, "on her return", []any{ada.Avatar().Space(), latest(ada.Avatar()), census(t, w, hers).Diary}, []any{"", at(7), "[evicted from cave 1]"})
	}
}
