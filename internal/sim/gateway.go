package sim

import (
	"slices"

	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/wire"
)

// gatewayRun is what the simulator keeps to drive one gateway.
type gatewayRun struct {
	decisions loop.Gateway
	ends      []*End
	// detached says that the gateway has let its clients go, and has run its last Step.
	detached bool
}

// serving reports whether the gateway has yet to be told to let its clients go.
func (r *gatewayRun) serving() bool {
	state := r.decisions.State()
	return state == loop.Running || state == loop.Draining
}

// listen gives a gateway its clients' packets, and the workers what comes of them.
func (w *World) listen(n *Node) {
	r := &n.asGateway
	if n.seat.Check() != nil {
		w.loseGateway(n)
		return
	}
	if n.Stalled {
		return
	}
	if !w.isolated(n) {
		n.seat.Report(nil)
		n.Gateway.SetView(w.look(n))
	}
	if n.Waiting || r.detached {
		return
	}
	r.ends = slices.DeleteFunc(r.ends, func(e *End) bool { return e.Dropped != "" })
	for _, e := range r.ends {
		for p, ok := e.up.receive(w.now); ok; p, ok = e.up.receive(w.now) {
			n.Gateway.Receive(p.due, e.client, p.data)
		}
	}
	w.postToWorkers(n)
}

func (w *World) stepGateway(n *Node) {
	r := &n.asGateway
	if n.Stalled || n.Waiting || r.detached {
		return
	}
	for _, l := range n.lines {
		l.deliver(w.now, func(from wire.Node, records []byte) { w.fail(n.Gateway.Apply(from, records)) })
	}
	n.Gateway.Step(w.now)
	if !r.serving() {
		w.postToWorkers(n)
		r.detached = true
	}
}

func (w *World) postToWorkers(n *Node) {
	for _, to := range w.Workers {
		w.carry(n, to, n.Gateway.Output(to.ID), nil)
	}
}

// loseGateway ends a gateway whose lease has run out. The workers no longer listen to it.
func (w *World) loseGateway(n *Node) {
	if !n.Stalled && !n.asGateway.detached {
		w.decideGateway(n)
		n.Gateway.Step(w.now)
	}
	w.Crash(n)
}

// leaveGateway takes a gateway one step towards leaving.
func (w *World) leaveGateway(n *Node) {
	r := &n.asGateway
	lastStepDue := !r.serving() && !r.detached
	if !n.leaving || n.Stalled || lastStepDue {
		return
	}
	w.decideGateway(n)
	if !w.together && r.detached && r.decisions.State() == loop.Done {
		w.depart(n, false)
	}
}

// decideGateway gives the facts to a gateway's loop, and does what that says. The caller sees to the last Step.
func (w *World) decideGateway(n *Node) {
	lease := n.seat.Check()
	facts := loop.GatewayFacts{
		Together: w.together,
		Failed:   lease != nil,
		Lease:    lease,
		Clients:  n.Gateway.Stats().Clients,
		Untaken:  w.untaken(n),
	}
	switch n.asGateway.decisions.Leave(w.now, facts) {
	case loop.Drain:
		n.seat.Drain()
		n.Gateway.Drain()
	case loop.EndSessions:
		n.Gateway.CloseAll(loop.ShuttingDown)
	case loop.DropConnections:
		n.Gateway.LoseAll()
	}
}
