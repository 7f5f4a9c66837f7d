package worker

import (
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// loading is how far a cell of an on-demand space has come.
type loading uint8

const (
	// unloaded has its entities in the store, but for any that have wandered in.
	unloaded loading = iota
	// claiming waits for the store to give the cell's entities, and then for the game's load hook.
	claiming
	// loaded has its entities in the world.
	loaded
)

// demand loads the cells of on-demand spaces that gateways watch, retires those that they do not, and passes on those that have
// changed owner. It owns each cell's loading, and touches no other space.
type demand struct {
	clock     *clock.Clock
	config    *Config
	game      *Definition
	grid      *grid
	groups    *saving.Groups
	lifecycle *lifecycle
	mesh      *mesh.Mesh
	restorer  *restorer
	runner    *runner
	saver     *saving.Saver
	world     *World

	// changed says that some cell may have to be loaded or passed on before the next sweep.
	changed bool
}

func (d *demand) noteChange() { d.changed = true }

func (d *demand) hasChanged() bool { return d.changed }

// meet looks at every cell of every on-demand space.
func (d *demand) meet() {
	d.changed = false
	if d.clock.Stopping() {
		return
	}
	for _, s := range d.grid.sortedSpaces(func(s *space) bool { return s.Open && s.OnDemand }) {
		for _, c := range s.sortedCells() {
			d.tend(c)
		}
	}
}

func (d *demand) tend(c *cell) {
	now := d.clock.Tick
	otherOwner := d.mesh.Peer(d.grid.surveyed(c).owner)
	switch {
	case c.loading == claiming:
	case otherOwner != nil && c.loading == loaded:
		otherOwner.Send(peer.Loaded{Space: c.space.Name, Cell: c.at})
		c.loading = unloaded
		c.prune()
	case otherOwner != nil && !d.config.Churn: // with churn, a cell's entities may be on any worker
	case len(c.watchers) > 0:
		if c.loading == unloaded && otherOwner == nil {
			d.load(c, now)
		}
	case c.unwatchedAt == 0:
		c.unwatchedAt = now // something has wandered in
	case now-c.unwatchedAt >= d.clock.Ticks(d.clock.Settings.RetireAfter):
		d.retire(c)
	}
}

// takeLoaded takes over a cell that its last owner had loaded.
func (d *demand) takeLoaded(m peer.Loaded) {
	c := d.grid.cell(d.grid.space(m.Space), m.Cell)
	if c.loading == unloaded && c.space.Open {
		d.load(c, d.clock.Tick)
	}
}

func (d *demand) load(c *cell, at wire.Tick) {
	c.loading = claiming
	key := c.key()
	d.saver.Claim(key, at, func(claim store.Claim) {
		d.restorer.restoreAll(claim.Records, source{key: key, shelved: true})
		switch {
		case c.space.closedSince(key.Era):
		case claim.Busy:
			d.load(c, d.clock.Tick+saving.RetryTicks)
		default:
			d.runLoadHook(c, key, claim)
		}
	})
}

// runLoadHook does nothing if the space has closed by the time that the hook can run, since the closing has ended the claim.
func (d *demand) runLoadHook(c *cell, key store.Key, claim store.Claim) {
	hook := func() {
		if !claim.Adopted && !c.space.closedSince(key.Era) && d.game.Load != nil {
			d.game.Load(d.world, c.space.Name, c.at, claim.First)
			d.runner.saveWithWorld()
		}
	}
	d.runner.runWorld(run{logic: "OnLoad"}, hook, func(result outcome) {
		if c.space.closedSince(key.Era) {
			return
		}
		c.loading = loaded
		d.changed = true
		if result == panicked || claim.Adopted {
			d.groups.ChangeKey(store.Pass, key)
		} else {
			d.groups.ChangeKey(store.Settle, key)
		}
	})
}

func (d *demand) retire(c *cell) {
	for _, e := range slices.Collect(c.all()) {
		// An entity that has moved in this tick may belong to another cell by the tick's end.
		staying := e.space == c.space && c.at.DistanceSquared(e.position) == 0
		if staying && e.owner == 0 && !e.changesOwner() {
			d.lifecycle.park(e)
		}
	}
	if c.loading == loaded {
		d.groups.ChangeKey(store.Release, c.key())
	}
	c.loading = unloaded
	c.unwatchedAt = d.clock.Tick
	c.prune()
}
