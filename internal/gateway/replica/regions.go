package replica

import (
	"iter"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
)

// Regions files some entities, for one Step, by where they can be seen from. A client finds its own with one look-up.
type Regions struct {
	// first has the start of each region's chain. A region is a square, or a whole space.
	first map[Cell]int
	// links has an element for each entity in each region. A chain ends at 0, so the first is not used.
	links []regionLink
	side  float64
}

type regionLink struct {
	at   Ref
	next int
}

// IsEmpty reports whether no entity is filed anywhere.
func (rs *Regions) IsEmpty() bool { return len(rs.first) == 0 }

// Near yields every entity that can be seen from a point, and some that nearly can.
func (rs *Regions) Near(space Space, point geom.Vec3) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for _, region := range [...]stream.Cell{rs.regionAt(point), stream.Wide} {
			for i := rs.first[Cell{Space: space, Cell: region}]; i != 0; i = rs.links[i].next {
				if !yield(rs.links[i].at) {
					return
				}
			}
		}
	}
}

func (rs *Regions) regionAt(point geom.Vec3) stream.Cell {
	return stream.Cell{X: int32(math.Floor(point.X / rs.side)), Z: int32(math.Floor(point.Z / rs.side))}
}

// reset empties the regions, and sizes them so that an entity with the usual sight is in nine at most.
func (rs *Regions) reset(usualSight float64) {
	if rs.first == nil {
		rs.first = map[Cell]int{}
	}
	clear(rs.first)
	rs.links = append(rs.links[:0], regionLink{})
	rs.side = max(usualSight, stream.CellSize)
}

func (rs *Regions) add(at Ref, p *Place, sight float64) {
	if sight > rs.side {
		rs.addTo(Cell{Space: p.Space, Cell: stream.Wide}, at)
		return
	}
	reach := geom.Vec3{X: sight, Z: sight}
	low := rs.regionAt(p.Position.Sub(reach))
	high := rs.regionAt(p.Position.Add(reach))
	for z := range high.Z - low.Z + 1 {
		for x := range high.X - low.X + 1 {
			rs.addTo(Cell{Space: p.Space, Cell: stream.Cell{X: low.X + x, Z: low.Z + z}}, at)
		}
	}
}

func (rs *Regions) addTo(region Cell, at Ref) {
	rs.links = append(rs.links, regionLink{at: at, next: rs.first[region]})
	rs.first[region] = len(rs.links) - 1
}
