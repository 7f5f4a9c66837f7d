package schema

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Codec moves values of one Go type to and from the bytes of one Type.
type Codec struct {
	Type      *Type
	key, elem *Codec
	least     int // Type.Least
	// vector marks a geom.Vec3 in its own layout. Those are most of most entities, and so have a short cut.
	vector bool
	// zoned has a time written with its zone.
	zoned bool
	// number is the Go type's own, if that is another type of number than the layout's.
	number *Type
	fields []boundField // one for each of Type.Fields
}

// boundField has no codec when the Go struct lacks the field, which is then skipped or written as zero.
type boundField struct {
	index []int
	codec *Codec
}

func (f boundField) converts() bool { return f.codec != nil && f.codec.number != nil }

// For returns the codec of a Go type's own layout.
func For(t reflect.Type) (*Codec, error) {
	layout, err := Describe(t)
	if err != nil {
		return nil, err
	}
	return Bind(layout, t, t.Name())
}

// Bind matches a Go type to a layout, which may come from another program. Struct fields match as [Match] says,
// and may be missing on either side. Any other difference is an error that names its path.
func Bind(layout *Type, t reflect.Type, path string) (*Codec, error) {
	return binder(func(_, _ *Type) bool { return false }).bind(layout, t, path)
}

// BindToRead is [Bind] for a client, whose numbers may be wider or narrower than the server's. Reading one that does not fit is
// an error, though a float is rounded. The codec must not be used to write.
func BindToRead(layout *Type, t reflect.Type, path string) (*Codec, error) {
	return binder(func(_, _ *Type) bool { return true }).bind(layout, t, path)
}

// binder says whether one type of integer may stand for a layout's other, or one type of float.
type binder func(layout, own *Type) bool

func (b binder) allows(layout, own *Type) bool {
	return layout.isNumber() && own.isNumber() && (layout.Sort == Float) == (own.Sort == Float) && b(layout, own)
}

func (b binder) bind(layout *Type, t reflect.Type, path string) (c *Codec, err error) {
	own := shallow(t)
	differs := own.Sort != layout.Sort || own.Bits != layout.Bits || own.Len != layout.Len
	switch {
	case cure(t) != "" && !isEntity(t), differs && !b.allows(layout, own):
		return nil, fmt.Errorf("%s is sent as %v, which cannot be read as %v", path, layout, t)
	case differs:
		return &Codec{Type: layout, least: layout.Least(), number: own}, nil
	}
	c = &Codec{Type: layout, least: layout.Least()}
	switch layout.Sort {
	case Array, Slice:
		c.elem, err = b.bind(layout.Elem, t.Elem(), path+"[]")
	case Map:
		key, value := RowTypes(t)
		if c.key, err = b.bind(layout.Key, key, path+"'s key"); err == nil {
			c.elem, err = b.bind(layout.Elem, value, path+"[]")
		}
	case Struct:
		c.fields, err = b.bindFields(layout.Fields, t, path)
		c.vector = t == reflect.TypeFor[geom.Vec3]() && layout.String() == "struct{X; Y; Z}" && !slices.ContainsFunc(c.fields, boundField.converts)
	default:
	}
	return c, err
}

func (b binder) bindFields(fields []Field, t reflect.Type, path string) ([]boundField, error) {
	own, err := members(t, path, 0, true)
	if err != nil {
		return nil, err
	}
	bound := make([]boundField, len(fields))
	for i, at := range Match(fields, fieldsOf(own)) {
		if f := fields[i]; at >= 0 {
			bound[i].index = own[at].Index
			if bound[i].codec, err = b.bind(f.Type, t.FieldByIndex(own[at].Index).Type, path+"."+f.Name); err != nil {
				return nil, err
			}
		}
	}
	return bound, nil
}

func fieldsOf(members []Member) []Field {
	fields := make([]Field, len(members))
	for i, m := range members {
		fields[i] = m.Field
	}
	return fields
}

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
		zoned.fields = append(zoned.fields, boundField{f.index, f.codec.WithZones()})
	}
	return &zoned
}

// Append appends v's bytes.
func (c *Codec) Append(b []byte, v reflect.Value) []byte {
	if c.number != nil {
		b, _ = numberOf(v).append(b, c.Type) // it was bound to write, so it fits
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
	if c.number != nil {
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
