package relevance

import "time"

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
