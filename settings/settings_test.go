package settings_test

import (
	"fmt"
	"testing"

	"github.com/throng/throng/settings"
)

func Example() {
	s := settings.Default()
	s.TickRate = 30
	fmt.Println(s.InterpolationTicks(), s.Ticks(s.ClientTimeout), s.Map()["client_timeout"])
	// Output: 2 300 10
}

func TestTicksSurviveATripThroughDuration(t *testing.T) {
	for s := settings.Default(); s.TickRate <= 128; s.TickRate++ {
		for _, ticks := range []int64{0, 1, 7, 255, 1_000_003} {
			if got := s.Ticks(s.Duration(ticks)); got != ticks {
				t.Errorf("at %d Hz, %d ticks came back as %d", s.TickRate, ticks, got)
			}
		}
	}
}
