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

	// changed says that any cell may have to be loaded or passed on before its turn. noted are single cells that may.
	changed bool
	noted   []*cell
}

// noteChange has every cell looked at in this tick.
func (d *demand) noteChange() { d.changed = true }

// noteCell has a cell looked at without waiting for its turn, if it is loaded on demand.
func (d *demand) noteCell(c *cell) {
	if c.isOnDemand() {
		d.noted = append(d.noted, c)
	}
}

// noteSpace follows a change to the state of a space.
func (d *demand) noteSpace(s *space) {
	if !s.Open || !s.OnDemand {
		return
	}
	for _, c := range s.sortedCells() {
		d.grid.giveTurn(c)
		d.noteCell(c)
	}
}

// meet looks at the cells that have been noted, and at those whose turn it is.
func (d *demand) meet() {
	if d.changed {
		d.changed = false
		for c := range d.grid.allCells() {
			d.noteCell(c)
		}
	}
	d.noted = append(d.noted, d.grid.cellsInTurn()...)
	for i := 0; i < len(d.noted) && !d.clock.Stopping(); i++ {
		if c := d.noted[i]; c.isOnDemand() {
			d.tend(c)
		}
	}
	d.noted = emptied(d.noted)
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
		d.noteCell(c)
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
