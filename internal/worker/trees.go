package worker

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/quadtree"
)

// This file is the part of grid that finds entities by place. A cell's list gets a tree only while it is long and often searched,
// so a crowd that nobody asks about pays nothing for one.

const (
	// longestPlainList is the most entities that are as quick to scan as to find in a tree.
	longestPlainList = 32
	// scansPerTree is how many scans of a cell's long lists, within a second, cost about as much as making a tree.
	scansPerTree = 8
	// treeLife is how long a tree is kept after its last search.
	treeLife = 5 * time.Second
)

type (
	nearSearch = quadtree.Search[*Entity]
	treeEntry  = quadtree.Entry[*Entity]
)

// tree mirrors one of a cell's lists, with each entity at the position that views show.
type tree struct {
	*quadtree.Tree[*Entity]
	cell   *cell
	list   int
	usedAt wire.Tick
}

func (e *Entity) treeEntry() treeEntry {
	return treeEntry{Position: e.sampled, ID: uint64(e.id), Value: e}
}

// treeOf returns the tree that an entity of the cell belongs in, or nil.
func (c *cell) treeOf(e *Entity) *tree {
	if c.trees == nil {
		return nil
	}
	return c.trees[c.listNumber(e)]
}

// noteSampled must follow each change to sampled that leaves an entity filed as it was.
func (e *Entity) noteSampled() {
	if e.cell.trees != nil {
		e.moveInTree()
	}
}

func (e *Entity) moveInTree() {
	if t := e.cell.treeOf(e); t != nil {
		t.Move(int(e.cellIndex), e.sampled)
	}
}

// treeToSearch returns the tree of one of a cell's lists, or nil if the list should be scanned.
func (g *grid) treeToSearch(c *cell, list int) *tree {
	if len(c.lists[list]) <= longestPlainList {
		return nil
	}
	now := g.clock.Tick
	if c.trees != nil && c.trees[list] != nil {
		c.trees[list].usedAt = now
		return c.trees[list]
	}
	if now-c.scansSince > wire.Tick(g.clock.Settings.TickRate) {
		c.scansSince = now
		c.scans = 0
	}
	c.scans++
	if c.scans <= scansPerTree {
		return nil
	}
	return g.addTree(c, list)
}

func (g *grid) addTree(c *cell, list int) *tree {
	t := &tree{Tree: quadtree.New[*Entity](c.minX, c.minZ, stream.CellSize), cell: c, list: list, usedAt: g.clock.Tick}
	for _, e := range c.lists[list] {
		t.Append(e.treeEntry())
	}
	if c.trees == nil {
		c.trees = make([]*tree, len(c.lists))
	}
	c.trees[list] = t
	g.trees = append(g.trees, t)
	return t
}

// forgetIdleTrees drops the trees that no query has used for a while.
func (g *grid) forgetIdleTrees() {
	oldest := g.clock.Tick - g.clock.Ticks(treeLife)
	g.trees = slices.DeleteFunc(g.trees, func(t *tree) bool {
		if t.usedAt >= oldest {
			return false
		}
		c := t.cell
		c.trees[t.list] = nil
		if !slices.ContainsFunc(c.trees, func(other *tree) bool { return other != nil }) {
			c.trees = nil
		}
		return true
	})
}

// searchAround gives a search the entities and ghosts of a kind, or of any kind if that is nil.
// It goes outwards from the search's centre, so that a search for a few can stop early.
func (g *grid) searchAround(search *nearSearch, k *Kind, s *space, centre geom.Vec3) {
	home := stream.CellAt(centre)
	if c := s.cells[home]; c != nil {
		g.searchCell(search, k, c)
	}
	const rounding = 1e-6
	g.nearCells = stream.AppendCells(g.nearCells[:0], centre, math.Sqrt(search.Limit())+rounding)
	if search.IsBounded() {
		slices.SortFunc(g.nearCells, func(a, b stream.Cell) int { return cmp.Compare(a.DistanceSquared(centre), b.DistanceSquared(centre)) })
	}
	for _, at := range g.nearCells {
		if at == home || at.DistanceSquared(centre) > search.Limit() {
			continue
		}
		if c := s.cells[at]; c != nil {
			g.searchCell(search, k, c)
		}
	}
}

func (g *grid) searchCell(search *nearSearch, k *Kind, c *cell) {
	first := 0
	stride := 1
	if k != nil {
		first = k.Index
		stride = len(c.entities)
	}
	for list := first; list < len(c.lists); list += stride {
		if t := g.treeToSearch(c, list); t != nil {
			t.Search(search)
			continue
		}
		for _, e := range c.lists[list] {
			search.Offer(&e.sampled, uint64(e.id), e)
		}
	}
}

// appendAlong appends the entities and ghosts of a kind that are both in a lane and in the cells that a disc meets.
func (g *grid) appendAlong(entries []treeEntry, k *Kind, s *space, lane *quadtree.Lane, centre geom.Vec3, radius float64) []treeEntry {
	g.nearCells = stream.AppendCells(g.nearCells[:0], centre, radius)
	for _, at := range g.nearCells {
		if len(g.nearCells) > 1 && !lane.Meets(boxOf(at)) {
			continue
		}
		c := s.cells[at]
		if c == nil {
			continue
		}
		for list := k.Index; list < len(c.lists); list += len(c.entities) {
			entries = g.appendFromList(entries, c, list, lane)
		}
	}
	return entries
}

func (g *grid) appendFromList(entries []treeEntry, c *cell, list int, lane *quadtree.Lane) []treeEntry {
	if t := g.treeToSearch(c, list); t != nil {
		return t.AppendAlong(entries, lane)
	}
	for _, e := range c.lists[list] {
		if lane.Holds(&e.sampled) {
			entries = append(entries, e.treeEntry())
		}
	}
	return entries
}

func boxOf(at stream.Cell) quadtree.Box {
	x := float64(at.X) * stream.CellSize
	z := float64(at.Z) * stream.CellSize
	return quadtree.Box{MinX: x, MinZ: z, MaxX: x + stream.CellSize, MaxZ: z + stream.CellSize}
}

// check requires that a tree has exactly what its list has.
func (t *tree) check() error {
	list := t.cell.lists[t.list]
	if t.Len() != len(list) {
		return errors.New("a tree is not as long as its list")
	}
	for i, e := range list {
		if t.At(i) != e.treeEntry() {
			return e.blame(errors.New("its cell's tree has it in the wrong place"))
		}
	}
	return t.Check()
}
