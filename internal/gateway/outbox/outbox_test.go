package outbox

import (
	"testing"

	"github.com/throng/throng/internal/build"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/wire"
)

// started returns the workers 1, 2 and 3, in a world that has started.
func started(t *testing.T) *Workers {
	w := New()
	w.SetView(View(1, 1, 2, 3))
	for _, worker := range w.View().Workers {
		w.Add(worker).Latest.Settled = 1
	}
	Equal(t, "the start has finished", w.FinishRecovery(), true)
	return w
}

func TestEachWorkerTakesItsRecordsOnceAndInOrder(t *testing.T) {
	w := started(t)
	w.Broadcast(append(w.Scratch(), "all,"...))
	w.To(2).Records = append(w.To(2).Records, "two,"...)
	w.Broadcast(append(w.Scratch(), "end"...))
	Equal(t, "worker 1's records", string(w.Take(1)), "all,end")
	Equal(t, "worker 2's records", string(w.Take(2)), "all,two,end")
	Equal(t, "worker 2's records again", string(w.Take(2)), "")
}

func TestAWorkerThatIsGoneLosesItsBox(t *testing.T) {
	w := started(t)
	w.Broadcast([]byte("all"))
	w.SetView(View(2, 1, 3))
	Equal(t, "worker 2's box", w.To(2), nil)
	Equal(t, "worker 2's records", string(w.Take(2)), "")
	Equal(t, "worker 3's records", string(w.Take(3)), "all")
	Must(t, w.Check())
}

func TestATickIsReachedWhenTheSlowestWorkerHasToldOfIt(t *testing.T) {
	w := started(t)
	for i, box := range w.All() {
		box.Latest.Tick = wire.Tick(9 - i)
	}
	Equal(t, "tick 7 is reached", w.Reached(7), true)
	Equal(t, "tick 8 is reached", w.Reached(8), false)
}

func TestAWorldWithNoWorkersDoesNotStart(t *testing.T) {
	w := New()
	w.SetView(View(1, 1))
	Equal(t, "the start has finished", w.FinishRecovery(), false)
	Equal(t, "started", w.Started(), false)
	Equal(t, "the worker that is picked", w.Pick(0), 0)
}

func TestARecoveryEndsOnceWhenEveryWorkerHasReported(t *testing.T) {
	w := started(t)
	w.SetView(View(2, 1, 3))
	w.To(1).Latest.Settled = 2
	Equal(t, "finished with one report", w.FinishRecovery(), false)
	Equal(t, "recovering", w.Recovering(), true)
	Equal(t, "started", w.Started(), true)

	w.To(3).Latest.Settled = 2
	Equal(t, "finished with both reports", w.FinishRecovery(), true)
	Equal(t, "finished again", w.FinishRecovery(), false)
	Equal(t, "recovering", w.Recovering(), false)
}

func TestPickPassesOverWorkersThatAreNewOrLeaving(t *testing.T) {
	w := started(t)
	picks := func() [3]wire.Node { return [3]wire.Node{w.Pick(0), w.Pick(1), w.Pick(2)} }
	Equal(t, "with all running", picks(), [3]wire.Node{1, 2, 3})
	w.To(2).Latest.Settled = 0
	Equal(t, "with 2 new", picks(), [3]wire.Node{1, 3, 3})
	w.View().Member(3).Leaving = true
	Equal(t, "with 3 leaving too", picks(), [3]wire.Node{1, 1, 1})
	w.To(1).Latest.Settled = 0
	Equal(t, "with only a leaving worker", picks(), [3]wire.Node{3, 3, 3})
}

func TestACommandGoesToAWorkerWhoseBuildHasIt(t *testing.T) {
	w := started(t)
	ours := &build.Build{Commands: []build.Message{{Message: Schema().Commands[0], Unbound: true}}}
	lacking := build.Between(ours, &build.Build{})
	command := Message(0, "hello")
	w.SetDialect(1, lacking)
	Equal(t, "in place of worker 1", w.PickForCommand(0, command), 2)
	Equal(t, "in place of worker 3", w.PickForCommand(2, command), 3)
	w.SetDialect(2, lacking)
	w.SetDialect(3, lacking)
	Equal(t, "when no worker has it", w.PickForCommand(1, command), 2)
}

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	CheckFinds(t, started, (*Workers).Check, map[string]func(*Workers){
		"is gone":          func(w *Workers) { w.view = View(1, 1, 3) },
		"has two outboxes": func(w *Workers) { w.Add(2) },
		"is recovered":     func(w *Workers) { w.recovered++ },
	})
}
