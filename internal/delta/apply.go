package delta

import (
	"reflect"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Apply reads a change, and applies it to a Go value of the codec's own layout. If r fails, the value may be half changed.
func Apply(c *schema.Codec, v reflect.Value, form Form, r *wire.Reader) {
	switch t := c.Type; {
	case form == Whole:
		c.Read(r, v)
	case t.Sort == schema.Struct:
		for i, inner := range fieldsIn(t, r) {
			codec, field := c.Field(v, i)
			Apply(codec, field, inner, r)
		}
	case t.Sort == schema.Map:
		applyToMap(c, v, r)
	case isList(t):
		applyToList(c, v, r)
	default:
		failNoDelta(r, t)
	}
}

func applyToList(c *schema.Codec, list reflect.Value, r *wire.Reader) {
	length := readLength(c.Type, r)
	if length < list.Len() {
		list.Slice(length, list.Len()).Clear()
		list.SetLen(length)
	}
	for slot := range slotsIn(r, length) {
		if slot > list.Len() {
			break
		}
		if slot == list.Len() {
			list.Grow(1)
			list.SetLen(slot + 1)
		}
		if c.Type.Sort == schema.Bytes {
			list.Bytes()[slot] = r.Byte()
		} else {
			c.Elem().Read(r, list.Index(slot))
		}
	}
	if list.Len() != length {
		r.Fail(errMissingSlots)
	}
}

func applyToMap(c *schema.Codec, m reflect.Value, r *wire.Reader) {
	table := schema.WritableTableOf(m)
	keyType, valueType := table.Types()
	key := reflect.New(keyType)
	value := reflect.New(valueType)
	for range r.Items() {
		c.Key().Read(r, key.Elem())
		if present := r.Bool(); !present {
			table.Remove(key.UnsafePointer())
			continue
		}
		c.Elem().Read(r, value.Elem())
		table.Put(key.UnsafePointer(), value.UnsafePointer())
	}
}
