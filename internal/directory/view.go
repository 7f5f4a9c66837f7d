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

// View is the directory at one moment. A view never changes: a change makes a new view.
type View struct {
	// Version rises with each change.
	Version uint64
	// Membership is the version at which the set of workers last changed.
	Membership uint64
	// Roster is the version at which any node last came or went.
	Roster uint64
	// Members are the live nodes, oldest first. Workers and Gateways have their numbers.
	Members           []Member
	Workers, Gateways []wire.Node
	// Newest is the highest node that has ever been admitted.
	Newest wire.Node
	// Stretches share out all cells. The first starts at the zero Place.
	Stretches []Stretch
}

// Member is a live node.
type Member struct {
	Node    wire.Node
	Gateway bool `json:",omitempty"`
	// Link is where other nodes reach this node. Public is the URL at which clients join a gateway, if that is known.
	Link   string `json:",omitempty"`
	Public string `json:",omitempty"`
	// Leaving says that the node is being drained.
	Leaving bool `json:",omitempty"`
}

// Member returns a live node, or nil.
func (v *View) Member(n wire.Node) *Member {
	i, found := slices.BinarySearchFunc(v.Members, n, func(m Member, n wire.Node) int { return cmp.Compare(m.Node, n) })
	if found {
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

// Gone reports whether a node has left for good. It is false for a node that this view has yet to hear of.
func (v *View) Gone(n wire.Node) bool { return n <= v.Newest && v.Member(n) == nil }

// Owner returns the worker that owns a cell, or 0 if there are none.
func (v *View) Owner(space string, cell stream.Cell) wire.Node {
	switch len(v.Stretches) {
	case 0:
		return 0
	case 1:
		return v.Stretches[0].Owner
	}
	return v.OwnerOf(PlaceOf(space, cell))
}

// OwnerOf is Owner for a cell whose place is known.
func (v *View) OwnerOf(p Place) wire.Node {
	if len(v.Stretches) == 0 {
		return 0
	}
	return v.Stretches[stretchAt(v.Stretches, p)].Owner
}

// OwnsAround reports whether a cell's owner surely has all the cells within some number of it. It is far cheaper than
// asking for each, and is true for most cells that are not near a seam.
func (v *View) OwnsAround(p Place, cell stream.Cell, reach int32) bool {
	if len(v.Stretches) < 2 {
		return true
	}
	first, last := p.blockAround(cell, reach)
	return stretchAt(v.Stretches, first) == stretchAt(v.Stretches, last)
}

func stretchAt(stretches []Stretch, p Place) int {
	return sort.Search(len(stretches), func(i int) bool { return stretches[i].From.Compare(p) > 0 }) - 1
}
