package policy

import "time"

// LoadEvery is how often SetLoad should be called.
const LoadEvery = 500 * time.Millisecond

// Thinning rises after a second above one share of the time, and falls after ten seconds below the other. A level saves
// less than the gap between the two shares, so thinning does not swing.
const (
	strainedAbove = 0.85
	strainedFor   = 2
	relaxedBelow  = 0.5
	relaxedFor    = 20
)

// Thinning returns the present level of thinning, which is 0 unless the gateway is overloaded.
func (p *Policy) Thinning() int { return p.thinning }

// SetLoad takes the share of the time that ticks have lately taken. It reports whether the settings in force have changed.
func (p *Policy) SetLoad(share float64) (changed bool) {
	switch {
	case share > strainedAbove:
		p.strain = max(p.strain, 0) + 1
	case share < relaxedBelow:
		p.strain = min(p.strain, 0) - 1
	default:
		p.strain = 0
	}
	level := p.thinning
	switch p.strain {
	case strainedFor:
		p.faults["overloaded"]++
		level = min(level+1, p.operator.MaxThinning)
		p.strain = 0
	case -relaxedFor:
		level = max(level-1, 0)
		p.strain = 0
	}
	if level == p.thinning {
		return false
	}
	p.thinning = level
	p.applyThinning()
	return true
}
