package undo

import (
	"reflect"
	"unsafe"

	"github.com/throng/throng/internal/rows"
)

// purpose is what a clone is for.
type purpose uint8

const (
	// forOwning gives the clone's maps undo lists.
	forOwning purpose = iota
	// forMapValue gives them none, since the undo list of the map that holds the value keeps the whole value.
	forMapValue
	// forReading gives them none, and also leaves out the local fields.
	forReading
)

// Adopt gives memory of its own to a struct that is new to a worker. The struct must be committed before it runs.
func (p *Plan) Adopt(live unsafe.Pointer) { p.clone(live, forOwning) }

// Separate follows a run that has succeeded, given the copy from before it. Each slice or map that has been given other
// memory is cloned. An empty slice becomes nil, as it would by crossing a seam.
func (p *Plan) Separate(live unsafe.Pointer, before Copy) {
	if !p.Flat() {
		p.separate(live, before.Value, p.contentsOf(before))
	}
}

func (s *shape) separate(live, before unsafe.Pointer, contents []content) {
	for i := range s.refs {
		r := &s.refs[i]
		switch {
		case !r.keepsMemory(live, before):
			r.clone(live, forOwning)
		case r.isMap():
			r.table(live).EndRun()
		case len(r.elem.refs) > 0:
			r.separateItems(r.slice(live), &contents[i])
		}
	}
}

// keepsMemory reports whether a slice or a map is in the memory that it had before. It is false for a slice or a map that has no memory.
func (r *ref) keepsMemory(live, before unsafe.Pointer) bool {
	if r.isMap() {
		return *r.rows(live) != nil && *r.rows(live) == *r.rows(before) && r.table(live).Owned()
	}
	is := r.slice(live)
	was := r.slice(before)
	// The subtraction wraps round for an address below the old memory, so one comparison checks both ends.
	return is.len > 0 && uintptr(is.data)-uintptr(was.data) < uintptr(was.cap)*r.elem.size
}

func (r *ref) separateItems(live *header, c *content) {
	for i := range live.len {
		if i < c.items.len {
			r.elem.separate(r.item(live, i), r.item(&c.items, i), r.innerOf(c, i))
		} else {
			r.elem.clone(r.item(live, i), forOwning)
		}
	}
}

// clone gives each slice and map within a value new memory.
func (s *shape) clone(base unsafe.Pointer, why purpose) {
	if why == forReading {
		s.zeroLocals(base, span{size: s.size})
	}
	for i := range s.refs {
		s.refs[i].clone(base, why)
	}
}

func (r *ref) clone(base unsafe.Pointer, why purpose) {
	if r.isMap() {
		r.cloneMap(base, why)
		return
	}
	slice := r.slice(base)
	// Some spare room is kept, or a slice that grows by one would be cloned on every run.
	r.reallocate(slice, min(slice.cap, 2*slice.len))
	for i := 0; !r.elem.plain() && i < slice.len; i++ {
		r.elem.clone(r.item(slice, i), why)
	}
}

func (r *ref) cloneMap(base unsafe.Pointer, why purpose) {
	table := r.table(base)
	if table == nil {
		return
	}
	*r.rows(base) = table.Clone(rows.Present)
	table = r.table(base)
	if !r.elem.plain() {
		table.EachValue(func(value unsafe.Pointer) { r.elem.clone(value, max(why, forMapValue)) })
	}
	switch {
	case why != forOwning:
	case len(r.elem.refs) > 0:
		table.Own(r.elem)
	default:
		table.Own(nil)
	}
}

// reallocate moves a slice's elements, shallowly, to new memory.
func (r *ref) reallocate(slice *header, room int) {
	if slice.len == 0 {
		*slice = header{}
		return
	}
	fresh := reflect.MakeSlice(r.sliceType, slice.len, room)
	reflect.Copy(fresh, r.reflected(slice))
	r.reflected(slice).Set(fresh)
}

// Detach implements rows.Values.
func (s *shape) Detach(value unsafe.Pointer) { s.clone(value, forMapValue) }

// Same implements rows.Values. It compares what slices hold, and not where they lie. A value with a map in it
// counts as changed, which costs only a needless comparison of its encoding.
func (s *shape) Same(a, b unsafe.Pointer) bool {
	var from uintptr
	for i := range s.refs {
		r := &s.refs[i]
		if !sameBytes(unsafe.Add(a, from), unsafe.Add(b, from), r.offset-from) || !r.same(a, b) {
			return false
		}
		from = r.offset + r.headerSize()
	}
	return from == s.size || sameBytes(unsafe.Add(a, from), unsafe.Add(b, from), s.size-from)
}

func (r *ref) headerSize() uintptr {
	if r.isMap() {
		return unsafe.Sizeof(unsafe.Pointer(nil))
	}
	return unsafe.Sizeof(header{})
}

func (r *ref) same(a, b unsafe.Pointer) bool {
	if r.isMap() {
		return *r.rows(a) == nil && *r.rows(b) == nil
	}
	first := r.slice(a)
	second := r.slice(b)
	if len(r.elem.refs) == 0 || first.len != second.len {
		return r.sameItems(first, second)
	}
	for i := range first.len {
		if !r.elem.Same(r.item(first, i), r.item(second, i)) {
			return false
		}
	}
	return true
}
