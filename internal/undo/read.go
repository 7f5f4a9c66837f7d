package undo

import (
	"reflect"
	"slices"
	"unsafe"
)

// Reader reads a copy, or parts of it, into memory that shares nothing with the copy and has its local fields zero.
// For a part, the caller copies it shallowly from where the reader says that it is, and then has the reader detach that.
type Reader struct {
	plan  *Plan
	value unsafe.Pointer
	// contents is nil if the value's slices and maps hold what is to be read.
	contents []content
}

// Reader returns a reader of the committed copy of a struct.
func (p *Plan) Reader(c Copy) Reader {
	return Reader{plan: p, value: c.Value, contents: p.contentsOf(c)}
}

// StillReader returns a reader of a struct that no game code writes to.
func (p *Plan) StillReader(value unsafe.Pointer) Reader { return Reader{plan: p, value: value} }

// Read sets a struct to the carried fields of the copy.
func (rd Reader) Read(to unsafe.Pointer) {
	rd.plan.assign(to, rd.value)
	rd.Detach(to, 0, rd.plan.size)
}

// At returns the part of the struct at an offset.
func (rd Reader) At(offset uintptr) unsafe.Pointer { return unsafe.Add(rd.value, offset) }

// IsPlain reports whether a part has no slice, map or local field, and so needs no detaching.
func (rd Reader) IsPlain(offset, size uintptr) bool {
	part := span{offset: offset, size: size}
	if i := rd.plan.firstRef(offset); i < len(rd.plan.refs) && part.holds(rd.plan.refs[i].offset) {
		return false
	}
	return !slices.ContainsFunc(rd.plan.locals, func(l local) bool { return part.holds(l.offset) })
}

// Detach follows the copying of what At returned.
func (rd Reader) Detach(part unsafe.Pointer, offset, size uintptr) {
	rd.plan.read(part, span{offset: offset, size: size}, rd.contents)
}

// Slot returns a slot of the slice at an offset, or nil.
func (rd Reader) Slot(offset uintptr, slot int) unsafe.Pointer {
	i := rd.plan.firstRef(offset)
	r := &rd.plan.refs[i]
	list := r.slice(rd.value)
	if rd.contents != nil {
		list = &rd.contents[i].items
	}
	if slot < 0 || slot >= list.len {
		return nil
	}
	return r.item(list, slot)
}

// DetachSlot follows the copying of what Slot returned.
func (rd Reader) DetachSlot(value unsafe.Pointer, offset uintptr, slot int) {
	i := rd.plan.firstRef(offset)
	r := &rd.plan.refs[i]
	var inner []content
	if rd.contents != nil {
		inner = r.innerOf(&rd.contents[i], slot)
	}
	r.elem.read(value, span{size: r.elem.size}, inner)
}

// Row returns a key's value in the map at an offset, or nil.
func (rd Reader) Row(offset uintptr, key unsafe.Pointer) unsafe.Pointer {
	table := rd.plan.refs[rd.plan.firstRef(offset)].table(rd.value)
	if table == nil {
		return nil
	}
	return table.Committed(key)
}

// DetachRow follows the copying of what Row returned.
func (rd Reader) DetachRow(value unsafe.Pointer, offset uintptr) {
	rd.plan.refs[rd.plan.firstRef(offset)].elem.clone(value, forReading)
}

// IsLocal reports whether an offset in the struct lies within a local field.
func (p *Plan) IsLocal(offset uintptr) bool {
	for _, l := range p.locals {
		if offset >= l.offset && offset < l.offset+l.goType.Size() {
			return true
		}
	}
	return false
}

// firstRef returns the place of the first ref at or after an offset.
func (s *shape) firstRef(offset uintptr) int {
	i, _ := slices.BinarySearchFunc(s.refs, offset, func(r ref, offset uintptr) int { return int(r.offset) - int(offset) })
	return i
}

// read gives a shallow copy of a part of a value slices and maps of its own, and zeroes its local fields.
// They are filled from the value's contents, or with none, from the memory that they point to.
func (s *shape) read(part unsafe.Pointer, within span, contents []content) {
	s.zeroLocals(part, within)
	for i := s.firstRef(within.offset); i < len(s.refs) && within.holds(s.refs[i].offset); i++ {
		r := s.refs[i]
		r.offset -= within.offset
		switch {
		case contents == nil:
			r.clone(part, forReading)
		case r.isMap():
			r.readMap(part, &contents[i])
		default:
			r.readSlice(part, &contents[i])
		}
	}
}

func (r *ref) readSlice(base unsafe.Pointer, c *content) {
	slice := r.slice(base)
	*slice = c.items
	r.reallocate(slice, slice.len)
	for i := 0; !r.elem.plain() && i < slice.len; i++ {
		r.elem.read(r.item(slice, i), span{size: r.elem.size}, r.innerOf(c, i))
	}
}

func (r *ref) readMap(base unsafe.Pointer, c *content) {
	table := r.table(base)
	if table == nil {
		return
	}
	*r.rows(base) = table.Clone(c.written)
	if !r.elem.plain() {
		r.table(base).EachValue(func(value unsafe.Pointer) { r.elem.clone(value, forReading) })
	}
}

// zeroLocals zeroes the local fields in a copy of a part of a value.
func (s *shape) zeroLocals(part unsafe.Pointer, within span) {
	for _, l := range s.locals {
		if within.holds(l.offset) {
			reflect.NewAt(l.goType, unsafe.Add(part, l.offset-within.offset)).Elem().SetZero()
		}
	}
}
