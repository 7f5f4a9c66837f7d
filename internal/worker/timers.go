package worker

import (
	"container/heap"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

// maxTimers limits the timers of one entity.
const maxTimers = 1024

type timer struct {
	due     wire.Tick
	entity  *Entity
	number  uint32 // among its entity's
	message []byte
	index   int // in the heap
	// job marks the deadline of one, whose message this is.
	job bool
	// carried marks one that is overdue, and that no running build can run.
	carried bool
}

func (t *timer) firesAt() wire.Tick {
	if t.carried {
		return never
	}
	return t.due
}

func (t *timer) need() need {
	if t.job {
		return need{message: t.message}
	}
	return need{message: t.message, kind: t.entity.kind}
}

func (t *timer) before(other *timer) bool {
	if t.firesAt() != other.firesAt() {
		return t.firesAt() < other.firesAt()
	}
	return t.entity.id < other.entity.id || t.entity == other.entity && t.number < other.number
}

// timers is a heap, soonest first.
type timers []*timer

func (ts *timers) Len() int { return len(*ts) }

func (ts *timers) Less(i, j int) bool { return (*ts)[i].before((*ts)[j]) }

func (ts *timers) Swap(i, j int) {
	s := *ts
	s[i], s[j] = s[j], s[i]
	s[i].index = i
	s[j].index = j
}

func (ts *timers) Push(t any) {
	t.(*timer).index = len(*ts)
	*ts = append(*ts, t.(*timer))
}

func (ts *timers) Pop() any {
	last := len(*ts) - 1
	t := (*ts)[last]
	*ts = slices.Delete(*ts, last, last+1)
	return t
}

func (ts *timers) add(t *timer) {
	heap.Push(ts, t)
	t.entity.rare.timers = append(t.entity.rare.timers, t)
}

func (ts *timers) remove(t *timer) {
	heap.Remove(ts, t.index)
	own := &t.entity.rare.timers
	*own = slices.DeleteFunc(*own, func(other *timer) bool { return other == t })
}

// After has the entity handle a message after a delay of at least one tick, and returns the timer's number.
func (e *Entity) After(delay time.Duration, message any) (uint32, error) {
	data, err := e.encodeOwn(message)
	if err != nil {
		return 0, err
	}
	return e.setTimer(delay, &timer{message: data})
}

func (e *Entity) setTimer(delay time.Duration, t *timer) (number uint32, _ error) {
	w, rare := e.worker, e.edit()
	j := w.write()
	if len(rare.timers)+len(j.timers) >= maxTimers && len(rare.timers)+e.countOwn(j.timers)-e.countOwn(j.cancelled) >= maxTimers {
		return 0, w.refuse("too many timers", fmt.Errorf("an entity may have %d timers and jobs", maxTimers))
	}
	rare.lastTimer = max(1, rare.lastTimer+1)
	t.entity = e
	t.number = rare.lastTimer
	t.due = w.Tick() + max(1, w.ticks(delay))
	j.timers = append(j.timers, t)
	return t.number, nil
}

func (e *Entity) countOwn(list []*timer) (count int) {
	for _, t := range list {
		if t.entity == e {
			count++
		}
	}
	return count
}

// Cancel stops a timer, and reports whether it was still to fire.
func (e *Entity) Cancel(number uint32) bool {
	j := e.worker.write()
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

func (e *Entity) timer(number uint32) *timer {
	for _, t := range e.ownTimers() {
		if t.number == number {
			return t
		}
	}
	return nil
}

func (e *Entity) ownTimers() []*timer {
	if e.rare == nil {
		return nil
	}
	return e.rare.timers
}

func (w *Worker) applyTimers(j *journal) {
	for _, t := range j.cancelled {
		w.timers.remove(t)
	}
	for _, t := range j.timers {
		w.timers.add(t)
		if t.job {
			w.startJob(t)
		}
	}
}

func (w *Worker) runTimers() {
	var late []*timer
	for len(w.timers) > 0 && w.timers[0].firesAt() <= w.tick {
		t := w.timers[0]
		if !w.fire(t, 0) {
			heap.Pop(&w.timers)
			late = append(late, t)
		}
	}
	// Their entities have not run since, so none of these has been cancelled.
	for _, t := range late {
		heap.Push(&w.timers, t)
	}
}

// fire reports false, and leaves the timer as it was, if its entity is waiting, or is on its way out or to another build.
func (w *Worker) fire(t *timer, behind wire.Tick) (fired bool) {
	e := t.entity
	if e.waiting || e.life >= despawned || e.rare.timerAwaitsBuild == w.tick {
		return false
	}
	// A hook that is due may cancel the timer, so the caller must look again.
	if e.hookDue() {
		w.runHooks(e, behind)
		return true
	}
	if !w.meets(t.need()) {
		return w.divertTimer(t)
	}
	w.timers.remove(t)
	c := call{message: t.message}
	if t.job {
		c.failure = failureOf(ErrTimedOut)
	}
	result, err := w.handleCall(e, &c, behind)
	switch {
	case result == postponed:
		w.timers.add(t)
		return false
	case t.job:
		w.Count("job timed out")
	case err != nil:
		w.failOwn(e, t.message, err)
	}
	return true
}

// fireUntil fires an entity's timers that fell due by some ticks ago, in a run that is as far behind as a second number.
func (w *Worker) fireUntil(e *Entity, ago, behind wire.Tick) {
	for {
		var next *timer
		for _, t := range e.ownTimers() {
			if next == nil || t.before(next) {
				next = t
			}
		}
		if next == nil || next.firesAt() > w.tick-ago || !w.fire(next, behind) {
			return
		}
	}
}

// resumeTimers schedules the timers that an entity has come with.
func (w *Worker) resumeTimers(e *Entity) {
	for _, t := range e.ownTimers() {
		heap.Push(&w.timers, t)
	}
}
