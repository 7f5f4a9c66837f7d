package bench

import (
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/relevance"
)

// squareCliff compares what the server spends on each client in a square of 4,000 players, and in one of 500.
func squareCliff(repeats int) ([]Cliff, error) {
	const (
		many, few = 4000, 500
		// settleTicks is enough for every client to join, and to be sent all that it holds.
		settleTicks = 20
		// Clients are ranked by turns, so any few ticks are like any others. The smaller square needs more to be timed well.
		manyTicks, fewTicks = 5, 15
	)
	scenes := map[int]*scene{}
	for _, players := range []int{many, few} {
		s, _, err := newSquare(players, func(*throng.Game) error { return nil })
		if err != nil {
			return nil, err
		}
		s.run(settleTicks)
		scenes[players] = s
	}
	forEachClient := func(players, ticks int) func() time.Duration {
		return func() time.Duration {
			return scenes[players].serverTime(ticks) / time.Duration(players*ticks)
		}
	}
	ratio := overTwin(repeats, forEachClient(many, manyTicks), forEachClient(few, fewTicks))
	for _, players := range []int{many, few} {
		s := scenes[players]
		if _, err := s.verdict(); err != nil {
			return nil, err
		}
		stats := s.Gateway.Stats()
		if stats.Clients != players || stats.Held < players*relevance.DefaultObserver().VisibilityBudget {
			return nil, fmt.Errorf("%d of %d clients are left, and they hold %d entities", stats.Clients, players, stats.Held)
		}
	}
	return []Cliff{{Name: "A client in a square of 4,000 players, over 500", Value: ratio, Limit: 1.5, Unit: timesTwin}}, nil
}
