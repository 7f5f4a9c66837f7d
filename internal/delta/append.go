package delta

import (
	"encoding/binary"
	"reflect"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Found is what a commit has found out about a struct. Its methods take parts of that struct, which lie outside any slice or map.
type Found interface {
	// Touched reports whether a part may have changed.
	Touched(part reflect.Value) bool
	// Slots returns, in rising order, the slots of a slice or an array that are new or may have changed.
	Slots(list reflect.Value) []int
	// Replaced reports whether a map is another than it was, so that it cannot say which of its keys have changed.
	Replaced(m reflect.Value) bool
}

// Append appends what has changed in a part of a struct that has just been committed.
func Append(b []byte, c *schema.Codec, v reflect.Value, found Found) ([]byte, Form) {
	switch t := c.Type; {
	case !found.Touched(v):
		return b, Same
	case t.Sort == schema.Struct:
		w := structWriter{start: len(b)}
		for i := range t.Fields {
			var form Form
			codec, field := c.Field(v, i)
			b, form = Append(w.begin(b, i), codec, field, found)
			b = w.end(b, i, form)
		}
		return w.finish(b)
	case isList(t):
		// Runs take more bytes for each slot than a whole list does.
		if slots := found.Slots(v); 2*len(slots) < v.Len() {
			return appendList(b, c, v, slots), Partial
		}
	case t.Sort == schema.Map && !found.Replaced(v):
		return appendMap(b, c, v), Partial
	}
	return c.Append(b, v), Whole
}

func appendList(b []byte, c *schema.Codec, list reflect.Value, slots []int) []byte {
	b = appendLength(b, c.Type, list.Len())
	return appendRuns(b, slots, func(b []byte, n int) []byte {
		if c.Type.Sort == schema.Bytes {
			return append(b, list.Bytes()[slots[n]])
		}
		return c.Elem().Append(b, list.Index(slots[n]))
	})
}

func appendMap(b []byte, c *schema.Codec, m reflect.Value) []byte {
	table := schema.TableOf(m)
	keyType, valueType := table.Types()
	count := table.ChangedCount()
	b = binary.AppendUvarint(b, uint64(count))
	for i := range count {
		key, value := table.Changed(i)
		b = c.Key().Append(b, reflect.NewAt(keyType, key).Elem())
		b = wire.AppendBool(b, value != nil)
		if value != nil {
			b = c.Elem().Append(b, reflect.NewAt(valueType, value).Elem())
		}
	}
	return b
}
