package relevance

import (
	"math"

	"github.com/throng/throng/geom"
)

// Observer is the policy of order and budgets: who is held in a crowd, and who comes at full rate.
// Distances are in metres.
type Observer struct {
	// RescheduleTicks is how often a gateway decides again for each client.
	RescheduleTicks int

	// The weights make up an entity's score.
	CombatWeight, PartyWeight, GuildWeight, DistanceWeight float64

	// VisibilityBudget is shared by the character classes that have none of their own; 0 is no limit.
	VisibilityBudget int
	// VisibilityBudgets overrides the game's budgets, by the lower-case name of a class.
	VisibilityBudgets map[string]int
	// VisibilityBudgetHysteresis is the share of a budget by which a held entity's rank may exceed it.
	VisibilityBudgetHysteresis float64

	// A character's range is whole with up to LowDensity other characters within DensityRadius of it, and is
	// scaled by RangeScaleAtHighDensity with HighDensity or more. A scale of 1 turns that off.
	DensityRadius           float64
	LowDensity, HighDensity int
	RangeScaleAtHighDensity float64
	// MinimumRange is the least that density leaves, and RangeChangeThreshold the least change that it makes.
	MinimumRange, RangeChangeThreshold float64

	// The engagement radius is a client's longest ability range plus the margin, kept from EngagementRange up to the ceiling.
	EngagementRange, EngagementRangeMargin, EngagementRangeCeiling float64
	// EngagedFullRateBudget characters within that radius come at full rate, and the rest at EngagedOverflowInterval.
	EngagedFullRateBudget, EngagedOverflowInterval int

	// FullRateCap is how many of the held characters come at full rate from any distance. LODBands rate the rest.
	FullRateCap int
	LODBands    []Band
	// MaxSendInterval caps the bands' intervals and EngagedOverflowInterval.
	MaxSendInterval int
}

// Band is the interval of the characters that are up to a distance away, which may be infinite.
type Band struct {
	Distance float64
	Interval int
}

// DefaultObserver returns the policy that a game starts with.
func DefaultObserver() Observer {
	return Observer{
		RescheduleTicks: 15,
		CombatWeight:    120, PartyWeight: 60, GuildWeight: 30, DistanceWeight: 50,
		VisibilityBudget: 40, VisibilityBudgetHysteresis: 0.25,
		DensityRadius: 40, LowDensity: 8, HighDensity: 40, RangeScaleAtHighDensity: 1, MinimumRange: 50, RangeChangeThreshold: 2,
		EngagementRange: 40, EngagementRangeMargin: 10, EngagementRangeCeiling: 100,
		EngagedFullRateBudget: 12, EngagedOverflowInterval: 2,
		FullRateCap: 24, LODBands: []Band{{math.Inf(1), 2}}, MaxSendInterval: 2,
	}
}

// Thins reports whether density changes any range.
func (o *Observer) Thins() bool { return o.RangeScaleAtHighDensity < 1 }

// Crowds reports whether characters at two places count towards each other's density. Height plays no part.
func (o *Observer) Crowds(a, b geom.Vec3) bool {
	dx := a.X - b.X
	dz := a.Z - b.Z
	return dx*dx+dz*dz <= o.DensityRadius*o.DensityRadius
}

// DenseRange returns the range of a character that has some others within DensityRadius. own is the range of
// its kind, and present the one that it has now.
func (o *Observer) DenseRange(own, present float64, others int) float64 {
	if !o.Thins() {
		return own
	}
	crowding := 0.0
	if others > o.LowDensity {
		crowding = min(1, float64(others-o.LowDensity)/float64(max(1, o.HighDensity-o.LowDensity)))
	}
	wanted := max(own*(1-crowding*(1-o.RangeScaleAtHighDensity)), min(own, o.MinimumRange))
	if math.Abs(wanted-present) < o.RangeChangeThreshold {
		return present
	}
	return wanted
}

// EngagementRadius returns the radius of a client whose longest usable ability has the given range.
func (o *Observer) EngagementRadius(abilityRange float64) float64 {
	radius := o.EngagementRange
	if abilityRange > 0 {
		radius = max(radius, abilityRange+o.EngagementRangeMargin)
	}
	return min(radius, o.EngagementRangeCeiling)
}

// BandInterval returns the interval of the nearest band that reaches a distance, or 1 if none does.
func (o *Observer) BandInterval(distance float64) Interval {
	nearest := Band{Distance: -1}
	for _, band := range o.LODBands {
		if band.Distance >= distance && (nearest.Distance < 0 || band.Distance < nearest.Distance) {
			nearest = band
		}
	}
	return o.clamp(nearest.Interval)
}

// OverflowInterval returns the interval of the engaged characters that are beyond EngagedFullRateBudget.
func (o *Observer) OverflowInterval() Interval { return o.clamp(o.EngagedOverflowInterval) }

func (o *Observer) clamp(interval int) Interval {
	return Interval(max(1, min(interval, o.MaxSendInterval)))
}

// StayRank returns the rank below which a held entity stays, under a budget.
func (o *Observer) StayRank(budget int) int {
	// 50 × 1.1 is a little over 55 in floating point.
	const rounding = 1e-9
	return int(math.Ceil(float64(budget)*(1+o.VisibilityBudgetHysteresis) - rounding))
}
