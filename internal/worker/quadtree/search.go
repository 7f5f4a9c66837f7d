package quadtree

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng/throng/geom"
)

// All is the count for a search that wants every entry within its radius.
const All = math.MaxInt

// Found is a value that a search has found, with the square of its distance.
type Found[T any] struct {
	Value           T
	ID              uint64
	DistanceSquared float64
}

func nearestFirst[T any](a, b Found[T]) int {
	if a.DistanceSquared < b.DistanceSquared {
		return -1
	}
	if a.DistanceSquared > b.DistanceSquared {
		return 1
	}
	return cmp.Compare(a.ID, b.ID)
}

// Search gathers the entries that are nearest to a point, from any number of trees and lists. Of two at one distance,
// the lower id is the nearer, so the answer does not depend on the order of the gathering. It may be used again and again.
type Search[T any] struct {
	centre geom.Vec3
	limit  float64
	most   int
	except uint64
	// found becomes a heap once it is full, with the furthest first.
	found []Found[T]
}

// Begin starts a search for at most some number of entries, which must be above 0. It leaves out the entry with one id.
func (s *Search[T]) Begin(centre geom.Vec3, radius float64, most int, except uint64) {
	*s = Search[T]{centre: centre, limit: radius * radius, most: most, except: except, found: s.found[:0]}
}

// Limit returns the square of the distance beyond which nothing can change the answer. It shrinks as the search goes on.
func (s *Search[T]) Limit() float64 { return s.limit }

// IsBounded reports whether the search is for fewer than all that are within its radius.
func (s *Search[T]) IsBounded() bool { return s.most != All }

// End appends the answer to a list, nearest first.
func (s *Search[T]) End(list []Found[T]) []Found[T] {
	slices.SortFunc(s.found, nearestFirst)
	list = append(list, s.found...)
	clear(s.found)
	return list
}

// Offer gives the search an entry that is in no tree.
func (s *Search[T]) Offer(position *geom.Vec3, id uint64, value T) {
	way := position.Sub(s.centre)
	if distance := way.Dot(way); distance <= s.limit {
		s.take(Found[T]{Value: value, ID: id, DistanceSquared: distance})
	}
}

func (s *Search[T]) take(f Found[T]) {
	switch {
	case f.ID == s.except:
		return
	case len(s.found) < s.most:
		s.found = append(s.found, f)
		if len(s.found) < s.most {
			return
		}
		for i := s.most/2 - 1; i >= 0; i-- {
			s.sink(i)
		}
	case nearestFirst(f, s.found[0]) < 0:
		s.found[0] = f
		s.sink(0)
	}
	s.limit = s.found[0].DistanceSquared
}

// sink moves an element of the heap down until neither of its children is further than it is.
func (s *Search[T]) sink(i int) {
	heap := s.found
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && nearestFirst(heap[child+1], heap[child]) > 0 {
			child++
		}
		if nearestFirst(heap[child], heap[i]) < 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
		i = child
	}
}

// Search offers a search all of the tree's entries that could change its answer.
func (t *Tree[T]) Search(s *Search[T]) { t.root.search(s, 0, 0) }

// search is given the squares of the node's distances from the centre, along x and along z.
// It takes the nearest child first, so that the limit has shrunk before it comes to the others.
func (n *node[T]) search(s *Search[T], gapX, gapZ float64) {
	if n.children == nil {
		for i := range n.items {
			it := &n.items[i]
			way := it.Position.Sub(s.centre)
			if distance := way.Dot(way); distance <= s.limit {
				s.take(Found[T]{Value: it.Value, ID: it.ID, DistanceSquared: distance})
			}
		}
		return
	}
	// The gaps are made a little short, so that rounding cannot hide an entry that is exactly at the limit.
	const short = 1 - 1e-12
	side := n.side(&s.centre)
	acrossX := (s.centre.X - n.midX) * (s.centre.X - n.midX) * short
	acrossZ := (s.centre.Z - n.midZ) * (s.centre.Z - n.midZ) * short
	for i := range n.children {
		n.children[i].prefetchItems()
	}
	n.children[side].search(s, gapX, gapZ)
	if acrossX+gapZ <= s.limit {
		n.children[side^1].search(s, acrossX, gapZ)
	}
	if gapX+acrossZ <= s.limit {
		n.children[side^2].search(s, gapX, acrossZ)
	}
	if acrossX+acrossZ <= s.limit {
		n.children[side^3].search(s, acrossX, acrossZ)
	}
}
