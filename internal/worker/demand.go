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

func (c *cell) key() store.Key { return store.CellKey(&c.space.Space, c.at.X, c.at.Z) }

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
	case owner != nil && c.loading == loaded:
		owner.out = wire.AppendVarints(wire.AppendBlob(w.begin(owner, opLoaded), c.space.Name), c.at.X, c.at.Z)
		c.loading = unloaded
		w.prune(c)
	case owner != nil && !w.config.Churn: // with that, a cell's entities may be on any worker
	case len(c.watchers) > 0:
		if c.loading == unloaded && owner == nil {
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
	if c.loading == unloaded && c.space.Open {
		w.load(c, w.tick)
	}
}

func (w *Worker) load(c *cell, at wire.Tick) {
	c.loading = claiming
	key := c.key()
	w.claim(key, at, func(claim store.Claim) {
		w.restoreAll(claim.Records, source{key: key, shelved: true})
		switch {
		case c.space.outlived(key.Era):
		case claim.Busy:
			w.load(c, w.tick+claimRetry)
		default:
			w.runLoadHook(c, key, claim)
		}
	})
}

// runLoadHook does nothing if the space has closed by the time that the hook can run. The closing has ended the claim.
func (w *Worker) runLoadHook(c *cell, key store.Key, claim store.Claim) {
	w.runWorld(run{logic: "OnLoad"}, func() {
		if !claim.Adopted && !c.space.outlived(key.Era) && w.game.Load != nil {
			w.game.Load(w, c.space.Name, c.at, claim.First)
			w.later(w.linkRunToWorld)
		}
	}, func(result outcome) {
		if c.space.outlived(key.Era) {
			return
		}
		c.loading = loaded
		w.demandChanged = true
		op := store.Settle
		if result == panicked || claim.Adopted {
			op = store.Pass
		}
		w.changeKey(op, key, store.Record{})
	})
}

func (w *Worker) retire(c *cell) {
	for _, e := range slices.Collect(c.entities()) {
		// One that has moved in this tick may belong to another cell by its end.
		staying := e.space == c.space && c.at.DistanceSquared(e.position) == 0
		if staying && e.owner == 0 && (e.rare == nil || !e.rare.passing) {
			w.park(e)
		}
	}
	if c.loading == loaded {
		w.changeKey(store.Release, c.key(), store.Record{})
	}
	c.loading = unloaded
	c.unwatchedAt = w.tick
	w.prune(c)
}
