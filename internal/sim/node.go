package sim

import (
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/loop"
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
	// TickCost is how long each of a worker's ticks keeps it busy. A worker falls behind if that is longer than a tick.
	TickCost time.Duration

	build *build.Build
	seat  directory.Seat
	// view is the last one that the node could get from the directory.
	view  *directory.View
	lines []*line
	// leaving says that the node has been told to drain or to stop.
	leaving bool

	// A node uses only one of these.
	asWorker  workerRun
	asGateway gatewayRun

	request           *store.Request
	writeEnds         time.Duration
	writing           bool
	applied, answered bool
}

// Draining reports whether the node has been told to leave.
func (n *Node) Draining() bool { return n.leaving }

// listening reports whether the node will take any more records. It takes none after it has said its last word.
func (n *Node) listening() bool {
	if n.Worker == nil {
		return !n.asGateway.detached
	}
	state := n.asWorker.decisions.State()
	return state != loop.Flushing && state != loop.Done
}

func (n *Node) meet(other *Node) {
	if n.Worker != nil {
		n.Worker.Meet(other.ID, other.build)
	} else if other.Worker != nil {
		n.Gateway.Meet(other.ID, other.build)
	}
}

func (w *World) isolated(n *Node) bool { return w.config.Faults != nil && w.config.Faults.Isolated(n) }

// look returns the newest view that a node can get.
func (w *World) look(n *Node) *directory.View {
	if !w.isolated(n) {
		n.view = w.Directory.View()
	}
	return n.view
}
