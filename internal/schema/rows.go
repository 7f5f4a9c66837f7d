package schema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"reflect"

	"github.com/throng/throng/internal/rows"
	"github.com/throng/throng/internal/wire"
)

// ErrKeyOrder refuses an encoded map.
var ErrKeyOrder = errors.New("a map's keys are not in rising order")

// The indexes of the fields of a rows.Rows, and of a rows.Page.
const (
	pagesField  = 0
	keysField   = 0
	valuesField = 1
)

// IsMap reports whether t is a Map: a struct whose one field points to a rows.Rows.
func IsMap(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Type.Implements(reflect.TypeFor[rows.Table]())
}

// RowTypes returns the types of a Map's keys and values.
func RowTypes(t reflect.Type) (key, value reflect.Type) { return TableOf(reflect.Zero(t)).Types() }

// rowsOf returns a map's *Rows, free of the restrictions that reflect puts on an unexported field.
func rowsOf(v reflect.Value) reflect.Value {
	content := v.Field(0)
	return reflect.NewAt(content.Type().Elem(), content.UnsafePointer())
}

// TableOf returns a Map's content. For a Map that has never been written to, only Len and Types may be called on that.
func TableOf(v reflect.Value) rows.Table {
	table, _ := reflect.TypeAssert[rows.Table](rowsOf(v))
	return table
}

// WritableTableOf is TableOf, and gives content to a Map that has none.
func WritableTableOf(v reflect.Value) rows.Table {
	if pointer := v.Field(0); pointer.IsNil() {
		reflect.NewAt(pointer.Type(), pointer.Addr().UnsafePointer()).Elem().Set(reflect.New(pointer.Type().Elem()))
	}
	return TableOf(v)
}

func (c *Codec) appendMap(b []byte, v reflect.Value) []byte {
	count := TableOf(v).Len()
	b = binary.AppendUvarint(b, uint64(count))
	if count == 0 {
		return b
	}
	pages := rowsOf(v).Elem().Field(pagesField)
	for p := range pages.Len() {
		keys := pages.Index(p).Field(keysField)
		values := pages.Index(p).Field(valuesField)
		for i := range keys.Len() {
			b = c.key.Append(b, keys.Index(i))
			b = c.elem.Append(b, values.Index(i))
		}
	}
	return b
}

func (c *Codec) readMap(r *wire.Reader, v reflect.Value) {
	v.SetZero()
	n := r.CountOf(c.key.least + c.elem.least)
	if n == 0 {
		return
	}
	table := WritableTableOf(v)
	pages := rowsOf(v).Elem().Field(pagesField)
	pages.Grow(1)
	pages.SetLen(1)
	keys := pages.Index(0).Field(keysField)
	values := pages.Index(0).Field(valuesField)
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
	table.Repage()
}

func (t *Type) scanMap(r *wire.Reader, strict bool) {
	var last []byte
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		start := r.Peek()
		t.Key.scan(r, strict)
		last = t.checkKeyOrder(r, last, start)
		t.Elem.scan(r, strict)
	}
}

// checkKeyOrder returns the key that r has read since start, and fails r unless that key comes after the last key.
func (t *Type) checkKeyOrder(r *wire.Reader, last, start []byte) []byte {
	key := start[:len(start)-r.Len()]
	if last != nil && t.CompareKeys(last, key) >= 0 {
		r.Fail(ErrKeyOrder)
	}
	return key
}

// CompareKeys orders two of a map's encoded keys as Go orders their values. It ignores any bytes after each key.
func (t *Type) CompareKeys(a, b []byte) int {
	ra := wire.NewReader(a)
	rb := wire.NewReader(b)
	switch t.Key.Sort {
	case Int:
		return cmp.Compare(ra.Varint(), rb.Varint())
	case Uint:
		return cmp.Compare(ra.Uvarint(), rb.Uvarint())
	default:
		return bytes.Compare(ra.Blob(), rb.Blob())
	}
}
