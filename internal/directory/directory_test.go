package directory_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func TestPlacementIsCompactAndSteadyAndOutlivesAWorker(t *testing.T) {
	now := time.Duration(0)
	random := rand.New(rand.NewPCG(1, 1))
	d := directory.NewMemory(2*time.Second, func() time.Duration { return now })
	live := []wire.Node{1, 2, 3, 4}
	seats := map[wire.Node]directory.Seat{}
	for _, n := range live {
		seats[n] = d.Join(directory.Member{Node: n})
	}
	// run reports a square of 16 by 16 cells, whose costs are equal but noisy.
	run := func(span time.Duration) (cells map[wire.Node]int, seams int) {
		for end := now + span; now < end; now += directory.ReportEvery {
			view := d.View()
			costs := map[wire.Node][]directory.Cost{}
			cells = map[wire.Node]int{}
			seams = 0
			for i := range int32(256) {
				cell := stream.Cell{X: i%16 - 8, Z: i/16 - 8}
				owner := view.Owner("", cell)
				cost := directory.Cost{Place: directory.PlaceOf("", cell), Nanos: 50 + 100*random.Float64()}
				costs[owner] = append(costs[owner], cost)
				cells[owner]++
				if cell.X < 7 && view.Owner("", stream.Cell{X: cell.X + 1, Z: cell.Z}) != owner {
					seams++
				}
			}
			for _, n := range live {
				seats[n].Report(costs[n])
			}
			d.Update()
		}
		return cells, seams
	}
	cells, seams := run(time.Second)
	if shares := slices.Collect(maps.Values(cells)); len(shares) != 4 || slices.Max(shares) > 70 || seams > 32 {
		t.Errorf("the shares are %v, with %d edges between them", cells, seams)
	}
	version := d.View().Version
	run(5 * time.Minute)
	if d.View().Version != version {
		t.Errorf("cells moved %d times for noise", d.View().Version-version)
	}
	live = live[1:]
	cells, _ = run(10 * time.Second)
	if err := seats[1].Check(); !errors.Is(err, directory.ErrExpired) || !d.View().Gone(1) || len(cells) != 3 || slices.Max(slices.Collect(maps.Values(cells))) > 95 {
		t.Errorf("with one lost, its seat gives %v and the shares are %v", err, cells)
	}
	for n := wire.Node(5); n < 13; n++ {
		live = append(live, n)
		seats[n] = d.Join(directory.Member{Node: n})
		cells, _ = run(10 * time.Second)
		if cells[n] < 256/len(live)/2 {
			t.Errorf("a new worker has too little of %v", cells)
		}
	}
}

func TestACellThatOwnsAroundHasNoOtherOwnerNear(t *testing.T) {
	places := []directory.Place{directory.PlaceOf("", stream.Cell{X: 3, Z: -9}), directory.PlaceOf("", stream.Cell{X: -20, Z: 14})}
	slices.SortFunc(places, directory.Place.Compare)
	view := directory.View{Stretches: []directory.Stretch{{Owner: 1}, {From: places[0], Owner: 2}, {From: places[1], Owner: 3}}}
	inland := 0
	for i := range int32(80 * 80) {
		cell := stream.Cell{X: i%80 - 40, Z: i/80 - 40}
		if !view.OwnsAround(directory.PlaceOf("", cell), cell, 1) {
			continue
		}
		inland++
		for n := range int32(9) {
			if near := (stream.Cell{X: cell.X + n%3 - 1, Z: cell.Z + n/3 - 1}); view.Owner("", near) != view.Owner("", cell) {
				t.Fatalf("%v and %v have different owners", cell, near)
			}
		}
	}
	if inland < 80*80/2 {
		t.Errorf("only %d cells are known to be away from seams", inland)
	}
}
