package worker

import (
	"maps"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// conclude runs the last of a tick's game code, and decides who leaves this worker.
func (w *Worker) conclude() {
	w.keepHouse()
	w.touchStreams()
	w.runAllHooks()
	w.chooseLeavers()
	if w.runLostHooks() {
		w.runAllHooks()
		w.confirmLeavers()
	}
	w.runStreams()
}

// keepHouse does what need not be done on every tick.
func (w *Worker) keepHouse() {
	const every = 32
	w.forgetPast()
	if w.tick%every == 0 || w.demandChanged {
		w.meetDemand()
	}
	if w.tick%every != 0 {
		return
	}
	w.finder.forget(w.tick)
	w.forgetNames()
	w.forgetWants()
	w.forgetDropped()
	w.presences.forget(w.tick)
	w.dismissLeft()
	w.noticeEmpty()
	w.auditInTurn()
	maps.DeleteFunc(w.spaces, func(_ string, s *space) bool { return w.forgotten(s) })
}

// runAllHooks runs lifecycle hooks until none is due, and then moves the riders.
func (w *Worker) runAllHooks() {
	for len(w.toConclude)+len(w.pendingEffects)+len(w.closed) > 0 {
		// The list grows while hooks spawn and evict.
		for i := 0; i < len(w.toConclude); i++ {
			e := w.toConclude[i]
			w.concludeRun(e, 0)
			e.toConclude = false
		}
		w.toConclude = slices.Delete(w.toConclude, 0, len(w.toConclude))
		w.applyPendingEffects()
		w.runClosedHooks()
	}
	if len(w.riders)+len(w.crewed) > 0 {
		w.carry()
	}
}

// concludeRun runs the hooks that an entity's code has made due, and notes if it may now belong elsewhere.
func (w *Worker) concludeRun(e *Entity, behind wire.Tick) {
	if e.hookDue() {
		w.runHooks(e, behind)
	}
	if len(w.peers) > 0 && e.life == alive && w.isAbroad(e) {
		w.considerHandover(e)
	}
}

// applyPendingEffects carries out what entities have asked to happen at the end of the tick. Until then each wish is only
// a field of its entity, which is undone with the rest.
func (w *Worker) applyPendingEffects() {
	for i := 0; i < len(w.pendingEffects); i++ {
		e := w.pendingEffects[i]
		if e.life > alive {
			continue
		}
		rare := e.more()
		if rare.passing {
			w.pass(e)
		}
		if rare.naming.then != nil && !rare.naming.asked {
			w.askForKey(e)
		}
		if rare.ride != nil && !rare.carried {
			rare.carried = true
			w.riders = append(w.riders, e)
		}
		e.visiting = e.visiting && rare.account != "" && w.sessions[e.owner] == nil
		if e.visiting {
			w.park(e)
		} else if e.owner != 0 && w.hasLeft(e.owner) {
			w.dismiss(e.owner)
		}
	}
	w.pendingEffects = emptied(w.pendingEffects)
}
