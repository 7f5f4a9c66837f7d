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
// If they have grown too large, what was published stands.
func (w *Worker) encodeFields(e *Entity) error {
	state, all := reflect.ValueOf(e.State).Elem(), w.fields[:0]
	for _, f := range e.kind.published {
		w.value = f.encode(w.value[:0], state.FieldByIndex(f.index))
		all = wire.AppendBlob(all, w.value)
	}
	if w.fields = all; len(all) > protocol.MaxValue {
		return w.refuse("entity too large", fmt.Errorf("the replicated fields of a %s take %d bytes, and the limit is %d", e.kind.Name, len(all), protocol.MaxValue))
	}
	if e.kind.hasMaps && e.more().stamps == nil {
		e.rare.stamps = make([]schema.Stamp, len(e.kind.published))
	}
	before, after := wire.NewReader(e.published), wire.NewReader(all)
	for i, f := range e.kind.published {
		if f.stamped {
			e.rare.stamps[i] = schema.StampOf(state.FieldByIndex(f.index))
		}
		if was, is := before.Blob(), after.Blob(); e.cell != nil && !bytes.Equal(was, is) {
			w.record = stream.Field{ID: e.id, Index: i, Value: is}.Append(w.record)
		}
	}
	e.published = append(e.published[:0], all...)
	return nil
}
