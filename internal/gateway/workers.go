package gateway

import (
	"fmt"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file is the gateway's face to the workers and the directory.

// SetView gives the gateway the directory's latest view.
func (g *Gateway) SetView(view *directory.View) {
	if view.Version <= g.workers.View().Version {
		return
	}
	g.workers.SetView(view)
	g.replica.SetView(view)
	for _, worker := range view.Workers {
		g.outboxFor(worker)
	}
	g.sessions.UpdateOffers()
}

// Meet tells the gateway a worker's build, before it gets any records from that worker.
func (g *Gateway) Meet(worker wire.Node, theirs *build.Build) {
	if theirs.Hash() == g.buildHash {
		return
	}
	hears := build.Between(theirs, g.config.Build)
	speaks := build.Between(g.config.Build, theirs)
	g.replica.SetDialects(worker, hears, speaks)
	g.workers.SetDialect(worker, speaks)
}

// outboxFor returns a worker's outbox. A worker that is new is first told all that the others have been told.
func (g *Gateway) outboxFor(worker wire.Node) *outbox.Box {
	if box := g.workers.To(worker); box != nil {
		return box
	}
	box := g.workers.Add(worker)
	g.sessions.Introduce(box)
	g.cells.Introduce(box)
	g.follows.Introduce(box)
	return box
}

// Apply takes the records of one or more whole ticks from a worker. An error means that they are corrupt.
func (g *Gateway) Apply(worker wire.Node, records []byte) error {
	if g.workers.View().Gone(worker) {
		return nil
	}
	box := g.outboxFor(worker)
	in := wire.NewReader(records)
	for in.Len() > 0 {
		g.replica.Apply(worker, &box.Latest, &in)
		if in.Len() > 0 {
			g.applyOther(worker, &in)
		}
	}
	if err := in.Err(); err != nil {
		return fmt.Errorf("the stream from worker %d: %w", worker, err)
	}
	return nil
}

// applyOther gives one record that is not the replica's to the part that it is for.
func (g *Gateway) applyOther(worker wire.Node, in *wire.Reader) {
	op := stream.Op(in.Byte())
	switch op {
	case stream.OpAdvice:
		var m stream.Advice
		m.Read(in)
		if c := g.sessions.Find(m.Client); c != nil {
			feedOf(c).Advise(m.Message)
		}
	case stream.OpAnswer:
		var m stream.Answer
		m.Read(in)
		if in.Err() == nil {
			g.asks.Answer(m)
		}
	default:
		g.sessions.Apply(worker, op, in)
	}
}

// Output returns the records made for a worker since the last call. They are valid until any other call.
func (g *Gateway) Output(worker wire.Node) []byte { return g.workers.Take(worker) }

// SetCongested says whether some worker is far behind in taking its records. Meanwhile clients stay connected, but
// their inputs are dropped and no more can join.
func (g *Gateway) SetCongested(congested bool) { g.workers.SetCongested(congested) }

// Ready reports whether the world has started, and so can take clients.
func (g *Gateway) Ready() bool { return g.workers.Started() }

// Tick returns the newest that any worker has told of.
func (g *Gateway) Tick() wire.Tick { return g.replica.Frame().Tick }

// Level reports whether every worker's records have come for the newest tick.
func (g *Gateway) Level() bool { return g.workers.Reached(g.Tick()) }

// Ask sends a call from outside, from the next Step on, until done has had its answer or cancel is called. The answer's
// bytes are valid only during done.
func (g *Gateway) Ask(m stream.Ask, done func(stream.Answer)) (cancel func(), _ error) {
	return g.asks.Add(m, done)
}
