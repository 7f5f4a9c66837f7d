package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestASpawnInAnotherWorkersCellMovesThereAtOnce(t *testing.T) {
	// An entity that seldom runs does not wait for its next run.
	for _, interval := range []int{1, 255} {
		w := divided(t, newGame(throng.Kind{UpdateInterval: interval}))
		parent := spawn(w, beside(-30), Thing{})
		w.Step(10)
		before := w.Stats()
		child := throng.ID(0)
		throngtest.With(w, parent, func(_ *Thing, tick *throng.Tick) { child = throng.Spawn(tick, beside(30), Thing{Secret: "kept"}) })
		w.Step(1)
		same(t, "entities on each worker", w.Stats().PerWorker, "[51 51]")
		w.Step(10)
		v := view(t, w, child)
		same(t, "handovers, and the child", []any{w.Stats().Handovers - before.Handovers, v.Position(), v.State().Secret}, []any{1, beside(30), "kept"})
	}
}

func TestSpawnHooksRunOnceEachInOrder(t *testing.T) {
	game := newGame(throng.Kind{})
	for _, word := range []string{"first", "second"} {
		throng.OnSpawn(game, func(x *Thing, _ *throng.Tick) { x.note("%s", word) })
	}
	w := throngtest.NewWith(t, game, throngtest.Options{Churn: true})
	id := spawn(w, at(0), Thing{})
	w.Step(10)
	same(t, "the diary", view(t, w, id).State().Diary, "[first second]")

	game = throng.NewGame("test")
	throng.OnSpawn(game, func(*Thing, *throng.Tick) {})
	if !strings.Contains(fmt.Sprint(game.Check()), "Thing cannot be given a spawn hook") {
		t.Errorf("a hook for a kind that is not registered gave %v", game.Check())
	}
}
