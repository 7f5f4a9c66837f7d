package undo

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/throng/throng/internal/rows"
	"github.com/throng/throng/internal/schema"
)

// Plan says where one kind's struct has its fields, slices and maps. It is made once, and then only read.
type Plan struct {
	shape
	// fields are the carried ones, in the order of their layout.
	fields []span
	assign func(dst, src unsafe.Pointer)
	make   func() unsafe.Pointer
}

// shape is the plan of any one type.
type shape struct {
	size uintptr
	// refs are its carried slices and maps, and locals its local fields. Neither list goes inside a slice or a map.
	refs   []ref
	locals []local
}

type span struct{ offset, size uintptr }

func (s span) holds(offset uintptr) bool { return offset >= s.offset && offset < s.offset+s.size }

type local struct {
	offset uintptr
	goType reflect.Type
}

// ref is a slice or a map within a type.
type ref struct {
	offset uintptr
	// elem is the shape of the slice's elements, or of the map's values.
	elem *shape
	// sliceType is set for a slice, and rowsType for a map.
	sliceType, rowsType reflect.Type
	// field is the carried field that it is part of. Only a Plan's own refs have one.
	field int
}

// For returns the plan of a kind's struct, given its members. They must have been found without error.
func For[T any](members []schema.Member) *Plan {
	t := reflect.TypeFor[T]()
	p := &Plan{
		shape:  *shapeOf(t),
		assign: func(dst, src unsafe.Pointer) { *(*T)(dst) = *(*T)(src) },
		make:   func() unsafe.Pointer { return unsafe.Pointer(new(T)) },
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
				s.locals = append(s.locals, local{offset + f.Offset, f.Type})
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

// Flat reports whether the struct has no carried slices or maps, and so needs no Contents.
func (p *Plan) Flat() bool { return len(p.refs) == 0 }

// header is a slice of any type, as Go lays one out.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

func (r *ref) isMap() bool { return r.rowsType != nil }

func (r *ref) slice(in unsafe.Pointer) *header { return (*header)(unsafe.Add(in, r.offset)) }

func (r *ref) rows(in unsafe.Pointer) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Add(in, r.offset))
}

// table returns the map within a value, or nil if it has never been written to.
func (r *ref) table(in unsafe.Pointer) rows.Table {
	pointer := *r.rows(in)
	if pointer == nil {
		return nil
	}
	table, _ := reflect.TypeAssert[rows.Table](reflect.NewAt(r.rowsType, pointer))
	return table
}

func (r *ref) item(h *header, i int) unsafe.Pointer {
	return unsafe.Add(h.data, uintptr(i)*r.elem.size)
}

// value goes through reflect, which tells the garbage collector of the pointers that are copied.
func (r *ref) value(h *header) reflect.Value {
	return reflect.NewAt(r.sliceType, unsafe.Pointer(h)).Elem()
}

func (r *ref) sameItems(a, b *header) bool {
	return a.len == b.len && sameBytes(a.data, b.data, uintptr(a.len)*r.elem.size)
}

func sameBytes(a, b unsafe.Pointer, size uintptr) bool {
	return unsafe.String((*byte)(a), size) == unsafe.String((*byte)(b), size)
}
