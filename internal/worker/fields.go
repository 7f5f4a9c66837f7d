package worker

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// fieldsChanged compares each published field with the bytes that were last published for it.
func (w *Worker) fieldsChanged(e *Entity) bool {
	state, published := reflect.ValueOf(e.State).Elem(), wire.NewReader(e.published)
	for i := range e.kind.published {
		f, was := &e.kind.published[i], published.Blob()
		value := state.FieldByIndex(f.index)
		if f.stamped {
			if schema.StampOf(value) != e.rare.stamps[i] {
				return true
			}
		} else if w.value = f.encode(w.value[:0], value); !bytes.Equal(w.value, was) {
			return true
		}
	}
	return false
}

// encodeFields publishes the fields afresh, and adds those that changed to w.record.
// If those for clients have grown too large, what was published of them stands. It can still be hidden.
func (w *Worker) encodeFields(e *Entity) (err error) {
	state := reflect.ValueOf(e.State).Elem()
	encode := func(all []byte, fields []field) []byte {
		for _, f := range fields {
			w.value = f.encode(w.value[:0], state.FieldByIndex(f.index))
			all = wire.AppendBlob(all, w.value)
		}
		return all
	}
	all := encode(w.fields[:0], e.kind.published[:len(e.kind.Fields)])
	if len(all) > protocol.MaxValue {
		err = w.refuse("entity too large", fmt.Errorf("the replicated fields of a %s take %d bytes, and the limit is %d", e.kind.Name, len(all), protocol.MaxValue))
		old := wire.NewReader(e.published)
		all = all[:0]
		for _, f := range e.kind.Fields {
			value := old.Blob()
			if len(value) == 0 {
				value = f.Type.AppendZero(nil) // it has come here too large already
			}
			all = wire.AppendBlob(all, value)
		}
	}
	w.fields = encode(all, e.kind.published[len(e.kind.Fields):])
	if e.kind.hasMaps && e.more().stamps == nil {
		e.rare.stamps = make([]schema.Stamp, len(e.kind.published))
	}
	before, after := wire.NewReader(e.published), wire.NewReader(w.fields)
	for i, f := range e.kind.published {
		if f.stamped && err == nil {
			e.rare.stamps[i] = schema.StampOf(state.FieldByIndex(f.index))
		}
		was, is := before.Blob(), after.Blob()
		if e.cell != nil && !bytes.Equal(was, is) {
			w.record = stream.Field{ID: e.id, Index: i, Value: is}.Append(w.record)
		}
	}
	e.published = append(e.published[:0], w.fields...)
	return err
}
