package replica

import (
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file reads what comes from a worker of another build. Clients get only what this gateway's own build has.

// dialects turn a worker's words into this build's, and the reverse.
type dialects struct{ hears, speaks *build.Dialect }

// SetDialects notes that a worker runs another build. hears turns the worker's words into this build's, and speaks does the reverse.
func (r *Replica) SetDialects(worker wire.Node, hears, speaks *build.Dialect) {
	r.dialects[worker] = &dialects{hears: hears, speaks: speaks}
}

// readSnapshot gives the snapshot's kind this build's number. It reports false if this build lacks the kind, or if the reader has failed.
func (r *Replica) readSnapshot(worker wire.Node, in *wire.Reader) (m stream.Snapshot, known bool) {
	d := r.dialects[worker]
	if d == nil {
		m.Read(in, len(r.config.Schema.Kinds))
		return m, in.Err() == nil
	}
	m.Read(in, len(d.hears.Kinds))
	if in.Err() != nil {
		return m, false
	}
	m.Kind = d.hears.Kinds[m.Kind].Number
	return m, m.Kind >= 0
}

// translateField returns the number and the value that this build has for a worker's field. The number is −1 if it has none.
func (r *Replica) translateField(worker wire.Node, e *Entity, i int, value []byte) (int, []byte) {
	d := r.dialects[worker]
	if d == nil {
		return i, value
	}
	theirKind := d.speaks.Kinds[e.KindNumber].Number
	if theirKind < 0 {
		return -1, nil
	}
	return d.hears.Kinds[theirKind].Sent.Field(i, value)
}

// translateEvent puts an event's message in this build's form. It reports false if this build cannot have the event.
func (r *Replica) translateEvent(worker wire.Node, m *stream.Event) (known bool) {
	d := r.dialects[worker]
	if d == nil {
		return true
	}
	message, err := d.hears.Events.Of(m.Message).Event(m.Message)
	if err != nil {
		r.config.Faults["event of another build"]++
		return false
	}
	m.Message = message
	return true
}
