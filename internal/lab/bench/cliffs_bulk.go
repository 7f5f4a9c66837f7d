package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
)

// Barrel is saved, and has no logic.
type Barrel struct {
	throng.Entity
	Apples int
}

// withoutCollector runs some work with no garbage collection, whose cost would fall on whichever short tick it happened to meet.
func withoutCollector(work func()) {
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	work()
}

// instanceScene is a world of instances that no client looks at.
type instanceScene struct {
	*scene
	names  []throng.Space
	closed int
	// ticks has the processor time of each of the worker's ticks.
	ticks []time.Duration
}

func newInstanceScene(instances int, closeWhenEmpty bool) (*instanceScene, error) {
	s := &instanceScene{}
	game := throng.NewGame("instances")
	throng.Register[Barrel](game, throng.Kind{})
	game.OnStart(func(w *throng.World) {
		for n := range instances {
			name := throng.Space(fmt.Sprint("dungeon ", n))
			s.names = append(s.names, name)
			w.OpenSpace(name)
			for i := range 20 {
				throng.Spawn(w.In(name), throng.Vec3{X: float64(i)}, Barrel{})
			}
		}
	})
	if closeWhenEmpty {
		game.OnSpaceEmpty(func(w *throng.World, name throng.Space) { s.fail(w.CloseSpace(name)) })
	}
	game.OnSpaceClosed(func(*throng.World, throng.Space) { s.closed++ })
	measure := func(_ *sim.Node, step func()) {
		var m meter
		m.processor(step)
		s.ticks = append(s.ticks, m.cpu)
	}
	var err error
	if s.scene, err = newSceneWith(game, sim.Config{Measure: measure}); err != nil {
		return nil, err
	}
	s.start()
	s.run(4 * s.Settings.TickRate)
	return s, s.err
}

// closeAll returns the server's time from the first closing until all are saved, and the worker's longest tick in that time.
func (s *instanceScene) closeAll(inOneHook bool) (total, longest time.Duration) {
	withoutCollector(func() {
		var m meter
		if inOneHook {
			m.processor(func() { s.fail(s.Step(s.closeInOneHook)) })
		}
		for limit := s.Tick() + 3600; s.closed == 0 && s.err == nil && s.Tick() < limit; {
			s.ticks = s.ticks[:0]
			m.cpu = s.serverTime(1)
		}
		for limit := s.Tick() + 3600; s.closed < len(s.names) && s.err == nil && s.Tick() < limit; {
			m.cpu += s.serverTime(1)
		}
		total = m.cpu + s.serverTime(s.Settings.TickRate+1)
	})
	if left := s.Worker.Stats().Entities; left > 0 || s.closed != len(s.names) {
		s.fail(fmt.Errorf("%d of %d instances have closed, and %d entities are left", s.closed, len(s.names), left))
	}
	return total, slices.Max(s.ticks)
}

func (s *instanceScene) closeInOneHook(w *worker.Worker) {
	w.RunWorld(func() {
		for _, name := range s.names {
			s.fail(w.World().Context.(*throng.Tick).CloseSpace(name))
		}
	})
}

// closingRatios compares the closing of 5,000 instances with that of 500, by turns, and returns the medians of the turns' ratios.
func closingRatios(turns int, inOneHook bool) (total, longest float64, _ error) {
	var totals, longests [2][]float64
	for range turns {
		for i, instances := range [...]int{5000, 500} {
			s, err := newInstanceScene(instances, !inOneHook)
			if err != nil {
				return 0, 0, err
			}
			all, worst := s.closeAll(inOneHook)
			if s.err != nil {
				return 0, 0, s.err
			}
			totals[i] = append(totals[i], float64(all))
			longests[i] = append(longests[i], float64(worst))
		}
	}
	return figure.Ratio(totals[0], totals[1]), figure.Ratio(longests[0], longests[1]), nil
}

// instanceCliffs takes fewer turns than other scenes, since each needs a new world.
func instanceCliffs(repeats int) ([]Cliff, error) {
	total, longest, errEmpty := closingRatios((repeats+1)/2, false)
	atOnce, _, errAtOnce := closingRatios(max(1, repeats/4), true)
	return []Cliff{
		{Name: "Closing 5,000 empty instances of 20 entities", Value: total, Limit: 12, Unit: timesTwin},
		{Name: "The longest tick meanwhile", Value: longest, Limit: 2, Unit: timesTwin},
		{Name: "Closing them all in one hook", Value: atOnce, Limit: 20, Unit: timesTwin},
	}, cmp.Or(errEmpty, errAtOnce)
}

// shareCells has two workers share a world with one entity in each cell, and returns the server's time over the seconds
// in which a third worker gets its part. That takes in the reports of costs, the placer, the new views and the handovers.
func shareCells(cells int) (cost time.Duration, _ error) {
	game := throng.NewGame("cells")
	throng.Register[Barrel](game, throng.Kind{})
	game.OnStart(func(w *throng.World) {
		const across = 100
		for n := range cells {
			inCells := throng.Vec3{X: float64(n%across) + 0.5, Z: float64(n/across) + 0.5}
			throng.Spawn(w, inCells.Scale(stream.CellSize), Barrel{})
		}
	})
	s, err := newSceneWith(game, sim.Config{Workers: 2, Ephemeral: true})
	if err != nil {
		return 0, err
	}
	s.start()
	s.run(5 * s.Settings.TickRate)
	third := s.AddWorker()
	withoutCollector(func() { cost = s.serverTime(3 * s.Settings.TickRate) })
	if s.err == nil && third.Worker.Stats().Entities < cells/4 {
		s.fail(errors.New("the new worker has not got its share"))
	}
	return cost, s.err
}

func cellCliffs(repeats int) ([]Cliff, error) {
	var failure error
	cost := func(cells int) func() time.Duration {
		return func() time.Duration {
			took, err := shareCells(cells)
			failure = cmp.Or(failure, err)
			return took
		}
	}
	ratio := overTwin(max(1, repeats/4), cost(20_000), cost(2000))
	// The placer sorts the cells, which alone takes 13 times as long.
	return []Cliff{{Name: "Sharing out 20,000 cells to a new worker", Value: ratio, Limit: 15, Unit: timesTwin}}, failure
}
