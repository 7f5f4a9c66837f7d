package worker

import (
	"errors"
	"math"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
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
	e.sleep = untilWoken
	if wakeWhenWatched {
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
		e.observedAt = e.worker.Tick()
	}
	e.sleepAfter = e.worker.sleepTicks(d)
	e.choices |= record.ChoseSleep
	return nil
}

func (w *Worker) sleepTicks(d time.Duration) int32 {
	return int32(max(0, min(w.settings.Ticks(d), math.MaxInt32)))
}

// drowse puts an entity to sleep if it has gone unobserved for long enough.
func (w *Worker) drowse(e *Entity, now wire.Tick) {
	if c := e.watchedCell(); len(c.watchers) > 0 {
		e.observedAt = now
	} else if e.sleep == awake && int64(now-max(e.observedAt, c.unwatchedAt)) >= int64(e.sleepAfter) {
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

// runSleepHook tells an entity that it has fallen asleep or woken. It reports false if that is postponed.
func (w *Worker) runSleepHook(r run) (done bool) {
	e := r.entity
	next := e.sleep
	switch {
	case e.settledSleep == awake:
		done = w.runHook(r, "OnSleep", e.kind.Slept)
	case next == awake && e.kind.Woke != nil:
		slept := w.settings.Duration(int64(w.tick - r.behind - e.observedAt))
		done = w.runHook(r, "OnWake", func(e *Entity) { e.kind.Woke(e, slept) })
	default:
		done = true
	}
	if done {
		w.noteSleep(e, next, r.behind)
	}
	return done
}

// noteSleep follows the hook for a change of sleep. The hook may have changed it again.
func (w *Worker) noteSleep(e *Entity, next sleep, behind wire.Tick) {
	now := w.tick - behind
	was := e.settledSleep
	e.countSleeper(-1)
	e.settledSleep = next
	e.countSleeper(1)
	switch {
	case was == awake && next != awake:
		w.stats.Asleep++
		e.observedAt = now
	case was != awake && next == awake:
		w.stats.Asleep--
		e.lastRun += now - e.observedAt
		e.observedAt = now
	}
}
