package mishaps_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

type (
	// Board has each of its entities ride the one before, and Scatter has them all get off and go somewhere.
	Board   struct{ Stack []throng.ID }
	Scatter struct {
		Stack []throng.ID
		To    throng.Vec3
	}
)

// stacked returns a world in which a client watches some chests that ride each other. The first is at the bottom.
func stacked(t *testing.T, height int) (w *throngtest.World, watcher *throngtest.Client, stack []throng.ID) {
	game, _ := chests()
	throng.OnTransaction(game, func(t *throng.Transaction, m Board) error {
		for i, id := range m.Stack[1:] {
			rider, _ := throng.Member[Chest](t, id)
			if err := rider.Attach(m.Stack[i]); err != nil {
				return err
			}
		}
		return nil
	})
	throng.OnTransaction(game, func(t *throng.Transaction, m Scatter) error {
		for _, id := range m.Stack {
			chest, _ := throng.Member[Chest](t, id)
			chest.Teleport(m.To)
		}
		return nil
	})
	w = throngtest.New(t, game)
	watcher = w.Join("watcher", throngtest.Link{})
	w.Do(func(w *throng.World) {
		for range height {
			stack = append(stack, throng.Spawn(w, throng.Vec3{X: 1, Z: 1}, Chest{}))
		}
		_ = w.Transact(Board{stack}, stack...)
	})
	w.Run(time.Second)
	return w, watcher, stack
}

func TestARiderThatGetsOffAndGoesLeavesBeforeItsMount(t *testing.T) {
	w, watcher, stack := stacked(t, 3)
	watcher.OnLeave = func(gone *client.Entity) {
		for e := range watcher.Entities() {
			if e.Mount() == gone {
				t.Errorf("entity %d has left from under entity %d", gone.ID(), e.ID())
			}
		}
	}
	w.Do(func(w *throng.World) { _ = w.Transact(Scatter{stack, throng.Vec3{X: 5000}}, stack...) })
	w.Run(3 * time.Second)
	if watcher.Len() != 0 {
		t.Errorf("the client still holds %d", watcher.Len())
	}
}

func TestAStackThatLeavesAndComesStraightBackIsHeldWhole(t *testing.T) {
	for height := 3; height <= 5; height++ {
		w, watcher, stack := stacked(t, height)
		for range 3 {
			for _, to := range []throng.Vec3{{X: 5000}, {X: 1, Z: 1}} {
				throngtest.With(w, stack[0], func(c *Chest, _ *throng.Tick) { c.Teleport(to) })
			}
			w.Run(time.Second)
		}
		changes := 0
		watcher.OnLeave = func(*client.Entity) { changes++ }
		w.Run(time.Second)
		if watcher.Len() != height || changes > 0 {
			t.Errorf("of %d, the client holds %d, and %d leave though nothing moves", height, watcher.Len(), changes)
		}
	}
}
