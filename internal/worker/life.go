package worker

import (
	"errors"

	"github.com/throng/throng/internal/wire"
)

// life is how far an entity has come. The order matters: up to alive it takes calls, and from despawned on it is over here.
type life uint8

const (
	unborn life = iota // its spawn hook is due
	alive
	stillborn  // its spawn hook and its despawn hook are due
	despawning // its despawn hook is due
	parking    // it is being put away, and its lost-authority hook is due
	despawned
	parked
	handed // another worker has it
	ghost  // it is a read-only copy of another worker's
)

// born reports whether its spawn hook has run.
func (l life) born() bool { return l != unborn && l != stillborn }

// ending reports whether it has asked to despawn, and has yet to.
func (l life) ending() bool { return l == stillborn || l == despawning }

// asked returns what becomes of a life whose entity is asked to despawn.
func (l life) asked() life {
	switch l {
	case unborn:
		return stillborn
	case alive:
		return despawning
	default:
		return l
	}
}

// dueHooks are those that an entity's life and sleep do not show to be due.
type dueHooks uint8

const (
	gainedDue dueHooks = 1 << iota
	evictedDue
)

func (w *Worker) add(e *Entity) {
	w.entities[e.id] = e
	if e.owner != 0 {
		w.owned[e.owner] = append(w.owned[e.owner], e)
	}
	e.followed = len(w.followers) > 0 && w.followers[e.id] != nil
	e.wanted = len(w.sight.wantedBy) > 0 && w.sight.wantedBy[e.id] != nil
	w.touch(e)
}

// park puts a persistent entity away, and ends a transient one. One that is waiting stays, so the caller must come back to it.
func (w *Worker) park(e *Entity) {
	if e.kind.Transient || e.owner != 0 && e.more().account == "" {
		e.Despawn()
		return
	}
	if !w.runHooks(e, 0) || e.life != alive {
		return
	}
	e.life = parking
	if e.owner != 0 {
		e.Detach()
	}
	w.touch(e)
}

// Despawn ends the entity, once the code that is running has returned.
func (e *Entity) Despawn() {
	if e.life <= alive {
		e.life = e.life.asked()
		e.worker.touch(e)
	}
}

func (e *Entity) hookDue() bool {
	if e.life == alive {
		return e.sleep != e.settledSleep || e.dueHooks != 0
	}
	return e.life < despawned
}

// maxHooks stops sleep and wake hooks that undo each other from hanging the tick.
const maxHooks = 12

var errHooksUndoEachOther = errors.New("its sleep and wake hooks keep undoing each other, so the last was not run")

// runHooks runs the lifecycle hooks that are due on an entity, each as a run of its own. It reports false if the entity is waiting.
func (w *Worker) runHooks(e *Entity, behind wire.Tick) (done bool) {
	for n := 0; !e.waiting && e.hookDue(); n++ {
		if n == maxHooks && e.life == alive {
			_ = w.refuse("hooks undo each other", e.blame(errHooksUndoEachOther))
			w.noteSleep(e, e.sleep, behind)
		} else if !w.runNextHook(e, behind) {
			w.wait(e)
		}
	}
	return !e.waiting
}

// runNextHook takes an entity one step on. A hook that panics is undone, and the step is still taken.
func (w *Worker) runNextHook(e *Entity, behind wire.Tick) (done bool) {
	k := e.kind
	r := run{entity: e, behind: behind}
	w.touch(e)
	switch e.life {
	case unborn:
		return w.moveOn(r, alive, "OnSpawn", k.Spawned)
	case stillborn:
		return w.moveOn(r, despawning, "OnSpawn", k.Spawned)
	case despawning:
		return w.moveOn(r, despawned, "OnDespawn", k.Despawned)
	case parking:
		return w.moveOn(r, parked, "OnAuthorityLost", k.Lost)
	default:
	}
	switch {
	case e.dueHooks&gainedDue != 0:
		return w.clearHook(r, gainedDue, "OnAuthorityGained", k.Gained)
	case e.dueHooks&evictedDue != 0:
		return w.clearHook(r, evictedDue, "OnEvicted", func(e *Entity) { k.Evicted(e, e.rare.evictedFrom) })
	}
	return w.runSleepHook(r)
}

// moveOn runs the hook that begins a stage of life.
func (w *Worker) moveOn(r run, next life, logic string, hook func(*Entity)) (done bool) {
	e := r.entity
	was := e.life
	e.life = next
	done = w.runHook(r, logic, hook)
	if !done {
		e.life = was
	}
	return done
}

func (w *Worker) clearHook(r run, due dueHooks, logic string, hook func(*Entity)) (done bool) {
	done = w.runHook(r, logic, hook)
	if done {
		r.entity.dueHooks &^= due
	}
	return done
}

// runHook runs one of a kind's hooks, which may be nil. It reports false if that is postponed.
func (w *Worker) runHook(r run, logic string, hook func(*Entity)) (done bool) {
	r.logic = logic
	return hook == nil || w.enter(&r, func() { hook(r.entity) }) != postponed
}

// catchUp runs what is overdue on an entity that has come or has waited, before it handles anything new.
func (w *Worker) catchUp(e *Entity) {
	w.touch(e)
	if !e.space.Open || e.rare != nil && e.rare.outlived {
		w.evict(e)
	}
	w.runHooks(e, 0)
	if !w.stopping {
		w.fireUntil(e, 1, 0)
	}
	if e.owner != 0 || e.visiting {
		w.pendingEffects = append(w.pendingEffects, e)
	}
}

// remove forgets an entity whose life is over, or has gone on elsewhere.
func (w *Worker) remove(e *Entity) {
	w.wheel.place(e, 0)
	w.leaveCell(e)
	for len(e.ownTimers()) > 0 {
		w.timers.remove(e.rare.timers[0])
	}
	if e.settledSleep != awake {
		w.stats.Asleep--
	}
	if e.faltered {
		delete(w.panics.paused, e.id)
	}
	w.disown(e)
	delete(w.entities, e.id)
}
