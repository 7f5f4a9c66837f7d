package clock

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// newClock returns a clock on which the grace of a stop is 5 ticks.
func newClock() *Clock { return &Clock{Settings: settings.Settings{TickRate: 10}} }

func TestAStopHaltsOnceItsGraceIsOver(t *testing.T) {
	c := newClock()
	for _, step := range []struct {
		tick             wire.Tick
		stop             bool
		stopping, halted bool
	}{
		{tick: 99},
		{tick: 100, stop: true, stopping: true},
		{tick: 103, stop: true, stopping: true}, // a second stop does not lengthen the grace
		{tick: 105, stopping: true},
		{tick: 106, stopping: true, halted: true},
		{tick: 107, stop: true, stopping: true, halted: true}, // nor does it undo the halt
	} {
		c.Advance(step.tick, time.Time{})
		if step.stop {
			c.Stop()
		}
		if c.Stopping() != step.stopping || c.Halted() != step.halted {
			t.Errorf("%+v: stopping is %v, and halted is %v", step, c.Stopping(), c.Halted())
		}
	}
}

func TestDurationsCountFromThePresentTickAndRoundUp(t *testing.T) {
	c := newClock()
	utc := time.Unix(1000, 0)
	c.Advance(100, utc)
	if !c.UTC.Equal(utc) {
		t.Errorf("the time is %v, want %v", c.UTC, utc)
	}
	for d, want := range map[time.Duration]wire.Tick{0: 100, time.Millisecond: 101, time.Second: 110} {
		if got := c.After(d); got != want {
			t.Errorf("%v from now is tick %d, want %d", d, got, want)
		}
	}
}
