package worker

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
)

// space is one plane of the world, as far as this worker has to do with it.
type space struct {
	store.Space
	// cause is what the space's being open or closed depends on.
	cause *saving.Group
	cells map[stream.Cell]*cell
	// wide holds no entities. It has the watchers of the kinds that are seen from afar.
	wide cell

	// onlookers has the points that each gateway's clients look from. onlookersVersion rises when they change.
	onlookers        map[*mesh.Link][]geom.Vec3
	onlookersVersion uint32
	// seenAt is when the space last changed or had an onlooker. It is clock.Never once the game has been told that the space is empty.
	seenAt wire.Tick
	// awaitsEmptyHook says that the space is in the queue for that hook.
	awaitsEmptyHook bool
}

// cell is a square of a space. It is kept while anything is in it, watches it or wants it.
type cell struct {
	space *space
	at    stream.Cell
	// minX and minZ are the cell's corner.
	minX, minZ float64
	// trees is nil, or has a tree or nil for each of lists. Each move in the cell reads it, so it lies beside the corner.
	trees []*tree
	// watchers are gateways, and wantedBy are workers whose queries need the cell.
	watchers, wantedBy []*mesh.Link
	unwatchedAt        wire.Tick
	// lists has the entities of each kind, and then the ghosts of each kind. entities is its first half. count counts all that is in lists.
	lists, entities [][]*Entity
	count           int
	// scans counts the queries that have gone through a long list without a tree, since a tick.
	scans      int
	scansSince wire.Tick
	// pruned says that the space no longer has the cell, and hasTurn that the cell is in the grid's turns.
	pruned, hasTurn bool

	place directory.Place
	// runs counts those of its entities' logic, and costedRuns is that count when the cell's cost was last reported.
	runs, costedRuns int
	asleep           int
	cost             float64

	// As of the survey with this number, the cell has an owner, and seams: the cells of other workers within the ghost band.
	surveyed uint32
	owner    wire.Node
	seams    []seam
	loading  loading

	// nearOnlookers are those that are nearest to some point of the cell, as of a version of the space's.
	nearOnlookers    []geom.Vec3
	onlookersVersion uint32
}

// seam is a cell of another worker's, near a given cell.
type seam struct {
	at    stream.Cell
	owner *mesh.Link
}

func (s *space) sortedCells() []*cell {
	return slices.SortedFunc(maps.Values(s.cells), func(a, b *cell) int {
		return cmp.Or(cmp.Compare(a.at.Z, b.at.Z), cmp.Compare(a.at.X, b.at.X))
	})
}

// closedSince reports whether the space has closed since an era.
func (s *space) closedSince(era store.Stamp) bool { return !s.Open || s.Era.After(era) }

// all yields the cell's entities, and none of its ghosts.
func (c *cell) all() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, list := range c.entities {
			for _, e := range list {
				if !yield(e) {
					return
				}
			}
		}
	}
}

func (c *cell) entityCount() (n int) {
	for _, list := range c.entities {
		n += len(list)
	}
	return n
}

// holds is stream.Cell.Holds without the conversions, since it is asked after every move.
func (c *cell) holds(p *geom.Vec3) bool {
	return p.X >= c.minX && p.X < c.minX+stream.CellSize && p.Z >= c.minZ && p.Z < c.minZ+stream.CellSize
}

// holdsWithin reports whether a point is in the cell, and further than a margin from each of its edges.
func (c *cell) holdsWithin(p *geom.Vec3, margin float64) bool {
	const half = stream.CellSize / 2
	return math.Abs(p.X-c.minX-half) < half-margin && math.Abs(p.Z-c.minZ-half) < half-margin
}

// listNumber returns which of the cell's lists an entity or a ghost belongs in.
func (c *cell) listNumber(e *Entity) int {
	if e.life == ghost {
		return len(c.entities) + e.kind.Index
	}
	return e.kind.Index
}

// isOnDemand reports whether the cell is a present one of an open space that is loaded on demand.
func (c *cell) isOnDemand() bool {
	return c.space.OnDemand && c.space.Open && !c.pruned && c.at != stream.Wide
}

// key returns what the store keeps the cell's entities under, while the cell is retired.
func (c *cell) key() store.Key { return store.CellKey(&c.space.Space, c.at.X, c.at.Z) }

// prune forgets the cell if nothing needs it.
func (c *cell) prune() {
	if c.count == 0 && len(c.watchers)+len(c.wantedBy) == 0 && c.loading == unloaded && !c.pruned {
		c.pruned = true
		delete(c.space.cells, c.at)
	}
}

// countSleeper changes the count of the sleepers in an entity's cell, if the entity sleeps.
func (e *Entity) countSleeper(change int) {
	if e.cell != nil && e.settledSleep != awake {
		e.cell.asleep += change
	}
}

// watchedCell returns the cell whose watchers hear of the entity.
func (e *Entity) watchedCell() *cell {
	if e.kind.Range > e.worker.clock.Settings.Interest.Range {
		return &e.cell.space.wide
	}
	return e.cell
}

// NearestClient returns the distance on the plane to the nearest client's focus, or infinity if no gateway watches the entity.
func (e *Entity) NearestClient() float64 {
	c := e.cell
	if c == nil || c.space != e.space || len(e.watchedCell().watchers) == 0 {
		return math.Inf(1)
	}
	if c.onlookersVersion != c.space.onlookersVersion {
		c.findNearOnlookers()
	}
	nearest := math.Inf(1)
	for _, p := range c.nearOnlookers {
		nearest = min(nearest, planeSquared(p, e.position))
	}
	return math.Sqrt(nearest)
}

// findNearOnlookers leaves out each onlooker that some other is nearer than, from every point of the cell.
func (c *cell) findNearOnlookers() {
	const halfDiagonal = stream.CellSize * math.Sqrt2 / 2
	middle := geom.Vec3{X: (float64(c.at.X) + 0.5) * stream.CellSize, Z: (float64(c.at.Z) + 0.5) * stream.CellSize}
	nearest := math.Inf(1)
	for _, points := range c.space.onlookers {
		for _, p := range points {
			nearest = min(nearest, planeSquared(p, middle))
		}
	}
	reach := math.Sqrt(nearest) + halfDiagonal

	c.onlookersVersion = c.space.onlookersVersion
	c.nearOnlookers = c.nearOnlookers[:0]
	for _, points := range c.space.onlookers {
		for _, p := range points {
			if c.at.DistanceSquared(p) <= reach*reach {
				c.nearOnlookers = append(c.nearOnlookers, p)
			}
		}
	}
}

func planeSquared(a, b geom.Vec3) float64 { return (a.X-b.X)*(a.X-b.X) + (a.Z-b.Z)*(a.Z-b.Z) }
