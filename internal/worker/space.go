package worker

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// space is one plane of the world, as far as this worker has to do with it.
type space struct {
	store.Space
	// cause is what its being open or closed depends on.
	cause *group
	cells map[stream.Cell]*cell
	wide  cell // holds no entities: only the watchers of the kinds that are seen from afar

	onlookers map[*link][]geom.Vec3
	looked    uint32 // rises when onlookers changes
	// seenAt is when it last had an onlooker, or might have; never once the game has been told that it is empty.
	seenAt wire.Tick
}

// cell is kept while anything is in it or watches it.
type cell struct {
	space       *space
	at          stream.Cell
	minX, minZ  float64 // its corner
	watchers    []*link // gateways
	wantedBy    []*link // workers
	unwatchedAt wire.Tick
	byKind      [][]*Entity
	ghosts      [][]*Entity // by kind
	count       int         // of both

	place            directory.Place
	runs, costedRuns int // ever, and as of when its cost was last reported
	asleep           int
	cost             float64
	// As of the survey with this number: its owner, and the cells of other workers within the ghost band.
	surveyed uint32
	owner    wire.Node
	seams    []seam
	loading  loading

	near   []geom.Vec3 // the onlookers that are nearest to some point of the cell
	looked uint32      // the space's, when near was made
}

func (w *Worker) space(name string) *space {
	s := w.spaces[name]
	if s == nil {
		s = &space{Space: store.Space{Name: name}, cells: map[stream.Cell]*cell{}, onlookers: map[*link][]geom.Vec3{}, seenAt: w.tick}
		s.wide = cell{space: s, at: stream.Wide}
		w.spaces[name] = s
	}
	return s
}

func (w *Worker) sortedSpaces() []*space { return slices.SortedFunc(maps.Values(w.spaces), byName) }

func byName(a, b *space) int { return cmp.Compare(a.Name, b.Name) }

func (s *space) sortedCells() []*cell {
	return slices.SortedFunc(maps.Values(s.cells), func(a, b *cell) int {
		return cmp.Or(cmp.Compare(a.at.Z, b.at.Z), cmp.Compare(a.at.X, b.at.X))
	})
}

func (c *cell) entities() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, list := range c.byKind {
			for _, e := range list {
				if !yield(e) {
					return
				}
			}
		}
	}
}

func (w *Worker) cell(s *space, at stream.Cell) *cell {
	if at == stream.Wide {
		return &s.wide
	}
	c := s.cells[at]
	if c == nil {
		kinds := len(w.game.kinds)
		lists := make([][]*Entity, 2*kinds)
		c = &cell{space: s, at: at, minX: float64(at.X) * stream.CellSize, minZ: float64(at.Z) * stream.CellSize,
			byKind: lists[:kinds], ghosts: lists[kinds:], place: directory.PlaceOf(s.Name, at)}
		s.cells[at] = c
	}
	return c
}

// prune forgets a cell once nothing needs it.
func (w *Worker) prune(c *cell) {
	if c.count == 0 && len(c.watchers)+len(c.wantedBy) == 0 && c.loading == unloaded {
		delete(c.space.cells, c.at)
	}
}

// forgotten reports whether nothing needs a space, not even the memory that it was closed.
func (w *Worker) forgotten(s *space) bool {
	return !s.Open && len(s.cells)+len(s.wide.watchers)+len(s.onlookers) == 0 && w.tick-s.Stamp.Tick > store.ClosedSpaceTicks
}

// holds is stream.Cell.Holds without the conversions, since it is asked after every move.
func (c *cell) holds(p *geom.Vec3) bool {
	return p.X >= c.minX && p.X < c.minX+stream.CellSize && p.Z >= c.minZ && p.Z < c.minZ+stream.CellSize
}

func (c *cell) listOf(e *Entity) *[]*Entity {
	if e.life == ghost {
		return &c.ghosts[e.kind.index]
	}
	return &c.byKind[e.kind.index]
}

func (w *Worker) enterCell(e *Entity) {
	c := w.cell(e.space, stream.CellAt(e.position))
	list := c.listOf(e)
	e.cell, e.cellIndex, *list = c, int32(len(*list)), append(*list, e)
	c.count++
	e.countSleeper(1)
}

func (w *Worker) leaveCell(e *Entity) {
	if c := e.cell; c != nil {
		swapOut(c.listOf(e), e.cellIndex).cellIndex = e.cellIndex
		c.count--
		e.countSleeper(-1)
		w.prune(c)
		e.cell = nil
	}
}

// watchedCell returns the cell whose watchers hear of the entity.
func (e *Entity) watchedCell() *cell {
	if e.kind.Range > e.worker.settings.Interest.Range {
		return &e.cell.space.wide
	}
	return e.cell
}
