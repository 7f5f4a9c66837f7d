package worker

import (
	"context"
	"encoding/binary"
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

// Start starts a job, if the run is kept. Its timer is all that the entity keeps of it: the result cancels that, and
// without one it fires as a failure. So there is one outcome, wherever the entity has gone and whatever has crashed.
func (e *Entity) Start(job any, timeout time.Duration) (uint32, error) {
	w := e.worker
	calls := e.worker.game.tables[Call].of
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
	return e.setTimer(timeout, &timer{message: data, job: true})
}

// Job is work for a driver to run off the tick, and then give to [Worker.Finish].
type Job struct {
	entity  wire.EntityID
	number  uint32
	message []byte
	timeout time.Duration
	of      *message
	value   any

	result  any
	failure *failure
	mistake error
}

func (w *Worker) startJob(t *timer) {
	m := w.messageOf(t.message)
	// The job keeps the value, so it needs one of its own.
	value := reflect.New(m.goType)
	_, skip := binary.Uvarint(t.message)
	_ = m.codec.Decode(t.message[skip:], value.Elem()) // it was encoded in this run
	j := &Job{entity: t.entity.id, number: t.number, message: t.message, timeout: w.settings.Duration(int64(t.due - w.tick)), of: m, value: value.Interface()}
	w.jobsRunning++
	if w.jobsRunning > maxJobs {
		j.failure = failureOf(w.Decline("too many jobs", errTooManyJobs))
		w.Finish(j)
		return
	}
	w.jobs = append(w.jobs, j)
}

// Jobs returns those that have been started since the last call.
func (w *Worker) Jobs() (jobs []*Job) {
	jobs = w.jobs
	w.jobs = nil
	return jobs
}

// Run does the work, on any goroutine.
func (j *Job) Run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			j.failure = failureOf(ErrPanicked)
			j.mistake = &Panic{Site: "the job " + j.of.name, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	result, err := j.of.work.run(ctx, j.value)
	switch {
	case ctx.Err() != nil:
		j.failure = failureOf(ErrTimedOut)
	case err != nil:
		j.failure = failureOf(err)
	default:
		j.result = result
	}
}

// Finish takes a job that has been run, between two Steps.
func (w *Worker) Finish(j *Job) {
	w.jobsRunning--
	if j.mistake != nil {
		_ = w.refuse("panic", j.mistake)
	}
	c := w.plainCall(j.message)
	c.to = j.entity
	c.job = j.number
	c.failure = j.failure
	if j.failure == nil {
		if result, err := w.encode(Call, j.result); err == nil {
			c.message = result
		} else {
			c.failure = failureOf(err)
		}
	}
	w.enqueue(c)
}

// endJob gives an entity a job's outcome in place of its timer. It reports false if that is postponed.
func (w *Worker) endJob(e *Entity, c *call) (done bool) {
	t := e.timer(c.job)
	if t == nil {
		return true // it has timed out already
	}
	w.touch(e)
	w.timers.remove(t)
	result, err := w.handleCall(e, c, 0)
	if result == postponed {
		w.timers.add(t)
		return false
	}
	if err != nil {
		w.failOwn(e, t.message, err)
	}
	return true
}
