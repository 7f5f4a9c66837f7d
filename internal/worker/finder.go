package worker

import (
	"maps"

	"github.com/throng/throng/internal/wire"
)

const (
	// trailTicks is how long a worker remembers where an entity went, after it is known to have got there.
	// While all the answers to a search come within that span, a live entity is in one of them.
	trailTicks = 600
	// stayTicks is how long an entity that has been found waits for the call, so that it cannot be chased for ever.
	stayTicks = 4
	// foundTicks is how long the result of a search is trusted.
	foundTicks = 60
	never      = wire.Tick(1) << 62
)

// finder knows, or finds out, which worker has an entity. Nothing keeps a register: a ghost or a trail
// usually says, and otherwise every worker is asked.
type finder struct {
	trails, found map[wire.EntityID]trail
	searches      map[wire.EntityID]*search
	questions     []question
	lastRound     uint64
}

// trail is where an entity went. With no worker, it is gone.
type trail struct {
	at         wire.Node
	generation wire.Generation
	until      wire.Tick
}

type search struct {
	round       uint64
	waiting     int
	best        trail
	first, last wire.Tick // of the answers
	unsettled   bool      // some worker could not yet rule out a restore
}

type question struct {
	from  *link
	id    wire.EntityID
	round uint64
}

func newFinder() finder {
	return finder{trails: map[wire.EntityID]trail{}, found: map[wire.EntityID]trail{}, searches: map[wire.EntityID]*search{}}
}

func (f *finder) forget(now wire.Tick) {
	expired := func(_ wire.EntityID, t trail) bool { return t.until < now }
	maps.DeleteFunc(f.trails, expired)
	maps.DeleteFunc(f.found, expired)
}

// locate returns the worker that probably has an entity, or that it is gone, or neither while it searches.
func (w *Worker) locate(id wire.EntityID) (at wire.Node, gone bool) {
	switch {
	case w.Find(id) != nil:
		return w.config.ID, false
	case w.isParking(id):
		return 0, false
	case len(w.peers) == 0:
		return 0, w.isSettled()
	case w.finder.searches[id] != nil:
		return 0, false
	}
	if t, found := w.finder.found[id]; found && t.until >= w.tick {
		at = t.at
		if at == 0 {
			return 0, true
		}
	} else if g := w.ghosts[id]; g != nil {
		at = g.holder
	} else {
		at = w.finder.trails[id].at
	}
	if p := find(w.peers, at); p == nil || p.retired {
		w.search(id)
		return 0, false
	}
	return at, false
}

// search asks every worker about an entity, unless that is under way.
func (w *Worker) search(id wire.EntityID) {
	f := &w.finder
	if f.searches[id] != nil || len(w.peers) == 0 {
		return
	}
	f.lastRound++
	delete(f.found, id)
	f.searches[id] = &search{f.lastRound, len(w.peers), f.trails[id], w.tick, w.tick, !w.isSettled()}
	for _, p := range w.peers {
		p.out = wire.AppendUvarints(wire.AppendID(w.begin(p, opWhere), id), f.lastRound)
	}
}

// answerSearches comes after all of this tick's arrivals.
func (w *Worker) answerSearches() {
	for _, q := range w.finder.questions {
		t := w.finder.trails[q.id]
		if e := w.entities[q.id]; e != nil && (e.life <= alive || w.isParking(q.id)) {
			t = trail{at: w.config.ID, generation: e.generation}
			e.more().stayUntil = w.tick + stayTicks
		}
		b := wire.AppendID(nil, q.id)
		b = wire.AppendUvarints(b, q.round, uint64(t.at), uint64(t.generation), w.settled)
		b = wire.AppendVarints(b, w.tick)
		if t.at != 0 {
			q.from.out = append(w.begin(q.from, opFound), b...)
		} else {
			// It may have despawned here, and nobody must act on that unless it is saved too.
			w.announce(q.from, opFound, b)
		}
	}
	w.finder.questions = w.finder.questions[:0]
}

func (w *Worker) readFound(l *link, r *wire.Reader) {
	id, round, t, settled, tick := r.EntityID(), r.Uvarint(), trail{at: r.Node(), generation: r.Generation()}, r.Uvarint(), r.Tick()
	s := w.finder.searches[id]
	if s == nil || s.round != round {
		return
	}
	if t.generation > s.best.generation {
		s.best = t
	}
	s.first = min(s.first, tick)
	s.last = max(s.last, tick)
	s.unsettled = s.unsettled || settled != w.view.Membership
	s.waiting--
	if s.waiting > 0 && t.at != l.node {
		return
	}
	delete(w.finder.searches, id)
	switch {
	case t.at == l.node:
		w.finder.found[id] = trail{at: t.at, until: w.tick + foundTicks}
	case w.entities[id] != nil:
	// A trail to a worker that is gone leads nowhere, once all that it had has been restored.
	case (s.best.at == 0 || w.view.Gone(s.best.at)) && !s.unsettled && s.last-s.first < trailTicks/2:
		w.finder.found[id] = trail{until: w.tick + 1}
	default:
		w.search(id)
	}
}

// isParking reports whether an entity is on its way to the store, where it must not be looked for yet.
func (w *Worker) isParking(id wire.EntityID) bool {
	e := w.entities[id]
	return e != nil && (e.life == parking || e.life == parked)
}

func (w *Worker) readAccepted(l *link, r *wire.Reader) {
	id := r.EntityID()
	generation := r.Generation()
	tick := r.Tick()
	l.unaccepted--
	if t := w.finder.trails[id]; t.generation == generation {
		t.until = max(tick, w.tick) + trailTicks
		w.finder.trails[id] = t
	}
}

// leaveTrail follows the end of an entity's life here.
func (w *Worker) leaveTrail(e *Entity) {
	if len(w.peers) == 0 {
		return
	}
	if e.sought || e.generation > 0 {
		w.sight.dropped[e.id] = droppedGhost{e.generation, e.life == despawned, w.tick + trailTicks}
	}
	if e.life == parked {
		w.leaveShelfTrail(e.id, e.generation)
	} else if e.generation > 0 {
		w.endTrail(e.id, e.generation)
	}
}

// leaveShelfTrail keeps callers from looking in the store for an entity before it is there.
func (w *Worker) leaveShelfTrail(id wire.EntityID, generation wire.Generation) {
	if len(w.peers) > 0 {
		w.finder.trails[id] = trail{w.config.ID, generation + 1, never}
		w.whenDurable(func() { w.endTrail(id, generation) })
	}
}

func (w *Worker) endTrail(id wire.EntityID, generation wire.Generation) {
	// It may have come back from the store, and gone on, since it was put away.
	if w.finder.trails[id].generation <= generation+1 {
		w.finder.trails[id] = trail{0, generation + 1, w.tick + 2*trailTicks}
	}
}

// noteSent follows the sending of an entity to another worker, where it will have a generation.
func (w *Worker) noteSent(to *link, id wire.EntityID, generation wire.Generation) {
	w.finder.trails[id] = trail{to.node, generation, never}
	delete(w.finder.found, id)
	w.stats.Sent[to.node]++
	to.unaccepted++
}

// accepted tells a worker that an entity which it has sent is here.
func (w *Worker) accepted(from *link, id wire.EntityID, generation wire.Generation) {
	b := wire.AppendID(w.begin(from, opAccepted), id)
	b = wire.AppendUvarints(b, uint64(generation))
	from.out = wire.AppendVarints(b, w.tick)
	w.stats.Accepted[from.node]++
}
