package schema

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Codec moves values of one Go type to and from the bytes of one Type.
type Codec struct {
	Type      *Type
	key, elem *Codec
	least     int // Type.Least
	// vector marks a geom.Vec3 in its own layout. Vectors make up much of most entities, and so have a short cut.
	vector bool
	// zoned says that a time is written with its zone.
	zoned bool
	// ownNumber describes the Go type, if that is another type of number than the layout's.
	ownNumber *Type
	fields    []boundField // one for each of Type.Fields
}

// boundField has no codec when the Go struct lacks the field, which is then skipped or written as zero.
type boundField struct {
	index []int
	codec *Codec
}

func (f boundField) converts() bool { return f.codec != nil && f.codec.ownNumber != nil }

// WithZones returns a codec that writes each time with its zone. Servers use it among themselves and for the store.
// Any codec reads those bytes, but the protocol does not allow them.
func (c *Codec) WithZones() *Codec {
	if c == nil {
		return nil
	}
	zoned := *c
	zoned.zoned = true
	zoned.key = c.key.WithZones()
	zoned.elem = c.elem.WithZones()
	zoned.fields = nil
	for _, f := range c.fields {
		zoned.fields = append(zoned.fields, boundField{index: f.index, codec: f.codec.WithZones()})
	}
	return &zoned
}

// Key returns the codec of a map's keys.
func (c *Codec) Key() *Codec { return c.key }

// Elem returns the codec of a list's elements, or of a map's values.
func (c *Codec) Elem() *Codec { return c.elem }

// Field returns the codec and the value of a struct's i-th field. The codec must be of the Go type's own layout.
func (c *Codec) Field(v reflect.Value, i int) (*Codec, reflect.Value) {
	return c.fields[i].codec, v.FieldByIndex(c.fields[i].index)
}

// Append appends v's bytes.
func (c *Codec) Append(b []byte, v reflect.Value) []byte {
	if c.ownNumber != nil {
		b, _ = numberOf(v).append(b, c.Type) // the codec was bound to write, so the number fits
		return b
	}
	switch c.Type.Sort {
	case Bool:
		return wire.AppendBool(b, v.Bool())
	case Int:
		return binary.AppendVarint(b, v.Int())
	case Uint:
		return binary.AppendUvarint(b, v.Uint())
	case Float:
		return c.Type.appendFloat(b, v.Float())
	case String:
		return wire.AppendBlob(b, v.String())
	case Bytes:
		return wire.AppendBlob(b, v.Bytes())
	case Time:
		t, _ := reflect.TypeAssert[time.Time](v)
		return appendTime(b, t, c.zoned)
	case Slice:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		fallthrough
	case Array:
		for i := range v.Len() {
			b = c.elem.Append(b, v.Index(i))
		}
	case Struct:
		if c.vector && v.CanAddr() {
			p, _ := reflect.TypeAssert[*geom.Vec3](v.Addr())
			return wire.AppendFloats(b, p.X, p.Y, p.Z)
		}
		for i, f := range c.fields {
			if f.codec == nil {
				b = c.Type.Fields[i].Type.AppendZero(b)
			} else {
				b = f.codec.Append(b, v.FieldByIndex(f.index))
			}
		}
	case Map:
		return c.appendMap(b, v)
	}
	return b
}

// Read sets v from bytes. It shares no memory with them, nor with what v held before.
func (c *Codec) Read(r *wire.Reader, v reflect.Value) {
	if c.ownNumber != nil {
		c.readOtherNumber(r, v)
		return
	}
	switch c.Type.Sort {
	case Bool:
		v.SetBool(r.Bool())
	case Int:
		v.SetInt(c.Type.readInt(r))
	case Uint:
		v.SetUint(c.Type.readUint(r))
	case Float:
		v.SetFloat(c.Type.readFloat(r))
	case String:
		v.SetString(r.Text())
	case Bytes:
		v.SetZero()
		if b := r.Blob(); len(b) > 0 {
			v.SetBytes(bytes.Clone(b))
		}
	case Time:
		v.Set(reflect.ValueOf(readTime(r)))
	case Slice:
		v.SetZero()
		n := r.CountOf(c.elem.least)
		v.Grow(n)
		v.SetLen(n)
		fallthrough
	case Array:
		for i := range v.Len() {
			c.elem.Read(r, v.Index(i))
		}
	case Struct:
		for i := range c.fields {
			c.ReadField(r, v, i)
		}
	case Map:
		c.readMap(r, v)
	}
}

// ReadField reads the i-th field of a Struct layout into the struct v, if v has that field.
func (c *Codec) ReadField(r *wire.Reader, v reflect.Value, i int) {
	if f := c.fields[i]; f.codec != nil {
		f.codec.Read(r, v.FieldByIndex(f.index))
	} else {
		c.Type.Fields[i].Type.Take(r)
	}
}

// Decode sets v from data, which must hold one value and no more.
func (c *Codec) Decode(data []byte, v reflect.Value) error {
	r := wire.NewReader(data)
	c.Read(&r, v)
	return r.End()
}
