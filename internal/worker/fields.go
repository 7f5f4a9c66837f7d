package worker

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// mayDiffer reports whether a published field must be encoded again, given which carried ones may have changed. With nil, all may have.
func (f *field) mayDiffer(changed []bool) bool {
	return changed == nil || f.carriedAt < 0 || changed[f.carriedAt]
}

// publishFields is encodeFields for an entity that is in the world.
func (w *Worker) publishFields(e *Entity, changed []bool) {
	if e.rare != nil && e.rare.oversized {
		changed = nil
	}
	if !slices.ContainsFunc(e.kind.published, func(f field) bool { return f.mayDiffer(changed) }) {
		return
	}
	err := w.encodeFields(e, changed)
	if err != nil {
		e.more().oversized = true
		_ = w.refuse("entity too large", e.blame(err))
	} else if e.rare != nil {
		e.rare.oversized = false
	}
}

// encodeFields publishes afresh the fields that may have changed, and adds those that have to w.record.
// If those for clients have grown too large, what was published of them stands. It can still be hidden.
func (w *Worker) encodeFields(e *Entity, changed []bool) (err error) {
	k, state := e.kind, e.value()
	old := wire.NewReader(e.published)
	encode := func(all []byte, fields []field) []byte {
		for i := range fields {
			f := &fields[i]
			value := old.Blob()
			if f.mayDiffer(changed) {
				w.value = f.encode(w.value[:0], state.FieldByIndex(f.index))
				value = w.value
			}
			all = wire.AppendBlob(all, value)
		}
		return all
	}
	all := encode(w.fields[:0], k.published[:len(k.Fields)])
	if len(all) > protocol.MaxValue {
		err = fmt.Errorf("the replicated fields of a %s take %d bytes, and the limit is %d", k.Name, len(all), protocol.MaxValue)
		all = e.appendLastSent(all[:0])
	}
	w.fields = encode(all, k.published[len(k.Fields):])

	before := wire.NewReader(e.published)
	after := wire.NewReader(w.fields)
	for i := 0; e.cell != nil && i < len(k.published); i++ {
		if was, is := before.Blob(), after.Blob(); !bytes.Equal(was, is) {
			w.record = stream.Field{ID: e.id, Index: i, Value: is}.Append(w.record)
		}
	}
	e.published = append(e.published[:0], w.fields...)
	return err
}

// appendLastSent appends the fields for clients as they were last published.
func (e *Entity) appendLastSent(b []byte) []byte {
	old := wire.NewReader(e.published)
	for _, f := range e.kind.Fields {
		value := old.Blob()
		if len(value) == 0 {
			value = f.Type.AppendZero(nil) // it has come here too large already
		}
		b = wire.AppendBlob(b, value)
	}
	return b
}
