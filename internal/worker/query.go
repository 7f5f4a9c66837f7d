package worker

import (
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
)

// Near yields the entities of a kind, or of any if that is nil, that were within radius of a point at
// the end of the last tick. It leaves out the running one.
func (w *Worker) Near(k *Kind, spaceName string, centre geom.Vec3, radius float64, yield func(*Entity) bool) {
	s := w.spaces[spaceName]
	if s == nil || !centre.Finite() || !(radius >= 0) {
		return
	}
	if e := w.running; e != nil && e.space == s {
		w.widenBand(radius + math.Sqrt(planeSquared(centre, e.position)))
	}
	search := func(c *cell) bool {
		for _, lists := range [...][][]*Entity{c.byKind, c.ghosts} {
			if k != nil {
				lists = lists[k.index : k.index+1]
			}
			for _, list := range lists {
				for _, e := range list {
					d := e.sampled.Sub(centre)
					if d.Dot(d) <= radius*radius && e != w.running && (e.life == alive || e.life == ghost) && !yield(e) {
						return false
					}
				}
			}
		}
		return true
	}
	// A huge radius would name far more cells than exist.
	if across := 2*radius/stream.CellSize + 1; across*across > float64(max(64, 4*len(s.cells))) {
		for _, c := range s.sortedCells() {
			if !search(c) {
				return
			}
		}
		return
	}
	var cells [16]stream.Cell
	for _, at := range stream.AppendCells(cells[:0], centre, radius) {
		if c := s.cells[at]; c != nil && !search(c) {
			return
		}
	}
}

// NearestClient returns the distance on the plane to the nearest client's focus, or infinity if no
// gateway watches the entity.
func (e *Entity) NearestClient() float64 {
	c := e.cell
	if c == nil || c.space != e.space || len(e.channel().watchers) == 0 {
		return math.Inf(1)
	}
	if c.looked != c.space.looked {
		c.findNear()
	}
	nearest := math.Inf(1)
	for _, p := range c.near {
		nearest = min(nearest, planeSquared(p, e.position))
	}
	return math.Sqrt(nearest)
}

// findNear drops each onlooker that some other beats from every point of the cell.
func (c *cell) findNear() {
	const halfDiagonal = stream.CellSize * math.Sqrt2 / 2
	middle := geom.Vec3{X: (float64(c.at.X) + 0.5) * stream.CellSize, Z: (float64(c.at.Z) + 0.5) * stream.CellSize}
	nearest := math.Inf(1)
	for _, points := range c.space.onlookers {
		for _, p := range points {
			nearest = min(nearest, planeSquared(p, middle))
		}
	}
	reach := math.Sqrt(nearest) + halfDiagonal
	c.near, c.looked = c.near[:0], c.space.looked
	for _, points := range c.space.onlookers {
		for _, p := range points {
			if c.at.DistanceSquared(p) <= reach*reach {
				c.near = append(c.near, p)
			}
		}
	}
}

func planeSquared(a, b geom.Vec3) float64 { return (a.X-b.X)*(a.X-b.X) + (a.Z-b.Z)*(a.Z-b.Z) }
