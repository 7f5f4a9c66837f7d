package worker

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file is the part of the publisher that encodes an entity's published fields.

// mayDiffer reports whether a published field must be encoded again, given which carried fields may have changed. With nil, all may have.
func mayDiffer(f *game.Field, changed []bool) bool {
	return changed == nil || f.CarriedAt < 0 || changed[f.CarriedAt]
}

// updateFields is encodeFields for an entity that is in the world, whose fields may have grown too large.
func (p *publisher) updateFields(e *Entity, changed []bool) {
	if e.rare != nil && e.rare.oversized {
		changed = nil
	}
	if !slices.ContainsFunc(e.kind.Published, func(f game.Field) bool { return mayDiffer(&f, changed) }) {
		return
	}
	if err := p.encodeFields(e, changed); err != nil {
		e.more().oversized = true
		_ = p.faults.Refuse("entity too large", e.blame(err))
	} else if e.rare != nil {
		e.rare.oversized = false
	}
}

// encodeFields encodes afresh the fields that may have changed, and adds those that have to the publisher's records.
// If the fields for clients have grown too large, what was last published of them stands. The beacons are still
// published, so that the entity can still be hidden.
func (p *publisher) encodeFields(e *Entity, changed []bool) (err error) {
	k := e.kind
	state := e.value()
	old := wire.NewReader(e.published)
	encode := func(all []byte, fields []game.Field) []byte {
		for i := range fields {
			f := &fields[i]
			value := old.Blob()
			if mayDiffer(f, changed) {
				p.value = f.Encode(p.value[:0], state.FieldByIndex(f.Index))
				value = p.value
			}
			all = wire.AppendBlob(all, value)
		}
		return all
	}
	forClients := encode(p.fields[:0], k.Published[:len(k.Fields)])
	if len(forClients) > protocol.MaxValue {
		err = fmt.Errorf("the replicated fields of a %s take %d bytes, and the limit is %d", k.Name, len(forClients), protocol.MaxValue)
		forClients = e.appendLastSent(forClients[:0])
	}
	p.fields = encode(forClients, k.Published[len(k.Fields):])

	// No gateway knows an entity that is in no cell yet.
	if e.cell != nil {
		p.recordChanges(e)
	}
	e.published = append(e.published[:0], p.fields...)
	return err
}

// recordChanges adds a record for each field that differs between what was last published and what has just been encoded.
func (p *publisher) recordChanges(e *Entity) {
	before := wire.NewReader(e.published)
	after := wire.NewReader(p.fields)
	for i := range e.kind.Published {
		was := before.Blob()
		is := after.Blob()
		if !bytes.Equal(was, is) {
			p.records = stream.Field{ID: e.id, Index: i, Value: is}.Append(p.records)
		}
	}
}

// appendLastSent appends the fields for clients as they were last published.
func (e *Entity) appendLastSent(b []byte) []byte {
	old := wire.NewReader(e.published)
	for _, f := range e.kind.Fields {
		value := old.Blob()
		if len(value) == 0 {
			value = f.Type.AppendZero(nil) // the entity was too large when it came here
		}
		b = wire.AppendBlob(b, value)
	}
	return b
}
