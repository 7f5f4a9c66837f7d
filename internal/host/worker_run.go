package host

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// workerRun is a worker's run as one node. It belongs to the loop's goroutine.
type workerRun struct {
	*workerLoop
	node      *node.Node
	worker    *worker.Worker
	decisions *loop.Worker
	// zero is where the clock that decisions goes by begins.
	zero time.Time

	// The store gets one request at a time.
	requests chan *store.Request
	replies  chan store.Reply
	// cutAt is when the checkpoint that is out was cut, if it is a whole one.
	cutAt time.Time

	// Jobs run until running ends, and come back through finished.
	running  context.Context
	finished chan *worker.Job

	beats      []pace.Beat
	phaseBegan time.Time
	// unsent is the last tick, while its records wait for a lease that is in doubt.
	unsent *link.Beat

	// The worker's counts were last published at publishedAt, when it had been busy for publishedBusy.
	publishedAt   time.Time
	publishedBusy time.Duration
	// settled is the worker's Settled as of its last tick.
	settled uint64
}

// serve runs a worker until stop has ended and all is saved, or until it fails or loses its place.
func (l *workerLoop) serve(stop context.Context, n *node.Node) error {
	running, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	r := l.newRun(running, n)
	l.updateReport(func(report *admin.WorkerReport) {
		*report = admin.WorkerReport{ID: n.Node, Former: report.AsFormer(), Saved: r.zero}
	})
	if l.alone {
		defer l.quiet.Store(true) // so that if it fails, the process's other workers do not wait for it
	} else {
		defer l.updateReport(func(report *admin.WorkerReport) { *report = admin.WorkerReport{Former: report.AsFormer()} })
	}
	defer l.backend.DropUpkeep(n)
	go func() { fail(l.backend.Write(running, n, r.requests, r.replies)) }()
	return r.turn(stop)
}

func (l *workerLoop) newRun(running context.Context, n *node.Node) *workerRun {
	r := &workerRun{
		workerLoop: l,
		node:       n,
		zero:       time.Now(),
		requests:   make(chan *store.Request, 1),
		replies:    make(chan store.Reply, 1),
		running:    running,
		finished:   make(chan *worker.Job),
	}
	r.worker = worker.New(l.game, worker.Config{
		ID:        n.Node,
		Seed:      rand.Uint64(),
		Layouts:   n.Opened.Layouts,
		Upgraded:  n.Opened.Upgrades,
		Meets:     !l.alone,
		Ephemeral: l.backend.Ephemeral,
		Report:    l.faults.Mistake,
		Warn:      l.faults.Refusal,
		Ended:     r.endPhase,
	})
	r.decisions = loop.NewWorker(&l.game.Settings, n.Node, r.worker)
	return r
}

// turn is the loop itself. Between two ticks, it answers operators and takes back the jobs that have finished.
func (r *workerRun) turn(stop context.Context) error {
	timer := time.NewTimer(0)
	for r.running.Err() == nil {
		select {
		case ask := <-r.asks:
			ask(r.worker)
			continue
		case job := <-r.finished:
			r.worker.Finish(job)
			continue
		case <-timer.C:
		}
		if stop.Err() != nil {
			err := r.leave(r.node.View())
			flush(r.node, r.decisions.State, func(view *directory.View) { err = r.leave(view) })
			if r.decisions.State() == loop.Done {
				return err
			}
		}
		wait, err := r.advance()
		if err != nil {
			return err
		}
		timer.Reset(wait)
	}
	return context.Cause(r.running)
}

// leave takes the worker one step towards leaving.
func (r *workerRun) leave(view *directory.View) error {
	do, err := r.decisions.Leave(time.Since(r.zero), loop.WorkerFacts{
		Together:    r.alone,
		OthersQuiet: r.othersQuiet(),
		View:        view,
		Lease:       r.node.Check(),
		Entities:    r.worker.Stats().Entities,
		Unsent:      r.unsent != nil,
		Untaken:     r.node.Waiting(),
		Heard:       func(other wire.Node) wire.Tick { return r.node.Pipe(other).Heard().Tick },
	})
	if do.Drain {
		r.node.Drain()
	}
	if do.Stop {
		r.worker.Stop()
	}
	if do.Retire {
		r.worker.Retire()
		r.post(view, nil)
	}
	return err
}

// advance runs the next tick if it may, and returns how long to wait before trying again.
func (r *workerRun) advance() (wait time.Duration, _ error) {
	view, err := r.node.Look()
	lapsed := errors.Is(err, directory.ErrLapsed)
	r.setPaused(lapsed)
	if lapsed {
		return loop.Retry, nil
	}
	if err != nil {
		return 0, err
	}
	if !r.decisions.Started() {
		started := r.decisions.Start(time.Since(r.zero), r.node.Opened.Tick, r.peers(view))
		if !started {
			return loop.Retry, nil
		}
	}
	if r.unsent != nil {
		r.send(view)
	}

	r.hearBeats(view)
	at := time.Now()
	now := at.Sub(r.zero)
	turn := r.decisions.Pace(now, loop.Links{Beats: r.beats, Congested: r.node.Congested(), Awaited: r.node.Awaited()})
	if turn.Slipped > 0 {
		r.faults.Warn("world ran slow", "ticks are late, so the world is running slow", "behind", turn.Slipped.Round(time.Millisecond))
	}
	if turn.HeldUp && !r.alone {
		r.faults.Warn("waiting for a node", "this worker is waiting for a node that is behind; /api/stats has each one's tick")
	}
	if turn.Wait > 0 {
		return turn.Wait, nil
	}
	// This machine's calendar may have been set since zero, so zero's date is worked out afresh.
	calendarZero := at.Round(0).Add(-now)
	utc := r.decisions.UTC(calendarZero, turn.Due, view, r.beats)
	return 0, r.step(view, &link.Beat{Tick: turn.Tick, UTC: utc, Due: r.zero.Add(turn.Due)})
}

func (r *workerRun) peers(view *directory.View) (peers []loop.Peer) {
	for _, pipe := range r.node.Others(view) {
		reached, connected := pipe.Reached()
		peers = append(peers, loop.Peer{Connected: connected, Reached: reached})
	}
	return peers
}

// hearBeats fills beats with each other worker's last tick, on this run's clock.
func (r *workerRun) hearBeats(view *directory.View) {
	r.beats = r.beats[:0]
	for member, pipe := range r.node.Others(view) {
		if member.Gateway {
			continue
		}
		var beat pace.Beat
		if last := pipe.Heard(); !last.Heard.IsZero() {
			beat = pace.Beat{Tick: last.Tick, UTC: last.UTC, Due: last.Due.Sub(r.zero), Heard: max(1, last.Heard.Sub(r.zero))}
		}
		r.beats = append(r.beats, beat)
	}
}

// step gives the worker all that has come, and runs one tick.
func (r *workerRun) step(view *directory.View, beat *link.Beat) error {
	w := r.worker
	start := time.Now()
	for member, pipe := range r.node.Others(view) {
		records, build := pipe.Take()
		if build != nil {
			w.Meet(member.Node, build)
		}
		w.Receive(member.Node, records)
	}
	select {
	case reply := <-r.replies:
		w.Reply(reply)
		if !r.cutAt.IsZero() {
			r.updateReport(func(report *admin.WorkerReport) { report.Saved = r.cutAt })
		}
	default:
	}
	w.SetView(view)
	r.phaseBegan = start
	r.unsent = beat
	err := w.Step(beat.Tick, beat.UTC)
	if err := errors.Join(err, w.Failure()); err != nil {
		return err
	}
	// The process may have been frozen in the tick, for long enough to be given up.
	if r.node.Check() == nil {
		r.send(view)
	}
	r.updateReport(func(report *admin.WorkerReport) { report.Busy += time.Since(start) })
	return nil
}

// send lets the other nodes and the store have what the unsent tick has made, and starts its jobs.
func (r *workerRun) send(view *directory.View) {
	w := r.worker
	beat := r.unsent
	now := time.Now()
	if request := w.Request(); request != nil {
		r.cutAt = time.Time{}
		if request.Whole {
			r.cutAt = now
		}
		r.requests <- request // there is one at a time, so this never waits
	}
	// The counts are out before the gateway can say that the world is ready.
	if now.Sub(r.publishedAt) >= directory.ReportEvery || w.Settled() != r.settled {
		r.publish(view, now)
	}
	r.post(view, beat)
	for _, job := range w.Jobs() {
		go runJob(r.running, job, r.finished)
	}
	r.endPhase("send")
	r.updateReport(func(report *admin.WorkerReport) { report.Tick = beat.Tick })
	r.unsent = nil
	r.settled = w.Settled()
	r.decisions.Sent()
	r.quiet.Store(r.decisions.Quiet())
}

// post puts the worker's records on its links, with a beat unless that is nil.
func (r *workerRun) post(view *directory.View, beat *link.Beat) {
	r.node.Tick.Store(int64(r.decisions.Tick()))
	for member, pipe := range r.node.Others(view) {
		pipe.Post(r.worker.Output(member.Node), beat)
	}
}

func runJob(ctx context.Context, job *worker.Job, finished chan<- *worker.Job) {
	job.Run(ctx)
	select {
	case finished <- job:
	case <-ctx.Done():
	}
}

func (r *workerRun) endPhase(phase worker.Phase) {
	now := time.Now()
	r.phases.Observe(string(phase), now.Sub(r.phaseBegan))
	r.phaseBegan = now
}

// publish tells the directory what the worker's cells cost, and tells operators how the worker is.
func (r *workerRun) publish(view *directory.View, now time.Time) {
	w := r.worker
	busy := r.Report().Busy
	if len(view.Workers) > 1 {
		r.node.Report(w.Costs(busy - r.publishedBusy))
	}
	r.publishedAt = now
	r.publishedBusy = busy

	upgraded, failure := w.Upgraded()
	if failure != nil {
		r.fail(failure)
	}
	ready := upgraded && w.Settled() > 0
	stats := w.Stats().Clone()
	cells := w.Census()
	r.updateReport(func(report *admin.WorkerReport) {
		report.Stats = stats
		report.Cells = cells
		report.CellCount = len(cells)
		report.Waiting = r.node.Waiting()
		report.Ready = ready && r.decisions.State() == loop.Running
	})
	if view.Workers[0] == r.node.Node {
		r.backend.TakeUpkeep(r.node)
	}
	// A process that has a gateway is ready when that is.
	if !r.alone && ready {
		r.ready()
	}
}
