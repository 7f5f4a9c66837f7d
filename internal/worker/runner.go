package worker

import (
	"errors"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/saving"
)

// runner is the one entry point to game code. A run changes its own entities in place, and puts all else that it does in the journal.
// If the run returns, the runner applies the journal. If it panics, fails or is postponed, the runner drops the journal and puts the entities back.
//
// The runner does not decide what runs when. It knows nothing of lifecycle hooks, so an entity's handlers go through lifecycle.run.
type runner struct {
	archive    *archive
	auditor    *auditor
	clock      *clock.Clock
	events     *events
	faults     *faults.Log
	groups     *saving.Groups
	panics     *panics
	players    *players
	population *population
	queries    *queries
	router     *calls.Router
	sight      *sight
	timers     *timers

	// checks is Config.Checks.
	checks bool

	// current is the run in progress, while active is set.
	current run
	active  bool
	outcome outcome
	// simple marks most runs of a crowd: the first in its tick, of a small entity.
	// Only the own of its snapshot is filled in, unless the run turns out to need more.
	simple bool
	// writable are the entities that the run may change, and before has how each was before the run.
	writable writableSet
	before   [record.MaxMembers]snapshot
	// noticesBefore and chanceBefore are how the events and the world's chance were before the run.
	noticesBefore int
	chanceBefore  chance
	journal       journal
	// asides has, for each kind, the copies that serve entities which have run already in this tick.
	asides [][]undo.Copy

	worldChance chance
	// postponedHooks are the hooks of the world that are to be repeated in the next tick.
	postponedHooks []func()
	postponedRuns  uint64
}

// snapshot is an entity as it was before the run, less its rare part.
type snapshot struct {
	own   own
	state undo.Copy
}

func (r *runner) setUp(config *Config, kinds int) {
	r.checks = config.Checks
	r.asides = make([][]undo.Copy, kinds)
	r.worldChance = chance{seed: config.Seed ^ uint64(config.ID)<<32}
	r.writable.register()
}

// enter runs game code, and returns how that ended.
func (r *runner) enter(next *run, code func()) outcome {
	r.current = *next
	if next.entity != nil {
		r.population.touch(next.entity)
	}
	r.execute(func(*Entity, float64) { code() }, 0)
	r.current = run{}
	return r.outcome
}

// beginTick and endTick go round execute, for an entity's Tick. They fill the run in where it lies.
// That saves enter's copying, which would be a tenth of a walker's cost.
func (r *runner) beginTick(e *Entity, behind wire.Tick) {
	r.current.logic = "Tick"
	r.current.entity = e
	r.current.behind = behind
}

func (r *runner) endTick() outcome {
	r.current.entity = nil
	r.current.behind = 0
	return r.outcome
}

// execute runs the code of the current run. The code has the form of a Tick, since that is what runs by the hundred thousand.
func (r *runner) execute(code func(e *Entity, delta float64), delta float64) {
	e := r.current.entity
	r.active = true
	r.outcome = kept
	r.noticesBefore = r.events.noticeCount()
	r.simple = e != nil && !e.ran && e.kind.small && !r.checks
	if r.simple {
		r.writable.add(e)
		r.before[0].own = e.own
	} else {
		r.takeSnapshots()
	}
	defer r.finish()
	code(e, delta)
	r.active = false
}

func (r *runner) takeSnapshots() {
	if r.current.entity != nil {
		r.takeSnapshot(r.current.entity)
		return
	}
	r.chanceBefore = r.worldChance
	for _, e := range r.current.members {
		r.population.touch(e)
		r.takeSnapshot(e)
	}
}

func (r *runner) takeSnapshot(e *Entity) {
	if r.checks {
		r.auditor.audit(e)
	}
	slot := r.writable.add(e)
	s := &r.before[slot]
	s.own = e.own
	s.state = e.committed()
	if e.ran {
		s.state = r.aside(e.kind, slot)
		e.kind.plan.SetAside(e.state(), s.state)
	}
	e.ran = true
}

func (r *runner) aside(k *Kind, slot int) undo.Copy {
	copies := &r.asides[k.Index]
	for len(*copies) <= slot {
		*copies = append(*copies, k.plan.NewCopy())
	}
	return (*copies)[slot]
}

// finish is deferred by execute. The run is still active only if its code has panicked.
func (r *runner) finish() {
	if r.active {
		// Once a query has been short of ghosts, a panic may have come of its answer, and means nothing.
		if cause := recover(); cause != nil && r.outcome != postponed {
			r.outcome = panicked
			r.panics.note(&r.current, cause)
		}
		r.active = false
	}
	if r.simple {
		r.current.entity.ran = r.current.entity.differsFromCommitted()
	}
	if !r.simple || r.outcome != kept || r.journal.used {
		r.keepOrUndo()
	}
	if r.sight.anyStops() && r.outcome != postponed {
		r.sight.forgetStops(&r.current)
	}
	r.writable.clear()
}

func (r *runner) keepOrUndo() {
	if r.simple {
		r.before[0].state = r.current.entity.committed()
	}
	if r.outcome == kept {
		r.keep()
	} else {
		r.undo()
	}
	if r.checks {
		for _, e := range r.writable.all() {
			e.noteAfterRun()
		}
	}
}

func (r *runner) keep() {
	for i, e := range r.writable.all() {
		e.kind.plan.Separate(e.state(), r.before[i].state)
	}
	if r.journal.used {
		r.applyJournal()
	}
}

func (r *runner) undo() {
	for i, e := range r.writable.all() {
		e.kind.plan.Restore(e.state(), r.before[i].state)
		e.own = r.before[i].own
	}
	for i := range r.journal.edits {
		r.journal.edits[i].undo()
	}
	if r.current.entity == nil {
		r.worldChance = r.chanceBefore
	}
	r.events.cutBack(r.noticesBefore)
	r.queries.abandon()
	// A run that is to be repeated will make its mistakes again.
	if r.outcome == postponed {
		r.postponedRuns++
	} else {
		r.reportFaults()
	}
	r.journal.clear()
}

// runWorld runs a hook of the world, on a later tick if it must be postponed. It then gives the outcome to a function, which may be nil.
func (r *runner) runWorld(hook run, code func(), then func(outcome)) {
	result := r.enter(&hook, code)
	switch {
	case result == postponed:
		r.postponedHooks = append(r.postponedHooks, func() { r.runWorld(hook, code, then) })
	case then != nil:
		then(result)
	}
}

// takePostponed returns the hooks of the world that must be repeated, for the caller to run.
func (r *runner) takePostponed() (hooks []func()) {
	hooks = r.postponedHooks
	r.postponedHooks = nil
	return hooks
}

func (r *runner) anyPostponed() bool { return len(r.postponedHooks) > 0 }

func (r *runner) postponedCount() uint64 { return r.postponedRuns }

// running returns the run in progress. Between two runs, it has no entity.
func (r *runner) running() *run { return &r.current }

func (r *runner) isActive() bool { return r.active }

// fail has the run undone when it returns.
func (r *runner) fail() {
	if r.outcome == kept {
		r.outcome = failed
	}
}

// postpone has the run undone when it returns, and repeated on a later tick. It reports whether the run was postponed already.
func (r *runner) postpone() (already bool) {
	already = r.outcome == postponed
	r.outcome = postponed
	return already
}

// stopped is what stop panics with.
type stopped struct{}

// stop ends a run that has been postponed, without waiting for its code to return.
func (r *runner) stop() { panic(stopped{}) }

// tick returns the tick of the running code, or else the present one.
func (r *runner) tick() wire.Tick { return r.clock.Tick - r.current.behind }

func (r *runner) utc() time.Time {
	if r.current.behind == 0 {
		return r.clock.UTC
	}
	return r.clock.UTC.Add(-r.clock.Settings.Duration(int64(r.current.behind)))
}

// seed returns the state of the running entity's random generator, or else of the world's.
func (r *runner) seed() *uint64 {
	if e := r.current.lead(); e != nil {
		return &e.seed
	}
	return &r.worldChance.seed
}

// nextPhase returns the phase of the running code's next child. It steps by the golden ratio, which spreads a run of children,
// or every nth of them, evenly over the ticks of any interval.
func (r *runner) nextPhase() uint32 {
	children := &r.worldChance.children
	if e := r.current.lead(); e != nil {
		children = &e.children
	}
	*children += 0x9e3779b9
	return *children
}

// reseed comes before a new world's start hook, so that the world does not depend on which worker starts it.
func (r *runner) reseed(seed uint64) { r.worldChance = chance{seed: seed} }

func (r *runner) check() error {
	if r.active || r.journal.used {
		return errors.New("a run has outlasted its tick")
	}
	return nil
}
