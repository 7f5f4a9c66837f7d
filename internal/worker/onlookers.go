package worker

import (
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
)

// NearestClient returns the distance on the plane to the nearest client's focus, or infinity if no
// gateway watches the entity.
func (e *Entity) NearestClient() float64 {
	c := e.cell
	if c == nil || c.space != e.space || len(e.watchedCell().watchers) == 0 {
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
	c.near = c.near[:0]
	c.looked = c.space.looked
	for _, points := range c.space.onlookers {
		for _, p := range points {
			if c.at.DistanceSquared(p) <= reach*reach {
				c.near = append(c.near, p)
			}
		}
	}
}

func planeSquared(a, b geom.Vec3) float64 { return (a.X-b.X)*(a.X-b.X) + (a.Z-b.Z)*(a.Z-b.Z) }
