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
