package relevance_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/throng/throng/relevance"
)

func Example() {
	interest := relevance.DefaultInterest()
	interval := interest.Tiers(relevance.Normal).At(100)
	fmt.Println(interval, interval.Capped(interest.SpeedCap(40, 60)))
	// Output: 12 6
}

func intervals(tiers relevance.Tiers, distances ...float64) string {
	var all []relevance.Interval
	for _, d := range distances {
		all = append(all, tiers.At(d))
	}
	return fmt.Sprint(all)
}

func TestTiers(t *testing.T) {
	interest := relevance.DefaultInterest()
	check := func(want map[relevance.Priority]string) {
		t.Helper()
		for priority, want := range want {
			if got := intervals(interest.Tiers(priority), 0, 30, 30.01, 80, 80.01, math.Inf(1)); got != want {
				t.Errorf("%v: got %s, want %s", priority, got, want)
			}
		}
	}
	check(map[relevance.Priority]string{
		relevance.High: "[1 1 1 1 4 4]", relevance.Normal: "[1 1 4 4 12 12]",
		relevance.Low: "[4 4 12 12 12 12]", relevance.Background: "[4 4 0 0 0 0]",
	})
	own := &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 2, MidDivisor: 30}
	interest.HighTiers = own
	interest.LowTiers = own
	interest.BackgroundTiers = own
	interest.MidDivisor = 0
	interest.FarDivisor = -3
	const overridden = "[2 30 30 0 0 0]"
	check(map[relevance.Priority]string{
		relevance.High: overridden, relevance.Low: overridden, relevance.Background: overridden, relevance.Normal: "[1 1 1 1 1 1]",
	})
}

func TestSpeedCap(t *testing.T) {
	for _, c := range []struct {
		travel, speed  float64
		interval, want relevance.Interval
	}{{4, 5, 12, 12}, {4, 400, 12, 1}, {4, 20, 12, 12}, {4, 20.0001, 12, 12}, {4, 20.01, 12, 11}, {4, 0, 120, 120}, {0, 400, 12, 12}, {4, 400, 0, 0}} {
		interest := relevance.Interest{MaxTravelPerUpdate: c.travel}
		if got := c.interval.Capped(interest.SpeedCap(c.speed, 60)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestWindowCountsAtEveryPhase(t *testing.T) {
	for _, c := range []struct{ every, divisor, want int64 }{{1, 1, 600}, {1, 4, 150}, {1, 12, 50}, {6, 4, 100}, {6, 12, 50}, {10, 4, 60}, {5, 12, 50}} {
		for phase := range uint16(120) {
			for offset := range c.every {
				var sent int64
				for tick := 1000 + offset; tick < 1600; tick += c.every {
					got := relevance.Send(relevance.Update{Tick: tick, Previous: tick - c.every, Phase: phase}, relevance.Holder{Interval: relevance.Interval(c.divisor)})
					if want := (tick+int64(phase))/c.divisor != (tick-c.every+int64(phase))/c.divisor; got != want {
						t.Fatalf("%+v, phase %d: tick %d is sent is %v", c, phase, tick, got)
					}
					if got {
						sent++
					}
				}
				if sent != c.want {
					t.Errorf("%+v, phase %d, offset %d: %d updates", c, phase, offset, sent)
				}
			}
		}
	}
}

func TestSendRule(t *testing.T) {
	midWindow := relevance.Update{Tick: 5, Previous: 4}
	for name, c := range map[string]struct {
		update relevance.Update
		holder relevance.Holder
		want   bool
	}{
		"reliable, though quiet": {relevance.Update{Tick: 5, Previous: 4, Reliable: true}, relevance.Holder{}, true},
		"owned, though quiet":    {midWindow, relevance.Holder{Owner: true}, true},
		"quiet, though new":      {midWindow, relevance.Holder{JustEntered: true}, false},
		"just entered":           {midWindow, relevance.Holder{Interval: 12, JustEntered: true}, true},
		"none before":            {relevance.Update{Tick: 5, Previous: -1}, relevance.Holder{Interval: 12}, true},
		"within its window":      {midWindow, relevance.Holder{Interval: 12}, false},
	} {
		if got := relevance.Send(c.update, c.holder); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
