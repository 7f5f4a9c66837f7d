package worker

import (
	"math"
	"math/bits"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/quadtree"
)

// leaps files moves by place, so that a shot looks only at those that passed near it.
//
// A move is filed once, however long it is. The squares of level 0 are the cells, and each level's are twice as wide as the last's.
// A move goes in the lowest level whose squares are as wide as it is, under the square of its low corner.
// So it lies within that square and the next one along each axis.
type leaps struct {
	all []leap
	// newest has the place in all of each square's latest leap, counted from 1.
	newest map[square]int32
	// levels has a bit for each level that is in use.
	levels uint64
}

type square struct {
	space *space
	level int64
	x, z  int64
}

type leap struct {
	id   wire.EntityID
	tick wire.Tick
	path quadtree.Box
	// earlier is the place of the square's previous leap, or 0.
	earlier int32
}

func squareSize(level int) float64 { return math.Ldexp(stream.CellSize, level) }

func squareAt(x, size float64) int64 { return int64(math.Floor(x / size)) }

// add files a move. Its tick must be no earlier than the last one's.
func (ls *leaps) add(e *Entity, from, to geom.Vec3, tick wire.Tick) {
	path := quadtree.Box{MinX: min(from.X, to.X), MinZ: min(from.Z, to.Z), MaxX: max(from.X, to.X), MaxZ: max(from.Z, to.Z)}
	level := bits.Len64(uint64(max(path.MaxX-path.MinX, path.MaxZ-path.MinZ) / stream.CellSize))
	size := squareSize(level)
	at := square{space: e.space, level: int64(level), x: squareAt(path.MinX, size), z: squareAt(path.MinZ, size)}
	if ls.newest == nil {
		ls.newest = map[square]int32{}
	}
	ls.all = append(ls.all, leap{id: e.id, tick: tick, path: path, earlier: ls.newest[at]})
	ls.newest[at] = int32(len(ls.all))
	ls.levels |= 1 << level
}

// clear keeps the memory only if it has been in use, so that a burst of leaps is not paid for for ever.
func (ls *leaps) clear() {
	if len(ls.all) == 0 {
		*ls = leaps{}
		return
	}
	ls.all = ls.all[:0]
	clear(ls.newest)
	ls.levels = 0
}

// appendAlong appends the entity of each leap that may have crossed a lane at a tick or later.
func (ls *leaps) appendAlong(ids []wire.EntityID, s *space, lane *quadtree.Lane, since wire.Tick) []wire.EntityID {
	// No entity is this far out, and the squares' numbers would overflow further on.
	const edge = 1 << 60
	bounds := lane.Bounds()
	if max(-bounds.MinX, -bounds.MinZ, bounds.MaxX, bounds.MaxZ) > edge {
		return ids
	}
	for levels := ls.levels; levels != 0; levels &= levels - 1 {
		level := bits.TrailingZeros64(levels)
		size := squareSize(level)
		for z := squareAt(bounds.MinZ, size) - 1; z <= squareAt(bounds.MaxZ, size); z++ {
			for x := squareAt(bounds.MinX, size) - 1; x <= squareAt(bounds.MaxX, size); x++ {
				ids = ls.appendFrom(ids, square{space: s, level: int64(level), x: x, z: z}, lane, since)
			}
		}
	}
	return ids
}

func (ls *leaps) appendFrom(ids []wire.EntityID, at square, lane *quadtree.Lane, since wire.Tick) []wire.EntityID {
	for n := ls.newest[at]; n != 0 && ls.all[n-1].tick >= since; n = ls.all[n-1].earlier {
		if l := &ls.all[n-1]; lane.Meets(l.path) {
			ids = append(ids, l.id)
		}
	}
	return ids
}
