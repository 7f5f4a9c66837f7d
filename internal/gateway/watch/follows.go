package watch

import (
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Follows counts the clients that subscribe to each entity. The gateway hears of a followed entity wherever it is.
type Follows struct {
	workers *outbox.Workers
	clients map[wire.EntityID]int
}

// NewFollows returns a count with no entities.
func NewFollows(workers *outbox.Workers) *Follows {
	return &Follows{workers: workers, clients: map[wire.EntityID]int{}}
}

// Has reports whether any client subscribes to an entity.
func (f *Follows) Has(id wire.EntityID) bool { return f.clients[id] > 0 }

// Replace changes one client's subscriptions. The entities that are in both lists stay followed.
func (f *Follows) Replace(before, after []wire.EntityID) {
	for _, id := range after {
		f.clients[id]++
		if f.clients[id] == 1 {
			f.workers.Broadcast(stream.AppendFollow(f.workers.Scratch(), id, true))
		}
	}
	for _, id := range before {
		f.clients[id]--
		if f.clients[id] == 0 {
			delete(f.clients, id)
			f.workers.Broadcast(stream.AppendFollow(f.workers.Scratch(), id, false))
		}
	}
}

// Introduce tells a new worker of every entity that is followed.
func (f *Follows) Introduce(to *outbox.Box) {
	for _, id := range slices.Sorted(maps.Keys(f.clients)) {
		to.Records = stream.AppendFollow(to.Records, id, true)
	}
}

// Check returns an error unless the counts are the sums of the clients' lists.
func (f *Follows) Check(lists iter.Seq[[]wire.EntityID]) error {
	return checkCounts("entity", f.clients, lists)
}
