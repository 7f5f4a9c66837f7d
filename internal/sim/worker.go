package sim

import (
	"context"
	"slices"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// workerRun is what the simulator keeps to drive one worker.
type workerRun struct {
	decisions *loop.Worker
	// stored is the tick that the store had reached when the worker got its number.
	stored wire.Tick
	// renewed is when the worker last renewed its lease, and busyUntil when its last tick ends.
	renewed, busyUntil time.Duration

	// beat is the tick that is running, or the last one. beats has the other workers' last ticks.
	beat  pace.Beat
	beats []pace.Beat
	// step runs the tick of beat, with hooks. They are kept so that a tick allocates nothing.
	step  func()
	hooks []func()
}

// startWorker has a new worker try to start its count of ticks. It is called before the clock moves on to the next tick.
func (w *World) startWorker(n *Node) {
	r := &n.asWorker
	if r.decisions.Started() || n.Stalled || w.isolated(n) {
		return
	}
	var peers []loop.Peer
	for _, member := range w.look(n).Members {
		if member.Node != n.ID {
			peers = append(peers, w.greet(member.Node))
		}
	}
	r.decisions.Start(w.Settings.Duration(w.ticks), r.stored, peers)
}

// greet returns what a new worker learns by trying to connect to a node.
func (w *World) greet(id wire.Node) loop.Peer {
	for _, n := range slices.Concat(w.Workers, w.Gateways) {
		if n.ID != id || n.Stalled || w.isolated(n) {
			continue
		}
		if n.Worker == nil {
			return loop.Peer{Connected: true, Reached: n.Gateway.Tick()}
		}
		return loop.Peer{Connected: true, Reached: n.asWorker.decisions.Tick()}
	}
	return loop.Peer{}
}

// stepWorker runs all the ticks that a worker's loop allows now. The first of them calls do.
func (w *World) stepWorker(n *Node, do []func(*worker.Worker)) {
	r := &n.asWorker
	if n.seat.Check() != nil {
		w.Crash(n)
		return
	}
	if n.Stalled {
		return
	}
	if !w.isolated(n) {
		w.renew(n)
	}
	if !r.decisions.Started() || !n.listening() {
		return
	}
	n.Worker.SetView(w.look(n))
	r.hooks = r.hooks[:0]
	for _, hook := range do {
		r.hooks = append(r.hooks, func() { hook(n.Worker) })
	}
	w.hearBeats(n)
	for r.busyUntil <= w.now && w.takeTurn(n) {
		if w.config.Measure != nil {
			w.config.Measure(n, r.step)
		} else {
			r.step()
		}
		w.post(n, &r.beat)
		r.decisions.Sent()
		r.hooks = r.hooks[:0]
		r.busyUntil = w.now + n.TickCost
	}
}

// renew tells the directory, every so often, that a worker is alive and what its cells cost.
func (w *World) renew(n *Node) {
	if w.now-n.asWorker.renewed < directory.ReportEvery {
		return
	}
	var costs []directory.Cost
	if len(w.Workers) > 1 {
		costs = n.Worker.Costs(0)
	}
	n.seat.Report(costs)
	n.asWorker.renewed = w.now
}

// hearBeats fills a worker's beats with each other worker's last tick.
func (w *World) hearBeats(n *Node) {
	r := &n.asWorker
	r.beats = r.beats[:0]
	for _, other := range n.view.Workers {
		if other != n.ID {
			r.beats = append(r.beats, n.line(other).hear(w.now))
		}
	}
}

// takeTurn reports whether a worker's next tick runs now, and if so makes that its beat.
func (w *World) takeTurn(n *Node) bool {
	r := &n.asWorker
	turn := r.decisions.Pace(w.now, loop.Links{Beats: r.beats})
	if turn.Wait > 0 {
		return false
	}
	// A worker that started later than the world rounds its ticks' times differently, by a nanosecond.
	due := w.Settings.Duration(w.Settings.Ticks(turn.Due))
	r.beat = pace.Beat{Tick: turn.Tick, Due: due, UTC: r.decisions.UTC(w.config.Start, due, n.view, r.beats)}
	return true
}

func (w *World) tickWorker(n *Node) {
	r := &n.asWorker
	for _, l := range n.lines {
		l.deliver(w.now, n.Worker.Receive)
	}
	w.fail(n.Worker.Step(r.beat.Tick, r.beat.UTC, r.hooks...))
	for _, job := range n.Worker.Jobs() {
		job.Run(context.Background())
		n.Worker.Finish(job)
	}
}

// post puts a worker's records on its lines. The other workers also get a beat, unless that is nil.
func (w *World) post(n *Node, beat *pace.Beat) {
	for _, to := range w.Workers {
		if to != n {
			w.carry(n, to, n.Worker.Output(to.ID), beat)
		}
	}
	for _, to := range w.Gateways {
		w.carry(n, to, n.Worker.Output(to.ID), nil)
	}
}

// leaveWorker takes a worker one step towards leaving.
func (w *World) leaveWorker(n *Node) {
	if !n.leaving || n.Stalled {
		return
	}
	decisions := n.asWorker.decisions
	busy := func(other *Node) bool { return other != n && !other.asWorker.decisions.Quiet() }
	do, unsaved := decisions.Leave(w.now, loop.WorkerFacts{
		Together:    w.together,
		OthersQuiet: !slices.ContainsFunc(w.Workers, busy),
		View:        w.look(n),
		Lease:       n.seat.Check(),
		Entities:    n.Worker.Stats().Entities,
		Untaken:     w.untaken(n),
		Heard:       func(other wire.Node) wire.Tick { return n.line(other).hear(w.now).Tick },
	})
	if do.Drain && !w.isolated(n) {
		n.seat.Drain()
	}
	if do.Stop {
		n.Worker.Stop()
	}
	if do.Retire {
		n.Worker.Retire()
		w.post(n, nil)
	}
	switch {
	case w.together:
		w.fail(unsaved)
	case decisions.State() == loop.Done:
		w.depart(n, unsaved != nil)
	}
}
