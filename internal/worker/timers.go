package worker

import (
	"container/heap"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
)

// maxTimers limits the timers of one entity.
const maxTimers = 1024

// timers fires each timer of the worker's entities when it is due. It owns each entity's list of timers, and does not save them; the recorder does.
type timers struct {
	builds    *builds.Builds
	clock     *clock.Clock
	delivery  *delivery
	faults    *faults.Log
	handlers  *handlers
	jobs      *jobs
	leavers   *leavers
	lifecycle *lifecycle
	router    *calls.Router
	runner    *runner

	heap timerHeap
}

// After has the entity handle a message after a delay of at least one tick, and returns the timer's number.
func (e *Entity) After(delay time.Duration, message any) (uint32, error) {
	data, err := e.worker.handlers.encodeOwn(e, message)
	if err != nil {
		return 0, err
	}
	return e.worker.timers.set(&timer{entity: e, message: data}, delay)
}

// Cancel stops a timer, and reports whether the timer was still to fire.
func (e *Entity) Cancel(number uint32) bool { return e.worker.timers.cancel(e, number) }

// set puts a new timer in the journal, and returns its number.
func (ts *timers) set(t *timer, delay time.Duration) (number uint32, _ error) {
	e := t.entity
	rare := e.edit()
	j := ts.runner.write()
	mayBeFull := len(rare.timers)+len(j.timers) >= maxTimers
	if mayBeFull && len(rare.timers)+e.countOwn(j.timers)-e.countOwn(j.cancelled) >= maxTimers {
		return 0, ts.faults.Refuse("too many timers", fmt.Errorf("an entity may have %d timers and jobs", maxTimers))
	}
	rare.LastTimer = max(1, rare.LastTimer+1)
	t.number = rare.LastTimer
	t.due = ts.runner.tick() + max(1, ts.clock.Ticks(delay))
	j.timers = append(j.timers, t)
	return t.number, nil
}

func (ts *timers) cancel(e *Entity, number uint32) bool {
	j := ts.runner.write()
	if i := slices.IndexFunc(j.timers, func(t *timer) bool { return t.entity == e && t.number == number }); i >= 0 {
		j.timers = slices.Delete(j.timers, i, i+1)
		return true
	}
	t := e.timer(number)
	if t == nil || slices.Contains(j.cancelled, t) {
		return false
	}
	j.cancelled = append(j.cancelled, t)
	return true
}

// apply carries out what a run that is kept has done to timers.
func (ts *timers) apply(set, cancelled []*timer) {
	for _, t := range cancelled {
		ts.remove(t)
	}
	for _, t := range set {
		ts.add(t)
		if t.job {
			ts.jobs.launch(t)
		}
	}
}

func (ts *timers) add(t *timer) {
	heap.Push(&ts.heap, t)
	t.entity.rare.timers = append(t.entity.rare.timers, t)
}

func (ts *timers) remove(t *timer) {
	heap.Remove(&ts.heap, t.index)
	t.entity.rare.timers = without(t.entity.rare.timers, t)
}

// resume schedules the timers that an entity has come with.
func (ts *timers) resume(e *Entity) {
	for _, t := range e.ownTimers() {
		heap.Push(&ts.heap, t)
	}
}

func (ts *timers) removeAll(e *Entity) {
	for len(e.ownTimers()) > 0 {
		ts.remove(e.rare.timers[0])
	}
}

func (ts *timers) runDue() {
	var late []*timer
	for len(ts.heap) > 0 && ts.heap[0].firesAt() <= ts.clock.Tick {
		t := ts.heap[0]
		if !ts.fire(t, 0) {
			heap.Pop(&ts.heap)
			late = append(late, t)
		}
	}
	// The late timers' entities have not run since, so none of these timers has been cancelled.
	for _, t := range late {
		heap.Push(&ts.heap, t)
	}
}

// fireUpTo fires those of an entity's timers that were due by a tick, in runs that are some ticks behind.
func (ts *timers) fireUpTo(e *Entity, tick, behind wire.Tick) {
	for {
		next := e.nextTimer()
		if next == nil || next.firesAt() > tick || !ts.fire(next, behind) {
			return
		}
	}
}

// fire reports false, and leaves the timer as it was, if the timer's entity is waiting, or is on its way out or to another build.
func (ts *timers) fire(t *timer, behind wire.Tick) (progressed bool) {
	e := t.entity
	if e.waiting || e.life.isOver() || e.rare.placing.timerWaitedAt == ts.clock.Tick {
		return false
	}
	// A hook that is due may cancel the timer, so the caller must look again.
	if e.hasHookDue() {
		ts.lifecycle.runHooks(e, behind)
		return true
	}
	if !ts.builds.Meets(t.need()) {
		return ts.divert(t)
	}

	ts.remove(t)
	c := calls.Call{Message: t.message}
	if t.job {
		c.Failure = game.FailureOf(game.ErrTimedOut)
	}
	result := ts.handlers.handleCall(e, &c, behind)
	switch {
	case result.outcome == postponed:
		ts.add(t)
		return false
	case t.job:
		ts.faults.Count("job timed out")
	case result.err != nil:
		ts.delivery.failOwn(e, t.message, result.err)
	}
	return true
}

// divert deals with a timer that is due, and that this build cannot run. It reports false if the timer's entity is on its way
// to a build that can. Otherwise the timer is carried for a later build.
func (ts *timers) divert(t *timer) (carried bool) {
	need := t.need()
	if ts.leavers.moveForBuild(t.entity, ts.builds.Meeting(need)) {
		t.entity.rare.placing.timerWaitedAt = ts.clock.Tick
		return false
	}
	ts.remove(t)
	t.carried = true
	ts.add(t)
	ts.router.ReportCarried(need)
	return true
}

// check requires that each timer in the heap is one that its entity has, on this worker.
func (ts *timers) check() error {
	for i, t := range ts.heap {
		if t.index != i || t.entity.life.isOver() || t.entity.timer(t.number) == nil {
			return t.entity.blame(fmt.Errorf("its timer %d is out of place", t.number))
		}
	}
	return nil
}
