package worker

import (
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// maxHandovers limits one tick's, so that moving a crowded cell is spread over several.
const maxHandovers = 2048

// leaver is an entity that is to be handed over in this tick.
type leaver struct {
	entity *Entity
	to     *link
	// with is the place in the list of the first of its crew, or else its own.
	with int
	// released says that its lost-authority hook has run.
	released bool
}

// isAbroad reports whether an entity stands in a cell that is another worker's.
func (w *Worker) isAbroad(e *Entity) bool { return w.config.Churn || w.ownerAt(e) != w.config.ID }

func (w *Worker) ownerAt(e *Entity) wire.Node {
	if c := e.cell; c != nil && c.space == e.space && c.holds(&e.position) {
		return w.surveyed(c).owner
	}
	return w.view.Owner(e.space.Name, stream.CellAt(e.position))
}

func (w *Worker) considerHandover(e *Entity) {
	if !e.handoverCandidate {
		e.handoverCandidate = true
		w.candidates = append(w.candidates, e)
	}
}

// destination returns the worker that an entity should be on, or nil if that is this one.
func (w *Worker) destination(e *Entity) *link {
	if borrower := w.borrower(e); borrower != nil {
		return borrower
	}
	if home := w.homeOf(e); home != nil {
		return w.amongBuilds(e, home)
	}
	return nil
}

// borrower returns the worker that an entity has been promised to, if that can still have it.
func (w *Worker) borrower(e *Entity) *link {
	if e.rare == nil || e.rare.lendTo == 0 {
		return nil
	}
	if p := find(w.peers, e.rare.lendTo); p != nil && w.canTake(p, e) {
		return p
	}
	e.rare.lendTo = 0
	e.rare.movesForBuild = false
	return nil
}

// homeOf returns the worker that has an entity's place, or nil if that is this one.
func (w *Worker) homeOf(e *Entity) *link {
	if w.config.Churn && len(w.peers) > 0 {
		return w.peers[slices.Index(w.view.Workers, w.config.ID)%len(w.peers)]
	}
	in := stream.CellAt(e.position)
	for _, corner := range [...]geom.Vec3{{X: 1, Z: 1}, {X: 1, Z: -1}, {X: -1, Z: 1}, {X: -1, Z: -1}} {
		at := stream.CellAt(e.position.Add(corner.Scale(w.settings.HandoverMargin)))
		if at != in && w.view.Owner(e.space.Name, at) == w.config.ID {
			return nil
		}
	}
	return find(w.peers, w.ownerAt(e))
}

// heldBack reports whether an entity must stay for now, wherever it belongs.
func (w *Worker) heldBack(e *Entity) bool {
	if e.waiting || e.visiting || w.linking.newsHeld || w.upgrading.starting != 0 {
		return true
	}
	return e.rare != nil && (e.rare.lock != nil || e.rare.naming.then != nil || e.rare.lendTo == 0 && w.tick < e.rare.stayUntil)
}

func (w *Worker) freeToLeave(e *Entity) bool {
	return e.life == alive && !w.stopping && !w.heldBack(e) && !e.awaitsAnswer() && !w.calls.recalls.awaits(e.id)
}

// chooseLeavers picks the entities that belong elsewhere and are free to go.
func (w *Worker) chooseLeavers() {
	w.holdNews()
	w.releaseMovers()
	w.steerCrews()
	for _, c := range w.crews.crews {
		c.ready = c.ready && len(w.leavers) < maxHandovers
		first := len(w.leavers)
		for i := 0; c.ready && i < len(c.members); i++ {
			w.leavers = append(w.leavers, leaver{entity: c.members[i], to: c.to, with: first})
		}
	}
	w.candidates = slices.DeleteFunc(w.candidates, w.decide)
}

// decide reports whether an entity is done with being a candidate. One that is to leave keeps the flag, which routeCalls reads.
func (w *Worker) decide(e *Entity) (decided bool) {
	switch {
	case e.life != alive:
		e.handoverCandidate = false
		return true
	case e.crewed && e.rare.crew != nil:
		e.handoverCandidate = e.rare.crew.to != nil
		return !e.handoverCandidate || e.rare.crew.ready
	case len(w.leavers) >= maxHandovers || !w.freeToLeave(e):
		return false
	}
	to := w.destination(e)
	if to == nil {
		e.handoverCandidate = false
		return true
	}
	if !to.open || !w.mayShip(to, e.cause) {
		return false
	}
	w.leavers = append(w.leavers, leaver{entity: e, to: to, with: len(w.leavers)})
	return true
}

// runLostHooks reports whether any leaver has one.
func (w *Worker) runLostHooks() (ran bool) {
	for i := range w.leavers {
		l := &w.leavers[i]
		e := l.entity
		if e.kind.Lost != nil {
			l.released = w.runEntity(run{logic: "OnAuthorityLost", entity: e}, func() { e.kind.Lost(e) }) != postponed
			ran = true
		}
	}
	return ran
}

// confirmLeavers keeps back each leaver that has a hook still to run, with the rest of its crew.
func (w *Worker) confirmLeavers() {
	var staying []int
	for _, l := range w.leavers {
		if l.entity.waiting {
			staying = append(staying, l.with)
		}
	}
	w.leavers = slices.DeleteFunc(w.leavers, func(l leaver) bool {
		if _, stays := slices.BinarySearch(staying, l.with); !stays {
			return false
		}
		w.candidates = append(w.candidates, l.entity)
		if l.released {
			l.entity.dueHooks |= gainedDue
			w.wait(l.entity)
		}
		return true
	})
}

func (w *Worker) sendLeavers() {
	for _, l := range w.leavers {
		if l.entity.life == alive {
			w.depart(l.entity, l.to)
		}
	}
	w.leavers = emptied(w.leavers)
}
