package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/throng/throng/internal/wire"
)

// Take reads one value without decoding it, and returns its bytes.
func (t *Type) Take(r *wire.Reader) []byte {
	start := r.Peek()
	t.scan(r, false)
	return start[:len(start)-r.Len()]
}

// Whole refuses bytes unless they are one value.
func (t *Type) Whole(data []byte) error {
	r := wire.NewReader(data)
	t.scan(&r, false)
	return r.End()
}

// Check refuses bytes from a client unless they are one value, with finite numbers and UTF-8 text.
func (t *Type) Check(data []byte) error {
	r := wire.NewReader(data)
	t.scan(&r, true)
	return r.End()
}

// These errors are for values from a client that are well formed, but that no game expects.
var (
	ErrNotFinite = errors.New("a number is NaN or infinite")
	ErrNotText   = errors.New("a string is not UTF-8")
)

// scan reads past one value. If strict is set, it also refuses what no client may send.
func (t *Type) scan(r *wire.Reader, strict bool) {
	switch t.Sort {
	case Bool:
		r.Bool()
	case Int:
		t.readInt(r)
	case Uint:
		t.readUint(r)
	case Float:
		f := t.readFloat(r)
		finite := f*0 == 0 // an infinity or a NaN gives NaN
		if strict && !finite {
			r.Fail(ErrNotFinite)
		}
	case String, Bytes:
		b := r.Blob()
		if strict && t.Sort == String && !utf8.Valid(b) {
			r.Fail(ErrNotText)
		}
	case Time:
		scanTime(r, strict)
	case Struct:
		for _, f := range t.Fields {
			f.Type.scan(r, strict)
		}
	case Array, Slice:
		for n := t.Count(r); n > 0 && r.Err() == nil; n-- {
			t.Elem.scan(r, strict)
		}
	case Map:
		t.scanMap(r, strict)
	}
}

// Value reads one value for a program that has no Go type for it: as bool, int64, uint64, float64,
// string, []byte, time.Time, []any, map[string]any for a struct, or map[any]any.
func (t *Type) Value(r *wire.Reader) any {
	switch t.Sort {
	case Bool:
		return r.Bool()
	case Int:
		return t.readInt(r)
	case Uint:
		return t.readUint(r)
	case Float:
		return t.readFloat(r)
	case String:
		return r.Text()
	case Bytes:
		return bytes.Clone(r.Blob())
	case Time:
		return readTime(r)
	case Struct:
		fields := make(map[string]any, len(t.Fields))
		for _, f := range t.Fields {
			fields[f.Name] = f.Type.Value(r)
		}
		return fields
	case Map:
		rows := map[any]any{}
		for range r.Items() {
			key := t.Key.Value(r)
			rows[key] = t.Elem.Value(r)
		}
		return rows
	default:
		list := []any{}
		for n := t.Count(r); n > 0 && r.Err() == nil; n-- {
			list = append(list, t.Elem.Value(r))
		}
		return list
	}
}

// AppendZero appends the zero value.
func (t *Type) AppendZero(b []byte) []byte {
	switch t.Sort {
	case Float:
		return append(b, make([]byte, t.Bits/8)...)
	case Time:
		return append(b, 0, 0)
	case Array:
		for range t.Len {
			b = t.Elem.AppendZero(b)
		}
		return b
	case Struct:
		for _, f := range t.Fields {
			b = f.Type.AppendZero(b)
		}
		return b
	default:
		return append(b, 0)
	}
}

// Count returns the number of elements in a list or a map. It reads the count, unless the type is an array, which has none written.
func (t *Type) Count(r *wire.Reader) int {
	if t.Sort == Array {
		return t.Len
	}
	return r.Count()
}

func (t *Type) readInt(r *wire.Reader) int64 {
	v := r.Varint()
	if spare := 64 - t.Bits; v<<spare>>spare != v {
		r.Fail(fmt.Errorf("%d does not fit in an %v", v, t))
		return 0
	}
	return v
}

func (t *Type) readUint(r *wire.Reader) uint64 {
	v := r.Uvarint()
	if v>>t.Bits != 0 {
		r.Fail(fmt.Errorf("%d does not fit in a %v", v, t))
		return 0
	}
	return v
}

func (t *Type) readFloat(r *wire.Reader) float64 {
	if t.Bits == 32 {
		return float64(math.Float32frombits(r.Uint32()))
	}
	return math.Float64frombits(r.Uint64())
}

// IsZero reports whether bytes are those of the zero value.
func (t *Type) IsZero(value []byte) bool { return bytes.Equal(value, t.AppendZero(nil)) }
