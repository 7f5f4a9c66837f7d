package directory

import (
	"cmp"

	"github.com/throng/throng/internal/stream"
)

// Place is a cell's position on one line through every cell of every space. Within a space the line is a
// Hilbert curve, so a stretch of it is a compact patch. And every cell has an owner before anything is in it.
type Place struct{ Space, Curve uint64 }

// Compare orders places along the line.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Space, q.Space), cmp.Compare(p.Curve, q.Curve))
}

// PlaceOf returns a cell's place.
func PlaceOf(space string, cell stream.Cell) (p Place) {
	for i := range len(space) {
		p.Space = (p.Space ^ uint64(space[i]) + 1) * 0x100000001b3
	}
	// The curve's great divides would meet at the origin, where most worlds have their middle.
	const shift = 0x55555558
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
