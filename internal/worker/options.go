package worker

import (
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Defaults is the options that a kind's entities have, unless they choose their own.
type Defaults struct {
	UpdateInterval      int
	UpdateRate          float64 // a second; it takes the place of UpdateInterval if set
	Priority            relevance.Priority
	SleepWhenUnobserved time.Duration
}

func (d *Defaults) interval(s *settings.Settings) int {
	if d.UpdateRate != 0 {
		return intervalOf(d.UpdateRate, s)
	}
	return d.UpdateInterval
}

// intervalOf returns the update interval nearest to a rate, or 0 if that is no rate.
func intervalOf(perSecond float64, s *settings.Settings) int {
	if !(perSecond > 0) {
		return 0
	}
	return int(max(1, min(math.Round(float64(s.TickRate)/perSecond), math.MaxInt32)))
}

// takeDefaults gives an entity its kind's options.
func (w *Worker) takeDefaults(e *Entity) {
	e.interval = uint8(e.kind.interval(&w.settings))
	e.priority = e.kind.Priority
	if e.owner == 0 {
		e.sleepAfter = w.sleepTicks(e.kind.SleepWhenUnobserved)
	}
}

// followKind gives an entity that has been read the options that it has chosen, and otherwise those of its kind in this build.
func (w *Worker) followKind(e *Entity, r *record.Entity, clock recordClock) {
	w.takeDefaults(e)
	sleepAfter := int32(clock.span(r.SleepAfter))
	e.choices = r.Choices &^ record.ChoicesKnown
	if r.Choices&record.ChoicesKnown == 0 {
		e.choices = w.game.GuessChoices(e.kind.Name, r)
	}
	switch {
	case e.choices&record.ChoseRate != 0:
		e.interval = uint8(max(1, min(clock.span(int64(r.Interval)), math.MaxUint8)))
	case e.choices&record.ChoseInterval != 0:
		e.interval = r.Interval
	}
	if e.choices&record.ChosePriority != 0 {
		e.priority = r.Priority
	}
	if e.choices&record.ChoseSleep != 0 {
		e.sleepAfter = sleepAfter
	}
	// Its kind had put it to sleep, and no longer would.
	if sleepAfter > 0 && e.sleepAfter == 0 && e.sleep == untilWatched {
		e.sleep = awake
	}
}

// GuessChoices is for a record of format 1, which does not say. An option that differs from the kind's is taken to be the entity's own.
func (d *Definition) GuessChoices(kind string, r *record.Entity) (choices record.Choices) {
	k := d.kindNamed(kind)
	then := settings.Settings{TickRate: int(r.TickRate)}
	if int(r.Interval) != k.interval(&then) {
		choices |= record.ChoseInterval
	}
	if r.Priority != k.Priority {
		choices |= record.ChosePriority
	}
	// An owned entity cannot sleep.
	if r.Owner == 0 && r.SleepAfter != then.Ticks(k.SleepWhenUnobserved) {
		choices |= record.ChoseSleep
	}
	return choices
}

// Priority returns its priority.
func (e *Entity) Priority() relevance.Priority { return e.priority }

// SetPriority changes its priority.
func (e *Entity) SetPriority(p relevance.Priority) {
	if p > relevance.Background {
		_ = e.worker.refuse("bad priority", fmt.Errorf("there is no %v", p))
		return
	}
	e.rateChanged = e.rateChanged || p != e.priority
	e.priority = p
	e.choices |= record.ChosePriority
}

// UpdateInterval returns the ticks between two runs of its logic.
func (e *Entity) UpdateInterval() int { return int(e.interval) }

// SetUpdateInterval changes the ticks between two runs of its logic.
func (e *Entity) SetUpdateInterval(ticks int) { e.chooseInterval(ticks, record.ChoseInterval) }

// SetUpdateRate is SetUpdateInterval in runs a second, which stay so if a later build has another tick rate.
func (e *Entity) SetUpdateRate(perSecond float64) {
	e.chooseInterval(intervalOf(perSecond, &e.worker.settings), record.ChoseRate)
}

func (e *Entity) chooseInterval(ticks int, choice record.Choices) {
	if ticks < 1 || ticks > math.MaxUint8 {
		_ = e.worker.refuse("bad interval", fmt.Errorf("an update interval of %d ticks is impossible; use 1 to 255", ticks))
		return
	}
	e.rateChanged = e.rateChanged || uint8(ticks) != e.interval
	e.interval = uint8(ticks)
	e.choices = e.choices&^(record.ChoseInterval|record.ChoseRate) | choice
}
