package relevance

import (
	"fmt"
	"math"
)

// Interval is how often a client hears of an entity that it holds: 1 is every update that the worker
// makes, N allows one in each window of N ticks, and 0 is [Quiet].
type Interval int

const (
	// Quiet sends only what must be sent: entering, coming to rest, falling asleep and teleports.
	Quiet Interval = 0
	// EveryUpdate holds nothing back.
	EveryUpdate Interval = 1
	// MaxInterval is the longest interval.
	MaxInterval Interval = 1000
)

// Priority is how much an entity's movement matters. It is the same for all clients.
type Priority uint8

// The priorities. With the world's MidDivisor and FarDivisor, their intervals are:
//
//	            near  middle  far
//	High        1     1       mid
//	Normal      1     mid     far
//	Low         mid   far     far
//	Background  mid   quiet   quiet
const (
	Normal Priority = iota
	High
	Low
	Background
)

func (p Priority) String() string {
	if p > Background {
		return fmt.Sprintf("Priority(%d)", uint8(p))
	}
	return [...]string{"normal", "high", "low", "background"}[p]
}

// Tiers gives one priority an interval in each of three bands. Each band includes its outer edge.
type Tiers struct {
	NearRadius, FarRadius               float64
	NearDivisor, MidDivisor, FarDivisor Interval
}

// Tiers returns the tiers in force for a priority.
func (p *Interest) Tiers(priority Priority) Tiers {
	near := EveryUpdate
	mid := Interval(max(p.MidDivisor, 1))
	far := Interval(max(p.FarDivisor, 1))
	var override *Tiers
	switch priority {
	case Normal:
	case High:
		override, mid, far = p.HighTiers, near, mid
	case Low:
		override = p.LowTiers
		near = mid
		mid = far
	case Background:
		override = p.BackgroundTiers
		near = mid
		mid = Quiet
		far = Quiet
	}
	if override != nil {
		return *override
	}
	return Tiers{p.NearRadius, p.FarRadius, near, mid, far}
}

// At returns the interval at a distance. Pass infinity for another space, or a client with no focus.
func (t Tiers) At(distance float64) Interval {
	switch {
	case distance <= t.NearRadius:
		return t.NearDivisor
	case distance <= t.FarRadius:
		return t.MidDivisor
	}
	return t.FarDivisor
}

// SpeedCap returns the longest interval at which an entity moving at speed (m/s) travels no further
// than MaxTravelPerUpdate between updates.
func (p *Interest) SpeedCap(speed float64, tickRate int) Interval {
	if p.MaxTravelPerUpdate <= 0 || speed <= 0 {
		return MaxInterval
	}
	const rounding = 1e-4
	ticks := math.Floor(p.MaxTravelPerUpdate*float64(tickRate)/speed + rounding)
	return Interval(max(1, min(ticks, float64(MaxInterval))))
}

// Capped returns the interval lowered to a [Interest.SpeedCap]. Quiet stays quiet.
func (i Interval) Capped(speedCap Interval) Interval { return min(i, speedCap) }

// MaxThinning is the highest level of [Interest.Thinned].
const MaxThinning = 3

// Thinned returns the policy for an overloaded server. Level 1 doubles every far interval, and the middle ones of Low and
// Background. Each further level doubles those again, and also Normal's middle one and the near ones of Low and Background.
func (p Interest) Thinned(level int) Interest {
	if level <= 0 {
		return p
	}
	stretch := func(i Interval, doublings int) Interval { return min(i<<doublings, MaxInterval) }
	high := p.Tiers(High)
	normal := p.Tiers(Normal)
	low := p.Tiers(Low)
	background := p.Tiers(Background)
	for _, t := range []*Tiers{&low, &background} {
		t.NearDivisor, t.MidDivisor, t.FarDivisor = stretch(t.NearDivisor, level-1), stretch(t.MidDivisor, level), stretch(t.FarDivisor, level)
	}
	high.FarDivisor = stretch(high.FarDivisor, level)
	p.HighTiers = &high
	p.LowTiers = &low
	p.BackgroundTiers = &background
	p.MidDivisor, p.FarDivisor = int(stretch(normal.MidDivisor, level-1)), int(stretch(normal.FarDivisor, level))
	return p
}
