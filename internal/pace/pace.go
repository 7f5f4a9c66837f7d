// Package pace keeps workers on one tick count and one calendar, though their machines' clocks differ and drift.
// No worker leads: each follows whichever is furthest ahead, and waits for any that falls far behind.
// It reads no clock. Times are durations on the worker's own clock, since any fixed moment.
package pace

import (
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

const (
	// maxBehind is how much lost time a worker makes up. Racing through more would only keep it overloaded.
	maxBehind = 250 * time.Millisecond
	// farBehind is longer than a lost worker takes to be given up, so a worker that is this late is alive and must be waited for.
	farBehind = 5 * time.Second
	// The calendar is corrected by at most slew of the time that passes, unless it is more than jump wrong.
	slew = 0.01
	jump = time.Second
)

// Beat is the last tick that another worker has run.
type Beat struct {
	Tick wire.Tick
	UTC  time.Time
	// Due is when that tick fell, and Heard when the news came. Heard is 0 if none has.
	Due, Heard time.Duration
}

// Pacer says when each of a worker's ticks falls.
type Pacer struct {
	settings *settings.Settings
	first    wire.Tick
	// origin is when first fell, and looked when beats were last looked at.
	origin, looked time.Duration
	// offset is how far the world's calendar is ahead of this machine's.
	offset time.Duration
	// followed says that the offset has been set from the oldest worker's calendar at least once.
	followed bool
}

// New returns a pacer for a worker whose first tick follows the given one, which falls now.
func New(s *settings.Settings, tick wire.Tick, now time.Duration) *Pacer {
	return &Pacer{settings: s, first: tick, origin: now}
}

func (p *Pacer) due(tick wire.Tick) time.Duration {
	return p.origin + p.settings.Duration(int64(tick-p.first))
}

// Due returns when a tick falls, and how much time the world has let go for being late.
func (p *Pacer) Due(now time.Duration, tick wire.Tick, others []Beat) (due, slipped time.Duration) {
	// A tick that another worker has run cannot be put off, so lateness is that of the furthest tick.
	before := p.origin
	furthest := tick
	for _, b := range others {
		furthest = max(furthest, b.Tick)
	}
	if late := now - p.due(furthest); late > maxBehind {
		p.origin += late
	}
	for _, b := range others {
		if b.Heard > p.looked {
			p.origin -= max(0, p.due(b.Tick)-b.Due)
		}
	}
	p.looked = now
	return p.due(tick), max(0, p.origin-before)
}

// Waits reports whether a tick must wait for a worker that is behind. A worker that has only stopped is not waited for.
func (p *Pacer) Waits(now time.Duration, tick wire.Tick, others []Beat) bool {
	for _, b := range others {
		if b.Heard <= 0 {
			continue
		}
		behind := p.settings.Duration(int64(tick - b.Tick))
		running := now-b.Heard < maxBehind
		if behind > farBehind || behind > maxBehind && running {
			return true
		}
	}
	return false
}

// UTC returns the time of the tick that falls at due. zero is the time, by this machine's calendar, from which its
// durations count. The world goes by the oldest worker's calendar, and oldest is nil for the oldest worker itself.
func (p *Pacer) UTC(zero time.Time, due time.Duration, oldest *Beat) time.Time {
	step := time.Duration(slew * float64(p.settings.Duration(1)))
	var wrong time.Duration
	switch {
	case oldest == nil:
		wrong = -p.offset
	case oldest.Heard > 0:
		wrong = oldest.UTC.Sub(zero.Add(oldest.Due)) - p.offset
		if !p.followed || wrong.Abs() > jump {
			step = wrong.Abs()
			p.followed = true
		}
	}
	p.offset += max(-step, min(step, wrong))
	return zero.Add(due + p.offset).UTC()
}
