package worker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
)

// grid is the worker's spaces and their cells: which entities and ghosts are in each cell, and which worker owns it.
// It does not decide where an entity is, or whether a space is open, and it sends nothing.
type grid struct {
	clock *clock.Clock
	game  *Definition
	mesh  *mesh.Mesh

	byName map[string]*space
	// survey rises when the owners of cells change.
	survey   uint32
	costedAt wire.Tick
}

func (g *grid) setUp() {
	g.byName = map[string]*space{}
	g.survey = 1
	g.space("").Open = true
	g.space(game.Nowhere).Open = true
}

// findSpace returns a space that the worker knows of, or nil.
func (g *grid) findSpace(name string) *space { return g.byName[name] }

// space returns a space, and adds it as closed if the worker does not know of it.
func (g *grid) space(name string) *space {
	if s := g.byName[name]; s != nil {
		return s
	}
	s := &space{
		Space:     store.Space{Name: name},
		cells:     map[stream.Cell]*cell{},
		onlookers: map[*mesh.Link][]geom.Vec3{},
		seenAt:    g.clock.Tick,
	}
	s.wide = cell{space: s, at: stream.Wide}
	g.byName[name] = s
	return s
}

// sortedSpaces returns the spaces that pass a test, by name. A nil test passes them all.
func (g *grid) sortedSpaces(passes func(*space) bool) (spaces []*space) {
	for _, s := range g.byName {
		if passes == nil || passes(s) {
			spaces = append(spaces, s)
		}
	}
	slices.SortFunc(spaces, func(a, b *space) int { return cmp.Compare(a.Name, b.Name) })
	return spaces
}

// forgetClosedSpaces forgets the spaces that nothing needs, not even the memory that they were closed.
func (g *grid) forgetClosedSpaces() {
	maps.DeleteFunc(g.byName, func(_ string, s *space) bool {
		unused := !s.Open && len(s.cells)+len(s.wide.watchers)+len(s.onlookers) == 0
		return unused && g.clock.Tick-s.Stamp.Tick > store.ClosedSpaceTicks
	})
}

// cell returns a cell of a space, and adds it if it is not there.
func (g *grid) cell(s *space, at stream.Cell) *cell {
	if at == stream.Wide {
		return &s.wide
	}
	if c := s.cells[at]; c != nil {
		return c
	}
	kinds := len(g.game.kinds)
	lists := make([][]*Entity, 2*kinds)
	c := &cell{
		space:    s,
		at:       at,
		minX:     float64(at.X) * stream.CellSize,
		minZ:     float64(at.Z) * stream.CellSize,
		entities: lists[:kinds],
		ghosts:   lists[kinds:],
		place:    directory.PlaceOf(s.Name, at),
	}
	s.cells[at] = c
	return c
}

// file lists an entity or a ghost in the cell of its position, and in no other.
func (g *grid) file(e *Entity) {
	g.unfile(e)
	c := g.cell(e.space, stream.CellAt(e.position))
	list := c.listOf(e)
	e.cell = c
	e.cellIndex = int32(len(*list))
	*list = append(*list, e)
	c.count++
	e.countSleeper(1)
}

func (g *grid) unfile(e *Entity) {
	c := e.cell
	if c == nil {
		return
	}
	moved := swapOut(c.listOf(e), e.cellIndex)
	moved.cellIndex = e.cellIndex
	c.count--
	e.countSleeper(-1)
	c.prune()
	e.cell = nil
}

// band returns how far from its cells a worker has ghosts. A neighbour's entities may stand a little way into those cells.
func (g *grid) band() float64 {
	return float64(g.clock.Settings.GhostBand) + g.clock.Settings.HandoverMargin
}

// resurvey follows a change of the owners of cells.
func (g *grid) resurvey() { g.survey++ }

// surveyed returns a cell with its owner and its seams up to date.
func (g *grid) surveyed(c *cell) *cell {
	if c.surveyed != g.survey {
		g.surveyCell(c)
	}
	return c
}

func (g *grid) surveyCell(c *cell) {
	view := g.mesh.View
	c.surveyed = g.survey
	c.owner = view.Owner(c.space.Name, c.at)
	c.seams = c.seams[:0]
	reach := int32(math.Ceil(g.band() / stream.CellSize))
	for z := c.at.Z - reach; z <= c.at.Z+reach; z++ {
		for x := c.at.X - reach; x <= c.at.X+reach; x++ {
			at := stream.Cell{X: x, Z: z}
			if owner := g.mesh.Peer(view.Owner(c.space.Name, at)); owner != nil {
				c.seams = append(c.seams, seam{at: at, owner: owner})
			}
		}
	}
}

// ownerAt returns the worker that owns the place where an entity now is.
func (g *grid) ownerAt(e *Entity) wire.Node {
	if c := e.cell; c != nil && c.space == e.space && c.holds(&e.position) {
		return g.surveyed(c).owner
	}
	return g.mesh.View.Owner(e.space.Name, stream.CellAt(e.position))
}

// CellCensus is one cell's share of a worker.
type CellCensus struct {
	Space    string `json:"space"`
	X        int32  `json:"x"`
	Z        int32  `json:"z"`
	Entities int    `json:"entities"`
	Asleep   int    `json:"asleep"`
	// Runs counts those of the entities' logic, since the cell was last empty.
	Runs    int  `json:"runs"`
	Watched bool `json:"watched"`
}

func (g *grid) census() (all []CellCensus) {
	for _, s := range g.byName {
		for _, c := range s.cells {
			if entities := c.entityCount(); entities > 0 {
				all = append(all, CellCensus{
					Space: s.Name, X: c.at.X, Z: c.at.Z,
					Entities: entities, Asleep: c.asleep, Runs: c.runs, Watched: len(c.watchers) > 0,
				})
			}
		}
	}
	return all
}

// costs counts runs. It goes by the time that the worker was busy only when that is enough of the tick for a clock to be worth trusting.
func (g *grid) costs(busy time.Duration) (costs []directory.Cost) {
	chosen := &g.clock.Settings
	ticks := max(1, min(g.clock.Tick-g.costedAt, wire.Tick(chosen.TickRate)))
	g.costedAt = g.clock.Tick
	var total float64
	for _, s := range g.sortedSpaces(nil) {
		for _, c := range s.sortedCells() {
			c.updateCost(ticks)
			if c.cost > 0 {
				costs = append(costs, directory.Cost{Place: c.place, Nanos: c.cost})
				total += c.cost
			}
		}
	}
	if busy > chosen.Duration(int64(ticks))/10 {
		for i := range costs {
			costs[i].Nanos *= max(1, float64(busy)/float64(ticks)/total)
		}
	}
	return costs
}

// updateCost moves a cell's cost, in nanoseconds a tick, a quarter of the way to what the last ticks have cost.
func (c *cell) updateCost(ticks wire.Tick) {
	const nanosPerRun, runsPerEntity = 500, 0.01
	entities := c.entityCount()
	runsPerTick := float64(c.runs-c.costedRuns) / float64(ticks)
	latest := (runsPerTick + runsPerEntity*float64(entities)) * nanosPerRun
	c.costedRuns = c.runs
	if c.cost == 0 || entities == 0 {
		c.cost = latest
	}
	c.cost += (latest - c.cost) / 4
}

// check requires that each cell's lists and counts agree with its entities.
func (g *grid) check() error {
	for _, s := range g.byName {
		for _, c := range s.cells {
			if err := c.check(); err != nil {
				return fmt.Errorf("the cell %v of the space %q: %w", c.at, s.Name, err)
			}
		}
	}
	return nil
}

func (c *cell) check() error {
	count := 0
	asleep := 0
	for _, lists := range [...][][]*Entity{c.entities, c.ghosts} {
		for _, list := range lists {
			for i, e := range list {
				if e.cell != c || e.cellIndex != int32(i) {
					return e.blame(errors.New("it is listed where it is not"))
				}
				count++
				if e.settledSleep != awake {
					asleep++
				}
			}
		}
	}
	if count != c.count || asleep != c.asleep {
		return fmt.Errorf("it has %d entities and %d sleepers, and counts %d and %d", count, asleep, c.count, c.asleep)
	}
	return nil
}
