package chaos

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
)

// Gift is a call from outside. The trader counts each gift by its token.
type Gift struct{ Token int }

// gift is a Gift as the operator sees it.
type gift struct {
	to       throng.ID
	through  *sim.Node
	answered bool
}

func takeGift(x *Trader, _ *throng.Tick, g Gift) (int, error) {
	x.Gifts = append(x.Gifts, g.Token)
	return g.Token, nil
}

// giveGifts is an operator who asks through any gateway, and asks again if that gateway has gone, or out of impatience.
func (r *run) giveGifts(c *census) {
	if len(c.entities) > 0 && !r.still() && r.random.IntN(5) == 0 {
		e := c.entities[r.random.IntN(len(c.entities))]
		if x, isTrader := e.State().(*Trader); isTrader && (e.Owner() == 0 || x.Account != "") {
			r.gifts = append(r.gifts, &gift{to: throng.ID(e.ID())})
		}
	}
	for token, g := range r.gifts {
		impatient := r.stormy() && r.random.IntN(20*tickRate) == 0
		gateways := r.world.Gateways
		stranded := !g.answered && !slices.Contains(gateways, g.through)
		if len(gateways) > 0 && (impatient || stranded) {
			r.give(token, g, gateways[r.random.IntN(len(gateways))])
		}
	}
}

func (r *run) give(token int, g *gift, through *sim.Node) {
	var reply int
	ask, read, _ := through.Game.NewAsk(g.to, fmt.Sprint("gift ", token), Gift{token}, &reply)
	g.through = through
	_, _ = through.Gateway.Ask(ask, func(a stream.Answer) {
		err := read(a)
		neverSaved := r.saved[g.to] == 0 && !g.answered
		switch {
		case errors.Is(err, throng.ErrGone) && neverSaved && r.lastCrash() >= 0:
			// A crash has undone a first login.
			g.to = 0
			g.answered = true
		case g.to != 0 && (err != nil || reply != token):
			r.violate(Once, "gift %d to entity %d was answered with %d, %v", token, g.to, reply, err)
		case !g.answered:
			g.answered = true
			r.outsideCalls++
		}
	})
}

// checkGifts requires that no gift has come twice, and that no answered gift is missing.
func (r *run) checkGifts(c *census) {
	had := map[throng.ID][]int{}
	for _, e := range c.entities {
		x, isTrader := e.State().(*Trader)
		if !isTrader {
			continue
		}
		had[throng.ID(e.ID())] = x.Gifts
		sorted := slices.Sorted(slices.Values(x.Gifts))
		if len(slices.Compact(sorted)) != len(x.Gifts) {
			r.violate(Once, "entity %d has had a gift twice: %v", e.ID(), x.Gifts)
		}
	}
	for token, g := range r.gifts {
		gifts, live := had[g.to]
		if live && g.answered && !slices.Contains(gifts, token) {
			r.violate(Durability, "gift %d was answered, and entity %d lacks it", token, g.to)
		}
	}
}
