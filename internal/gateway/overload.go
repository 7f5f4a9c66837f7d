package gateway

import "time"

const (
	// LoadEvery is how often SetLoad should be called.
	LoadEvery = 500 * time.Millisecond
	// Thinning rises after a second above one share of the time, and falls after ten below the other. A level saves less
	// than the gap between them, so it does not swing.
	strained, strainedFor = 0.85, 2
	relaxed, relaxedFor   = 0.5, 20
)

// SetLoad takes the share of the time that ticks have lately taken, and returns the level of thinning.
func (g *Gateway) SetLoad(share float64) int {
	switch {
	case share > strained:
		g.strain = max(g.strain, 0) + 1
	case share < relaxed:
		g.strain = min(g.strain, 0) - 1
	default:
		g.strain = 0
	}
	level := g.stats.Thinning
	switch g.strain {
	case strainedFor:
		g.stats.Faults["overloaded"]++
		level = min(level+1, g.policy.MaxThinning)
		g.strain = 0
	case -relaxedFor:
		level = max(level-1, 0)
		g.strain = 0
	}
	if level != g.stats.Thinning {
		g.stats.Thinning = level
		g.applyPolicy()
	}
	return level
}
