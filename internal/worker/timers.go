package worker

import (
	"container/heap"
	"errors"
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
	job, unstarted bool
}

// timers is a heap, soonest first.
type timers []*timer

func (ts *timers) Len() int { return len(*ts) }

func (ts *timers) Less(i, j int) bool {
	a, b := (*ts)[i], (*ts)[j]
	if a.due != b.due {
		return a.due < b.due
	}
	return a.entity.id < b.entity.id || a.entity == b.entity && a.number < b.number
}

func (ts *timers) Swap(i, j int) {
	s := *ts
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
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
	t, err := e.setTimer(delay, data)
	if err != nil {
		return 0, err
	}
	return t.number, nil
}

func (e *Entity) setTimer(delay time.Duration, message []byte) (*timer, error) {
	w, rare := e.worker, e.more()
	if len(rare.timers) >= maxTimers {
		return nil, w.refuse("too many timers", fmt.Errorf("an entity may have %d timers and jobs", maxTimers))
	}
	rare.lastTimer = max(1, rare.lastTimer+1)
	t := &timer{due: w.tick + wire.Tick(max(1, w.settings.Ticks(delay))), entity: e, number: rare.lastTimer, message: message}
	rare.timers = append(rare.timers, t)
	heap.Push(&w.timers, t)
	return t, nil
}

// Cancel stops a timer, and reports whether it was still to fire.
func (e *Entity) Cancel(number uint32) bool {
	own := e.more().timers
	i := slices.IndexFunc(own, func(t *timer) bool { return t.number == number })
	if i >= 0 {
		e.worker.timers.remove(own[i])
	}
	return i >= 0
}

func (w *Worker) runTimers() {
	for len(w.timers) > 0 && w.timers[0].due <= w.tick {
		w.fire(w.timers[0])
	}
}

func (w *Worker) fire(t *timer) {
	if w.timers.remove(t); t.entity.life != alive {
		// One that is being put away keeps its timers.
		if t.entity.life == parking || t.entity.life == parked {
			t.due, t.entity.rare.timers = w.tick+1, append(t.entity.rare.timers, t)
			heap.Push(&w.timers, t)
		}
		return
	}
	if t.job {
		w.stats.Faults["job timed out"]++
		_ = w.runCall(t.entity, &call{message: t.message, cause: ErrTimedOut})
	} else if _, err := w.deliver(t.entity, Call, t.message); err != nil && !errors.Is(err, errPanicked) {
		_ = w.refuse("timer refused", err)
	}
}

// resumeTimers schedules the timers that an entity has come with.
func (w *Worker) resumeTimers(e *Entity) {
	for i := 0; e.rare != nil && i < len(e.rare.timers); i++ {
		heap.Push(&w.timers, e.rare.timers[i])
	}
}

func (e *Entity) nextTimer() (next *timer) {
	for i := 0; e.rare != nil && i < len(e.rare.timers); i++ {
		if t := e.rare.timers[i]; next == nil || t.due < next.due {
			next = t
		}
	}
	return next
}
