package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

const (
	// stopPatience is how long a stop waits for the store, and a drain for its next entity to go.
	stopPatience = 10 * time.Second
	// quietTicks is how long the workers of one process must be idle for nothing to be left between them. One of a
	// cluster waits for quietTime, by when the others have seen that it is leaving.
	quietTicks, quietTime = 3, 500 * time.Millisecond
	// startTicks covers the start hook and a restore, which may well take longer than a tick.
	startTicks = 30
)

var errUnsaved = errors.New("the store did not take the last checkpoint, so the world will resume from an earlier one")

// workerLoop ticks a worker. It outlasts the worker, if that loses its place.
type workerLoop struct {
	*Host
	*shift
	// asks are run between two ticks.
	asks  chan func()
	quiet atomic.Int64 // for how many ticks, while it is stopping

	mu     sync.Mutex
	told   workerReport
	paused bool
}

// shift is all that belongs to one node's run.
type shift struct {
	node     *node
	worker   *worker.Worker
	requests chan *store.Request
	replies  chan store.Reply
	// Jobs run until running ends, and come back through finished.
	running  context.Context
	finished chan *worker.Job

	zero        time.Time
	pacer       *pace.Pacer
	beats       []pace.Beat
	first, tick wire.Tick
	phaseBegan  time.Time
	// unsent is the last tick, while its records wait for a lease that is in doubt.
	unsent *link.Beat

	settled       uint64
	reported      time.Time
	reportedAfter time.Duration // of work
	// cut is when the checkpoint that is out was cut, if it is a whole one.
	cut time.Time

	// It drains until there is nobody to drain to, and then it stops. remaining is the entities that it had when deadline was set.
	deadline  time.Time
	remaining int
	stopping  bool
}

// serve runs a worker until stop has ended and all is saved, or until it fails or loses its place.
func (l *workerLoop) serve(stop context.Context, n *node) error {
	l.shift = &shift{node: n, requests: make(chan *store.Request, 1), replies: make(chan store.Reply, 1), zero: time.Now()}
	l.worker = worker.New(l.game, worker.Config{
		ID: n.Node, Seed: rand.Uint64(), Layouts: n.opened.Layouts, Upgraded: n.opened.Upgrades, Meets: l.cluster != nil, Ephemeral: l.keeper.ephemeral,
		Report: l.troubles.mistake, Warn: l.troubles.refusal, Ended: l.endPhase,
	})
	l.update(func(r *workerReport) { *r = workerReport{ID: n.Node, Former: r.former(), Saved: l.zero} })
	if l.cluster != nil {
		defer l.update(func(r *workerReport) { *r = workerReport{Former: r.former()} })
	}
	defer l.keeper.oldest.CompareAndSwap(n, nil)
	if l.cluster == nil {
		defer l.quiet.Store(quietTicks) // so that if it fails, the process's other workers do not wait for it
	}
	running, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	l.running, l.finished = running, make(chan *worker.Job)
	requests := l.requests
	replies := l.replies
	go func() { fail(l.keeper.write(running, n, requests, replies)) }()

	for timer := time.NewTimer(0); running.Err() == nil; {
		select {
		case ask := <-l.asks:
			ask()
			continue
		case job := <-l.finished:
			l.worker.Finish(job)
			continue
		case <-timer.C:
		}
		if stop.Err() != nil {
			if done, err := l.wind(); done {
				return err
			}
		}
		wait, err := l.advance()
		if err != nil {
			return err
		}
		timer.Reset(wait)
	}
	return context.Cause(running)
}

func (l *workerLoop) update(change func(*workerReport)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.told)
}

// advance runs the next tick if it may, and returns how long to wait before trying again.
func (l *workerLoop) advance() (wait time.Duration, _ error) {
	const soon = 5 * time.Millisecond
	view, err := l.node.look()
	l.setPaused(errors.Is(err, directory.ErrLapsed))
	if errors.Is(err, directory.ErrLapsed) {
		return soon, nil
	}
	if err != nil || l.pacer == nil && !l.begin(view) {
		return soon, err
	}
	if l.unsent != nil {
		l.finish(view, l.unsent)
	}
	l.beats = l.beats[:0]
	for m, pipe := range l.node.others(view) {
		if beat := pipe.Heard(); !m.Gateway && beat.Heard.IsZero() {
			l.beats = append(l.beats, pace.Beat{})
		} else if !m.Gateway {
			l.beats = append(l.beats, pace.Beat{Tick: beat.Tick, UTC: beat.UTC, Due: beat.Due.Sub(l.zero), Heard: max(1, beat.Heard.Sub(l.zero))})
		}
	}
	at := time.Now()
	now := at.Sub(l.zero)
	due, slipped := l.pacer.Due(now, l.tick+1, l.beats)
	if slipped > l.game.Settings.Duration(1) && l.tick > l.first+startTicks {
		l.troubles.warn("world ran slow", "ticks are late, so the world is running slow", "behind", slipped.Round(time.Millisecond))
	}
	if due > now {
		return due - now, nil
	}
	// Workers that each waited for the other to take its records would wait for ever.
	if !l.stopping && (l.pacer.Waits(now, l.tick+1, l.beats) || l.node.Congested()) && !l.node.Awaited() {
		if now-due > l.game.Settings.Duration(1) && l.cluster != nil {
			l.troubles.warn("waiting for a node", "this worker is waiting for a node that is behind; /api/stats has each one's tick")
		}
		return soon, nil
	}
	var oldest *pace.Beat
	if view.Workers[0] != l.node.Node {
		oldest = &l.beats[0]
	}
	// This machine's calendar may have been set since zero.
	return 0, l.step(view, &link.Beat{Tick: l.tick + 1, UTC: l.pacer.UTC(at.Round(0).Add(-now), due, oldest), Due: l.zero.Add(due)})
}

// begin starts the count from the furthest tick that any node has reached, once all have said.
func (l *workerLoop) begin(view *directory.View) bool {
	tick := l.node.opened.Tick
	for _, pipe := range l.node.others(view) {
		reached, connected := pipe.Reached()
		tick = max(tick, reached)
		if !connected {
			return false
		}
	}
	l.first, l.tick, l.pacer = tick, tick, pace.New(&l.game.Settings, tick, time.Since(l.zero))
	return true
}

func (l *workerLoop) setPaused(paused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if paused && !l.paused {
		l.troubles.warn("lease lapsed", "the lease cannot be renewed, so this worker stands still until it can")
	} else if l.paused && !paused {
		l.log.Info("etcd answers again")
	}
	l.paused = paused
}

func (l *workerLoop) step(view *directory.View, beat *link.Beat) error {
	n := l.node
	w := l.worker
	start := time.Now()
	for m, pipe := range n.others(view) {
		records, build := pipe.Take()
		if build != nil {
			w.Meet(m.Node, build)
		}
		w.Receive(m.Node, records)
	}
	select {
	case reply := <-l.replies:
		w.Reply(reply)
		if !l.cut.IsZero() {
			l.update(func(r *workerReport) { r.Saved = l.cut })
		}
	default:
	}
	w.SetView(view)
	l.tick = beat.Tick
	l.phaseBegan = start
	l.unsent = beat
	if err := errors.Join(w.Step(beat.Tick, beat.UTC), w.Failure()); err != nil {
		return err
	}
	// It may have been frozen in the tick, for long enough to be given up.
	if n.Check() == nil {
		l.finish(view, beat)
	}
	l.update(func(r *workerReport) { r.Busy += time.Since(start) })
	return nil
}

// finish lets the others and the store have what a tick has made.
func (l *workerLoop) finish(view *directory.View, beat *link.Beat) {
	w := l.worker
	now := time.Now()
	if request := w.Request(); request != nil {
		l.cut = (time.Time{})
		if request.Whole {
			l.cut = now
		}
		l.requests <- request // there is one at a time, so this never waits
	}
	// The counts are out before the gateway can say that the world is ready.
	if now.Sub(l.reported) >= directory.ReportEvery || w.Settled() != l.settled {
		l.publish(view, now)
	}
	l.send(view, beat)
	for _, job := range w.Jobs() {
		go runJob(l.running, job, l.finished)
	}
	l.endPhase("send")
	l.update(func(r *workerReport) { r.Tick = beat.Tick })
	l.unsent, l.settled = nil, w.Settled()
	l.countQuiet()
}

func runJob(ctx context.Context, job *worker.Job, finished chan<- *worker.Job) {
	job.Run(ctx)
	select {
	case finished <- job:
	case <-ctx.Done():
	}
}

func (l *workerLoop) send(view *directory.View, beat *link.Beat) {
	l.node.Tick.Store(int64(l.tick))
	for m, pipe := range l.node.others(view) {
		pipe.Post(l.worker.Output(m.Node), beat)
	}
}

func (l *workerLoop) endPhase(phase worker.Phase) {
	now := time.Now()
	l.metrics.observe(string(phase), now.Sub(l.phaseBegan))
	l.phaseBegan = now
}

func (l *workerLoop) publish(view *directory.View, now time.Time) {
	w, busy := l.worker, l.told.Busy // only this goroutine writes it
	if len(view.Workers) > 1 {
		l.node.Report(w.Costs(busy - l.reportedAfter))
	}
	upgraded, failure := w.Upgraded()
	if failure != nil {
		l.stop(failure)
	}
	ready := upgraded && w.Settled() > 0
	stats := w.Stats().Clone()
	cells := w.Census()
	l.update(func(r *workerReport) {
		r.Stats, r.Cells, r.CellCount, r.Waiting, r.Ready = stats, cells, len(cells), l.node.Waiting(), ready && l.deadline.IsZero()
	})
	l.reported = now
	l.reportedAfter = busy
	if view.Workers[0] == l.node.Node {
		l.keeper.oldest.Store(l.node)
	}
	if l.front == nil && ready {
		l.becomeReady()
	}
}

func (l *workerLoop) countQuiet() {
	if w := l.worker; l.stopping && w.Idle() || !l.stopping && !l.deadline.IsZero() && w.Empty() {
		l.quiet.Add(1)
	} else {
		l.quiet.Store(0)
	}
}

// wind takes a stop one step further, and reports whether it is complete.
func (l *workerLoop) wind() (done bool, _ error) {
	n, w, view := l.node, l.worker, l.node.View()
	if entities := w.Stats().Entities; l.deadline.IsZero() || !l.stopping && entities < l.remaining {
		l.deadline = time.Now().Add(stopPatience)
		l.remaining = entities
	}
	if l.cluster != nil {
		n.Drain()
	}
	if overdue := time.Now().After(l.deadline); !l.stopping && (l.cluster == nil || len(view.Staying()) == 0 || overdue || w.Stranded()) {
		// What has not been handed over is saved, and comes back on another worker.
		l.stopping = true
		l.deadline = time.Now().Add(stopPatience)
		l.quiet.Store(0)
		w.Stop()
	} else if err := n.Check(); overdue && err != nil {
		return true, fmt.Errorf("%w because etcd is away, so the world will resume from the last checkpoint", err)
	} else if overdue {
		return true, errUnsaved
	}
	if l.cluster == nil {
		return !slices.ContainsFunc(l.loops, func(other *workerLoop) bool { return other.quiet.Load() < quietTicks }), nil
	}
	if m := view.Member(n.Node); l.pacer != nil && (m == nil || !m.Leaving || l.quiet.Load() < l.game.Settings.Ticks(quietTime) || !w.Idle() || l.unsent != nil) {
		return false, nil
	}
	w.Retire()
	l.send(view, nil)
	n.flush(l.tick + 2)
	return true, nil
}
