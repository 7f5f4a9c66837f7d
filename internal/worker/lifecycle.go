package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/search"
)

// maxHooks stops sleep and wake hooks that undo each other from hanging the tick.
const maxHooks = 12

var errHooksUndoEachOther = errors.New("its sleep and wake hooks keep undoing each other, so the last was not run")

// lifecycle takes entities through their lives on this worker. It adds and removes them, runs their lifecycle hooks in order,
// and holds back an entity whose code has been postponed. It does not decide which worker an entity belongs on, and it encodes nothing.
type lifecycle struct {
	archive    *archive
	audiences  *audiences
	clock      *clock.Clock
	crews      *crews
	delivery   *delivery
	faults     *faults.Log
	finder     *search.Finder
	ghosts     *ghosts
	grid       *grid
	leavers    *leavers
	mesh       *mesh.Mesh
	panics     *panics
	players    *players
	population *population
	publisher  *publisher
	runner     *runner
	scheduler  *scheduler
	sight      *sight
	spaces     *spaces
	timers     *timers

	// waiting are the entities with a run that has been postponed in this tick.
	waiting []*Entity
	// pendingEffects are the entities that may have asked for something to happen at the end of the tick.
	pendingEffects []*Entity
	asleep         int
}

// dueHooks are the hooks that an entity's life and sleep do not show to be due.
type dueHooks uint8

const (
	gainedDue dueHooks = 1 << iota
	evictedDue
)

// Despawn ends the entity, once the code that is running has returned.
func (e *Entity) Despawn() {
	if e.life.isLive() {
		e.life = e.life.after(askedToDespawn)
		e.worker.population.touch(e)
	}
}

func (e *Entity) hasHookDue() bool {
	if e.life == alive {
		return e.sleep != e.settledSleep || e.dueHooks != 0
	}
	return !e.life.isOver()
}

// adopt readies an entity that is new to this worker: its struct gets memory of its own, and other entities can view it.
func (l *lifecycle) adopt(e *Entity) {
	e.kind.Bind(e)
	e.kind.plan.Adopt(e.state())
	l.publisher.commit(e)
	e.noteSeen()
}

// add makes an entity that has been adopted part of the world.
func (l *lifecycle) add(e *Entity) {
	l.population.add(e)
	e.followed = l.audiences.isFollowed(e.id)
	e.wanted = l.sight.isWanted(e.id)
}

// install adopts and adds an entity that has come from another worker or from the store. catchUp must follow.
func (l *lifecycle) install(e *Entity) {
	l.ghosts.removeGhostOf(e.id)
	if l.finder.Arrived(e.id) {
		e.more().placing.stayUntil = l.clock.Tick + stayTicks
	}
	l.adopt(e)
	l.add(e)
	if e.settledSleep != awake {
		l.asleep++
	}
	if e.kind.Gained != nil {
		e.dueHooks |= gainedDue
	}
	l.timers.resume(e)
	if e.isRiding() || e.awaitsKey() {
		l.noteEffect(e)
	}
	l.publisher.updateFields(e, &commit{})
}

// catchUp runs what is overdue on an entity that has come or has waited, before it handles anything new.
func (l *lifecycle) catchUp(e *Entity) {
	l.population.touch(e)
	if !e.space.Open || e.rare != nil && e.rare.outlived {
		l.spaces.evict(e)
	}
	l.runHooks(e, 0)
	if !l.clock.Stopping() {
		l.timers.fireUpTo(e, l.clock.Tick-1, 0)
	}
	if e.owner != 0 || e.visiting {
		l.noteEffect(e)
	}
}

// park puts a persistent entity away, and ends any other. An entity that is waiting stays, so the caller must come back to it.
func (l *lifecycle) park(e *Entity) {
	if e.kind.Transient || e.owner != 0 && e.more().Account == "" {
		e.Despawn()
		return
	}
	if !l.isReady(e) {
		return
	}
	e.life = e.life.after(askedToPark)
	if e.owner != 0 {
		e.Detach()
	}
	l.population.touch(e)
}

// end removes an entity that has despawned or been parked, once its gateways have been told.
func (l *lifecycle) end(e *Entity) {
	l.ghosts.takeAway(e)
	l.archive.logEnd(e)
	if len(l.mesh.Peers) > 0 {
		l.leaveTrail(e)
	}
	l.remove(e)
}

// leaveTrail keeps what other workers still say of an entity from being believed.
func (l *lifecycle) leaveTrail(e *Entity) {
	hasTravelled := e.generation > 0
	if e.sought || hasTravelled {
		l.ghosts.noteDropped(e.id, e.generation, e.life == despawned)
	}
	switch {
	case e.life == parked:
		l.finder.NoteParked(e.id, e.generation)
	case hasTravelled:
		l.finder.NoteEnded(e.id, e.generation)
	}
}

// remove forgets an entity whose life is over, or goes on elsewhere.
func (l *lifecycle) remove(e *Entity) {
	l.scheduler.remove(e)
	l.grid.unfile(e)
	l.timers.removeAll(e)
	l.panics.forget(e)
	l.population.remove(e)
	if e.settledSleep != awake {
		l.asleep--
	}
}

// run runs a handler on an entity, between the lifecycle hooks that are due before it and those that it makes due.
func (l *lifecycle) run(r run, code func()) outcome {
	e := r.entity
	if !l.runHooks(e, r.behind) {
		return postponed
	}
	if e.life != alive {
		return skipped
	}
	result := l.runner.enter(&r, code)
	if result == postponed {
		l.wait(e)
		return postponed
	}
	l.runHooks(e, r.behind)
	return result
}

// isReady runs the hooks that are due on an entity, and reports whether the entity can then handle a message.
func (l *lifecycle) isReady(e *Entity) bool { return l.runHooks(e, 0) && e.life == alive }

// runHooks runs the lifecycle hooks that are due on an entity, each as a run of its own. It reports false if the entity is waiting.
func (l *lifecycle) runHooks(e *Entity, behind wire.Tick) (done bool) {
	for n := 0; !e.waiting && e.hasHookDue(); n++ {
		if n == maxHooks && e.life == alive {
			_ = l.faults.Refuse("hooks undo each other", e.blame(errHooksUndoEachOther))
			l.noteSleep(e, e.sleep, behind)
			continue
		}
		if !l.runNextHook(run{entity: e, behind: behind}) {
			l.wait(e)
		}
	}
	return !e.waiting
}

// runNextHook takes an entity one step on. A hook that panics is undone, and the step is still taken.
func (l *lifecycle) runNextHook(r run) (done bool) {
	e := r.entity
	k := e.kind
	l.population.touch(e)
	switch {
	case !e.life.hasSpawned():
		return l.runLifeHook(r, "OnSpawn", k.Spawned)
	case e.life == despawning:
		return l.runLifeHook(r, "OnDespawn", k.Despawned)
	case e.life == parking:
		return l.runLifeHook(r, "OnAuthorityLost", k.Lost)
	case e.dueHooks&gainedDue != 0:
		return l.runDueHook(r, gainedDue, "OnAuthorityGained", k.Gained)
	case e.dueHooks&evictedDue != 0:
		return l.runDueHook(r, evictedDue, "OnEvicted", func(e *Entity) { k.Evicted(e, e.rare.evictedFrom) })
	}
	return l.runSleepHook(r)
}

// runLifeHook runs the hook that an entity's state of life has due.
func (l *lifecycle) runLifeHook(r run, logic string, hook func(*Entity)) (done bool) {
	e := r.entity
	was := e.life
	e.life = was.after(hookRuns)
	done = l.runHook(r, logic, hook)
	if !done {
		e.life = was
	}
	return done
}

func (l *lifecycle) runDueHook(r run, due dueHooks, logic string, hook func(*Entity)) (done bool) {
	done = l.runHook(r, logic, hook)
	if done {
		r.entity.dueHooks &^= due
	}
	return done
}

// runHook runs one of a kind's hooks, which may be nil. It reports false if the hook is postponed.
func (l *lifecycle) runHook(r run, logic string, hook func(*Entity)) (done bool) {
	if hook == nil {
		return true
	}
	r.logic = logic
	return l.runner.enter(&r, func() { hook(r.entity) }) != postponed
}

// runAllHooks runs lifecycle hooks and pending effects until none is due, and then moves the riders.
func (l *lifecycle) runAllHooks() {
	for l.population.anyToConclude() || len(l.pendingEffects) > 0 || l.spaces.anyClosedHookDue() {
		l.population.concludeEach(func(e *Entity) { l.conclude(e, 0) })
		l.applyPendingEffects()
		l.spaces.runClosedHooks()
	}
	l.crews.carryRiders()
	l.spaces.forgetNewcomers()
}

// conclude runs the hooks that an entity's code has made due, and notes if the entity may now belong on another worker.
func (l *lifecycle) conclude(e *Entity, behind wire.Tick) {
	if e.hasHookDue() {
		l.runHooks(e, behind)
	}
	if len(l.mesh.Peers) > 0 && e.life == alive && l.leavers.isAbroad(e) {
		l.leavers.consider(e)
	}
}

// noteEffect has applyPendingEffects look at an entity. Until then, what the entity has asked for is only
// a field of its own, which is undone with the rest.
func (l *lifecycle) noteEffect(e *Entity) { l.pendingEffects = append(l.pendingEffects, e) }

func (l *lifecycle) applyPendingEffects() {
	// The list may grow meanwhile.
	for i := 0; i < len(l.pendingEffects); i++ {
		e := l.pendingEffects[i]
		if !e.life.isLive() {
			continue
		}
		l.players.changeOwnerIfAsked(e)
		l.delivery.askForKeyIfNeeded(e)
		l.crews.listIfRiding(e)
		l.players.putAwayIfOwnerIsAway(e)
	}
	l.pendingEffects = emptied(l.pendingEffects)
}

// wait holds back all of an entity's code until the next tick, so that nothing overtakes a run that is to be repeated.
func (l *lifecycle) wait(e *Entity) {
	if !e.waiting {
		e.waiting = true
		l.waiting = append(l.waiting, e)
	}
}

func (l *lifecycle) anyWaiting() bool { return len(l.waiting) > 0 }

// releaseMovers stops holding back the entities whose runs were postponed for want of another build, so that they can go there.
// It must follow the last of a tick's handlers.
func (l *lifecycle) releaseMovers() {
	for _, e := range l.waiting {
		if e.movesForBuild() && !e.hasHookDue() {
			e.waiting = false
		}
	}
}

// resume goes on with what was postponed in the last tick. Calls, commands and inputs come again by themselves.
func (l *lifecycle) resume() {
	waiting := l.waiting
	l.waiting = nil
	worldHooks := l.runner.takePostponed()
	for _, e := range waiting {
		e.waiting = false
		if !e.life.isOver() {
			l.catchUp(e)
		}
	}
	for _, hook := range worldHooks {
		hook()
	}
}

func (l *lifecycle) sleeperCount() int { return l.asleep }

// check requires that no entity is forgotten with a hook due, or held back for ever.
func (l *lifecycle) check() error {
	asleep := 0
	waiting := 0
	for e := range l.population.all() {
		if e.hasHookDue() && !e.waiting && !e.toConclude {
			return e.blame(errors.New("it has a hook due, and nothing will run the hook"))
		}
		if e.waiting {
			waiting++
		}
		if e.settledSleep != awake {
			asleep++
		}
	}
	if waiting > len(l.waiting) {
		return errors.New("an entity is waiting, and nothing will resume it")
	}
	if asleep != l.asleep {
		return fmt.Errorf("%d entities sleep, and %d are counted", asleep, l.asleep)
	}
	return nil
}
