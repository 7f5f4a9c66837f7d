// Package quadtree indexes a list of points by their place on the plane, so that a search visits only those near it.
// It knows nothing of entities or cells, and never looks into the values that it keeps.
package quadtree

import (
	"errors"
	"math"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/prefetch"
)

const (
	// leafSize is the most entries that a leaf holds, unless the leaf is as deep as it may be.
	leafSize = 16
	// mergeSize is the count at which a node becomes a leaf again. It is well below leafSize, so that a walker cannot make a node flap.
	mergeSize = leafSize / 2
	// maxDepth ends the splitting of entries that stand on one spot.
	maxDepth = 10
)

// Entry has all that a search needs in order to reject a value without touching it.
type Entry[T any] struct {
	Position geom.Vec3
	ID       uint64
	Value    T
}

// Tree mirrors a list that its owner keeps, and knows each entry by its index in that list.
// It splits a square, but its outer nodes have no outer edges, so an entry may lie anywhere.
type Tree[T any] struct {
	root node[T]
	// slots says where each entry of the list is, so that a change needs no search.
	slots []slot[T]
	// spare nodes keep their memory, so that a crowd which moves about allocates nothing.
	spare []*[4]node[T]
}

type slot[T any] struct {
	leaf *node[T]
	at   int
}

type item[T any] struct {
	Entry[T]
	index int
}

type node[T any] struct {
	// children is nil in a leaf. Bit 0 of a child's number is set for the high side in x, and bit 1 for the high side in z.
	children *[4]node[T]
	items    []item[T]
	// The node is split at midX and midZ. size is the side of its square.
	midX, midZ, size float64
	bounds           Box
	parent           *node[T]
	count, depth     int32
}

// Box is a rectangle on the plane. Its high edges are not part of it.
type Box struct{ MinX, MinZ, MaxX, MaxZ float64 }

func (b *Box) holds(p *geom.Vec3) bool {
	return p.X >= b.MinX && p.X < b.MaxX && p.Z >= b.MinZ && p.Z < b.MaxZ
}

// New returns an empty tree over a square.
func New[T any](minX, minZ, size float64) *Tree[T] {
	far := math.Inf(1)
	everywhere := Box{MinX: -far, MinZ: -far, MaxX: far, MaxZ: far}
	return &Tree[T]{root: node[T]{bounds: everywhere, midX: minX + size/2, midZ: minZ + size/2, size: size}}
}

// Len returns the number of entries.
func (t *Tree[T]) Len() int { return len(t.slots) }

// At returns the entry with an index.
func (t *Tree[T]) At(index int) Entry[T] { return t.item(index).Entry }

func (t *Tree[T]) item(index int) *item[T] {
	s := t.slots[index]
	return &s.leaf.items[s.at]
}

// Append adds an entry at the end of the list.
func (t *Tree[T]) Append(e Entry[T]) {
	t.slots = append(t.slots, slot[T]{})
	t.insert(&t.root, item[T]{Entry: e, index: len(t.slots) - 1})
}

// SwapOut removes an entry, and gives its index to the last entry.
func (t *Tree[T]) SwapOut(index int) {
	t.remove(index)
	last := len(t.slots) - 1
	if index != last {
		t.slots[index] = t.slots[last]
		t.item(index).index = index
	}
	t.slots = t.slots[:last]
}

// Move gives an entry a new position.
func (t *Tree[T]) Move(index int, to geom.Vec3) {
	moving := t.item(index)
	moving.Position = to
	if t.slots[index].leaf.bounds.holds(&to) {
		return
	}
	moved := *moving
	t.remove(index)
	t.insert(&t.root, moved)
}

// side returns the number of the child that a point belongs in.
func (n *node[T]) side(p *geom.Vec3) (side int) {
	if p.X >= n.midX {
		side = 1
	}
	if p.Z >= n.midZ {
		side |= 2
	}
	return side
}

// prefetchItems asks for a leaf's entries, so that the waits for neighbouring leaves overlap.
func (n *node[T]) prefetchItems() {
	if len(n.items) > 0 {
		prefetch.Block(unsafe.Pointer(&n.items[0]))
	}
}

func (t *Tree[T]) insert(n *node[T], it item[T]) {
	for {
		if n.children == nil && len(n.items) >= leafSize && n.depth < maxDepth {
			t.split(n)
		}
		n.count++
		if n.children == nil {
			t.put(n, it)
			return
		}
		n = &n.children[n.side(&it.Position)]
	}
}

func (t *Tree[T]) put(leaf *node[T], it item[T]) {
	if leaf.items == nil {
		leaf.items = make([]item[T], 0, leafSize)
	}
	t.slots[it.index] = slot[T]{leaf: leaf, at: len(leaf.items)}
	leaf.items = append(leaf.items, it)
}

func (t *Tree[T]) split(n *node[T]) {
	if last := len(t.spare) - 1; last >= 0 {
		n.children = t.spare[last]
		t.spare = t.spare[:last]
	} else {
		n.children = new([4]node[T])
	}
	for side := range n.children {
		n.shapeChild(side)
	}
	for _, it := range n.items {
		t.insert(&n.children[n.side(&it.Position)], it)
	}
	n.dropItems()
}

func (n *node[T]) shapeChild(side int) {
	child := &n.children[side]
	*child = node[T]{items: child.items, bounds: n.bounds, size: n.size / 2, parent: n, depth: n.depth + 1}
	if side&1 == 0 {
		child.bounds.MaxX = n.midX
		child.midX = n.midX - n.size/4
	} else {
		child.bounds.MinX = n.midX
		child.midX = n.midX + n.size/4
	}
	if side&2 == 0 {
		child.bounds.MaxZ = n.midZ
		child.midZ = n.midZ - n.size/4
	} else {
		child.bounds.MinZ = n.midZ
		child.midZ = n.midZ + n.size/4
	}
}

func (n *node[T]) dropItems() {
	clear(n.items)
	n.items = n.items[:0]
}

// remove takes an entry out of its leaf, and leaves its slot to the caller.
func (t *Tree[T]) remove(index int) {
	s := t.slots[index]
	items := s.leaf.items
	last := len(items) - 1
	items[s.at] = items[last]
	t.slots[items[last].index].at = s.at
	items[last] = item[T]{}
	s.leaf.items = items[:last]

	for n := s.leaf; n != nil; n = n.parent {
		n.count--
		if n.children != nil && n.count <= mergeSize {
			t.merge(n)
		}
	}
}

// merge makes a leaf of a node. Its children are leaves, since none has more entries than it has.
func (t *Tree[T]) merge(n *node[T]) {
	for side := range n.children {
		child := &n.children[side]
		for _, it := range child.items {
			t.put(n, it)
		}
		child.dropItems()
	}
	t.spare = append(t.spare, n.children)
	n.children = nil
}

// Check requires that each entry is in the leaf of its position, and that the counts and the slots agree with the leaves.
func (t *Tree[T]) Check() error {
	if int(t.root.count) != len(t.slots) || !t.isSound(&t.root) {
		return errors.New("a tree's leaves, counts and slots disagree")
	}
	return nil
}

func (t *Tree[T]) isSound(n *node[T]) bool {
	count := int32(len(n.items))
	for at, it := range n.items {
		if n.children != nil || !n.bounds.holds(&it.Position) || t.slots[it.index] != (slot[T]{leaf: n, at: at}) {
			return false
		}
	}
	if n.children != nil {
		for side := range n.children {
			if !t.isSound(&n.children[side]) {
				return false
			}
			count += n.children[side].count
		}
	}
	return count == n.count
}
