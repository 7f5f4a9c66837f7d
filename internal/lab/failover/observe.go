package failover

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/wire"
)

// ask asks the newest gateway.
func (r *run) ask(path string, into any) error {
	live := r.cluster.Live(cluster.Gateway)
	if len(live) == 0 {
		return errors.New("every gateway has ended")
	}
	return live[len(live)-1].Ask(r.ctx, path, into)
}

func (r *run) stats() (s admin.Stats) {
	_ = r.ask("/api/stats", &s) // an empty answer is never what is waited for
	return s
}

// census returns on how many workers each entity is. The workers answer at slightly different ticks, so an entity counts as lost
// or doubled only if it is so in each of several looks.
func (r *run) census() map[wire.EntityID]int {
	fewest := map[wire.EntityID]int{}
	for look := range 4 {
		var answer struct{ Workers map[string][]wire.EntityID }
		_ = r.ask("/api/entities", &answer) // after a failure, all entities count as lost
		counts := map[wire.EntityID]int{}
		for _, ids := range answer.Workers {
			for _, id := range ids {
				counts[id]++
			}
		}
		for id, n := range counts {
			fewest[id] = min(n, max(fewest[id], 1))
			if look == 0 {
				fewest[id] = n
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	for _, n := range fewest {
		r.doubled += n - 1
	}
	return fewest
}

// until waits for a condition, and returns how long after a moment it came to hold.
func (r *run) until(from time.Time, what string, holds func() bool) (time.Duration, error) {
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if r.ctx.Err() != nil || time.Now().After(deadline) {
			return 0, fmt.Errorf("gave up waiting until %s: %+v", what, r.stats())
		}
		time.Sleep(20 * time.Millisecond)
	}
	return time.Since(from), nil
}

// whole reports whether a number of workers, and no other node, have all the entities. Projectiles come on top.
func (r *run) whole(s admin.Stats, count int) bool {
	return len(s.Workers) == count && len(s.Silent) == 0 && s.Entities >= r.Entities
}

// awaitCalm waits until every process has its share, and every bot is playing.
func (r *run) awaitCalm() error {
	since := time.Now()
	_, err := r.until(since, "each worker has entities and each bot plays", func() bool {
		s := r.stats()
		fewest := math.MaxInt
		for _, w := range s.Workers {
			fewest = min(fewest, w.Entities)
		}
		shared := r.whole(s, workers) && fewest > 0
		return shared && len(s.Gateways) == gateways && r.crowd.playing(since) == r.Bots
	})
	// A crash undoes a second, so the next crash must not come on the heels of the bots' joining.
	time.Sleep(1500 * time.Millisecond)
	return err
}
