package patches_test

import (
	"fmt"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// hoarderReordered has a number in the place of the first build's Coins.
type hoarderReordered struct {
	throng.Entity
	Gems  int
	Bag   []relicV1
	Coins int
}

// bareWorld is a world with one entity, whose store a test can reach.
type bareWorld struct {
	*sim.World
	t  *testing.T
	db *store.Memory
	id wire.EntityID
}

func newBareWorld[T any, P throng.Embeds[T]](t *testing.T, g *throng.Game, state T) *bareWorld {
	w := &bareWorld{t: t, db: &store.Memory{}}
	g.OnStart(func(world *throng.World) { w.id = wire.EntityID(throng.Spawn[T, P](world, origin, state)) })
	w.start(g)
	return w
}

// start runs a build on what has been saved so far.
func (w *bareWorld) start(g *throng.Game) {
	var err error
	w.World, err = sim.New(worker.DefinitionOf(g), sim.Config{Database: w.db, Checks: true, Report: func(_ string, err error) { w.t.Log(err) }})
	must(w.t, err)
	w.run(90)
}

func (w *bareWorld) run(ticks int) {
	for range ticks {
		must(w.t, w.Step())
	}
}

func (w *bareWorld) entity() *worker.Entity { return w.Workers[0].Worker.Find(w.id) }

// earn gives a hoarder coins, with a checkpoint after each.
func (w *bareWorld) earn(coins int) {
	for range coins {
		must(w.t, w.Step(func(core *worker.Worker) {
			core.RunEntity(w.entity(), func() { worker.StateOf[hoarderV1](w.entity()).Coins++ })
		}))
		w.run(70)
	}
}

// A worker that writes nothing while migrate listens, as when it cannot reach the store, is taken for one that has stopped.
func TestMigrateRewritesAnEntityWithItsChangesWhetherOrNotItsWorkerComesBack(t *testing.T) {
	for _, later := range []int{0, 2} {
		w := newBareWorld(t, build[hoarderV1](), hoarderV1{Bag: make([]relicV1, 600)})
		w.earn(3)
		migration := survey.Migration{Forms: worker.DefinitionOf(build[hoarderReordered]()).Forms, Progress: func(int, int) {}}
		result, err := migration.Run(t.Context(), w.Store)
		must(t, err)
		w.earn(later)

		w.start(build[hoarderReordered]())
		h := worker.StateOf[hoarderReordered](w.entity())
		same(t, "records rewritten, coins and gems", []int{result.Rewritten, h.Coins, h.Gems}, fmt.Sprint([]int{1, 3 + later, 0}))
	}
}
