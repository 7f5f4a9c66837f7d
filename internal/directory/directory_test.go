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
	d, now, random := directory.NewMemory(2*time.Second), time.Duration(0), rand.New(rand.NewPCG(1, 1))
	live := []wire.Node{1, 2, 3, 4}
	for _, n := range live {
		d.AddWorker(0, n)
	}
	// run reports a square of 16 by 16 cells, whose costs are equal but noisy.
	run := func(span time.Duration) (cells map[wire.Node]int, seams int) {
		for end := now + span; now < end; now += directory.ReportEvery {
			view, costs := d.View(), map[wire.Node][]directory.Cost{}
			cells, seams = map[wire.Node]int{}, 0
			for i := range int32(256) {
				cell := stream.Cell{X: i%16 - 8, Z: i/16 - 8}
				owner := view.Owner("", cell)
				costs[owner], cells[owner] = append(costs[owner], directory.Cost{Place: directory.PlaceOf("", cell), Nanos: 50 + 100*random.Float64()}), cells[owner]+1
				if cell.X < 7 && view.Owner("", stream.Cell{X: cell.X + 1, Z: cell.Z}) != owner {
					seams++
				}
			}
			for _, n := range live {
				if err := d.Renew(now, n, costs[n]); err != nil {
					t.Fatal(err)
				}
			}
			d.Update(now)
		}
		return cells, seams
	}
	cells, seams := run(time.Second)
	if shares := slices.Collect(maps.Values(cells)); len(shares) != 4 || slices.Max(shares) > 70 || seams > 32 {
		t.Errorf("the shares are %v, with %d edges between them", cells, seams)
	}
	version := d.View().Version
	if run(5 * time.Minute); d.View().Version != version {
		t.Errorf("cells moved %d times for noise", d.View().Version-version)
	}
	live = live[1:]
	cells, _ = run(10 * time.Second)
	if err := d.Renew(now, 1, nil); !errors.Is(err, directory.ErrExpired) || !d.View().Gone(1) || len(cells) != 3 || slices.Max(slices.Collect(maps.Values(cells))) > 95 {
		t.Errorf("with one lost, its renewal gives %v and the shares are %v", err, cells)
	}
}
