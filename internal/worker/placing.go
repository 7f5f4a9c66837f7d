package worker

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

// This file decides where an entity runs while workers of two builds share the world. It goes only to a worker that can read it.
// And when it needs what only the other build has, such as a new command's handler, it goes to a worker of that build for a while.

const (
	// pinTime is how long an entity that has needed a build stays with that, wherever it stands.
	pinTime = 10 * time.Second
	// turnTime is how long it has there before a need for the other build can take it back.
	turnTime = 250 * time.Millisecond
)

// canTake reports whether a worker can read an entity, and any others of its crew.
func (w *Worker) canTake(p *link, e *Entity) bool {
	switch {
	case p.other == nil:
		return w.hasMet(p)
	case e.crewed && e.rare.crew != nil:
		return !slices.ContainsFunc(e.rare.crew.members, func(member *Entity) bool { return !p.other.accepts(member) })
	}
	return p.other.accepts(e)
}

func (b *otherBuild) accepts(e *Entity) bool {
	fields := func() []byte { return e.kind.appendCarried(nil, e.value()) }
	return b.reader.Accepts(e.kind.form.Hash(), e.carry(), fields) == nil
}

// amongBuilds returns where an entity goes that belongs on some other worker, or nil if it stays.
func (w *Worker) amongBuilds(e *Entity, home *link) *link {
	leaving := !w.isStaying(w.config.ID)
	switch {
	case home.other == nil && w.hasMet(home):
		return home
	case !w.hasMet(home), !leaving && w.needsOwnBuild(e, home.other):
		return nil
	case w.canTake(home, e):
		return home
	case leaving:
		return w.pickPeer(e.id, func(p *link) bool { return w.canTake(p, e) })
	}
	return nil
}

// needsOwnBuild reports whether an entity, or another of its crew, has lately needed this build or has inputs that another lacks.
func (w *Worker) needsOwnBuild(e *Entity, other *otherBuild) bool {
	needs := func(e *Entity) bool {
		return e.rare != nil && (w.tick < e.rare.pinnedUntil || !e.rare.inputs.translates(other.speaks, e.kind.Name))
	}
	return needs(e) || e.crewed && e.rare.crew != nil && slices.ContainsFunc(e.rare.crew.members, needs)
}

// moveForBuild sends an entity to a worker whose build has what it needs, as soon as it is free to go. It reports false if there is none.
func (w *Worker) moveForBuild(e *Entity, suits func(*otherBuild) bool) bool {
	if w.stopping || e.visiting || e.life != alive {
		return false
	}
	to := w.pickPeer(e.id, func(p *link) bool { return p.other != nil && suits(p.other) && w.canTake(p, e) })
	if to == nil {
		return false
	}
	if rare := e.more(); rare.lendTo == 0 && w.tick >= rare.stayUntil {
		rare.lendTo = to.node
		rare.movesForBuild = true
		w.considerHandover(e)
	}
	return true
}

// pin follows the arrival of an entity that has come for this build.
func (w *Worker) pin(e *Entity) {
	e.more().pinnedUntil = w.tick + w.ticks(pinTime)
	e.rare.stayUntil = w.tick + max(stayTicks, w.ticks(turnTime))
}

// releaseMovers lets those go whose runs were postponed for want of another build. No game code of theirs is still due in this tick.
func (w *Worker) releaseMovers() {
	for _, e := range w.waiting {
		if e.rare != nil && e.rare.movesForBuild && !e.hookDue() {
			e.waiting = false
		}
	}
}

// needTrueView follows the viewing of a ghost whose fields this build cannot read. If it can, it has the run repeated on the ghost's build.
func (w *Worker) needTrueView(g *Entity) {
	c := &w.current
	holder := w.links[g.holder]
	// A lifecycle hook has to run before its entity can go anywhere.
	movable := c.active && c.entity != nil && (c.logic == "Tick" || c.call != nil || c.sender != 0 || c.input != nil)
	if movable && holder != nil && w.moveForBuild(c.entity, holder.other.is) {
		c.outcome = postponed
		panic(incomplete{})
	}
	w.Count("view of another build's fields")
}

// Stranded reports whether the worker is leaving, and has only entities that no other can read. The driver should then Stop it.
func (w *Worker) Stranded() bool {
	if len(w.entities) == 0 || w.isStaying(w.config.ID) || w.pickBuild(0, func(*otherBuild) bool { return true }) == nil {
		return false
	}
	for _, e := range w.entities {
		if w.pickPeer(0, func(p *link) bool { return w.canTake(p, e) }) != nil {
			return false
		}
	}
	return !slices.ContainsFunc(w.peers, func(p *link) bool { return !w.hasMet(p) || p.unaccepted > 0 })
}

// lend answers a worker whose transaction wants an entity.
func (w *Worker) lend(e *Entity, to *link) {
	switch {
	case !w.canTake(to, e):
		to.out = wire.AppendID(w.begin(to, opCannotLend), e.id)
	case e.more().lendTo == 0:
		e.rare.lendTo = to.node
		w.considerHandover(e)
	}
}
