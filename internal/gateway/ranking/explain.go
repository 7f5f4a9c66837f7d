package ranking

import (
	"fmt"
	"math"

	"github.com/throng/throng/relevance"
)

// Motion is what turns an entity's interval into updates a second.
type Motion struct {
	SpeedCap relevance.Interval
	// UpdateInterval is the ticks between the worker's updates of it.
	UpdateInterval     int
	TickRate, SendRate int
}

// Explain is [Decider.Decide], with every rank worked out and every decision put into words.
func (d *Decider) Explain(v *Viewer, candidates []Candidate, motion func(i int) Motion) []relevance.Explanation {
	d.Decide(v, candidates)
	all := make([]leaders, len(d.pools))
	for i := range candidates {
		if c := &candidates[i]; c.Holding >= OverBudget && !c.Own {
			order := &all[d.classes[c.Class].pool]
			order.size++
			order.offer(candidates, i)
		}
	}
	for _, order := range all {
		for rank, first := range order.list {
			candidates[first.at].Rank = rank
		}
	}
	explanations := make([]relevance.Explanation, len(candidates))
	for i := range candidates {
		c, m := &candidates[i], motion(i)
		e := relevance.Explanation{
			ID: c.ID, Held: c.Holding.Holds(), Pinned: c.Holding.Pinned(), Score: hundredths(c.Score), Rank: c.Rank,
			Range: hundredths(c.Range), Reason: d.whyHeld(c),
		}
		if e.Held {
			e.Interval, e.Reason = c.Interval.Capped(m.SpeedCap), e.Reason+"; "+d.whyPaced(v, c)
		}
		if e.Interval != relevance.Quiet {
			e.UpdatesPerSecond = hundredths(min(float64(m.SendRate), float64(m.TickRate)/float64(max(int(e.Interval), m.UpdateInterval))))
		}
		if e.Held && e.Interval != c.Interval {
			e.Reason += fmt.Sprintf("; the speed cap lowers that from %d", c.Interval)
		}
		explanations[i] = e
	}
	return explanations
}

func hundredths(v float64) float64 {
	if v > 1e15 {
		return v
	}
	return math.Round(v*100) / 100
}

func (d *Decider) whyHeld(c *Candidate) string {
	switch p := d.pool(c); c.Holding {
	case OutOfRange:
		if math.IsInf(c.Distance, 1) {
			return "out of range: the client has no focus in its space"
		}
		return fmt.Sprintf("out of range: %v m away, and seen within %v m", hundredths(c.Distance), hundredths(c.Range))
	case OverBudget:
		return fmt.Sprintf("over budget: rank %d, and the budget for %s is %d (%d once held)", c.Rank, p.name, p.budget, p.stay)
	case WithinHysteresis:
		return fmt.Sprintf("held already, and within the hysteresis: the budget for %s is %d (%d once held)", p.name, p.budget, p.stay)
	default:
		return map[Holding]string{
			Hidden: "hidden by the game's filter", Own: "the client's own", InRange: "in range",
			Lingering: "past its range, but within the exit margin or its linger", PinnedByGame: "pinned by the game's filter or a subscription",
			PinnedParty: "pinned as one of the party", PinnedTarget: "pinned as the target", PinnedAttacker: "pinned as an attacker",
		}[c.Holding]
	}
}

func (d *Decider) whyPaced(v *Viewer, c *Candidate) string {
	switch o := &d.observer; c.Pace {
	case ByOwner:
		return "full rate for its owner"
	case Engaged:
		return fmt.Sprintf("engaged, and among the first %d within %v m", o.EngagedFullRateBudget, o.EngagementRadius(v.AbilityRange))
	case EngagedOverflow:
		return fmt.Sprintf("engaged, but not among the first %d within %v m", o.EngagedFullRateBudget, o.EngagementRadius(v.AbilityRange))
	case ByFullRateCap:
		return fmt.Sprintf("among the first %d characters (the full-rate cap)", o.FullRateCap)
	case ByBands:
		return fmt.Sprintf("by the LOD bands, being past the full-rate cap of %d", o.FullRateCap)
	default:
		return fmt.Sprintf("by the tiers of %v priority, at %v m", c.Priority, hundredths(c.Distance))
	}
}
