package relevance

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Interest is the policy of range and rate. Distances are in metres.
type Interest struct {
	// Range is the distance at which an entity enters a client's view, unless its kind has its own.
	Range float64
	// An entity leaves once it has been more than ExitMargin beyond its range for Linger.
	ExitMargin float64
	Linger     time.Duration
	// SubscribeMargin is how far beyond its clients' sight a gateway watches, so that sleepers wake
	// before they are seen.
	SubscribeMargin float64

	// NearRadius and FarRadius are the outer edges of the near and middle bands.
	NearRadius, FarRadius float64
	// MidDivisor and FarDivisor are the two intervals that the tiers are built from. Below 1 reads as 1.
	MidDivisor, FarDivisor int
	// HighTiers, LowTiers and BackgroundTiers, when not nil, replace the world's tiers for that priority.
	HighTiers, LowTiers, BackgroundTiers *Tiers

	// MaxTravelPerUpdate is the furthest that an entity may move between two updates; 0 is no limit.
	MaxTravelPerUpdate float64
}

// DefaultInterest returns the policy that a game starts with.
func DefaultInterest() Interest {
	return Interest{
		Range: 120, ExitMargin: 16, Linger: time.Second, SubscribeMargin: 32,
		NearRadius: 30, FarRadius: 80, MidDivisor: 4, FarDivisor: 12,
		MaxTravelPerUpdate: 4,
	}
}

// maxReach keeps the cells that one client makes its gateway watch to about a thousand.
const maxReach = 1200

// Enters reports whether an entity that is seen within sight enters the view from distance.
func (*Interest) Enters(distance, sight float64) bool { return distance <= sight }

// Beyond reports whether a held entity is far enough away for its Linger to run.
func (p *Interest) Beyond(distance, sight float64) bool { return distance > sight+p.ExitMargin }

// Leaves reports whether a held entity leaves the view, having been Beyond for the given time.
func (p *Interest) Leaves(distance, sight float64, beyondFor time.Duration) bool {
	return p.Beyond(distance, sight) && beyondFor >= p.Linger
}

// WatchRadius returns the distance from a client's focus within which its gateway watches cells.
func (p *Interest) WatchRadius() float64 { return p.Range + p.ExitMargin + p.SubscribeMargin }

// Validate names each impossible value by its key.
func (p *Interest) Validate() error {
	errs := []error{
		checkDistance("interest.range", p.Range),
		checkDistance("interest.exit_margin", p.ExitMargin),
		checkDistance("interest.subscribe_margin", p.SubscribeMargin),
		checkDistance("interest.max_travel_per_update", p.MaxTravelPerUpdate),
		p.Tiers(Normal).validate("interest"),
		p.HighTiers.validateOverride("interest.high_tiers"),
		p.LowTiers.validateOverride("interest.low_tiers"),
		p.BackgroundTiers.validateOverride("interest.background_tiers"),
	}
	if p.Linger < 0 {
		errs = append(errs, fmt.Errorf("interest.linger is %v; it cannot be negative", p.Linger))
	}
	if p.WatchRadius() > maxReach {
		errs = append(errs, fmt.Errorf("interest.range and its margins add up to %v m, and the limit is %d; give the kinds that are seen from further a range of their own", p.WatchRadius(), maxReach))
	}
	return errors.Join(errs...)
}

func checkDistance(key string, metres float64) error {
	if metres >= 0 && !math.IsInf(metres, 0) {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be a distance of 0 or more", key, metres)
}
