package chaos

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Lodge is made by a call on its key. Every player subscribes to the first, and the others come and go.
type Lodge struct {
	throng.Entity
	First bool
}

// The messages.
type (
	Ride   struct{ Rider, Mount throng.ID }
	Visit  struct{ Listener throng.Client }
	Titled struct{}
	// Gift is a call from outside. The trader counts each by its token.
	Gift struct{ Token int }
)

// gift is one of those, as the operator sees it.
type gift struct {
	to       throng.ID
	through  *sim.Node
	answered bool
}

func (r *run) addRest(game *throng.Game) {
	throng.Register[Lodge](game, throng.Kind{Create: throng.Placeless})
	throng.OnCall(game, func(l *Lodge, t *throng.Tick, v Visit) {
		if v.Listener != 0 {
			l.First, _ = true, t.Subscribe(v.Listener, l.ID())
		} else if l.Rand().IntN(3) == 0 {
			l.Despawn()
		}
	})
	throng.OnCall(game, func(*Trader, *throng.Tick, Titled) {})
	throng.OnTransaction(game, r.ride)
	throng.OnAsk(game, func(x *Trader, _ *throng.Tick, g Gift) (int, error) {
		x.Gifts = append(x.Gifts, g.Token)
		return g.Token, nil
	})
}

// mingle is the part of a trader's acting that uses keys and mounts.
func (r *run) mingle(x *Trader, t *throng.Tick) {
	if x.Owner() != 0 {
		_ = t.Call(throng.Key[Lodge]("first"), Visit{x.Owner()})
	}
	switch roll := x.Rand().IntN(40); {
	case x.Resting:
		if x.Owner() != 0 {
			x.Detach()
		}
	case roll < 3:
		_ = t.Call(throng.Key[Lodge](fmt.Sprint(roll%2)), Visit{})
	case roll == 3:
		_ = x.TakeKey(fmt.Sprint(x.Rand().IntN(12)), Titled{})
	case roll < 6:
		for other := range throng.Near[Trader](t, x.Position(), 40) {
			// A veil hides nothing from a player who rides it.
			if other.Owner() == 0 && !mayVeil(other.ID()) {
				_ = t.Transact(Ride{x.ID(), other.ID()}, x.ID(), other.ID())
				break
			}
		}
	case roll < 10:
		x.Detach()
	}
}

func (r *run) ride(t *throng.Transaction, m Ride) error {
	rider, err := throng.Member[Trader](t, m.Rider)
	if err == nil {
		err = rider.Attach(m.Mount)
	}
	if err == nil {
		rider.Body().SetPosition(throng.Vec3{X: 1})
		r.rides++
	}
	return err
}

// giveGifts is an operator who asks through any gateway, and again if that one has gone, or out of impatience.
func (r *run) giveGifts(c *census) {
	if len(c.entities) > 0 && !r.still() && r.random.IntN(5) == 0 {
		e := c.entities[r.random.IntN(len(c.entities))]
		if x, is := e.State().(*Trader); is && (e.Owner() == 0 || x.Account != "") {
			r.gifts = append(r.gifts, &gift{to: throng.ID(e.ID())})
		}
	}
	for token, g := range r.gifts {
		impatient := r.stormy() && r.random.IntN(20*tickRate) == 0
		if gateways := r.world.Gateways; len(gateways) > 0 && (impatient || !g.answered && !slices.Contains(gateways, g.through)) {
			r.give(token, g, gateways[r.random.IntN(len(gateways))])
		}
	}
}

func (r *run) give(token int, g *gift, through *sim.Node) {
	var reply int
	ask, read, _ := through.Game.NewAsk(g.to, fmt.Sprint("gift ", token), Gift{token}, &reply)
	g.through = through
	_, _ = through.Gateway.Ask(ask, func(a stream.Answer) {
		switch err := read(a); {
		case errors.Is(err, throng.ErrGone) && r.saved[g.to] == 0 && !g.answered && r.lastCrash() >= 0:
			g.to, g.answered = 0, true // a crash has undone a first login
		case g.to != 0 && (err != nil || reply != token):
			r.violate(Once, "gift %d to entity %d was answered with %d, %v", token, g.to, reply, err)
		case !g.answered:
			g.answered = true
			r.outsideCalls = r.outsideCalls + 1
		}
	})
}

func (r *run) checkRest(c *census) {
	named := map[[2]string]wire.EntityID{}
	had := map[throng.ID][]int{}
	for _, e := range c.entities {
		if name := [2]string{e.Kind().Name, e.Key()}; e.Key() != "" {
			if other := named[name]; other != 0 {
				r.violate(Authority, "entities %d and %d both have the key %v", other, e.ID(), name)
			}
			named[name] = e.ID()
		}
		if mount := e.Worker().Find(e.Mount()); e.Mount() != 0 && (mount == nil || mount.Space() != e.Space() || e.Owner() == 0 && mount.Position().Distance(e.Position()) > 1.001) {
			r.violate(Together, "entity %d is run apart from its mount, %d", e.ID(), e.Mount())
		}
		if x, is := e.State().(*Trader); is {
			had[throng.ID(e.ID())] = x.Gifts
			if len(slices.Compact(slices.Sorted(slices.Values(x.Gifts)))) != len(x.Gifts) {
				r.violate(Once, "entity %d has had a gift twice: %v", e.ID(), x.Gifts)
			}
		}
	}
	for token, g := range r.gifts {
		if gifts, live := had[g.to]; live && g.answered && !slices.Contains(gifts, token) {
			r.violate(Durability, "gift %d was answered, and entity %d lacks it", token, g.to)
		}
	}
	r.giveGifts(c)
}

func (p *player) checkRiders() {
	for e := range p.client.Entities() {
		if mount := e.Mount(); mount != nil && p.client.Entity(mount.ID()) != mount {
			p.violate(Together, "%q holds entity %d without its mount, %d", p.account, e.ID(), mount.ID())
		}
	}
}

// checkMount is for the end, when the client must know what each of its entities rides.
func (p *player) checkMount(e *client.Entity, server *worker.Entity) {
	var mount throng.ID
	if e.Mount() != nil {
		mount = e.Mount().ID()
	}
	if mount != throng.ID(server.SeenMount()) {
		p.violate(Together, "%q has entity %d on %d, not on %d", p.account, e.ID(), mount, server.SeenMount())
	}
}
