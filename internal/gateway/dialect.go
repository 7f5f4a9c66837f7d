package gateway

import (
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file reads what comes from a worker of another build. Clients get only what this gateway's own build has.

// dialects turn a worker's words into this build's, and the reverse.
type dialects struct{ hears, speaks *build.Dialect }

// Meet tells the gateway a worker's build, before it gets any records from that worker.
func (g *Gateway) Meet(worker wire.Node, theirs *build.Build) {
	if ours := g.config.Build; theirs.Hash() != ours.Hash() {
		g.dialects[worker] = &dialects{build.Between(theirs, ours), build.Between(ours, theirs)}
	}
}

// readSnapshot gives the kind this build's number. It reports false if this build lacks the kind, or if r has failed.
func (g *Gateway) readSnapshot(worker wire.Node, r *wire.Reader) (m stream.Snapshot, known bool) {
	d := g.dialects[worker]
	if d == nil {
		m.Read(r, len(g.config.Schema.Kinds))
		return m, r.Err() == nil
	}
	m.Read(r, len(d.hears.Kinds))
	if r.Err() != nil {
		return m, false
	}
	m.Kind = d.hears.Kinds[m.Kind].Number
	return m, m.Kind >= 0
}

// translateField returns the place and the value that this build has for a worker's field, or −1.
func (g *Gateway) translateField(worker wire.Node, e *entity, i int, value []byte) (int, []byte) {
	d := g.dialects[worker]
	if d == nil {
		return i, value
	}
	theirs := d.speaks.Kinds[e.number].Number
	if theirs < 0 {
		return -1, nil
	}
	return d.hears.Kinds[theirs].Sent.Field(i, value)
}

// translateEvent reports false if this build cannot have the event.
func (g *Gateway) translateEvent(worker wire.Node, m *stream.Event) (known bool) {
	d := g.dialects[worker]
	if d == nil {
		return true
	}
	var err error
	if m.Message, err = d.hears.Events.Of(m.Message).Event(m.Message); err != nil {
		g.stats.Faults["event of another build"]++
	}
	return err == nil
}

// workerForSession returns the worker for a command to a client's session: its usual one, unless only others have the command.
func (g *Gateway) workerForSession(c *Client, command []byte) wire.Node {
	takes := func(n wire.Node) bool {
		return g.dialects[n] == nil || g.dialects[n].speaks.Commands.Takes(command, "")
	}
	usual := g.anyWorker(c)
	if takes(usual) {
		return usual
	}
	for _, s := range g.sources {
		if m := g.view.Member(s.node); m != nil && s.latest.Settled > 0 && takes(s.node) {
			return s.node
		}
	}
	return usual
}
