// Package directory says which workers and gateways make up a world, and which worker owns each cell.
// It knows cells only by their cost, and nothing of entities.
package directory

import (
	"cmp"
	"slices"
	"sort"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// View is the directory at one moment. It never changes: a change makes a new one.
type View struct {
	// Version rises with each change, and Membership is the version at which the workers last changed.
	Version, Membership uint64
	// Workers and Gateways are the live ones, oldest first. Newest is the highest node ever admitted.
	Workers, Gateways []wire.Node
	Newest            wire.Node
	// Stretches share out all cells. The first starts at the zero Place.
	Stretches []Stretch
}

// Stretch gives a worker the cells from a place on the curve up to the next stretch.
type Stretch struct {
	From  Place
	Owner wire.Node
}

// Gone reports whether a node has left for good. One that this view has yet to hear of has not.
func (v *View) Gone(n wire.Node) bool {
	return n <= v.Newest && !slices.Contains(v.Workers, n) && !slices.Contains(v.Gateways, n)
}

// Owner returns the worker that owns a cell.
func (v *View) Owner(space string, cell stream.Cell) wire.Node {
	if len(v.Stretches) == 1 {
		return v.Stretches[0].Owner
	}
	return ownerAt(v.Stretches, PlaceOf(space, cell))
}

func ownerAt(stretches []Stretch, p Place) wire.Node {
	return stretches[sort.Search(len(stretches), func(i int) bool { return stretches[i].From.Compare(p) > 0 })-1].Owner
}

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
	x, z := uint32(cell.X)+shift, uint32(cell.Z)+shift
	for bit := 31; bit >= 0; bit-- {
		right, up := x>>bit&1, z>>bit&1
		if p.Curve = p.Curve<<2 | uint64(3*right^up); up == 0 {
			x, z = z^-right, x^-right
		}
	}
	return p
}
