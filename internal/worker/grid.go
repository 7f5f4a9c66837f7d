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
	// cells has every cell, and some that have been pruned. The turns have every space, and the on-demand cells.
	cells      []*cell
	spaceTurns [sweepTicks][]*space
	cellTurns  [sweepTicks][]*cell
	trees      []*tree
	// nearCells saves a query from allocating.
	nearCells []stream.Cell
	// survey rises when the owners of cells change.
	survey uint32
	// The last report of costs was made at costedAt, and had costedCells.
	costedAt    wire.Tick
	costedCells int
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
	turn := &g.spaceTurns[turnOfSpace(name)]
	*turn = append(*turn, s)
	return s
}

// sortedSpaces returns all the spaces, by name.
func (g *grid) sortedSpaces() []*space {
	return slices.SortedFunc(maps.Values(g.byName), func(a, b *space) int { return cmp.Compare(a.Name, b.Name) })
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
		lists:    lists,
		entities: lists[:kinds],
		place:    directory.PlaceOf(s.Name, at),
	}
	s.cells[at] = c
	g.listCell(c)
	return c
}

// file lists an entity or a ghost in the cell of its position, and in no other.
func (g *grid) file(e *Entity) {
	g.unfile(e)
	c := g.cell(e.space, stream.CellAt(e.position))
	list := &c.lists[c.listNumber(e)]
	e.cell = c
	e.cellIndex = int32(len(*list))
	*list = append(*list, e)
	if t := c.treeOf(e); t != nil {
		t.Append(e.treeEntry())
	}
	c.count++
	e.countSleeper(1)
}

func (g *grid) unfile(e *Entity) {
	c := e.cell
	if c == nil {
		return
	}
	moved := swapOut(&c.lists[c.listNumber(e)], e.cellIndex)
	moved.cellIndex = e.cellIndex
	if t := c.treeOf(e); t != nil {
		t.SwapOut(int(e.cellIndex))
	}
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
	c.owner = view.OwnerOf(c.place)
	c.seams = c.seams[:0]
	reach := int32(math.Ceil(g.band() / stream.CellSize))
	if c.owner == g.mesh.Self && view.OwnsAround(c.place, c.at, reach) {
		return
	}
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
	costs = make([]directory.Cost, 0, g.costedCells)
	for c := range g.allCells() {
		c.updateCost(ticks)
		if c.cost > 0 {
			costs = append(costs, directory.Cost{Place: c.place, Nanos: c.cost})
			total += c.cost
		}
	}
	g.costedCells = len(costs)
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

// check requires that each cell's lists, counts and trees agree with its entities, and that the sweeps miss no space and no cell.
func (g *grid) check() error {
	unlisted := len(g.byName)
	for _, s := range g.byName {
		unlisted += len(s.cells)
		for _, c := range s.cells {
			if err := c.check(); err != nil {
				return fmt.Errorf("the cell %v of the space %q: %w", c.at, s.Name, err)
			}
		}
	}
	for _, turn := range g.spaceTurns {
		unlisted -= len(turn)
	}
	for range g.allCells() {
		unlisted--
	}
	if unlisted != 0 {
		return errors.New("the lists of spaces and cells are not those that the grid has")
	}
	for _, t := range g.trees {
		if err := t.check(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cell) check() error {
	count := 0
	asleep := 0
	for _, list := range c.lists {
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
	if c.isOnDemand() && !c.hasTurn {
		return errors.New("it is loaded on demand, and is never swept")
	}
	if count != c.count || asleep != c.asleep {
		return fmt.Errorf("it has %d entities and %d sleepers, and counts %d and %d", count, asleep, c.count, c.asleep)
	}
	return nil
}
