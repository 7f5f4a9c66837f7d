package worker

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// This file is what drivers can see of a worker between two ticks.

// Stats counts what a worker has and has done.
type Stats struct {
	Entities, Asleep, Ghosts int
	// Sent and Accepted count handovers, by the other worker.
	Sent, Accepted map[wire.Node]int
	// CallBytes is what the calls that wait for another worker take.
	CallBytes int
	// Runs counts the runs of entities' own logic, and Postponed the runs of any code that had to wait for ghosts.
	Runs, Postponed uint64
	// Faults counts refusals, panics and limits reached, by reason.
	Faults map[string]uint64
	// Paused lists some of the entities whose logic is paused, and PausedCount counts them all.
	Paused      []Paused
	PausedCount int
}

// Stats returns the counts. Their maps stay the worker's.
func (w *Worker) Stats() Stats {
	s := Stats{
		Entities:  w.population.count(),
		Asleep:    w.lifecycle.sleeperCount(),
		Ghosts:    w.population.ghostCount(),
		CallBytes: w.router.WaitingBytes(),
		Runs:      w.scheduler.runCount(),
		Postponed: w.runner.postponedCount(),
		Faults:    w.faults.Counts(),
	}
	s.Sent, s.Accepted = w.finder.Handovers()
	s.Paused, s.PausedCount = w.panics.listPaused()
	return s
}

// Clone returns a copy that shares nothing.
func (s Stats) Clone() Stats {
	s.Sent = maps.Clone(s.Sent)
	s.Accepted = maps.Clone(s.Accepted)
	s.Faults = maps.Clone(s.Faults)
	return s
}

// Population returns how many entities a worker has, with those on their way to it. The sum over all workers is right
// even if their counts are from different ticks.
func Population(n wire.Node, all map[wire.Node]Stats) int {
	count := all[n].Entities
	for other, s := range all {
		count += s.Sent[n] - all[n].Accepted[other]
	}
	return count
}

// Census returns the cells that hold any of the worker's entities, in no order.
func (w *Worker) Census() []CellCensus { return w.grid.census() }

// Costs returns what each cell has cost since the last call, over which the worker was busy for the given time.
func (w *Worker) Costs(busy time.Duration) []directory.Cost { return w.grid.costs(busy) }

// Find returns a live entity, or nil.
func (w *Worker) Find(id wire.EntityID) *Entity { return w.population.live(id) }

// See returns an entity or a ghost, or nil. An entity that has ended in this tick is still seen, as it is on other workers.
func (w *Worker) See(id wire.EntityID) *Entity { return w.population.see(id) }

// Entities yields the entities that the worker runs, in no order.
func (w *Worker) Entities() iter.Seq[*Entity] { return w.population.all() }

// EntitiesAndGhosts yields both, in no order.
func (w *Worker) EntitiesAndGhosts() iter.Seq[*Entity] {
	both := slices.Collect(w.population.all())
	both = slices.AppendSeq(both, w.population.allGhosts())
	return slices.Values(both)
}
