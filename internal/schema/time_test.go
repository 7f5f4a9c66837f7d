package schema

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng/internal/wire"
)

// forgetLocations leaves this process like one that has written no time.
func forgetLocations() {
	locations.mu.Lock()
	defer locations.mu.Unlock()
	clear(locations.byZone)
}

func TestAnotherProcessReadsATimeInItsZone(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	// The time half a year on shows whether the zone has summer time.
	describe := func(at time.Time) string { return fmt.Sprint(at, ", ", at.Location(), ", ", at.AddDate(0, 6, 0)) }
	for _, location := range []*time.Location{newYork, time.FixedZone("America/New_York", -5*3600), time.FixedZone("Nepal", 20700), time.UTC, time.Local} {
		want := time.Date(2031, 1, 15, 23, 30, 0, 7, location)
		r := wire.NewReader(appendTime(nil, want, true))
		forgetLocations()
		got := readTime(&r)
		if err := r.End(); err != nil || describe(got) != describe(want) {
			t.Errorf("got %s and %v, want %s", describe(got), err, describe(want))
		}
	}
}
