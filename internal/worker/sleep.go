package worker

import (
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// sleep is whether an entity sleeps, and what ends the sleep.
type sleep uint8

const (
	awake sleep = iota
	untilWoken
	untilWatched
)

// Asleep reports whether the entity sleeps.
func (e *Entity) Asleep() bool { return e.sleep != awake }

// Sleep stops the entity's logic until Wake, or if wakeWhenWatched is set, until its cell is watched.
func (e *Entity) Sleep(wakeWhenWatched bool) error {
	if e.owner != 0 {
		return e.refuse("owned entity cannot sleep", game.ErrOwned)
	}
	e.sleep = untilWoken
	if wakeWhenWatched {
		e.sleep = untilWatched
	}
	return nil
}

// Wake ends any sleep.
func (e *Entity) Wake() { e.sleep = awake }

// SleepWhenUnobserved sets how long the entity stays awake in an unwatched cell. 0 is for ever.
func (e *Entity) SleepWhenUnobserved(d time.Duration) error {
	if e.owner != 0 && d > 0 {
		return e.refuse("owned entity cannot sleep", game.ErrOwned)
	}
	if e.sleepAfter == 0 && e.settledSleep == awake {
		e.observedAt = e.World().Tick()
	}
	e.sleepAfter = sleepTicks(d, e.World().Settings())
	e.choices |= record.ChoseSleep
	return nil
}

// sleepIfUnobserved puts the entity to sleep if no gateway has watched its cell for long enough.
func (e *Entity) sleepIfUnobserved(now wire.Tick) {
	c := e.watchedCell()
	if len(c.watchers) > 0 {
		e.observedAt = now
		return
	}
	unobserved := now - max(e.observedAt, c.unwatchedAt)
	if e.sleep == awake && unobserved >= wire.Tick(e.sleepAfter) {
		e.sleep = untilWatched
	}
}

// wakeForWatcher wakes an entity that waits to be watched. Its hook runs later in the tick.
func (l *lifecycle) wakeForWatcher(e *Entity) {
	if e.sleep == untilWatched {
		e.sleep = awake
		l.population.touch(e)
	}
}

// runSleepHook tells an entity that it has fallen asleep or woken. It reports false if the hook is postponed.
func (l *lifecycle) runSleepHook(r run) (done bool) {
	e := r.entity
	next := e.sleep
	switch {
	case e.settledSleep == awake:
		done = l.runHook(r, "OnSleep", e.kind.Slept)
	case next == awake && e.kind.Woke != nil:
		slept := l.clock.Settings.Duration(int64(l.clock.Tick - r.behind - e.observedAt))
		done = l.runHook(r, "OnWake", func(e *Entity) { e.kind.Woke(e, slept) })
	default:
		done = true
	}
	if done {
		l.noteSleep(e, next, r.behind)
	}
	return done
}

// noteSleep follows the hook for a change of sleep. The hook may have changed the entity's sleep again.
func (l *lifecycle) noteSleep(e *Entity, next sleep, behind wire.Tick) {
	now := l.clock.Tick - behind
	was := e.settledSleep
	e.countSleeper(-1)
	e.settledSleep = next
	e.countSleeper(1)
	switch {
	case was == awake && next != awake:
		l.asleep++
		e.observedAt = now
	case was != awake && next == awake:
		l.asleep--
		e.lastRun += now - e.observedAt // its next Tick does not make up for the sleep
		e.observedAt = now
	}
}
