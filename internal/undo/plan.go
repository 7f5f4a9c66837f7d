package undo

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/throng/throng/internal/schema"
)

// Plan says where one kind's struct has its fields, slices and maps. It is made once, and then only read.
type Plan struct {
	shape
	// fields are the carried fields, in the order of their layout.
	fields   []span
	assign   func(dst, src unsafe.Pointer)
	allocate func() unsafe.Pointer
}

// shape is the plan of any one type.
type shape struct {
	size uintptr
	// refs are the type's carried slices and maps, and locals are its local fields. Neither list goes inside a slice or a map.
	refs   []ref
	locals []local
}

// span is where a field lies in its struct.
type span struct{ offset, size uintptr }

func (s span) holds(offset uintptr) bool { return offset >= s.offset && offset < s.offset+s.size }

// local is a field that stays in its process.
type local struct {
	offset uintptr
	goType reflect.Type
}

// For returns the plan of a kind's struct, given its members. The members must have been found without error.
func For[T any](members []schema.Member) *Plan {
	t := reflect.TypeFor[T]()
	p := &Plan{
		shape:    *shapeOf(t),
		assign:   func(dst, src unsafe.Pointer) { *(*T)(dst) = *(*T)(src) },
		allocate: func() unsafe.Pointer { return unsafe.Pointer(new(T)) },
	}
	for _, m := range members {
		p.fields = append(p.fields, spanOf(t, m.Index))
	}
	for i := range p.refs {
		r := &p.refs[i]
		r.field = slices.IndexFunc(p.fields, func(s span) bool { return s.holds(r.offset) })
	}
	return p
}

func spanOf(t reflect.Type, index []int) (s span) {
	for _, i := range index {
		s.offset += t.Field(i).Offset
		t = t.Field(i).Type
	}
	s.size = t.Size()
	return s
}

func shapeOf(t reflect.Type) *shape {
	s := &shape{size: t.Size()}
	s.add(t, 0)
	return s
}

// add notes the refs and the locals of a value that lies at an offset.
func (s *shape) add(t reflect.Type, offset uintptr) {
	switch {
	case t == reflect.TypeFor[time.Time]():
	case t.Kind() == reflect.Slice:
		s.refs = append(s.refs, ref{offset: offset, elem: shapeOf(t.Elem()), sliceType: t})
	case t.Kind() == reflect.Array:
		s.addArray(t, offset)
	case schema.IsMap(t):
		_, value := schema.RowTypes(t)
		s.refs = append(s.refs, ref{offset: offset, elem: shapeOf(value), rowsType: t.Field(0).Type.Elem()})
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if schema.IsLocal(f) {
				s.locals = append(s.locals, local{offset: offset + f.Offset, goType: f.Type})
			} else {
				s.add(f.Type, offset+f.Offset)
			}
		}
	}
}

func (s *shape) addArray(t reflect.Type, offset uintptr) {
	if shapeOf(t.Elem()).plain() {
		return
	}
	for i := range t.Len() {
		s.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
	}
}

// plain reports whether assigning a value copies all of it, and nothing that is local.
func (s *shape) plain() bool { return len(s.refs)+len(s.locals) == 0 }

// New returns a zero struct.
func (p *Plan) New() unsafe.Pointer { return p.allocate() }

// Flat reports whether the struct has no carried slices or maps, and so needs no Contents.
func (p *Plan) Flat() bool { return len(p.refs) == 0 }
