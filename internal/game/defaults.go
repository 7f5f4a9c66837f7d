package game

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
	UpdateInterval int
	// UpdateRate is in runs a second. If it is set, it takes the place of UpdateInterval.
	UpdateRate          float64
	Priority            relevance.Priority
	SleepWhenUnobserved time.Duration
}

// Interval returns the ticks between two runs of an entity's logic.
func (d *Defaults) Interval(s *settings.Settings) int {
	if d.UpdateRate != 0 {
		return IntervalOf(d.UpdateRate, s)
	}
	return d.UpdateInterval
}

// IntervalOf returns the update interval nearest to a rate, or 0 if the rate is not above 0.
func IntervalOf(perSecond float64, s *settings.Settings) int {
	if !(perSecond > 0) {
		return 0
	}
	ticks := math.Round(float64(s.TickRate) / perSecond)
	return int(max(1, min(ticks, math.MaxInt32)))
}

// CheckInterval refuses an update interval that no entity can have.
func CheckInterval(ticks int) error {
	if ticks < 1 || ticks > math.MaxUint8 {
		return fmt.Errorf("an update interval of %d ticks is impossible; use 1 to 255", ticks)
	}
	return nil
}

func (k *KindSpec) checkInterval(s *settings.Settings) error {
	if err := CheckInterval(k.Interval(s)); err != nil {
		return fmt.Errorf("%s: %w", k.Name, err)
	}
	return nil
}

// GuessChoices says which options an entity has set itself, for a record of format 1, which does not say.
// An option that differs from the kind's is taken to be the entity's own.
func (s *Spec) GuessChoices(kind string, r *record.Entity) (choices record.Choices) {
	k := s.KindNamed(kind)
	then := settings.Settings{TickRate: int(r.TickRate)}
	if int(r.Interval) != k.Interval(&then) {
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
