package quadtree

import (
	"math"

	"github.com/throng/throng/geom"
)

// Lane is the part of the plane that lies within a margin of a line between two points.
type Lane struct {
	bounds Box
	// A point is on the line if x*normalX + z*normalZ is offset. The normal is a unit vector, or zero if the line has no length.
	normalX, normalZ, offset float64
	margin                   float64
}

// NewLane returns a lane. It ignores the points' heights.
func NewLane(from, to geom.Vec3, margin float64) Lane {
	const rounding = 1e-3
	margin += rounding
	l := Lane{margin: margin, bounds: Box{
		MinX: min(from.X, to.X) - margin, MinZ: min(from.Z, to.Z) - margin,
		MaxX: max(from.X, to.X) + margin, MaxZ: max(from.Z, to.Z) + margin,
	}}
	way := geom.Vec3{X: to.X - from.X, Z: to.Z - from.Z}
	if length := way.Length(); length > 0 {
		l.normalX = way.Z / length
		l.normalZ = -way.X / length
		l.offset = from.X*l.normalX + from.Z*l.normalZ
	}
	return l
}

// Bounds returns a box that holds the lane.
func (l *Lane) Bounds() Box { return l.bounds }

// Meets reports whether a box may have a point in the lane. It errs only towards true, and only near the lane's ends.
func (l *Lane) Meets(b Box) bool {
	own := &l.bounds
	if b.MinX > own.MaxX || b.MaxX < own.MinX || b.MinZ > own.MaxZ || b.MaxZ < own.MinZ {
		return false
	}
	// Cutting the box down to the lane's own bounds makes it finite.
	b = Box{MinX: max(b.MinX, own.MinX), MinZ: max(b.MinZ, own.MinZ), MaxX: min(b.MaxX, own.MaxX), MaxZ: min(b.MaxZ, own.MaxZ)}
	middle := ((b.MinX+b.MaxX)*l.normalX+(b.MinZ+b.MaxZ)*l.normalZ)/2 - l.offset
	spread := ((b.MaxX-b.MinX)*math.Abs(l.normalX) + (b.MaxZ-b.MinZ)*math.Abs(l.normalZ)) / 2
	return math.Abs(middle) <= spread+l.margin
}

// Holds is Meets for a point.
func (l *Lane) Holds(p *geom.Vec3) bool {
	return l.bounds.holds(p) && math.Abs(p.X*l.normalX+p.Z*l.normalZ-l.offset) <= l.margin
}

// AppendAlong appends the entries that a lane holds, in no order.
func (t *Tree[T]) AppendAlong(entries []Entry[T], l *Lane) []Entry[T] {
	return t.root.appendAlong(entries, l)
}

func (n *node[T]) appendAlong(entries []Entry[T], l *Lane) []Entry[T] {
	// Most of the way down, a short lane lies wholly in one child.
	low := geom.Vec3{X: l.bounds.MinX, Z: l.bounds.MinZ}
	high := geom.Vec3{X: l.bounds.MaxX, Z: l.bounds.MaxZ}
	for n.children != nil && n.side(&low) == n.side(&high) {
		n = &n.children[n.side(&low)]
	}
	if n.children == nil {
		for i := range n.items {
			if it := &n.items[i]; l.Holds(&it.Position) {
				entries = append(entries, it.Entry)
			}
		}
		return entries
	}
	for i := range n.children {
		n.children[i].prefetchItems()
	}
	for side := range n.children {
		if child := &n.children[side]; l.Meets(child.bounds) {
			entries = child.appendAlong(entries, l)
		}
	}
	return entries
}
