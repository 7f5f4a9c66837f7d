package relevance_test

import (
	"testing"

	. "github.com/throng/throng/relevance"
)

func with(change func(*Observer)) Observer {
	o := DefaultObserver()
	change(&o)
	return o
}

func TestDensity(t *testing.T) {
	halved := with(func(o *Observer) {
		o.RangeScaleAtHighDensity = 0.5
		o.MinimumRange = 25
	})
	floored := with(func(o *Observer) { o.RangeScaleAtHighDensity = 0.1 })
	for _, c := range []struct {
		o            Observer
		own, present float64
		others       int
		want         float64
	}{
		{halved, 100, 100, 0, 100}, {halved, 100, 100, 8, 100}, {halved, 100, 100, 24, 75}, {halved, 100, 100, 40, 50}, {halved, 100, 100, 400, 50},
		{halved, 100, 100, 9, 100}, {halved, 100, 76.9, 24, 76.9}, {halved, 100, 77, 24, 75},
		{floored, 100, 100, 40, 50}, {floored, 30, 30, 40, 30}, {DefaultObserver(), 100, 99, 400, 100},
	} {
		if got := c.o.DenseRange(c.own, c.present, c.others); got != c.want {
			t.Errorf("range %v, now %v, among %d: got %v, want %v", c.own, c.present, c.others, got, c.want)
		}
	}
}

func TestStayRankIsNotThrownByRounding(t *testing.T) {
	if o := with(func(o *Observer) { o.VisibilityBudgetHysteresis = 0.1 }); o.StayRank(50) != 55 || o.StayRank(1) != 2 {
		t.Errorf("got %d and %d", o.StayRank(50), o.StayRank(1))
	}
}
