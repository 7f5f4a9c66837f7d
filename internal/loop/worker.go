package loop

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

const (
	// stopPatience is how long a stop waits for the store, and a drain for its next entity to go.
	stopPatience = 10 * time.Second
	// quietTicks is how long workers that stop together must all be idle, for nothing to be left between them.
	quietTicks = 3
	// quietTime is how long a worker of a cluster must be quiet. By then the others have seen that it is leaving.
	quietTime = 500 * time.Millisecond
	// readTicks is how many ticks after its last one the others must run, to have read all that a worker has sent.
	readTicks = 2
)

// ErrUnsaved ends a stop that the store has kept waiting for too long.
var ErrUnsaved = errors.New("the store did not take the last checkpoint, so the world will resume from an earlier one")

// Core is the questions that the loop asks of a worker.
type Core interface {
	// Empty reports whether the worker has no entities, and no calls to see to.
	Empty() bool
	// Idle reports whether the worker has nothing on its way and nothing unsaved.
	Idle() bool
	// Stranded reports whether the worker has only entities that no other worker can read.
	Stranded() bool
}

// Worker decides for one worker, under one node number. It belongs to one goroutine.
type Worker struct {
	settings *settings.Settings
	self     wire.Node
	core     Core

	// pacer is nil until the worker has started. The count began at first, and has come to tick.
	pacer       *pace.Pacer
	first, tick wire.Tick

	state State
	// deadline is when the worker stops waiting in its present state.
	deadline time.Duration
	// remaining is how many entities a draining worker had when its deadline was set.
	remaining int
	// quiet counts the ticks in a row after which a draining worker was empty, or a stopping worker idle.
	quiet int64
}

// NewWorker returns the decisions for a worker that is running, and has yet to start its count of ticks.
func NewWorker(s *settings.Settings, self wire.Node, core Core) *Worker {
	return &Worker{settings: s, self: self, core: core}
}

// State returns how far the worker has come in leaving.
func (w *Worker) State() State { return w.state }

// Sent follows each tick, once its records have gone to the other nodes and its request to the store.
func (w *Worker) Sent() {
	switch {
	case w.state == Draining && w.core.Empty():
		w.quiet++
	case w.state == Stopping && w.core.Idle():
		w.quiet++
	default:
		w.quiet = 0
	}
}

// Quiet reports whether the workers that stop together with this one need not wait for it.
func (w *Worker) Quiet() bool { return w.state == Done || w.quiet >= quietTicks }

// WorkerFacts is what a driver knows of a worker that has been told to leave.
type WorkerFacts struct {
	// Together says that the whole world is stopping, and OthersQuiet that all its other workers are [Worker.Quiet].
	Together, OthersQuiet bool
	View                  *directory.View
	// Lease is why the worker may not act on its seat, or nil.
	Lease    error
	Entities int
	// Unsent says that the last tick's records are being held back, because the lease is in doubt.
	Unsent bool
	// Untaken is the most bytes of this worker's that any one node has yet to take.
	Untaken int
	// Heard returns the last tick that another worker is known to have run.
	Heard func(wire.Node) wire.Tick
}

// WorkerActions is what a driver must do, in the order of the fields.
type WorkerActions struct {
	// Drain asks the directory to give the worker's cells to others. It is repeated, since a request may be lost.
	Drain bool
	// Stop calls the core's Stop.
	Stop bool
	// Retire calls the core's Retire, and sends the records that this makes.
	Retire bool
}

// Leave is the worker's transition function. From the moment that the worker is told to leave, the driver calls it
// before each attempt at a tick, until the state is [Done]. An error says that the worker is done, but has not saved.
func (w *Worker) Leave(now time.Duration, facts WorkerFacts) (do WorkerActions, _ error) {
	switch w.state {
	case Running, Draining:
		// A drain gets more time for as long as entities keep going.
		if w.state == Running || facts.Entities < w.remaining {
			w.state = Draining
			w.deadline = now + stopPatience
			w.remaining = facts.Entities
		}
		do.Drain = !facts.Together
		if w.cannotDrain(now, facts) {
			w.state = Stopping
			w.deadline = now + stopPatience
			w.quiet = 0
			do.Stop = true
		}
	case Stopping:
		do.Drain = !facts.Together
		if now > w.deadline {
			w.state = Done
			return do, unsaved(facts.Lease)
		}
	case Flushing:
		if now >= w.deadline || w.flushed(facts) {
			w.state = Done
		}
		return do, nil
	case Done:
		return do, nil
	}

	switch {
	case facts.Together && w.Quiet() && facts.OthersQuiet:
		w.state = Done
	case !facts.Together && w.mayRetire(facts):
		w.state = Flushing
		w.deadline = now + flushPatience
		do.Retire = true
	}
	return do, nil
}

// cannotDrain reports whether the worker's remaining entities have nowhere to go but the store.
func (w *Worker) cannotDrain(now time.Duration, facts WorkerFacts) bool {
	if facts.Together || len(facts.View.Staying()) == 0 {
		return true
	}
	return now > w.deadline || w.core.Stranded()
}

// mayRetire reports whether a worker of a cluster has nothing more to say, and will be sent nothing more.
func (w *Worker) mayRetire(facts WorkerFacts) bool {
	if !w.Started() {
		return true
	}
	member := facts.View.Member(w.self)
	if member == nil || !member.Leaving {
		return false
	}
	return w.quiet >= w.settings.Ticks(quietTime) && w.core.Idle() && !facts.Unsent
}

// flushed reports whether the other nodes have taken all that the worker has sent, and the workers that stay have read it.
func (w *Worker) flushed(facts WorkerFacts) bool {
	for _, other := range facts.View.Staying() {
		if other != w.self && facts.Heard(other) < w.tick+readTicks {
			return false
		}
	}
	return facts.Untaken == 0
}

func unsaved(lease error) error {
	if lease != nil {
		return fmt.Errorf("%w because etcd is away, so the world will resume from the last checkpoint", lease)
	}
	return ErrUnsaved
}
