package worker

import (
	"slices"

	"github.com/throng/throng/internal/stream"
)

// audience returns the gateways that know an entity. The result is valid until the next call with the same buffer, 0 or 1.
func (w *Worker) audience(e *Entity, buffer int) []*link {
	if e.crewed {
		return e.rare.known
	}
	return w.ownAudience(e, buffer)
}

// ownAudience returns those that want it for itself: its watchers, its owner's, and its followers.
func (w *Worker) ownAudience(e *Entity, buffer int) []*link {
	if e.cell == nil || e.kind.Unseen {
		return nil
	}
	links := e.watchedCell().watchers
	if e.owner == 0 && !e.followed {
		return links
	}
	links = append(w.audiences[buffer][:0], links...)
	if e.followed {
		links = union(links, w.followers[e.id]...)
	}
	if l := w.home(e.owner); l != nil {
		links = union(links, l)
	}
	w.audiences[buffer] = links
	return links
}

func union(links []*link, more ...*link) []*link {
	for _, l := range more {
		if !slices.Contains(links, l) {
			links = append(links, l)
		}
	}
	return links
}

// knowsAnyway reports whether a gateway's knowing an entity has nothing to do with the cells that it watches.
func (w *Worker) knowsAnyway(l *link, e *Entity) bool {
	return e.crewed || e.owner != 0 && w.home(e.owner) == l || e.followed && slices.Contains(w.followers[e.id], l)
}

// retell makes a change to who knows an entity, which may be nil. With afresh, those that still do are told it all again.
func (w *Worker) retell(e *Entity, afresh bool, change func()) {
	if e == nil {
		change()
		return
	}
	before := slices.Clone(w.audience(e, 0))
	change()
	w.tellDifference(e, before, afresh)
}

func (w *Worker) tellDifference(e *Entity, before []*link, afresh bool) {
	after := w.audience(e, 1)
	for _, l := range before {
		if !slices.Contains(after, l) {
			l.out = stream.AppendDrop(l.out, e.id)
		}
	}
	for _, l := range after {
		if afresh || !slices.Contains(before, l) {
			l.out = w.appendSnapshot(l.out, e, false, 0)
		}
	}
}

// part has a gateway lose sight of an entity at the end of this tick, after its events.
func (w *Worker) part(e *Entity, l *link) {
	e.more().parting = append(e.more().parting, l)
	if len(e.rare.parting) == 1 {
		w.parting = append(w.parting, e)
	}
}

func (w *Worker) tell(audience []*link) {
	for _, l := range audience {
		l.out = append(l.out, w.record...)
	}
}
