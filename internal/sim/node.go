package sim

import (
	"context"
	"slices"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Node is a worker or a gateway.
type Node struct {
	ID      wire.Node
	Worker  *worker.Worker
	Gateway *gateway.Gateway
	// Game is the build that it runs.
	Game *worker.Definition
	// Stalled stops it, as a long pause would. A worker makes up the ticks afterwards, if its lease has lasted.
	Stalled bool
	// Waiting stops a gateway too, but it keeps its lease.
	Waiting bool

	build *build.Build
	seat  directory.Seat
	// A node that is draining has been empty for some ticks, and at last has retired.
	draining, retired bool
	// stopped says that it has entities which no other worker can read, and is saving those.
	stopped bool
	empty   int
	lines   []*line
	ends    []*End
	ticks   int64
	// renewed is when a worker last renewed its lease.
	renewed time.Duration
	step    func()
	hooks   []func()

	request           *store.Request
	writeEnds         time.Duration
	writing           bool
	applied, answered bool
}

// Draining reports whether the node has been told to leave.
func (n *Node) Draining() bool { return n.draining }

func (n *Node) meet(other *Node) {
	if n.Worker != nil {
		n.Worker.Meet(other.ID, other.build)
	} else if other.Worker != nil {
		n.Gateway.Meet(other.ID, other.build)
	}
}

func (w *World) isolated(n *Node) bool { return w.config.Faults != nil && w.config.Faults.Isolated(n) }

// listen gives a gateway its clients' packets, and the workers what comes of them.
func (w *World) listen(n *Node) {
	if n.seat.Check() != nil {
		w.Crash(n)
		return
	}
	if n.Stalled {
		return
	}
	if !w.isolated(n) {
		n.seat.Report(nil)
		n.Gateway.SetView(w.Directory.View())
	}
	if n.Waiting {
		return
	}
	n.ends = slices.DeleteFunc(n.ends, func(e *End) bool { return e.Dropped != "" })
	for _, e := range n.ends {
		for p, ok := e.up.receive(w.now); ok; p, ok = e.up.receive(w.now) {
			n.Gateway.Receive(p.due, e.client, p.data)
		}
	}
	for _, to := range w.Workers {
		w.carry(n, to, n.Gateway.Output(to.ID))
	}
}

func (w *World) stepGateway(n *Node) {
	if n.Stalled || n.Waiting {
		return
	}
	for _, l := range n.lines {
		l.deliver(w.now, func(from wire.Node, records []byte) { w.fail(n.Gateway.Apply(from, records)) })
	}
	n.Gateway.Step(w.now)
}

func (w *World) stepWorker(n *Node, do []func(*worker.Worker)) {
	if n.seat.Check() != nil {
		w.Crash(n)
		return
	}
	if n.Stalled {
		return
	}
	if !w.isolated(n) {
		if w.now-n.renewed >= directory.ReportEvery {
			var costs []directory.Cost
			if len(w.Workers) > 1 {
				costs = n.Worker.Costs(0)
			}
			n.seat.Report(costs)
			n.renewed = w.now
		}
		n.Worker.SetView(w.Directory.View())
	}
	n.hooks = n.hooks[:0]
	for _, hook := range do {
		n.hooks = append(n.hooks, func() { hook(n.Worker) })
	}
	if n.step == nil {
		n.step = func() { w.tickWorker(n) }
	}
	for ; n.ticks < w.ticks && !n.retired; n.hooks = n.hooks[:0] {
		n.ticks++
		if w.config.Measure != nil {
			w.config.Measure(n, n.step)
		} else {
			n.step()
		}
		w.send(n)
	}
}

func (w *World) send(n *Node) {
	for _, nodes := range [...][]*Node{w.Workers, w.Gateways} {
		for _, to := range nodes {
			w.carry(n, to, n.Worker.Output(to.ID))
		}
	}
}

// retire takes a draining node out once it has been empty for a while, and the others have read all that it has said.
func (w *World) retire(n *Node) {
	if n.Worker != nil && n.Worker.Stranded() {
		n.Worker.Stop()
		n.stopped = true
	}
	n.empty++
	if n.Worker != nil && !n.stopped && !n.Worker.Empty() || n.Gateway != nil && n.Gateway.Stats().Clients > 0 {
		n.empty = 0
	}
	if !n.retired && n.empty >= w.Settings.TickRate/2 && (n.Worker == nil || n.Worker.Idle()) {
		n.retired = true
		n.empty = 0
		if n.Worker != nil {
			n.Worker.Retire()
			w.send(n)
		}
	}
	unread := func(other *Node) bool { return !other.retired && (other.Stalled || len(other.line(n.ID).data) > 0) }
	if n.retired && n.empty > 1 && !slices.ContainsFunc(slices.Concat(w.Workers, w.Gateways), unread) {
		n.seat.Leave()
		w.remove(n)
	}
}

func (w *World) tickWorker(n *Node) {
	for _, l := range n.lines {
		l.deliver(w.now, n.Worker.Receive)
	}
	w.fail(n.Worker.Step(w.config.FirstTick+wire.Tick(n.ticks), w.config.Start.Add(w.Settings.Duration(n.ticks)), n.hooks...))
	for _, job := range n.Worker.Jobs() {
		job.Run(context.Background())
		n.Worker.Finish(job)
	}
}
