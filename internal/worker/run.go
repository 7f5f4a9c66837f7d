package worker

import (
	"cmp"
	"slices"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
)

// run says whose code is running, and why. Every hook and handler has one, and goes through enter.
type run struct {
	// logic names the hook or the message, for reports.
	logic string
	// entity is the one whose own code it is. A transaction has members instead, and a hook of the world has neither.
	entity  *Entity
	members []*Entity
	// leadMember gives a transaction its space and its random numbers.
	leadMember *Entity
	// behind is how many ticks ago the run fell due, if that was while its entity was between two workers.
	behind wire.Tick
	caller wire.EntityID
	// call is the one that is being handled, if any.
	call   *call
	sender wire.ClientID
	input  *stream.Frame
	// first marks the start hook. The world is empty then, so no query has to wait.
	first bool
}

// lead returns the entity whose space and random numbers the run has, or nil.
func (r *run) lead() *Entity { return cmp.Or(r.entity, r.leadMember) }

// outcome is how a run ended. Only one that is kept has changed anything.
type outcome uint8

const (
	kept outcome = iota
	// failed is a transaction that has returned an error.
	failed
	panicked
	// postponed says that a query needs ghosts that have not come yet. The run must be repeated on a later tick.
	postponed
	// skipped says that the entity's life ended before the run could begin.
	skipped
)

// current is the run in progress, and what it takes to undo that.
type current struct {
	run
	active  bool
	outcome outcome
	// simple marks most runs of a crowd: the first in its tick, of a small entity.
	// Only the own of its snapshot is filled in, unless it turns out to need more.
	simple bool
	// runners are the entities that it may change, with how each was before.
	runners runners
	before  [maxMembers]snapshot
	chance  chance
	notices int
	// asides has, for each kind, the copies that serve entities which have run already in this tick.
	asides [][]undo.Copy
}

// snapshot is an entity as it was before the run, less its rare part.
type snapshot struct {
	own   own
	state undo.Copy
}

// edit returns an entity's rare part, for the running code to change.
func (e *Entity) edit() *rare {
	rare := e.more()
	c := &e.worker.current
	if !c.active || slices.ContainsFunc(e.worker.journal.edits, func(edit edit) bool { return edit.entity == e }) {
		return rare
	}
	before := edit{entity: e, rare: rare.ownRare}
	if rare.ride != nil {
		before.ride = *rare.ride
	}
	j := e.worker.write()
	j.edits = append(j.edits, before)
	return rare
}

// edit is an entity's ownRare as it was before the run.
type edit struct {
	entity *Entity
	rare   ownRare
	ride   ride
}

func (before *edit) undo() {
	rare := before.entity.rare
	rare.ownRare = before.rare
	if rare.ride != nil {
		*rare.ride = before.ride
	}
}

// enter runs game code. If that panics, fails or is postponed, all that it has done is undone. Otherwise its journal is applied.
func (w *Worker) enter(r *run, code func()) outcome {
	w.current.run = *r
	if r.entity != nil {
		w.touch(r.entity)
	}
	w.execute(func(*Entity, float64) { code() }, 0)
	w.current.run = run{}
	return w.current.outcome
}

// execute is the one entry point to game code. It runs the run that w.current describes, and leaves its outcome there.
// The code has the form of a Tick, since that is what runs by the hundred thousand.
func (w *Worker) execute(code func(e *Entity, delta float64), delta float64) {
	c := &w.current
	e := c.entity
	c.active = true
	c.outcome = kept
	c.notices = len(w.notices)
	c.simple = e != nil && !e.ran && e.kind.small && !w.config.Checks
	if c.simple {
		c.runners.add(e)
		c.before[0].own = e.own
	} else {
		w.beginRun()
	}
	defer w.finishRun()
	code(e, delta)
	c.active = false
}

func (w *Worker) beginRun() {
	c := &w.current
	if c.entity != nil {
		w.addRunner(c.entity)
		return
	}
	c.chance = w.chance
	for _, e := range c.members {
		w.touch(e)
		w.addRunner(e)
	}
}

func (w *Worker) finishRun() {
	c := &w.current
	if c.active {
		// Once a query has been short of ghosts, a panic may have come of its answer, and means nothing.
		if cause := recover(); cause != nil && c.outcome != postponed {
			c.outcome = panicked
			w.notePanic(cause)
		}
		c.active = false
	}
	if c.simple {
		c.entity.ran = c.entity.differsFromCommitted()
	}
	if !c.simple || c.outcome != kept || w.journal.used {
		w.endRun()
	}
	if len(w.sight.tries) > 0 && c.outcome != postponed {
		w.sight.forgetTries(&c.run)
	}
	c.runners.clear()
}

func (w *Worker) addRunner(e *Entity) {
	c := &w.current
	if w.config.Checks {
		w.audit(e)
	}
	slot := c.runners.add(e)
	s := &c.before[slot]
	s.own = e.own
	s.state = e.committed()
	if e.ran {
		s.state = c.aside(e.kind, slot)
		e.kind.plan.SetAside(e.state(), s.state)
	}
	e.ran = true
}

func (c *current) aside(k *Kind, slot int) undo.Copy {
	copies := &c.asides[k.index]
	for len(*copies) <= slot {
		*copies = append(*copies, k.plan.NewCopy())
	}
	return (*copies)[slot]
}

// fail has the run undone when it returns.
func (c *current) fail() {
	if c.outcome == kept {
		c.outcome = failed
	}
}

func (w *Worker) endRun() {
	c := &w.current
	if c.simple {
		c.before[0].state = c.entity.committed()
	}
	if c.outcome == kept {
		w.keepRun()
	} else {
		w.undoRun()
	}
	if w.config.Checks {
		for _, e := range c.runners.all() {
			e.noteAfterRun()
		}
	}
}

func (w *Worker) keepRun() {
	c := &w.current
	for i, e := range c.runners.all() {
		e.kind.plan.Separate(e.state(), c.before[i].state)
	}
	if w.journal.used {
		w.applyJournal()
	}
}

func (w *Worker) undoRun() {
	c := &w.current
	for i, e := range c.runners.all() {
		e.kind.plan.Restore(e.state(), c.before[i].state)
		e.own = c.before[i].own
	}
	for i := range w.journal.edits {
		w.journal.edits[i].undo()
	}
	if c.entity == nil {
		w.chance = c.chance
	}
	w.notices = slices.Delete(w.notices, c.notices, len(w.notices))
	w.sight.found = w.sight.found[:0]
	// A run that is to be repeated will make its mistakes again.
	if c.outcome == postponed {
		w.stats.Postponed++
	} else {
		w.reportRefusals()
	}
	w.journal.clear()
}

// runEntity runs a handler on an entity, between the lifecycle hooks that are due before it and those that it makes due.
func (w *Worker) runEntity(r run, code func()) outcome {
	e := r.entity
	if !w.runHooks(e, r.behind) {
		return postponed
	}
	if e.life != alive {
		return skipped
	}
	result := w.enter(&r, code)
	if result == postponed {
		w.wait(e)
		return postponed
	}
	w.runHooks(e, r.behind)
	return result
}

// runWorld runs a hook of the world, on a later tick if it must be postponed, and then gives its outcome to a function, which may be nil.
func (w *Worker) runWorld(r run, code func(), then func(outcome)) {
	result := w.enter(&r, code)
	switch {
	case result == postponed:
		w.postponedHooks = append(w.postponedHooks, func() { w.runWorld(r, code, then) })
	case then != nil:
		then(result)
	}
}

// wait holds back all of an entity's code until the next tick, so that nothing overtakes a run that is to be repeated.
func (w *Worker) wait(e *Entity) {
	if !e.waiting {
		e.waiting = true
		w.waiting = append(w.waiting, e)
	}
}

// resume goes on with what was postponed in the last tick. Calls, commands and inputs come again by themselves.
func (w *Worker) resume() {
	waiting := w.waiting
	hooks := w.postponedHooks
	w.waiting = nil
	w.postponedHooks = nil
	for _, e := range waiting {
		e.waiting = false
		if e.life < despawned {
			w.catchUp(e)
		}
	}
	for _, hook := range hooks {
		hook()
	}
}

// RunEntity runs a driver's code as an entity's own, within one of Step's functions. It reports false if that must be tried again on a later tick.
func (w *Worker) RunEntity(e *Entity, code func()) (done bool) {
	return w.runEntity(run{logic: "a hook", entity: e}, func() {
		e.kind.Bind(e)
		code()
	}) != postponed
}

// RunWorld is RunEntity for a hook of the world.
func (w *Worker) RunWorld(code func()) (done bool) {
	return w.enter(&run{logic: "a hook"}, code) != postponed
}

// Tick returns the tick of the running code, or else the present one.
func (w *Worker) Tick() wire.Tick { return w.tick - w.current.behind }

// UTC returns the time of Tick.
func (w *Worker) UTC() time.Time {
	if w.current.behind == 0 {
		return w.utc
	}
	return w.utc.Add(-w.settings.Duration(int64(w.current.behind)))
}

// Space returns the space that the running code spawns and searches in.
func (w *Worker) Space() string {
	if e := w.current.lead(); e != nil {
		return e.space.Name
	}
	return ""
}

// Caller returns the entity that made the call or the transaction now being handled, or 0.
func (w *Worker) Caller() wire.EntityID { return w.current.caller }

// Sender returns the client whose command is being run, or 0.
func (w *Worker) Sender() wire.ClientID { return w.current.sender }
