package gateway

import (
	"errors"
	"fmt"
	"iter"

	"github.com/throng/throng/internal/gateway/replica"
)

// checkWorldEvery is the number of Steps between two runs of the checks that pass over every entity or every watch. What
// those look for does not mend itself, so it is found only a little later.
const checkWorldEvery = 16

// check runs the parts' checks at the end of a Step. To stay cheap, it takes the feeds in turn, one in each Step.
func (g *Gateway) check() error {
	err := errors.Join(g.policy.Check(), g.workers.Check(), g.asks.Check(), g.onlookers.Check(), g.sessions.Check(), g.checkOneFeed())
	if err == nil && g.steps%checkWorldEvery == 0 {
		err = g.checkWorld()
	}
	if err != nil {
		return fmt.Errorf("gateway %d is inconsistent on tick %d: %w", g.config.ID, g.Tick(), err)
	}
	return nil
}

func (g *Gateway) checkOneFeed() error {
	clients := g.sessions.Clients()
	if len(clients) == 0 {
		return nil
	}
	c := clients[g.steps%uint64(len(clients))]
	if err := feedOf(c).Check(); err != nil {
		return fmt.Errorf("the feed of session %d: %w", c.ID(), err)
	}
	return nil
}

func (g *Gateway) checkWorld() error {
	clients := g.sessions.Clients()
	watched := func(c *Client) []replica.Cell { return feedOf(c).WatchedCells() }
	return errors.Join(g.replica.Check(), g.cells.Check(each(clients, watched)), g.follows.Check(each(clients, (*Client).Subscriptions)))
}

// each yields something of every client.
func each[T any](clients []*Client, get func(*Client) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, c := range clients {
			if !yield(get(c)) {
				return
			}
		}
	}
}
