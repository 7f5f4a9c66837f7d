package sim_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Counter changes in every tick, so there is always something to save.
type Counter struct {
	throng.Entity
	Count int
}

// rig is a world of two workers that has started.
type rig struct {
	*sim.World
	t *testing.T
	// ticks counts the ticks that each worker has run.
	ticks map[*sim.Node]wire.Tick
}

func newRig(t *testing.T) *rig {
	t.Helper()
	game := throng.NewGame("counting")
	throng.Register[Counter](game, throng.Kind{})
	throng.OnTick(game, func(c *Counter, _ *throng.Tick) { c.Count++ })
	game.OnStart(func(w *throng.World) { throng.Spawn(w, throng.Vec3{}, Counter{}) })
	r := &rig{t: t, ticks: map[*sim.Node]wire.Tick{}}
	count := func(n *sim.Node, step func()) {
		r.ticks[n]++
		step()
	}
	var err error
	r.World, err = sim.New(worker.DefinitionOf(game), sim.Config{Workers: 2, Checks: true, Measure: count})
	if err != nil {
		t.Fatal(err)
	}
	r.run(time.Second)
	return r
}

func (r *rig) run(d time.Duration) {
	r.t.Helper()
	if err := r.Advance(d); err != nil {
		r.t.Fatal(err)
	}
}

func TestAStalledWorkerIsNotWaitedForAndCatchesUp(t *testing.T) {
	r := newRig(t)
	steady := r.Workers[0]
	stalled := r.Workers[1]
	stalled.Stalled = true
	r.run(time.Second)
	if r.ticks[steady] != r.Tick() {
		t.Errorf("beside a stalled worker, one ran %d of %d ticks", r.ticks[steady], r.Tick())
	}
	stalled.Stalled = false
	r.run(r.UntilTick())
	if r.ticks[stalled] != r.Tick() {
		t.Errorf("after its stall, a worker has run %d of %d ticks", r.ticks[stalled], r.Tick())
	}
}

func TestASlowWorkerIsWaitedFor(t *testing.T) {
	r := newRig(t)
	slow := r.Workers[1]
	slow.TickCost = r.Settings.Duration(3)
	r.run(3 * time.Second)
	lead := r.Settings.Duration(int64(r.ticks[r.Workers[0]] - r.ticks[slow]))
	if lead < 200*time.Millisecond || lead > 250*time.Millisecond {
		t.Errorf("the other worker is %v ahead", lead)
	}
}

func TestDrainedNodesLeaveWithNothingLost(t *testing.T) {
	r := newRig(t)
	drained := []*sim.Node{r.Workers[0], r.Gateways[0]}
	for _, n := range drained {
		r.Drain(n)
	}
	r.run(2 * time.Second)
	for _, n := range drained {
		if slices.Contains(slices.Concat(r.Workers, r.Gateways), n) || r.Directory.View().Member(n.ID) != nil {
			t.Errorf("node %d has not left", n.ID)
		}
	}
	if entities := r.Workers[0].Worker.Stats().Entities; entities != 1 || r.Crashes != 0 {
		t.Errorf("there are %d entities left, after %d crashes", entities, r.Crashes)
	}
}

func TestAStopThatTheStoreDoesNotTakeFails(t *testing.T) {
	r := newRig(t)
	r.StoreDown = true
	r.Stop()
	if err := r.Advance(time.Minute); !errors.Is(err, loop.ErrUnsaved) {
		t.Errorf("the stop ended with %v", err)
	}
}
