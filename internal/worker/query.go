package worker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// MaxQueryRadius limits a query, in metres.
const MaxQueryRadius = 256

// found is an entity that a query has found, with the square of its distance.
type found struct {
	entity   *Entity
	distance float64
}

func (w *Worker) checkQuery(centre geom.Vec3, radius float64) (ok bool) {
	switch {
	case !centre.Finite() || math.IsNaN(radius):
		_ = w.refuse("bad query", fmt.Errorf("a query within %v m of %v is refused: both must be finite", radius, centre))
	case radius > MaxQueryRadius:
		_ = w.refuse("query too wide", fmt.Errorf("a query within %v m is refused, and finds nothing: the limit is %d m", radius, MaxQueryRadius))
	default:
		return true
	}
	return false
}

// Near yields the entities of a kind, or of any if that is nil, that were within radius of a point at
// the end of the last tick, nearest first. It leaves out the running one.
func (w *Worker) Near(k *Kind, spaceName string, centre geom.Vec3, radius float64, yield func(*Entity) bool) {
	s := w.spaces[spaceName]
	if !w.checkQuery(centre, radius) || s == nil || radius < 0 {
		return
	}
	w.needDisc(s, centre, radius)
	// The loop may ask other queries, whose answers go after this one's.
	first := len(w.sight.found)
	defer func() { w.sight.found = slices.Delete(w.sight.found, first, len(w.sight.found)) }()
	w.eachWithin(k, s, centre, radius, func(e *Entity, distance float64) { w.sight.found = append(w.sight.found, found{e, distance}) })
	end := len(w.sight.found)
	slices.SortFunc(w.sight.found[first:], func(a, b found) int {
		if a.distance != b.distance {
			return cmp.Compare(a.distance, b.distance)
		}
		return cmp.Compare(a.entity.id, b.entity.id)
	})
	for i := first; i < end && yield(w.sight.found[i].entity); i++ {
	}
}

// eachWithin is Near in no order, among the entities and ghosts that are here.
func (w *Worker) eachWithin(k *Kind, s *space, centre geom.Vec3, radius float64, do func(e *Entity, distanceSquared float64)) {
	var cells [16]stream.Cell
	for _, at := range stream.AppendCells(cells[:0], centre, radius) {
		c := s.cells[at]
		if c == nil {
			continue
		}
		for _, lists := range [...][][]*Entity{c.byKind, c.ghosts} {
			if k != nil {
				lists = lists[k.index : k.index+1]
			}
			for _, list := range lists {
				for _, e := range list {
					way := e.sampled.Sub(centre)
					if distance := way.Dot(way); distance <= radius*radius && e != w.current.entity {
						do(e, distance)
					}
				}
			}
		}
	}
}

// SeenSpace returns the entity's space at the end of the last tick.
func (e *Entity) SeenSpace() string {
	if e.cell != nil {
		return e.cell.space.Name
	}
	return e.space.Name
}

// SeenYaw returns its heading then.
func (e *Entity) SeenYaw() float64 { return e.seenYaw }

// SeenRotation returns its whole rotation then.
func (e *Entity) SeenRotation() geom.Quat {
	if e.rare != nil && e.rare.seenRotation != (geom.Quat{}) {
		return e.rare.seenRotation
	}
	return geom.FromYaw(e.seenYaw)
}

// SeenMount returns what it rode then, which its last pose is relative to.
func (e *Entity) SeenMount() wire.EntityID {
	if e.rare == nil {
		return 0
	}
	return e.rare.sampledOn
}

// SeenAsleep reports whether it slept then.
func (e *Entity) SeenAsleep() bool { return e.seenAsleep }
