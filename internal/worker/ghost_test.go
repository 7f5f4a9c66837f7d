package worker_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/worker"
)

// slowLine is a network on which one worker's records reach one other late.
type slowLine struct {
	tamperer
	from, to *sim.Node
}

func (s *slowLine) Carry(from, to *sim.Node, records []byte) (time.Duration, []byte) {
	if from == s.from && to == s.to {
		return time.Second / 2, records
	}
	return 0, records
}

// Each spark goes from the first worker to the second, and on to the third, which is lost. The fourth hears from the first last.
func TestALateGhostOfAnEntityThatWentToALostWorkerIsNotKept(t *testing.T) {
	type (
		Spark struct{ throng.Entity }
		Fade  struct{}
	)
	game := throng.NewGame("sparks")
	throng.Register[Spark](game, throng.Kind{Transient: true})
	throng.OnSpawn(game, func(s *Spark, _ *throng.Tick) { s.After(time.Second, Fade{}) })
	throng.OnCall(game, func(s *Spark, _ *throng.Tick, _ Fade) { s.Despawn() })
	line := &slowLine{}
	w, err := sim.New(worker.DefinitionOf(game), sim.Config{Workers: 4, Churn: true, Faults: line})
	must(t, err)
	must(t, w.Advance(time.Second))
	line.from = w.Workers[0]
	line.to = w.Workers[3]
	w.Crash(w.Workers[2])
	for range w.Settings.Ticks(sim.Lease + time.Second) {
		must(t, w.Step(func(core *worker.Worker) {
			if core == line.from.Worker {
				core.RunWorld(func() { throng.Spawn(core.World().Context.(*throng.Tick), throng.Vec3{}, Spark{}) })
			}
		}))
	}
	must(t, w.Advance(5*time.Second))
	for _, n := range w.Workers {
		if stats := n.Worker.Stats(); stats.Entities+stats.Ghosts > 0 {
			t.Errorf("worker %d has %d entities and %d ghosts", n.ID, stats.Entities, stats.Ghosts)
		}
	}
}
