package directory

import (
	"cmp"
	"math/bits"

	"github.com/throng/throng/internal/stream"
)

// Place is a cell's position on one line through every cell of every space. Within a space the line is a
// Hilbert curve, so a stretch of it is a compact patch. And every cell has an owner before anything is in it.
type Place struct{ Space, Curve uint64 }

// Compare orders places along the line.
func (p Place) Compare(q Place) int {
	if p.Space != q.Space {
		return cmp.Compare(p.Space, q.Space)
	}
	return cmp.Compare(p.Curve, q.Curve)
}

// shift moves the curve, whose great divides would otherwise meet at the origin, where most worlds have their middle.
const shift = 0x55555558

// blockAround returns the ends of the smallest block of the curve that has all the cells within some number of the cell at p.
// A block is a square whose side is a power of two, and the curve finishes each block before it leaves it.
func (p Place) blockAround(cell stream.Cell, reach int32) (first, last Place) {
	differing := func(middle int32) uint32 { return (uint32(middle-reach) + shift) ^ (uint32(middle+reach) + shift) }
	level := bits.Len32(differing(cell.X) | differing(cell.Z))
	within := uint64(1)<<(2*level) - 1
	return Place{Space: p.Space, Curve: p.Curve &^ within}, Place{Space: p.Space, Curve: p.Curve | within}
}

// PlaceOf returns a cell's place.
func PlaceOf(space string, cell stream.Cell) (p Place) {
	for i := range len(space) {
		p.Space = (p.Space ^ uint64(space[i]) + 1) * 0x100000001b3
	}
	x := uint32(cell.X) + shift
	z := uint32(cell.Z) + shift
	for bit := 31; bit >= 0; bit-- {
		right := x >> bit & 1
		up := z >> bit & 1
		p.Curve = p.Curve<<2 | uint64(3*right^up)
		if up == 0 {
			// The axes change places, and are also mirrored in the right half.
			x, z = z^-right, x^-right
		}
	}
	return p
}
