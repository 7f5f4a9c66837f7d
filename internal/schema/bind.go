package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/geom"
)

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
	var never binder = func(_, _ *Type) bool { return false }
	return never.bind(layout, t, path)
}

// BindToRead is [Bind] for a client, whose numbers may be wider or narrower than the server's. Reading a number that does not fit is
// an error, though a float is rounded. The codec must not be used to write.
func BindToRead(layout *Type, t reflect.Type, path string) (*Codec, error) {
	var always binder = func(_, _ *Type) bool { return true }
	return always.bind(layout, t, path)
}

// binder binds Go types to layouts. Its function says whether a Go integer may stand for an integer of another type
// in the layout, and likewise a float for a float.
type binder func(layout, own *Type) bool

func (b binder) allows(layout, own *Type) bool {
	if !layout.isNumber() || !own.isNumber() {
		return false
	}
	return (layout.Sort == Float) == (own.Sort == Float) && b(layout, own)
}

func (b binder) bind(layout *Type, t reflect.Type, path string) (c *Codec, err error) {
	own := shallow(t)
	differs := own.Sort != layout.Sort || own.Bits != layout.Bits || own.Len != layout.Len
	switch {
	case cure(t) != "" && !isEntity(t), differs && !b.allows(layout, own):
		return nil, fmt.Errorf("%s is sent as %v, which cannot be read as %v", path, layout, t)
	case differs:
		return &Codec{Type: layout, least: layout.Least(), ownNumber: own}, nil
	}
	c = &Codec{Type: layout, least: layout.Least()}
	switch layout.Sort {
	case Array, Slice:
		c.elem, err = b.bind(layout.Elem, t.Elem(), path+"[]")
	case Map:
		key, value := RowTypes(t)
		c.key, err = b.bind(layout.Key, key, path+"'s key")
		if err == nil {
			c.elem, err = b.bind(layout.Elem, value, path+"[]")
		}
	case Struct:
		c.fields, err = b.bindFields(layout.Fields, t, path)
		isVector := t == reflect.TypeFor[geom.Vec3]() && layout.String() == "struct{X; Y; Z}"
		c.vector = isVector && !slices.ContainsFunc(c.fields, boundField.converts)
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
		if at < 0 {
			continue
		}
		index := own[at].Index
		codec, err := b.bind(fields[i].Type, t.FieldByIndex(index).Type, path+"."+fields[i].Name)
		if err != nil {
			return nil, err
		}
		bound[i] = boundField{index: index, codec: codec}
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
