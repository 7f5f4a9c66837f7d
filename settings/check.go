package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/relevance"
)

// Validate names each impossible value by its key.
func (s *Settings) Validate() error {
	var errs []error
	for _, k := range s.keys() {
		if err := k.check(); err != nil {
			errs = append(errs, fmt.Errorf("%s is %s; %w", k.name, k.text(), err))
		}
	}
	for _, c := range s.conflicts() {
		errs = append(errs, c.err)
	}
	return errors.Join(errs...)
}

func (k key) check() error {
	if !k.possible() {
		return fmt.Errorf("it must be from %s", k.limits())
	}
	return nil
}

// conflict is some values that are each possible, but not together.
type conflict struct {
	keys []string
	err  error
}

func (s *Settings) conflicts() (found []conflict) {
	order := func(lowKey string, low float64, highKey string, high float64) {
		if low > high {
			found = append(found, conflict{[]string{lowKey, highKey}, fmt.Errorf("%s is %v, beyond %s, which is %v", lowKey, low, highKey, high)})
		}
	}
	i := &s.Interest
	o := &s.Observer
	order("send_rate", float64(s.SendRate), "tick_rate", float64(s.TickRate))
	order("observer.low_density", float64(o.LowDensity), "observer.high_density", float64(o.HighDensity))
	order("interest.near_radius", i.NearRadius, "interest.far_radius", i.FarRadius)
	for _, table := range tierTables {
		if t := *table.of(s); t != nil {
			order(table.name+".near_radius", t.NearRadius, table.name+".far_radius", t.FarRadius)
		}
	}
	if reach := i.Range + i.ExitMargin + i.SubscribeMargin; reach > maxReach {
		found = append(found, conflict{[]string{"interest.range", "interest.exit_margin", "interest.subscribe_margin"}, fmt.Errorf(
			"interest.range and its margins add up to %v m, and the limit is %d; give the kinds that are seen from further a range of their own", reach, maxReach)})
	}
	return found
}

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
			warnings = append(warnings, fmt.Sprintf("%s names %q, and the game has no such class", budgetsKey, name))
		}
	}
	return warnings
}

// CheckLive names each key that differs in next and cannot change on a running server.
func (s *Settings) CheckLive(next *Settings) error {
	var errs []error
	wanted := next.keys()
	for i, k := range s.keys() {
		if !live(k.name) && k.text() != wanted[i].text() {
			errs = append(errs, fmt.Errorf("%s cannot change from %s to %s on a running server; restart it", k.name, k.text(), wanted[i].text()))
		}
	}
	return errors.Join(errs...)
}
