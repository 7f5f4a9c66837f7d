package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
)

// timer is a message that an entity is to handle later, or the deadline of a job.
type timer struct {
	due wire.Tick `travels:"saved"`
	// number is the timer's among its entity's.
	number  uint32 `travels:"saved"`
	message []byte `travels:"saved"`
	// job marks the deadline of a job, whose message this is.
	job bool `travels:"saved"`

	entity *Entity `travels:"no"`
	// index is the timer's place in the heap.
	index int `travels:"no"`
	// carried marks a timer that is overdue, and that no running build can run.
	carried bool `travels:"no"`
}

func (t *timer) firesAt() wire.Tick {
	if t.carried {
		return clock.Never
	}
	return t.due
}

func (t *timer) need() builds.Need {
	if t.job {
		return builds.Need{Message: t.message}
	}
	return builds.Need{Message: t.message, Kind: &t.entity.kind.KindSpec}
}

func (t *timer) firesBefore(other *timer) bool {
	switch {
	case t.firesAt() != other.firesAt():
		return t.firesAt() < other.firesAt()
	case t.entity != other.entity:
		return t.entity.id < other.entity.id
	}
	return t.number < other.number
}

// timerHeap has the soonest timer first. It implements heap.Interface.
type timerHeap []*timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool { return (*h)[i].firesBefore((*h)[j]) }

func (h *timerHeap) Swap(i, j int) {
	all := *h
	all[i], all[j] = all[j], all[i]
	all[i].index = i
	all[j].index = j
}

func (h *timerHeap) Push(element any) {
	t := element.(*timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return t
}

func (e *Entity) ownTimers() []*timer {
	if e.rare == nil {
		return nil
	}
	return e.rare.timers
}

// timer returns the entity's timer with a number, or nil.
func (e *Entity) timer(number uint32) *timer {
	for _, t := range e.ownTimers() {
		if t.number == number {
			return t
		}
	}
	return nil
}

// nextTimer returns the entity's timer that fires first, or nil.
func (e *Entity) nextTimer() (next *timer) {
	for _, t := range e.ownTimers() {
		if next == nil || t.firesBefore(next) {
			next = t
		}
	}
	return next
}

// countOwn returns how many timers of a list are the entity's.
func (e *Entity) countOwn(list []*timer) (count int) {
	for _, t := range list {
		if t.entity == e {
			count++
		}
	}
	return count
}
