package replica

import (
	"iter"
	"math"
	"math/bits"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
)

// This file indexes the entities of the ranked classes by place, finely enough that a search need not visit a whole crowd.

const (
	// TileSize is the side of a tile, in metres.
	TileSize = stream.CellSize / tilesAcross
	// tilesAcross is such that a cell's tiles are the bits of one word.
	tilesAcross = 8
)

// Layer is the entities of one space that have the same class, and that every client gives the same score for combat.
type Layer struct {
	Space    Space
	Class    uint16
	InCombat bool
}

// Tiles is a set of one cell's tiles, row by row.
type Tiles uint64

// Grid is the part of a layer that is in one cell. It is never empty.
type Grid struct {
	Layer
	Cell     stream.Cell
	Occupied Tiles
	// Next is the cell's next grid, or nil.
	Next *Grid
	// first starts each tile's chain of entities.
	first [tilesAcross * tilesAcross]Ref
}

// tileLink is an entity's place in a tile's chain. Chains are used because moving between them allocates nothing.
type tileLink struct {
	grid           *Grid
	next, previous Ref
	tile           uint8
}

// Layer returns the layer that an entity belongs in, if its class is ranked.
func (p *Place) Layer() Layer {
	return Layer{Space: p.Space, Class: p.Class, InCombat: p.Standing != nil && p.Standing.InCombat}
}

// IsTiled reports whether an entity is in a grid, which is to say that its class is ranked and that its position is known.
func (f *Frame) IsTiled(at Ref) bool { return f.tileLinks[at].grid != nil }

// In yields the entities in some of a grid's tiles.
func (f *Frame) In(g *Grid, tiles Tiles) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for todo := uint64(tiles & g.Occupied); todo != 0; todo &= todo - 1 {
			for at := g.first[bits.TrailingZeros64(todo)]; at != 0; at = f.tileLinks[at].next {
				if !yield(at) {
					return
				}
			}
		}
	}
}

// Around returns the tiles that touch the square which just holds a circle on the ground.
func (g *Grid) Around(centre geom.Vec3, radius float64) Tiles {
	const everyRow = 0x0101010101010101
	left, right := tileSpan(centre.X-float64(g.Cell.X)*stream.CellSize, radius)
	top, bottom := tileSpan(centre.Z-float64(g.Cell.Z)*stream.CellSize, radius)
	columns := Tiles(1)<<right - Tiles(1)<<left
	rows := Tiles(1)<<(bottom*tilesAcross) - Tiles(1)<<(top*tilesAcross)
	return columns * everyRow & rows
}

// tileSpan returns the columns or rows, from first up to end, that come within radius of an offset from a cell's corner.
func tileSpan(offset, radius float64) (first, end uint) {
	const rounding = 1e-3
	return clampToTiles((offset - radius - rounding) / TileSize), clampToTiles((offset+radius+rounding)/TileSize + 1)
}

func clampToTiles(n float64) uint {
	switch {
	case n >= tilesAcross:
		return tilesAcross
	case n > 0:
		return uint(n)
	}
	return 0
}

func tileAt(p geom.Vec3) uint8 {
	column := int64(math.Floor(p.X/TileSize)) & (tilesAcross - 1)
	row := int64(math.Floor(p.Z/TileSize)) & (tilesAcross - 1)
	return uint8(row*tilesAcross + column)
}

// fileInTile puts an entity in the tile and the layer where it now belongs.
func (r *Replica) fileInTile(at Ref) {
	f := &r.frame
	p := &f.Places[at]
	link := &f.tileLinks[at]
	layer := p.Layer()
	cell := stream.CellAt(p.Position)
	tile := tileAt(p.Position)
	if g := link.grid; g != nil && link.tile == tile && g.Cell == cell && g.Layer == layer {
		return
	}
	r.leaveTile(at)
	g := r.grid(layer, cell)
	*link = tileLink{grid: g, next: g.first[tile], tile: tile}
	if link.next != 0 {
		f.tileLinks[link.next].previous = at
	}
	g.first[tile] = at
	g.Occupied |= 1 << tile
	if r.config.Policy.IsWide(f.Entities[at].Kind) {
		f.WideRanked.put(at, layer)
	}
}

// refileInTile follows a change that may have put an entity in another layer.
func (r *Replica) refileInTile(at Ref) {
	if r.frame.IsTiled(at) {
		r.fileInTile(at)
	}
}

func (r *Replica) leaveTile(at Ref) {
	f := &r.frame
	link := f.tileLinks[at]
	g := link.grid
	if g == nil {
		return
	}
	f.tileLinks[at] = tileLink{}
	if link.next != 0 {
		f.tileLinks[link.next].previous = link.previous
	}
	if link.previous != 0 {
		f.tileLinks[link.previous].next = link.next
	} else {
		g.first[link.tile] = link.next
	}
	if g.first[link.tile] == 0 {
		g.Occupied &^= 1 << link.tile
	}
	if g.Occupied == 0 {
		r.dropGrid(g)
	}
}

// grid returns a layer's grid in a cell, which it adds if need be.
func (r *Replica) grid(layer Layer, cell stream.Cell) *Grid {
	key := Cell{Space: layer.Space, Cell: cell}
	first := r.frame.Grids[key]
	for g := first; g != nil; g = g.Next {
		if g.Layer == layer {
			return g
		}
	}
	g := r.spareGrids
	if g == nil {
		g = new(Grid)
	}
	r.spareGrids = g.Next
	*g = Grid{Layer: layer, Cell: cell, Next: first}
	r.frame.Grids[key] = g
	return g
}

func (r *Replica) dropGrid(g *Grid) {
	key := Cell{Space: g.Space, Cell: g.Cell}
	before := r.frame.Grids[key]
	switch {
	case before != g:
		for before.Next != g {
			before = before.Next
		}
		before.Next = g.Next
	case g.Next != nil:
		r.frame.Grids[key] = g.Next
	default:
		delete(r.frame.Grids, key)
	}
	*g = Grid{Next: r.spareGrids}
	r.spareGrids = g
}
