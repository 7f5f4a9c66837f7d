package schema

import (
	"errors"
	"math"

	"github.com/throng/throng/internal/wire"
)

// AppendType writes a type in a few bytes, for a record that has to describe a part of itself.
func AppendType(b []byte, t *Type) []byte {
	b = append(b, byte(t.Sort))
	switch t.Sort {
	case Int, Uint, Float:
		return append(b, byte(t.Bits))
	case Array:
		b = wire.AppendUvarints(b, uint64(t.Len))
		return AppendType(b, t.Elem)
	case Slice:
		return AppendType(b, t.Elem)
	case Map:
		b = AppendType(b, t.Key)
		return AppendType(b, t.Elem)
	case Struct:
		b = wire.AppendUvarints(b, uint64(len(t.Fields)))
		for i := range t.Fields {
			b = appendField(b, &t.Fields[i])
		}
	default:
	}
	return b
}

func appendField(b []byte, f *Field) []byte {
	b = wire.AppendBlob(b, f.Name)
	b = wire.AppendUvarints(b, uint64(f.Version), uint64(len(f.Was)))
	for _, name := range f.Was {
		b = wire.AppendBlob(b, name)
	}
	return AppendType(b, f.Type)
}

// ParseType undoes AppendType. The type that it returns has been validated.
func ParseType(data []byte) (*Type, error) {
	r := wire.NewReader(data)
	t := readType(&r, 0)
	if err := r.End(); err != nil {
		return nil, err
	}
	return t, t.Validate()
}

func readType(r *wire.Reader, depth int) *Type {
	if depth > maxDepth {
		r.Fail(errors.New("a type is nested too deeply"))
		return nil
	}
	t := &Type{Sort: Sort(r.Below(len(sortNames)))}
	switch t.Sort {
	case Int, Uint, Float:
		t.Bits = int(r.Byte())
	case Array:
		t.Len = r.Below(math.MaxInt32)
		t.Elem = readType(r, depth+1)
	case Slice:
		t.Elem = readType(r, depth+1)
	case Map:
		t.Key = readType(r, depth+1)
		t.Elem = readType(r, depth+1)
	case Struct:
		for range r.Items() {
			t.Fields = append(t.Fields, readField(r, depth))
		}
	default:
	}
	return t
}

func readField(r *wire.Reader, depth int) Field {
	f := Field{Name: r.Text()}
	f.Version = r.Below(math.MaxUint16)
	for range r.Items() {
		f.Was = append(f.Was, r.Text())
	}
	f.Type = readType(r, depth+1)
	return f
}
