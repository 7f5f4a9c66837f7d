package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
)

// maxJobs limits the jobs that one worker has running.
const maxJobs = 4096

var errTooManyJobs = errors.New("too many jobs are running")

// jobs gives the driver the work that entities want done off the tick, and turns each result into a call. It does no work itself.
//
// A job's timer is all that its entity keeps of it. The result cancels the timer, and without a result the timer fires as a failure.
// So there is one outcome, wherever the entity has gone and whatever has crashed.
type jobs struct {
	builds     *builds.Builds
	clock      *clock.Clock
	delivery   *delivery
	faults     *faults.Log
	game       *Definition
	handlers   *handlers
	population *population
	router     *calls.Router
	timers     *timers

	// started are the jobs that the driver has yet to take.
	started []*Job
	running int
}

// Job is work for a driver to run off the tick, and then give to [Worker.Finish].
type Job struct {
	entity  wire.EntityID
	number  uint32
	name    string
	message []byte
	timeout time.Duration
	work    func(ctx context.Context, job any) (result any, err error)
	value   any

	result  any
	failure *game.Failure
	panic   *Panic
}

// Run does the work, on any goroutine.
func (j *Job) Run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			j.failure = game.FailureOf(game.ErrPanicked)
			j.panic = &Panic{Site: "the job " + j.name, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	result, err := j.work(ctx, j.value)
	switch {
	case ctx.Err() != nil:
		j.failure = game.FailureOf(game.ErrTimedOut)
	case err != nil:
		j.failure = game.FailureOf(err)
	default:
		j.result = result
	}
}

// Start starts a job if the run is kept, and returns the number of the job's timer.
func (e *Entity) Start(job any, timeout time.Duration) (uint32, error) {
	return e.worker.jobs.start(e, job, timeout)
}

func (js *jobs) start(e *Entity, job any, timeout time.Duration) (uint32, error) {
	m := js.game.Message(game.Call, reflect.TypeOf(job))
	if m == nil || js.game.codeOf(m).job == nil {
		return 0, js.faults.Refuse("unregistered message", fmt.Errorf("%T is not a job; pass its function to throng.OnJob", job))
	}
	resultType := js.game.codeOf(m).jobResult
	if result := js.game.Message(game.Call, resultType); result == nil || !result.HandledBy(e.kind.Type) {
		return 0, js.faults.Refuse("unregistered message", fmt.Errorf("a %s does not handle %v; pass its handler to throng.OnCall", e.kind.Name, resultType))
	}
	data, err := js.handlers.encode(game.Call, job)
	if err != nil {
		return 0, err
	}
	return js.timers.set(&timer{entity: e, message: data, job: true}, timeout)
}

// launch follows the keeping of the run that has set a job's timer.
func (js *jobs) launch(t *timer) {
	m := js.builds.TypeOf(t.message)
	// The job keeps the value, so it needs one of its own.
	value := reflect.New(m.GoType)
	_ = m.Codec.Decode(js.builds.ToStored(t.message).Data, value.Elem()) // this run has just encoded it
	j := &Job{
		entity:  t.entity.id,
		number:  t.number,
		name:    m.Name,
		message: t.message,
		timeout: js.clock.Settings.Duration(int64(t.due - js.clock.Tick)),
		work:    js.game.codeOf(m).job,
		value:   value.Interface(),
	}
	js.running++
	if js.running > maxJobs {
		j.failure = game.FailureOf(js.faults.Decline("too many jobs", errTooManyJobs))
		js.finish(j)
		return
	}
	js.started = append(js.started, j)
}

func (js *jobs) takeStarted() (started []*Job) {
	started = js.started
	js.started = nil
	return started
}

func (js *jobs) anyRunning() bool { return js.running > 0 }

// finish sends a job's outcome to its entity, wherever that now is.
func (js *jobs) finish(j *Job) {
	js.running--
	if j.panic != nil {
		_ = js.faults.Refuse("panic", j.panic)
	}
	c := js.router.Make(j.message)
	c.To = j.entity
	c.Job = j.number
	c.Failure = j.failure
	if j.failure == nil {
		if result, err := js.handlers.encode(game.Call, j.result); err == nil {
			c.Message = result
		} else {
			c.Failure = game.FailureOf(err)
		}
	}
	js.router.Enqueue(c)
}

// deliver gives an entity a job's outcome in place of the job's timer. It reports false if the handler is postponed.
func (js *jobs) deliver(e *Entity, c *calls.Call) (done bool) {
	t := e.timer(c.Job)
	if t == nil {
		return true // the job has timed out already
	}
	js.population.touch(e)
	js.timers.remove(t)
	result := js.handlers.handleCall(e, c, 0)
	if result.outcome == postponed {
		js.timers.add(t)
		return false
	}
	if result.err != nil {
		js.delivery.failOwn(e, t.message, result.err)
	}
	return true
}

func (js *jobs) check() error {
	if js.running < len(js.started) || js.running > maxJobs {
		return fmt.Errorf("%d jobs are counted as running, and %d have yet to be taken", js.running, len(js.started))
	}
	return nil
}
