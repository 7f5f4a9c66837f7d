package worker

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// ErrNoSpace says that a space is not open.
var ErrNoSpace = errors.New("no such space is open")

// space is kept while it is open, and after that while anything is in it or watches it.
type space struct {
	name  string
	open  bool
	cells map[stream.Cell]*cell
	wide  cell // holds no entities: only the watchers of the kinds that are seen from afar

	onlookers map[*link][]geom.Vec3
	looked    uint32 // rises when onlookers changes
}

// cell is kept while anything is in it or watches it.
type cell struct {
	space       *space
	at          stream.Cell
	watchers    []*link
	unwatchedAt wire.Tick
	byKind      [][]*Entity
	count       int

	near   []geom.Vec3 // the onlookers that are nearest to some point of the cell
	looked uint32      // the space's, when near was made
}

func (w *Worker) space(name string) *space {
	s := w.spaces[name]
	if s == nil {
		s = &space{name: name, cells: map[stream.Cell]*cell{}, onlookers: map[*link][]geom.Vec3{}}
		s.wide = cell{space: s, at: stream.Wide}
		w.spaces[name] = s
	}
	return s
}

func (w *Worker) openSpace(name string) (*space, error) {
	if !w.SpaceOpen(name) {
		return nil, w.refuse("no such space", fmt.Errorf("%w: %q", ErrNoSpace, name))
	}
	return w.spaces[name], nil
}

// SpaceOpen reports whether a space is open.
func (w *Worker) SpaceOpen(name string) bool { return w.spaces[name] != nil && w.spaces[name].open }

// OpenSpace makes a space, if it is not open already.
func (w *Worker) OpenSpace(name string) { w.space(name).open = true }

// CloseSpace despawns a space's server-owned entities, and moves the others to the overworld's origin.
func (w *Worker) CloseSpace(name string) error {
	s, err := w.openSpace(name)
	if err != nil {
		return err
	}
	if name == "" {
		return w.refuse("no such space", errors.New("the overworld cannot be closed"))
	}
	s.open = false
	// Those that arrived this tick are in no cell of it yet.
	inside := slices.Clone(w.touched)
	for _, c := range s.sortedCells() {
		inside = slices.AppendSeq(inside, c.entities())
	}
	for _, e := range inside {
		switch {
		case e.space != s:
		case e.owner == nil:
			e.Despawn()
		default:
			e.space, e.position, e.teleported = w.spaces[""], geom.Vec3{}, true
			w.touch(e)
		}
	}
	w.prune(&s.wide)
	return nil
}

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
		c = &cell{space: s, at: at, byKind: make([][]*Entity, len(w.game.kinds))}
		s.cells[at] = c
	}
	return c
}

// prune forgets a cell, and its space, once nothing needs them.
func (w *Worker) prune(c *cell) {
	s := c.space
	if c.count == 0 && len(c.watchers) == 0 {
		delete(s.cells, c.at)
	}
	if !s.open && len(s.cells)+len(s.wide.watchers)+len(s.onlookers) == 0 && w.spaces[s.name] == s {
		delete(w.spaces, s.name)
	}
}

func (w *Worker) enterCell(e *Entity) {
	c := w.cell(e.space, stream.CellAt(e.position))
	list := &c.byKind[e.kind.index]
	e.cell, e.cellIndex, *list = c, int32(len(*list)), append(*list, e)
	c.count++
}

func (w *Worker) leaveCell(e *Entity) {
	if c := e.cell; c != nil {
		swapOut(&c.byKind[e.kind.index], e.cellIndex).cellIndex = e.cellIndex
		c.count--
		w.prune(c)
		e.cell = nil
	}
}

// channel returns the cell whose watchers hear of the entity.
func (e *Entity) channel() *cell {
	if e.kind.Range > e.worker.settings.Interest.Range {
		return &e.cell.space.wide
	}
	return e.cell
}
