package schema

import (
	"encoding/binary"
	"reflect"

	"github.com/throng/throng/internal/rows"
	"github.com/throng/throng/internal/wire"
)

// The indexes of the fields of a rows.Rows.
const (
	keysField = iota
	valuesField
)

// IsMap reports whether t is a Map: a struct whose one field points to a rows.Rows.
func IsMap(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Type.Implements(reflect.TypeFor[rows.Table]())
}

// RowTypes returns the types of a Map's keys and values.
func RowTypes(t reflect.Type) (key, value reflect.Type) {
	content := t.Field(0).Type.Elem()
	return content.Field(keysField).Type.Elem(), content.Field(valuesField).Type.Elem()
}

// rowsOf returns a map's *Rows, free of the restrictions that reflect puts on an unexported field.
func rowsOf(v reflect.Value) reflect.Value {
	content := v.Field(0)
	return reflect.NewAt(content.Type().Elem(), content.UnsafePointer())
}

func (c *Codec) appendMap(b []byte, v reflect.Value) []byte {
	content := rowsOf(v)
	if content.IsNil() {
		return append(b, 0)
	}
	keys := content.Elem().Field(keysField)
	values := content.Elem().Field(valuesField)
	b = binary.AppendUvarint(b, uint64(keys.Len()))
	for i := range keys.Len() {
		b = c.key.Append(b, keys.Index(i))
		b = c.elem.Append(b, values.Index(i))
	}
	return b
}

func (c *Codec) readMap(r *wire.Reader, v reflect.Value) {
	v.SetZero()
	n := r.CountOf(c.key.least + c.elem.least)
	if n == 0 {
		return
	}
	pointer := v.Field(0)
	content := reflect.New(pointer.Type().Elem())
	keys := content.Elem().Field(keysField)
	values := content.Elem().Field(valuesField)
	for _, column := range []reflect.Value{keys, values} {
		column.Grow(n)
		column.SetLen(n)
	}
	var last []byte
	for i := range n {
		start := r.Peek()
		c.key.Read(r, keys.Index(i))
		last = c.Type.checkKeyOrder(r, last, start)
		c.elem.Read(r, values.Index(i))
	}
	reflect.NewAt(pointer.Type(), pointer.Addr().UnsafePointer()).Elem().Set(content)
}
