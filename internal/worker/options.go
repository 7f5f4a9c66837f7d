package worker

import (
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// This file has the options that an entity takes from its kind, unless it chooses its own.

// takeDefaults gives an entity its kind's options.
func (e *Entity) takeDefaults(s *settings.Settings) {
	e.interval = uint8(e.kind.Interval(s))
	e.priority = e.kind.Priority
	if e.owner == 0 {
		e.sleepAfter = sleepTicks(e.kind.SleepWhenUnobserved, s)
	}
}

func sleepTicks(d time.Duration, s *settings.Settings) int32 {
	return int32(max(0, min(s.Ticks(d), math.MaxInt32)))
}

// Priority returns the entity's priority.
func (e *Entity) Priority() relevance.Priority { return e.priority }

// SetPriority changes the entity's priority.
func (e *Entity) SetPriority(p relevance.Priority) {
	if p > relevance.Background {
		_ = e.refuse("bad priority", fmt.Errorf("there is no %v", p))
		return
	}
	if p != e.priority {
		e.rateChanged = true
	}
	e.priority = p
	e.choices |= record.ChosePriority
}

// UpdateInterval returns the ticks between two runs of the entity's logic.
func (e *Entity) UpdateInterval() int { return int(e.interval) }

// SetUpdateInterval changes the ticks between two runs of the entity's logic.
func (e *Entity) SetUpdateInterval(ticks int) { e.chooseInterval(ticks, record.ChoseInterval) }

// SetUpdateRate is SetUpdateInterval in runs a second, which stay so if a later build has another tick rate.
func (e *Entity) SetUpdateRate(perSecond float64) {
	e.chooseInterval(game.IntervalOf(perSecond, e.World().Settings()), record.ChoseRate)
}

func (e *Entity) chooseInterval(ticks int, choice record.Choices) {
	if err := game.CheckInterval(ticks); err != nil {
		_ = e.refuse("bad interval", err)
		return
	}
	if uint8(ticks) != e.interval {
		e.rateChanged = true
	}
	e.interval = uint8(ticks)
	e.choices &^= record.ChoseInterval | record.ChoseRate
	e.choices |= choice
}
