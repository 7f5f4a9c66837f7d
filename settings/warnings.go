package settings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/internal/tuning/keys"
	"github.com/throng/throng/relevance"
)

// Warnings describes the values that are possible but are probably not what was meant, for a game with the given classes.
func (s *Settings) Warnings(classes []relevance.Class) (warnings []string) {
	o := &s.Observer
	if rest := o.PartyWeight + o.DistanceWeight; o.CombatWeight <= rest {
		warnings = append(warnings, fmt.Sprintf(
			"observer.combat_weight is %v, and the party and distance weights add up to %v, so an idle friend can outrank a fighter", o.CombatWeight, rest))
	}
	if o.EngagementRange > o.EngagementRangeCeiling {
		warnings = append(warnings, fmt.Sprintf("observer.engagement_range is %v, and its ceiling cuts it to %v", o.EngagementRange, o.EngagementRangeCeiling))
	}
	longest := o.EngagedOverflowInterval
	for _, band := range o.LODBands {
		longest = max(longest, band.Interval)
	}
	if longest > o.MaxSendInterval {
		warnings = append(warnings, fmt.Sprintf("observer.max_send_interval cuts a band's or the overflow's interval of %d to %d", longest, o.MaxSendInterval))
	}
	for _, name := range slices.Sorted(maps.Keys(o.VisibilityBudgets)) {
		if !slices.ContainsFunc(classes, func(c relevance.Class) bool { return c.Name == name }) {
			warnings = append(warnings, fmt.Sprintf("%s names %q, and the game has no such class", keys.Budgets, name))
		}
	}
	return warnings
}
