package gateway

import (
	"errors"
	"slices"
	"time"

	"github.com/throng/throng/internal/stream"
)

const (
	maxAsks = 4096
	// askAgain is how long a call from outside waits before it is taken to have been lost in a crash.
	askAgain = 2 * time.Second
)

var errTooManyAsks = errors.New("too many calls from outside are waiting")

type pendingAsk struct {
	stream.Ask
	due  time.Duration
	done func(stream.Answer)
}

// Ask sends a call from outside, from the next Step on, until done has had its answer or cancel is called. The answer's bytes are valid only during done.
func (g *Gateway) Ask(m stream.Ask, done func(stream.Answer)) (cancel func(), _ error) {
	if len(g.asks) == maxAsks {
		g.stats.Faults["too many outside calls"]++
		return nil, errTooManyAsks
	}
	g.lastAsk++
	m.Number = g.lastAsk
	g.asks = append(g.asks, pendingAsk{Ask: m, done: done})
	return func() { g.takeAsk(m.Number) }, nil
}

func (g *Gateway) takeAsk(number uint64) (done func(stream.Answer)) {
	if i := slices.IndexFunc(g.asks, func(a pendingAsk) bool { return a.Number == number }); i >= 0 {
		done = g.asks[i].done
		g.asks = slices.Delete(g.asks, i, i+1)
	}
	return done
}

func (g *Gateway) sendAsks() {
	for i := range g.asks {
		if a := &g.asks[i]; a.due <= g.now && !g.congested {
			if to := g.source(g.pickWorker(a.Number)); to != nil {
				to.out = a.Append(to.out)
				a.due = g.now + askAgain
			}
		}
	}
}
