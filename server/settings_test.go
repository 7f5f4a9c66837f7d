package server_test

import (
	"testing"

	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/settings"
)

func TestAChangeOfSettingsAppliesWholeOrNotAtAll(t *testing.T) {
	s := start(t, town.New(0))
	budget := settings.Change{Key: "observer.visibility_budget", Value: "7"}
	if _, err := s.Change(budget, settings.Change{Key: "tick_rate", Value: "30"}); err == nil || s.Settings().Observer.VisibilityBudget == 7 {
		t.Errorf("a change with the tick rate in it gave %v, and the budget %d", err, s.Settings().Observer.VisibilityBudget)
	}
	if warnings, err := s.Change(budget, settings.Change{Key: "interest.rnage", Value: "1"}); err != nil || len(warnings) != 1 || s.Settings().Observer.VisibilityBudget != 7 {
		t.Errorf("got %q, %v and the budget %d", warnings, err, s.Settings().Observer.VisibilityBudget)
	}
}
