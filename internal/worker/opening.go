package worker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/store"
)

// ErrNoSpace says that a space is not open.
var ErrNoSpace = errors.New("no such space is open")

// stateOf returns a space's state as the running code has left it.
func (w *Worker) stateOf(name string) store.Space {
	for _, state := range slices.Backward(w.journal.spaces) {
		if state.Name == name {
			return state
		}
	}
	if s := w.spaces[name]; s != nil {
		return s.Space
	}
	return store.Space{Name: name}
}

// SpaceOpen reports whether a space is open.
func (w *Worker) SpaceOpen(name string) bool { return w.stateOf(name).Open }

func (w *Worker) openSpace(name string) (*space, error) {
	if !w.SpaceOpen(name) {
		return nil, w.refuse("no such space", fmt.Errorf("%w: %q", ErrNoSpace, name))
	}
	return w.space(name), nil
}

// OpenSpace makes a space, or with onDemand, changes one that is open to be loaded so.
func (w *Worker) OpenSpace(name string, onDemand bool) {
	if state := w.stateOf(name); !state.Open || onDemand && !state.OnDemand {
		w.setSpace(store.Space{Name: name, Open: true, OnDemand: onDemand})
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
	w.setSpace(store.Space{Name: name})
	if w.game.Closed != nil {
		w.later(func() { w.addClosing(name) })
	}
	return nil
}

func (w *Worker) setSpace(state store.Space) {
	j := w.write()
	j.spaces = append(j.spaces, state)
	j.spared = slices.DeleteFunc(j.spared, func(e *Entity) bool { return e.space.Name == state.Name && !state.Open })
	w.later(func() {
		w.linkRunToWorld()
		w.announceSpace(state)
	})
}

// spare follows a teleport. If the run has closed that space and opened it again, the closing is for those who were there before.
func (w *Worker) spare(e *Entity) {
	if j := &w.journal; slices.ContainsFunc(j.spaces, func(s store.Space) bool { return s.Name == e.space.Name && !s.Open }) {
		j.spared = append(j.spared, e)
	}
}

// announceSpace makes a change to a space that this worker is the first to know of.
func (w *Worker) announceSpace(state store.Space) {
	state.Stamp = store.Stamp{Tick: w.tick, Worker: w.config.ID}
	was := w.space(state.Name)
	if was.Stamp.Tick >= w.tick {
		state.Stamp.Tick = was.Stamp.Tick
		state.Stamp.Count = was.Stamp.Count + 1
	}
	state.Era = was.Era
	if !state.Open {
		state.Era = state.Stamp
	}
	pending := w.pendingSegment()
	pending.Spaces = append(pending.Spaces, state)
	w.mergeSpace(state, w.linking.world)
	for _, p := range w.peers {
		w.announce(p, opSpace, state.Append(nil))
	}
}

// mergeSpace takes the state of a space if it is the newer. cause is the group that saves the state, so that no entity
// is ever saved in a space that is not.
func (w *Worker) mergeSpace(state store.Space, cause *group) {
	s := w.space(state.Name)
	if !state.Stamp.After(s.Stamp) {
		return
	}
	before := s.Era
	s.Space = state
	s.cause = cause
	s.seenAt = w.tick
	w.demandChanged = true
	// The news that it has opened again may outrun that of its closing.
	if !s.Open || s.Era.After(before) {
		w.empty(s)
	}
}

// outlived reports whether a space has closed since an era.
func (s *space) outlived(era store.Stamp) bool { return !s.Open || s.Era.After(era) }

// era returns that of the entity's space in which it came there.
func (e *Entity) era() store.Stamp {
	if e.rare != nil && e.rare.outlived {
		return store.Stamp{}
	}
	return e.space.Era
}

func (w *Worker) empty(s *space) {
	// Those that have come or spawned in this tick are in no cell of it yet.
	inside := slices.Clone(w.touched)
	for _, c := range s.sortedCells() {
		inside = slices.AppendSeq(inside, c.entities())
		c.loading = unloaded
	}
	for _, e := range inside {
		// One on its way to the store is evicted on its return.
		if e.space == s && (e.life == parking || e.life == parked) {
			e.more().outlived = true
		}
	}
	// A rider follows its mount's teleport only at the end of the tick.
	inside = slices.DeleteFunc(inside, func(e *Entity) bool {
		base := w.lowestMount(e)
		return e.life > alive || base.space != s || slices.Contains(w.journal.spared, base)
	})
	for _, e := range inside {
		if e.space == s {
			w.evict(e)
		}
	}
}

// evict gets an entity out of a space that has closed.
func (w *Worker) evict(e *Entity) {
	w.dependOn(e, e.space.cause)
	if e.rare != nil {
		e.rare.outlived = false
	}
	if e.owner == 0 {
		e.Despawn()
		return
	}
	e.Detach()
	if e.kind.Evicted != nil {
		e.more().evictedFrom = e.space.Name
		e.dueHooks |= evictedDue
	}
	e.space = w.spaces[""]
	e.position = geom.Vec3{}
	e.teleported = true
	w.touch(e)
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
		closable := s.Open && s.Name != "" && s.Name != Nowhere
		switch {
		case len(s.onlookers) > 0 || unsure && s.seenAt != never:
			s.seenAt = w.tick
		case closable && w.tick-s.seenAt >= w.ticks(emptyFor) && w.view.Workers[0] == w.config.ID:
			s.seenAt = never
			w.runWorld(run{logic: "OnSpaceEmpty"}, func() { w.game.Emptied(w, s.Name) }, nil)
		}
	}
}
