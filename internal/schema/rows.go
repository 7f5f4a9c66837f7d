package schema

import (
	"encoding/binary"
	"reflect"

	"github.com/throng/throng/internal/wire"
)

// Rows is the content of a map, in the order of its keys. A Go struct whose one field is a *Rows is a Map.
type Rows[K, V any] struct {
	Keys   []K
	Values []V
	// Version rises with every write, so that an unchanged map need not be encoded to be compared.
	Version uint64
}

func (*Rows[K, V]) isRows() {}

// The indexes of Rows' fields.
const (
	keysField = iota
	valuesField
	versionField
)

func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Type.Implements(reflect.TypeFor[interface{ isRows() }]())
}

func rowTypes(t reflect.Type) (key, value reflect.Type) {
	rows := t.Field(0).Type.Elem()
	return rows.Field(keysField).Type.Elem(), rows.Field(valuesField).Type.Elem()
}

// rowsOf returns a map's *Rows, free of the restrictions that reflect puts on an unexported field.
func rowsOf(v reflect.Value) reflect.Value {
	rows := v.Field(0)
	return reflect.NewAt(rows.Type().Elem(), rows.UnsafePointer())
}

// Stamp is equal for two looks at a map only if nothing was written to it in between.
type Stamp struct {
	rows    any
	version uint64
}

// StampOf returns the stamp of a Map value.
func StampOf(v reflect.Value) Stamp {
	rows := rowsOf(v)
	if rows.IsNil() {
		return Stamp{}
	}
	return Stamp{rows.Interface(), rows.Elem().Field(versionField).Uint()}
}

func (c *Codec) appendMap(b []byte, v reflect.Value) []byte {
	rows := rowsOf(v)
	if rows.IsNil() {
		return append(b, 0)
	}
	keys, values := rows.Elem().Field(keysField), rows.Elem().Field(valuesField)
	b = binary.AppendUvarint(b, uint64(keys.Len()))
	for i := range keys.Len() {
		b = c.elem.Append(c.key.Append(b, keys.Index(i)), values.Index(i))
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
	rows := reflect.New(pointer.Type().Elem())
	keys, values := rows.Elem().Field(keysField), rows.Elem().Field(valuesField)
	for _, column := range []reflect.Value{keys, values} {
		column.Grow(n)
		column.SetLen(n)
	}
	var last []byte
	for i := range n {
		start := r.Peek()
		c.key.Read(r, keys.Index(i))
		last = c.Type.follow(r, last, start)
		c.elem.Read(r, values.Index(i))
	}
	reflect.NewAt(pointer.Type(), pointer.Addr().UnsafePointer()).Elem().Set(rows)
}
