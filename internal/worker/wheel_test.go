package worker

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng/throng/internal/wire"
)

func TestTheWheelHasEachEntityOnExactlyTheTicksThatItIsDue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	entities := make([]Entity, 200)
	for i := range entities {
		entities[i].phase = random.Uint32()
	}
	var wh wheel
	for tick := range wire.Tick(300) {
		for range 20 {
			e := &entities[random.IntN(len(entities))]
			e.interval = []uint8{0, 1, 2, 7, 255}[random.IntN(5)]
			wh.place(e, e.interval)
		}
		runs := map[*Entity]int{}
		for _, interval := range wh.intervals {
			for _, e := range wh.due(interval, tick) {
				runs[e]++
			}
		}
		for i := range entities {
			e := &entities[i]
			want := 0
			if e.interval != 0 && e.isDueOn(tick) {
				want = 1
			}
			if runs[e] != want {
				t.Fatalf("on tick %d, an entity with the interval %d runs %d times", tick, e.interval, runs[e])
			}
		}
	}
	if !slices.IsSorted(wh.intervals) {
		t.Errorf("the intervals run in the order %v", wh.intervals)
	}
}
