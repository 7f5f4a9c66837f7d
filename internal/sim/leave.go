package sim

import (
	"slices"

	"github.com/throng/throng/internal/loop"
)

// Crash stops a node for good. What it has sent and has not yet arrived is lost, though a write may still land.
func (w *World) Crash(n *Node) {
	w.remove(n)
	w.Crashes++
	for _, other := range slices.Concat(w.Workers, w.Gateways) {
		other.line(n.ID).cut(w.now)
	}
}

func (w *World) remove(n *Node) {
	is := func(other *Node) bool { return other == n }
	// The lists are copied, since a caller may be ranging over them.
	w.Workers = slices.DeleteFunc(slices.Clone(w.Workers), is)
	w.Gateways = slices.DeleteFunc(slices.Clone(w.Gateways), is)
	if n.Worker != nil {
		w.dead = append(w.dead, n)
	}
}

// Drain has a node pass its cells or its clients to others, and then leave.
func (w *World) Drain(n *Node) {
	n.leaving = true
	if n.Worker != nil {
		w.leaveWorker(n)
	} else {
		w.leaveGateway(n)
	}
}

// StopGateways is the first half of [World.Stop]. The next Step sends the clients away, and the workers run on.
func (w *World) StopGateways() {
	w.together = true
	for _, n := range w.Gateways {
		n.leaving = true
		w.leaveGateway(n)
	}
}

// Stop begins a clean stop of the whole world: the clients are sent away, and then the workers save.
// The nodes keep their seats, as those of one process do.
func (w *World) Stop() {
	w.StopGateways()
	w.stopping = true
	w.leave()
}

// Saved reports whether no worker has anything on its way or unsaved. After a Stop, a crash then loses nothing.
func (w *World) Saved() bool {
	return !slices.ContainsFunc(w.Workers, func(n *Node) bool { return !n.Worker.Idle() })
}

// Stopped reports whether a stop is complete.
func (w *World) Stopped() bool {
	return !slices.ContainsFunc(w.Workers, func(n *Node) bool { return n.asWorker.decisions.State() != loop.Done })
}

// leave takes each node that has been told to leave one step further.
func (w *World) leave() {
	// The workers stop last, to store the entities of the clients that the gateways have sent away.
	stopWorkers := w.stopping && !slices.ContainsFunc(w.Gateways, (*Node).listening)
	for _, n := range w.Workers {
		n.leaving = n.leaving || stopWorkers
		w.leaveWorker(n)
	}
	for _, n := range w.Gateways {
		w.leaveGateway(n)
	}
}

// depart takes out a node that has drained. If its loop ran out of patience, so that something is lost, that counts as a crash.
func (w *World) depart(n *Node, unsaved bool) {
	if !w.isolated(n) {
		n.seat.Leave()
	}
	missesRecords := func(other *Node) bool { return other.listening() && len(other.line(n.ID).data) > 0 }
	if unsaved || slices.ContainsFunc(slices.Concat(w.Workers, w.Gateways), missesRecords) {
		w.Crash(n)
	} else {
		w.remove(n)
	}
}

// untaken returns the most bytes of a node's that any one other node has yet to take.
func (w *World) untaken(n *Node) (most int) {
	for _, other := range slices.Concat(w.Workers, w.Gateways) {
		most = max(most, len(other.line(n.ID).data))
	}
	return most
}
