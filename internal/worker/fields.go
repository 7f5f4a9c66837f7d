package worker

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
)

// This file is the part of the publisher that encodes an entity's published fields.

// commit is what has changed in an entity's struct since its last commit.
type commit struct {
	// changed says which carried fields may have changed. With nil, nothing is known, and all may have.
	changed []bool
	// details is nil unless the entity is large.
	details *undo.Changes
	// carried is the change to all the carried fields. It has data only if the entity is large, and has ghosts or is saved by its changes.
	carried delta.Change
}

// mayDiffer reports whether a published field must be encoded again.
func (c *commit) mayDiffer(f *game.Field) bool {
	return c.changed == nil || f.CarriedAt < 0 || c.changed[f.CarriedAt]
}

// updateFields is encodeFields for an entity that is in the world, whose fields may have grown too large.
func (p *publisher) updateFields(e *Entity, c *commit) {
	if e.rare != nil && e.rare.oversized {
		c = &commit{}
	}
	if !slices.ContainsFunc(e.kind.Published, func(f game.Field) bool { return c.mayDiffer(&f) }) {
		return
	}
	if err := p.encodeFields(e, c); err != nil {
		e.more().oversized = true
		_ = p.faults.Refuse("entity too large", e.blame(err))
	} else if e.rare != nil {
		e.rare.oversized = false
	}
}

// encodeFields encodes afresh the fields that may have changed, and adds those that have to the publisher's records.
// If the fields for clients have grown too large, what was last published of them stands. The beacons are still
// published, so that the entity can still be hidden.
func (p *publisher) encodeFields(e *Entity, c *commit) (err error) {
	size := p.findChanges(e, c)
	if size > protocol.MaxValue && c.details != nil {
		size = p.findChanges(e, &commit{changed: c.changed}) // only whole fields give the exact size
	}
	if size > protocol.MaxValue {
		err = fmt.Errorf("the replicated fields of a %s take %d bytes, and the limit is %d", e.kind.Name, size, protocol.MaxValue)
		p.withholdChanges(e)
	}
	p.applyChanges(e)
	return err
}

// findChanges fills p.changes, with an element for each published field. It returns the most bytes that the fields for clients can then take.
func (p *publisher) findChanges(e *Entity, c *commit) (size int) {
	state := e.value()
	old := wire.NewReader(e.published)
	p.changes = p.changes[:0]
	p.values = p.values[:0]
	for i := range e.kind.Published {
		f := &e.kind.Published[i]
		fieldSize := len(old.Blob())
		large := e.largeField(i)
		if large != nil {
			fieldSize = large.Size(f.Sent.Type)
		}

		start := len(p.values)
		form := delta.Same
		switch {
		case !c.mayDiffer(f):
		case large != nil && c.details != nil:
			p.values, form = delta.Append(p.values, f.Sent, state.FieldByIndex(f.Index), c.details)
		default:
			p.values = f.Encode(p.values, state.FieldByIndex(f.Index))
			form = delta.Whole
		}
		change := delta.Change{Form: form, Data: p.values[start:]}
		p.changes = append(p.changes, change)

		if form == delta.Whole {
			fieldSize = 0
		}
		if i < len(e.kind.Fields) {
			size += wire.BlobSize(fieldSize + len(change.Data))
		}
	}
	return size
}

// withholdChanges leaves the fields for clients as they were last published, or as zero if they never have been.
func (p *publisher) withholdChanges(e *Entity) {
	for i, f := range e.kind.Fields {
		p.changes[i] = delta.Change{}
		if len(e.published) == 0 {
			p.changes[i] = delta.Change{Form: delta.Whole, Data: f.Type.AppendZero(nil)}
		}
	}
}

// applyChanges brings what has been published up to date, and adds a record for each field that is now different.
func (p *publisher) applyChanges(e *Entity) {
	old := wire.NewReader(e.published)
	p.fields = p.fields[:0]
	for i, change := range p.changes {
		blob := old.Blob()
		differs := false
		switch large := e.largeField(i); {
		case change.Form == delta.Same:
		case large != nil:
			r := wire.NewReader(change.Data)
			differs = large.Apply(e.kind.Fields[i].Type, change.Form, &r)
		case len(change.Data) >= largeBytes && i < len(e.kind.Fields):
			e.keepApart(i, change.Data)
			blob = nil
			differs = true
		default:
			differs = !bytes.Equal(blob, change.Data)
			blob = change.Data
		}
		p.fields = wire.AppendBlob(p.fields, blob)
		// No gateway knows an entity that is in no cell yet.
		if differs && e.cell != nil {
			p.recordChange(e, i, change)
		}
	}
	e.published = append(e.published[:0], p.fields...)
}

// keepApart follows a published field's becoming large.
func (e *Entity) keepApart(i int, value []byte) {
	large := e.enlarge()
	if large.published == nil {
		large.published = make([]delta.Value, len(e.kind.Fields))
	}
	large.published[i].Set(value)
}

func (p *publisher) recordChange(e *Entity, i int, change delta.Change) {
	m := stream.Field{ID: e.id, Index: i, IsDelta: change.Form == delta.Partial, Value: change.Data}
	// A gateway of another build can convert only whole values.
	if m.IsDelta && slices.ContainsFunc(p.audiences.of(e), func(gateway *mesh.Link) bool { return gateway.Other != nil }) {
		m.IsDelta = false
		m.Value = e.publishedField(i, nil)
	}
	p.records = m.Append(p.records)
}

// allPublished returns a blob for each published field.
func (e *Entity) allPublished() (blobs []byte) {
	if !e.isLarge() || e.rare.large.published == nil {
		return e.published
	}
	small := wire.NewReader(e.published)
	for i := range e.kind.Published {
		blobs = wire.AppendBlob(blobs, e.publishedField(i, small.Blob()))
	}
	return blobs
}
