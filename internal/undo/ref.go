package undo

import (
	"reflect"
	"unsafe"

	"github.com/throng/throng/internal/rows"
)

// ref is a slice or a map within a type.
type ref struct {
	offset uintptr
	// elem is the shape of the slice's elements, or of the map's values.
	elem *shape
	// sliceType is set for a slice, and rowsType for a map.
	sliceType, rowsType reflect.Type
	// field is the index of the carried field that the ref is part of. It is set only in a Plan's own refs.
	field int
}

// header is a slice of any type, as Go lays one out.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

func (r *ref) isMap() bool { return r.rowsType != nil }

func (r *ref) slice(base unsafe.Pointer) *header { return (*header)(unsafe.Add(base, r.offset)) }

func (r *ref) rows(base unsafe.Pointer) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Add(base, r.offset))
}

// table returns the map within a value, or nil if it has never been written to.
func (r *ref) table(base unsafe.Pointer) rows.Table {
	pointer := *r.rows(base)
	if pointer == nil {
		return nil
	}
	table, _ := reflect.TypeAssert[rows.Table](reflect.NewAt(r.rowsType, pointer))
	return table
}

func (r *ref) item(h *header, i int) unsafe.Pointer {
	return unsafe.Add(h.data, uintptr(i)*r.elem.size)
}

// reflected returns a slice as a reflect.Value. Copies go through reflect, which tells the garbage collector of the pointers in them.
func (r *ref) reflected(h *header) reflect.Value {
	return reflect.NewAt(r.sliceType, unsafe.Pointer(h)).Elem()
}

func (r *ref) sameItems(a, b *header) bool {
	return a.len == b.len && sameBytes(a.data, b.data, uintptr(a.len)*r.elem.size)
}

func sameBytes(a, b unsafe.Pointer, size uintptr) bool {
	return unsafe.String((*byte)(a), size) == unsafe.String((*byte)(b), size)
}
