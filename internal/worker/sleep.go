package worker

import (
	"errors"
	"math"
	"time"
)

// sleep is whether an entity sleeps, and what ends that.
type sleep uint8

const (
	awake sleep = iota
	untilWoken
	untilWatched
)

// ErrOwned refuses sleep to an entity that belongs to a client.
var ErrOwned = errors.New("an entity that a client owns cannot sleep")

// Asleep reports whether the entity sleeps.
func (e *Entity) Asleep() bool { return e.sleep != awake }

// Sleep stops the entity's logic until Wake, or if wakeWhenWatched is set, until its cell is watched.
func (e *Entity) Sleep(wakeWhenWatched bool) error {
	if e.owner != 0 {
		return e.worker.refuse("owned entity cannot sleep", ErrOwned)
	}
	if e.sleep = untilWoken; wakeWhenWatched {
		e.sleep = untilWatched
	}
	return nil
}

// Wake ends any sleep.
func (e *Entity) Wake() { e.sleep = awake }

// SleepWhenUnobserved sets how long the entity stays awake in an unwatched cell; 0 is for ever.
func (e *Entity) SleepWhenUnobserved(d time.Duration) error {
	if e.owner != 0 && d > 0 {
		return e.worker.refuse("owned entity cannot sleep", ErrOwned)
	}
	if e.sleepAfter == 0 && e.settledSleep == awake {
		e.observedAt = e.worker.tick
	}
	e.sleepAfter = e.worker.sleepTicks(d)
	return nil
}

func (w *Worker) sleepTicks(d time.Duration) int32 {
	return int32(max(0, min(w.settings.Ticks(d), math.MaxInt32)))
}

// drowse puts an entity to sleep if it has gone unobserved for long enough.
func (w *Worker) drowse(e *Entity) {
	if c := e.channel(); len(c.watchers) > 0 {
		e.observedAt = w.tick
	} else if e.sleep == awake && int64(w.tick-max(e.observedAt, c.unwatchedAt)) >= int64(e.sleepAfter) {
		e.sleep = untilWatched
	}
}

// rouse wakes an entity that waits to be watched. Its hook runs later in the tick.
func (w *Worker) rouse(e *Entity) {
	if e.sleep == untilWatched {
		e.sleep = awake
		w.touch(e)
	}
}

func (w *Worker) settleSleep(e *Entity) {
	was := e.settledSleep
	e.countSleeper(-1)
	e.settledSleep = e.sleep
	switch e.countSleeper(1); {
	case was == awake:
		w.stats.Asleep++
		if e.observedAt = w.tick; e.kind.Slept != nil {
			e.kind.Slept(e)
		}
	case e.sleep == awake:
		w.stats.Asleep--
		slept := w.tick - e.observedAt
		e.lastRun += slept
		if e.observedAt = w.tick; e.kind.Woke != nil {
			e.kind.Woke(e, w.settings.Duration(int64(slept)))
		}
	}
}
