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
	// Version rises with each change. Membership is the version at which the workers last changed, and Roster any node.
	Version, Membership, Roster uint64
	// Members are the live nodes, oldest first, and Workers and Gateways their numbers. Newest is the highest ever admitted.
	Members           []Member
	Workers, Gateways []wire.Node
	Newest            wire.Node
	// Stretches share out all cells. The first starts at the zero Place.
	Stretches []Stretch
}

// Member is a live node.
type Member struct {
	Node    wire.Node
	Gateway bool `json:",omitempty"`
	// Link is where other nodes reach it, and Public the URL at which clients join a gateway, if that is known.
	Link   string `json:",omitempty"`
	Public string `json:",omitempty"`
	// Leaving says that it is being drained.
	Leaving bool `json:",omitempty"`
}

// Member returns a live node, or nil.
func (v *View) Member(n wire.Node) *Member {
	if i, found := slices.BinarySearchFunc(v.Members, n, func(m Member, n wire.Node) int { return cmp.Compare(m.Node, n) }); found {
		return &v.Members[i]
	}
	return nil
}

// Staying returns the workers that are not being drained.
func (v *View) Staying() (workers []wire.Node) {
	for _, m := range v.Members {
		if !m.Gateway && !m.Leaving {
			workers = append(workers, m.Node)
		}
	}
	return workers
}

// Stretch gives a worker the cells from a place on the curve up to the next stretch.
type Stretch struct {
	From  Place
	Owner wire.Node
}

// Gone reports whether a node has left for good. One that this view has yet to hear of has not.
func (v *View) Gone(n wire.Node) bool { return n <= v.Newest && v.Member(n) == nil }

// Owner returns the worker that owns a cell, or 0 if there are none.
func (v *View) Owner(space string, cell stream.Cell) wire.Node {
	switch len(v.Stretches) {
	case 0:
		return 0
	case 1:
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
	x := uint32(cell.X) + shift
	z := uint32(cell.Z) + shift
	for bit := 31; bit >= 0; bit-- {
		right := x >> bit & 1
		up := z >> bit & 1
		p.Curve = p.Curve<<2 | uint64(3*right^up)
		if up == 0 {
			x, z = z^-right, x^-right
		}
	}
	return p
}
