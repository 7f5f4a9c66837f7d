package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/throng/throng/internal/wire"
)

// maxJobs limits those that one worker has running.
const maxJobs = 4096

// ErrTimedOut says that a job has given no result in its time. It may have been lost with its worker.
var ErrTimedOut = errors.New("the job timed out")

var errTooManyJobs = errors.New("too many jobs are running")

// work is what a type of job does.
type work struct {
	run    func(ctx context.Context, job any) (result any, err error)
	result reflect.Type
}

// AddJob registers a type of message as a job.
func (d *Definition) AddJob(t, result reflect.Type, run func(ctx context.Context, job any) (any, error)) {
	d.AddMessage(Call, t, nil, nil, nil)
	if m := d.tables[Call].of[t]; m != nil {
		if m.work != nil {
			d.Fail(fmt.Errorf("the job %s has two functions; remove one", t.Name()))
		}
		m.work = &work{run, result}
	}
}

// Start starts a job at the end of the tick. Its timer is all that the entity keeps of it: the result cancels that, and
// without one it fires as a failure. So there is one outcome, wherever the entity has gone and whatever has crashed.
func (e *Entity) Start(job any, timeout time.Duration) (uint32, error) {
	w, calls := e.worker, e.worker.game.tables[Call].of
	m := calls[reflect.TypeOf(job)]
	if m == nil || m.work == nil {
		return 0, w.refuse("unregistered message", fmt.Errorf("%T is not a job; pass its function to throng.OnJob", job))
	}
	if result := calls[m.work.result]; result == nil || result.handlers[e.kind.Type] == nil {
		return 0, w.refuse("unregistered message", fmt.Errorf("a %s does not handle %v; pass its handler to throng.OnCall", e.kind.Name, m.work.result))
	}
	data, err := w.encode(Call, job)
	if err != nil {
		return 0, err
	}
	t, err := e.setTimer(timeout, data)
	if err != nil {
		return 0, err
	}
	t.job, t.unstarted, w.errands = true, true, append(w.errands, e)
	return t.number, nil
}

// Job is work for a driver to run off the tick, and then give to [Worker.Finish].
type Job struct {
	entity  wire.EntityID
	number  uint32
	message []byte
	timeout time.Duration
	work    *work
	value   any

	result       any
	err, mistake error
}

func (w *Worker) startJob(t *timer) {
	m, _, _ := w.decode(Call, t.message) // it was encoded in this tick
	j := &Job{entity: t.entity.id, number: t.number, message: t.message, timeout: w.settings.Duration(int64(t.due - w.tick)), work: m.work}
	// The job keeps the value, so the next message of its type needs another.
	j.value, w.decoded[m.place], t.unstarted = w.decoded[m.place], nil, false
	if w.jobsRunning++; w.jobsRunning > maxJobs {
		j.err = errTooManyJobs
		w.Finish(j)
	} else {
		w.jobs = append(w.jobs, j)
	}
}

// Jobs returns those that have been started since the last call.
func (w *Worker) Jobs() (jobs []*Job) {
	jobs, w.jobs = w.jobs, nil
	return jobs
}

// Run does the work, on any goroutine.
func (j *Job) Run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			j.err, j.mistake = errPanicked, fmt.Errorf("%w in a job: %v\n%s", errPanicked, cause, debug.Stack())
		}
	}()
	if j.result, j.err = j.work.run(ctx, j.value); ctx.Err() != nil {
		j.err = ErrTimedOut
	}
}

// Finish takes a job that has been run, between two Steps.
func (w *Worker) Finish(j *Job) {
	c := call{to: j.entity, job: j.number}
	if w.jobsRunning--; j.mistake != nil {
		_ = w.refuse("panic", j.mistake)
	}
	if c.cause = j.err; j.err == nil {
		c.message, c.cause = w.encode(Call, j.result)
	}
	if c.cause != nil {
		c.message = j.message
	}
	w.enqueue(c)
}
