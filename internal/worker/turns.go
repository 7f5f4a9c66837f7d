package worker

import (
	"hash/crc32"
	"iter"
	"slices"

	"github.com/throng/throng/internal/store"
)

// This file is the part of grid that lists spaces and cells for sweeps. Each has its turn on one tick in every sweepTicks,
// so that no tick visits them all. A turn goes by name and place, and so is the same on any worker.

func turnOfSpace(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) % sweepTicks }

// spacesInTurn returns the spaces whose turn it is. Adding a space does not change the result.
func (g *grid) spacesInTurn() []*space { return g.spaceTurns[g.clock.Tick%sweepTicks] }

// forgetClosedSpaces forgets those of the spaces in turn that nothing needs, not even the memory that they were closed.
func (g *grid) forgetClosedSpaces() {
	turn := &g.spaceTurns[g.clock.Tick%sweepTicks]
	*turn = slices.DeleteFunc(*turn, func(s *space) bool {
		if s.Open || g.clock.Tick-s.Stamp.Tick <= store.ClosedSpaceTicks || len(s.cells)+len(s.wide.watchers)+len(s.onlookers) > 0 {
			return false
		}
		delete(g.byName, s.Name)
		return true
	})
}

// giveTurn has a cell swept for as long as it is loaded on demand.
func (g *grid) giveTurn(c *cell) {
	if c.hasTurn || !c.isOnDemand() {
		return
	}
	c.hasTurn = true
	turn := &g.cellTurns[(c.place.Space+c.place.Curve)%sweepTicks]
	*turn = append(*turn, c)
}

// cellsInTurn returns the on-demand cells whose turn it is. Adding or pruning a cell does not change the result.
func (g *grid) cellsInTurn() []*cell {
	turn := &g.cellTurns[g.clock.Tick%sweepTicks]
	*turn = slices.DeleteFunc(*turn, func(c *cell) bool {
		c.hasTurn = c.isOnDemand()
		return !c.hasTurn
	})
	return *turn
}

// listCell adds a new cell to the list of all cells. Pruned cells are taken out only when the list is full, which costs little for each.
func (g *grid) listCell(c *cell) {
	if len(g.cells) == cap(g.cells) {
		g.cells = slices.DeleteFunc(g.cells, func(old *cell) bool { return old.pruned })
		g.cells = slices.Grow(g.cells, len(g.cells))
	}
	g.cells = append(g.cells, c)
	g.giveTurn(c)
}

// allCells yields the cells of every space, oldest first. The loop must not add a cell.
func (g *grid) allCells() iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		for _, c := range g.cells {
			if !c.pruned && !yield(c) {
				return
			}
		}
	}
}
