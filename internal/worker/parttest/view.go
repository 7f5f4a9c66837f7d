package parttest

import (
	"slices"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
)

// nodes is the directory, as the test has left it.
type nodes struct {
	workers, gateways   []wire.Node
	newest              wire.Node
	version, membership uint64
}

// AddWorkers has workers join the world on the next tick. The world is then unsettled until Recover.
func (w *Worker) AddWorkers(workers ...wire.Node) {
	w.nodes.workers = append(w.nodes.workers, workers...)
	w.publishView(true)
}

// Lose has a worker or a gateway be gone on the next tick. After the loss of a worker, the world is unsettled until Recover.
func (w *Worker) Lose(lost wire.Node) {
	isLost := func(n wire.Node) bool { return n == lost }
	isWorker := slices.Contains(w.nodes.workers, lost)
	w.nodes.workers = slices.DeleteFunc(w.nodes.workers, isLost)
	w.nodes.gateways = slices.DeleteFunc(w.nodes.gateways, isLost)
	w.publishView(isWorker)
}

// Recover ends the recovery from the last change of workers, so that the world is settled on the next tick.
func (w *Worker) Recover() { w.Mesh.SetRecovered(w.nodes.membership) }

func (w *Worker) publishView(workersChanged bool) {
	n := &w.nodes
	n.version++
	if workersChanged {
		n.membership = n.version
	}
	var members []directory.Member
	for _, node := range slices.Sorted(slices.Values(slices.Concat(n.workers, n.gateways))) {
		members = append(members, directory.Member{Node: node, Gateway: slices.Contains(n.gateways, node)})
		n.newest = max(n.newest, node)
	}
	w.Mesh.SetView(&directory.View{
		Version:    n.version,
		Membership: n.membership,
		Roster:     n.version,
		Members:    members,
		Workers:    slices.Clone(n.workers),
		Gateways:   slices.Clone(n.gateways),
		Newest:     n.newest,
	})
}

func (w *Worker) takeView() {
	before := w.Mesh.TakeView(orNothing(w.Part.LoseGateway), orNothing(w.Part.LosePeer))
	if before != nil {
		if w.Mesh.View.Membership != before.Membership {
			w.Saver.WantWhole()
			run(w.Part.WorkersChanged)
			w.Groups.LoseWorkers()
		}
		run(w.Part.NodesChanged)
	}
	w.Mesh.Settle()
}

func orNothing(lose func(*mesh.Link)) func(*mesh.Link) {
	if lose == nil {
		return func(*mesh.Link) {}
	}
	return lose
}
