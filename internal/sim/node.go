package sim

import (
	"context"
	"errors"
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

// line is the records on their way to a node from one other.
type line struct {
	from  wire.Node
	data  []byte
	marks []mark
}

type mark struct {
	due time.Duration
	end int
}

func (n *Node) line(from wire.Node) *line {
	for _, l := range n.lines {
		if l.from == from {
			return l
		}
	}
	n.lines = append(n.lines, &line{from: from})
	return n.lines[len(n.lines)-1]
}

// due returns how many marks have arrived, and where they end. None overtakes another.
func (l *line) due(now time.Duration) (marks, end int) {
	for ; marks < len(l.marks) && l.marks[marks].due <= now; marks++ {
		end = l.marks[marks].end
	}
	return marks, end
}

func (l *line) cut(now time.Duration) {
	marks, end := l.due(now)
	l.marks = l.marks[:marks]
	l.data = l.data[:end]
}

func (l *line) deliver(now time.Duration, to func(wire.Node, []byte)) {
	if marks, end := l.due(now); marks > 0 {
		to(l.from, l.data[:end])
		l.data, l.marks = l.data[:copy(l.data, l.data[end:])], slices.Delete(l.marks, 0, marks)
		for i := range l.marks {
			l.marks[i].end -= end
		}
	}
}

func (w *World) carry(from, to *Node, records []byte) {
	var delay time.Duration
	if len(records) == 0 {
		return
	}
	if w.config.Faults != nil {
		delay, records = w.config.Faults.Carry(from, to, records)
	}
	l := to.line(from.ID)
	l.data = append(l.data, records...)
	l.marks = append(l.marks, mark{w.now + delay, len(l.data)})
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

// write moves a worker's request to the store along, and repeats it until it is answered.
func (w *World) write(n *Node) {
	if n.request == nil {
		n.request = n.Worker.Request()
		if n.request == nil {
			return
		}
	}
	if !n.writing {
		if slices.Contains(w.dead, n) || n.Stalled {
			return
		}
		var delay time.Duration
		n.applied = true
		n.answered = true
		if w.config.Faults != nil {
			delay, n.applied, n.answered = w.config.Faults.Write(n, n.request)
		}
		n.writing = true
		n.writeEnds = w.now + delay
	}
	if w.now < n.writeEnds {
		return
	}
	n.writing = false
	if w.StoreDown || w.isolated(n) {
		return
	}
	var reply store.Reply
	if n.applied {
		var err error
		if reply, err = w.Store.Apply(n.request); err != nil {
			if !errors.Is(err, store.ErrFenced) || !slices.Contains(w.dead, n) {
				w.fail(err)
			}
			return
		}
	}
	if n.answered {
		n.Worker.Reply(reply)
		n.request = nil
	}
}
