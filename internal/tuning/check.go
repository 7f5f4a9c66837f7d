package tuning

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/tuning/keys"
	"github.com/throng/throng/settings"
)

// Validate names each impossible value by its key.
func Validate(s *settings.Settings) error {
	var errs []error
	for _, k := range keys.Of(s) {
		if err := k.Check(); err != nil {
			errs = append(errs, fmt.Errorf("%s is %s; %w", k.Name, k.Text(), err))
		}
	}
	for _, c := range conflicts(s) {
		errs = append(errs, c.err)
	}
	return errors.Join(errs...)
}

// CheckLive names each key that differs in next and cannot change on a running server.
func CheckLive(inForce, next *settings.Settings) error {
	var errs []error
	wanted := keys.Of(next)
	for i, k := range keys.Of(inForce) {
		if !k.Live() && k.Text() != wanted[i].Text() {
			errs = append(errs, fmt.Errorf("%s cannot change from %s to %s on a running server; restart it", k.Name, k.Text(), wanted[i].Text()))
		}
	}
	return errors.Join(errs...)
}

// conflict is some values that are each possible, but not together.
type conflict struct {
	keys []string
	err  error
}

func conflicts(s *settings.Settings) (found []conflict) {
	inOrder := func(lowKey string, low float64, highKey string, high float64) {
		if low > high {
			err := fmt.Errorf("%s is %v, beyond %s, which is %v", lowKey, low, highKey, high)
			found = append(found, conflict{keys: []string{lowKey, highKey}, err: err})
		}
	}
	i := &s.Interest
	o := &s.Observer
	inOrder("send_rate", float64(s.SendRate), "tick_rate", float64(s.TickRate))
	inOrder("observer.low_density", float64(o.LowDensity), "observer.high_density", float64(o.HighDensity))
	inOrder("interest.near_radius", i.NearRadius, "interest.far_radius", i.FarRadius)
	for _, table := range keys.TierTables {
		if t := *table.Field(i); t != nil {
			inOrder(table.Name+".near_radius", t.NearRadius, table.Name+".far_radius", t.FarRadius)
		}
	}
	if reach := i.Range + i.ExitMargin + i.SubscribeMargin; reach > keys.MaxReach {
		err := fmt.Errorf("interest.range and its margins add up to %v m, and the limit is %d; "+
			"give the kinds that are seen from further a range of their own", reach, keys.MaxReach)
		found = append(found, conflict{keys: []string{"interest.range", "interest.exit_margin", "interest.subscribe_margin"}, err: err})
	}
	return found
}
