package throngtest

import (
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/worker"
)

// Deploy rolls the running world to another build, as a cluster's operator would: it replaces each worker, and then each
// gateway, while the clients play on. It returns the reason if a cluster would refuse the build, and then changes nothing.
func (w *World) Deploy(game *throng.Game) error {
	w.t.Helper()
	workers := len(w.sim.Workers)
	gateways := len(w.sim.Gateways)
	for range workers {
		if err := w.ReplaceWorker(game); err != nil {
			return err
		}
	}
	for range gateways {
		if err := w.ReplaceGateway(game); err != nil {
			return err
		}
	}
	return nil
}

// ReplaceWorker is one step of [World.Deploy]: it starts a worker of a build, and drains the oldest.
func (w *World) ReplaceWorker(game *throng.Game) error {
	w.t.Helper()
	if err := w.sim.SetBuild(worker.DefinitionOf(game)); err != nil {
		return err
	}
	leaving := w.sim.Workers[0]
	added := w.sim.AddWorker().Worker
	var failure error
	w.Until("the new worker is ready", func() (upgraded bool) {
		upgraded, failure = added.Upgraded()
		return failure != nil || upgraded && added.Settled() > 0
	})
	if failure != nil {
		leaving = w.sim.Workers[len(w.sim.Workers)-1]
	}
	w.drain(leaving)
	return failure
}

// ReplaceGateway is [World.ReplaceWorker] for a gateway, whose clients move to another.
func (w *World) ReplaceGateway(game *throng.Game) error {
	w.t.Helper()
	if err := w.sim.SetBuild(worker.DefinitionOf(game)); err != nil {
		return err
	}
	oldest := w.sim.Gateways[0]
	added := w.sim.AddGateway().Gateway
	w.Until("the new gateway is ready", added.Ready)
	w.drain(oldest)
	w.Step(w.sim.Settings.TickRate / 2) // The clients get half a second to settle in at their new gateways.
	w.Until("the clients have moved", func() bool {
		return !slices.ContainsFunc(w.clients, func(c *Client) bool { return !c.Frozen && c.Reconnecting() })
	})
	return nil
}

func (w *World) drain(n *sim.Node) {
	w.t.Helper()
	w.sim.Drain(n)
	w.Until("the old node has left", func() bool { return !slices.Contains(w.sim.Workers, n) && !slices.Contains(w.sim.Gateways, n) })
	w.Step(1)
	w.Until("the others have taken over", func() bool {
		membership := w.sim.Directory.View().Membership
		return !slices.ContainsFunc(w.sim.Workers, func(n *sim.Node) bool { return n.Worker.Settled() != membership })
	})
}
