package worker

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// ErrNoSpace says that a space is not open.
var ErrNoSpace = errors.New("no such space is open")

// space is one plane of the world, as far as this worker has to do with it.
type space struct {
	store.Space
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
	watchers    []*link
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

func (w *Worker) openSpace(name string) (*space, error) {
	if !w.SpaceOpen(name) {
		return nil, w.refuse("no such space", fmt.Errorf("%w: %q", ErrNoSpace, name))
	}
	return w.spaces[name], nil
}

// SpaceOpen reports whether a space is open.
func (w *Worker) SpaceOpen(name string) bool { return w.spaces[name] != nil && w.spaces[name].Open }

// OpenSpace makes a space, or changes whether it is loaded on demand.
func (w *Worker) OpenSpace(name string, onDemand bool) {
	if s := w.space(name); !s.Open || s.OnDemand != onDemand {
		w.announceSpace(store.Space{Name: name, Open: true, OnDemand: onDemand})
	}
}

// CloseSpace despawns a space's server-owned entities, and moves the others to the overworld's origin.
func (w *Worker) CloseSpace(name string) error {
	if _, err := w.openSpace(name); err != nil {
		return err
	}
	if name == "" || name == Nowhere {
		return w.refuse("no such space", errors.New("the overworld and nowhere cannot be closed"))
	}
	if w.game.Closed != nil {
		w.closed = append(w.closed, name)
	}
	w.announceSpace(store.Space{Name: name})
	return nil
}

func (w *Worker) announceSpace(state store.Space) {
	was := w.space(state.Name).Stamp
	if state.Stamp = (store.Stamp{Tick: w.tick, Worker: w.config.ID}); was.Tick >= w.tick {
		state.Stamp.Tick, state.Stamp.Count = was.Tick, was.Count+1
	}
	w.mergeSpace(state)
	for _, p := range w.peers {
		p.out = appendSpace(w.begin(p, opSpace), &state)
	}
}

func appendSpace(b []byte, s *store.Space) []byte {
	b = wire.AppendBool(wire.AppendBool(wire.AppendBlob(b, s.Name), s.Open), s.OnDemand)
	return wire.AppendUvarints(wire.AppendVarints(b, s.Stamp.Tick), uint64(s.Stamp.Count), uint64(s.Stamp.Worker))
}

func readSpace(r *wire.Reader) store.Space {
	return store.Space{Name: r.Text(), Open: r.Bool(), OnDemand: r.Bool(), Stamp: store.Stamp{Tick: r.Tick(), Count: uint32(r.Uvarint()), Worker: r.Node()}}
}

// mergeSpace takes the state of a space if it is the newer. Each worker saves it too, so that no entity is
// ever saved in a space that is not.
func (w *Worker) mergeSpace(state store.Space) {
	s := w.space(state.Name)
	if !state.Stamp.After(s.Stamp) {
		return
	}
	s.Space, w.saver.next.Spaces, w.demandChanged = state, append(w.saver.next.Spaces, state), true
	if s.seenAt = w.tick; !s.Open {
		w.empty(s)
	}
}

func (w *Worker) empty(s *space) {
	// Those that arrived this tick are in no cell of it yet.
	inside := slices.Clone(w.touched)
	for _, c := range s.sortedCells() {
		inside, c.loading = slices.AppendSeq(inside, c.entities()), unloaded
	}
	// A rider follows its mount's teleport only at the end of the tick. One on its way to the store is evicted on its return.
	inside = slices.DeleteFunc(inside, func(e *Entity) bool { return e.life > alive || w.lowestMount(e).space != s })
	for _, e := range inside {
		if e.space == s {
			w.evict(e)
		}
	}
}

// evict gets an entity out of a space that has closed.
func (w *Worker) evict(e *Entity) {
	if e.owner == 0 {
		e.Despawn()
		return
	}
	if e.Detach(); e.kind.Evicted != nil {
		e.more().evictedFrom, w.errands = e.space.Name, append(w.errands, e)
	}
	e.space, e.position, e.teleported = w.spaces[""], geom.Vec3{}, true
	w.touch(e)
}

func (w *Worker) tellEvicted(e *Entity) {
	if e.rare != nil && e.rare.evictedFrom != "" && e.life <= alive {
		from := e.rare.evictedFrom
		e.rare.evictedFrom = ""
		w.Run(e, func() { e.kind.Evicted(e, from) })
	}
}

// noticeEmpty has the oldest worker tell the game of each space that no client has looked at for a while.
func (w *Worker) noticeEmpty() {
	const emptyFor = 5 * time.Second
	if w.game.Emptied == nil {
		return
	}
	// Nothing says where the clients of a lost gateway are looking.
	unsure := !w.isSettled() || w.stopping || len(w.orphans()) > 0
	for _, s := range w.sortedSpaces() {
		switch {
		case len(s.onlookers) > 0 || unsure && s.seenAt != never:
			s.seenAt = w.tick
		case s.Open && s.Name != "" && s.Name != Nowhere && int64(w.tick-s.seenAt) >= w.settings.Ticks(emptyFor) && w.view.Workers[0] == w.config.ID:
			s.seenAt = never
			w.guard(func() { w.game.Emptied(w, s.Name) })
		}
	}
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
		c = &cell{space: s, at: at, byKind: lists[:kinds], ghosts: lists[kinds:], place: directory.PlaceOf(s.Name, at)}
		s.cells[at] = c
	}
	return c
}

// prune forgets a cell once nothing needs it.
func (w *Worker) prune(c *cell) {
	if c.count == 0 && len(c.watchers) == 0 && c.loading == unloaded {
		delete(c.space.cells, c.at)
	}
}

// forgotten reports whether nothing needs a space, not even the memory that it was closed.
func (w *Worker) forgotten(s *space) bool {
	return !s.Open && len(s.cells)+len(s.wide.watchers)+len(s.onlookers) == 0 && w.tick-s.Stamp.Tick > store.ClosedSpaceTicks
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

// channel returns the cell whose watchers hear of the entity.
func (e *Entity) channel() *cell {
	if e.kind.Range > e.worker.settings.Interest.Range {
		return &e.cell.space.wide
	}
	return e.cell
}
