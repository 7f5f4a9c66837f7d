package worker

import (
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// loading is how far a cell of an on-demand space has come.
type loading uint8

const (
	unloaded loading = iota
	claiming
	loaded
)

func (c *cell) key() store.Key { return store.CellKey(c.space.Name, c.at.X, c.at.Z) }

// meetDemand loads the cells that are wanted, retires those that are not, and passes on those that have
// changed owner.
func (w *Worker) meetDemand() {
	w.demandChanged = false
	var spaces []*space
	for _, s := range w.spaces {
		if s.Open && s.OnDemand && !w.stopping {
			spaces = append(spaces, s)
		}
	}
	slices.SortFunc(spaces, byName)
	for _, s := range spaces {
		for _, c := range s.sortedCells() {
			w.tend(c)
		}
	}
}

func (w *Worker) tend(c *cell) {
	switch owner := find(w.peers, w.surveyed(c).owner); {
	case c.loading == claiming:
	case owner != nil:
		if c.loading == loaded {
			owner.out = wire.AppendVarints(wire.AppendBlob(w.begin(owner, opLoaded), c.space.Name), c.at.X, c.at.Z)
			c.loading = unloaded
			w.prune(c)
		}
	case len(c.watchers) > 0:
		if c.loading == unloaded {
			w.load(c, w.tick)
		}
	case c.unwatchedAt == 0:
		c.unwatchedAt = w.tick // something has wandered in
	case int64(w.tick-c.unwatchedAt) >= w.settings.Ticks(w.settings.RetireAfter):
		w.retire(c)
	}
}

// inherit takes over a cell that its last owner had loaded.
func (w *Worker) inherit(c *cell) {
	if c.loading == unloaded {
		w.load(c, w.tick)
	}
}

func (w *Worker) load(c *cell, at wire.Tick) {
	c.loading = claiming
	w.claim(c.key(), at, func(claim store.Claim) {
		if claim.Busy {
			w.load(c, w.tick+claimRetry)
			return
		}
		w.restoreAll(claim.Records, c.key(), 0)
		w.runWorld(run{logic: "OnLoad"}, func() {
			if !claim.Adopted && c.space.Open && w.game.Load != nil {
				w.game.Load(w, c.space.Name, c.at, claim.First)
				w.later(w.linkRunToWorld)
			}
		}, func(result outcome) { w.finishLoad(c, result) })
	})
}

func (w *Worker) finishLoad(c *cell, result outcome) {
	c.loading = unloaded
	if c.space.Open {
		c.loading = loaded
	}
	w.demandChanged = true
	op := store.Settle
	if result == panicked {
		op = store.Fail
	}
	w.changeKey(op, c.key(), store.Record{})
}

func (w *Worker) retire(c *cell) {
	for _, e := range slices.Collect(c.entities()) {
		// One that has moved in this tick may belong to another cell by its end.
		if e.owner == 0 && e.space == c.space && c.at.DistanceSquared(e.position) == 0 {
			w.park(e)
		}
	}
	if c.loading == loaded {
		w.changeKey(store.Release, c.key(), store.Record{})
	}
	c.loading, c.unwatchedAt = unloaded, w.tick
	w.prune(c)
}
