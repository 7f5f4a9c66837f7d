package undo

import (
	"reflect"
	"slices"
	"unsafe"
)

// Copy is a struct as it was at one time.
type Copy struct {
	// Value points to a second struct of the same type, which holds the copied bytes.
	Value unsafe.Pointer
	// Contents may be nil if the plan is Flat.
	Contents *Contents
}

// Contents is what a struct's slices and maps held. The zero value is that of a zero struct.
type Contents struct{ refs []content }

// content is what one slice or map held.
type content struct {
	// items is a shallow copy of a slice's elements, and inner has the contents of each element's refs in turn.
	items header
	inner []content
	// written is the length of a map's undo list.
	written int
}

// NewCopy returns a copy of a zero struct.
func (p *Plan) NewCopy() Copy { return Copy{Value: p.allocate(), Contents: &Contents{}} }

func (p *Plan) contentsOf(c Copy) []content {
	if p.Flat() {
		return nil
	}
	if c.Contents.refs == nil {
		c.Contents.refs = make([]content, len(p.refs))
	}
	return c.Contents.refs
}

// innerOf returns the contents of one element's refs.
func (r *ref) innerOf(c *content, i int) []content {
	n := len(r.elem.refs)
	return c.inner[i*n : (i+1)*n]
}

// Commit brings a copy up to date, and empties the undo lists of the struct's maps. It reports whether any carried field
// may have changed, and sets changed[i] for each such field. If details is not nil, it fills that in too.
func (p *Plan) Commit(live unsafe.Pointer, c Copy, changed []bool, details *Changes) (anyChanged bool) {
	if details != nil {
		details.begin(live)
	}
	if !sameBytes(live, c.Value, p.size) {
		for i, f := range p.fields {
			if !sameBytes(unsafe.Add(live, f.offset), unsafe.Add(c.Value, f.offset), f.size) {
				changed[i] = true
				anyChanged = true
			}
		}
		if details != nil {
			p.assign(details.spare, c.Value)
			details.before = details.spare
		}
		p.assign(c.Value, live)
	}
	if p.Flat() {
		return anyChanged
	}
	contents := p.contentsOf(c)
	for i := range p.refs {
		r := &p.refs[i]
		refChanged := r.save(live, &contents[i], true, details)
		if !refChanged {
			continue
		}
		changed[r.field] = true
		anyChanged = true
		if details != nil {
			details.addRef(r)
		}
	}
	return anyChanged
}

// SetAside brings a copy up to date, and leaves the maps' undo lists for the committed copy to use.
func (p *Plan) SetAside(live unsafe.Pointer, c Copy) {
	p.assign(c.Value, live)
	contents := p.contentsOf(c)
	for i := range p.refs {
		p.refs[i].save(live, &contents[i], false, nil)
	}
}

// save brings the content up to date with the slice or map that lies in the value at base, and reports whether the two differed.
// It adds a slice's changed slots to details, unless that is nil.
func (r *ref) save(base unsafe.Pointer, c *content, commit bool, details *Changes) (changed bool) {
	if r.isMap() {
		return r.saveMap(base, c, commit)
	}
	live := r.slice(base)
	if !r.sameItems(live, &c.items) {
		r.saveItems(live, &c.items, details)
		changed = true
	}
	if len(r.elem.refs) == 0 {
		return changed
	}
	count := live.len * len(r.elem.refs)
	c.inner = slices.Grow(c.inner, max(0, count-len(c.inner)))[:count]
	for i := range live.len {
		inner := r.innerOf(c, i)
		for j := range inner {
			innerChanged := r.elem.refs[j].save(r.item(live, i), &inner[j], commit, nil)
			if innerChanged && details != nil {
				details.slots = append(details.slots, i)
			}
			changed = changed || innerChanged
		}
	}
	return changed
}

// saveItems copies a slice's elements shallowly. With details, it finds out which differ, and if they are few it copies only those.
func (r *ref) saveItems(live, saved *header, details *Changes) {
	var slots []int
	if details != nil {
		first := len(details.slots)
		details.addSlots(live, saved, r.elem.size)
		slots = details.slots[first:]
	}
	from := r.reflected(live)
	to := r.reflected(saved)
	to.Grow(max(0, live.len-saved.len))
	to.SetLen(live.len)
	if details == nil || len(slots) > live.len/blockSlots {
		reflect.Copy(to, from)
		return
	}
	for _, slot := range slots {
		to.Index(slot).Set(from.Index(slot))
	}
}

func (r *ref) saveMap(base unsafe.Pointer, c *content, commit bool) (changed bool) {
	c.written = 0
	table := r.table(base)
	if table == nil || table.Written() == 0 {
		// Only a write through a kept pointer leaves a map with no undo list, and nothing says what that has changed.
		return table != nil && !table.Owned()
	}
	if commit {
		table.Commit()
	} else {
		c.written = table.Written()
	}
	return true
}

// Restore puts a struct back as it was when the copy was made, in the memory that it had then.
func (p *Plan) Restore(live unsafe.Pointer, c Copy) {
	p.assign(live, c.Value)
	p.restore(live, p.contentsOf(c))
}

// restore puts back what a value's slices and maps held. The value's own bytes must already have been put back.
func (s *shape) restore(base unsafe.Pointer, contents []content) {
	for i := range s.refs {
		r := &s.refs[i]
		c := &contents[i]
		if r.isMap() {
			if table := r.table(base); table != nil {
				table.Undo(c.written)
			}
			continue
		}
		live := r.slice(base)
		reflect.Copy(r.reflected(live), r.reflected(&c.items))
		for j := 0; len(r.elem.refs) > 0 && j < live.len; j++ {
			r.elem.restore(r.item(live, j), r.innerOf(c, j))
		}
	}
}

// Differs reports whether anything has been written to a struct since a copy was made, in a local field or not.
func (p *Plan) Differs(live unsafe.Pointer, c Copy) bool {
	return !sameBytes(live, c.Value, p.size) || p.differs(live, p.contentsOf(c))
}

func (s *shape) differs(base unsafe.Pointer, contents []content) bool {
	for i := range s.refs {
		r := &s.refs[i]
		c := &contents[i]
		if r.isMap() {
			if table := r.table(base); table != nil && table.Written() != c.written {
				return true
			}
			continue
		}
		live := r.slice(base)
		if !r.sameItems(live, &c.items) {
			return true
		}
		for j := 0; len(r.elem.refs) > 0 && j < live.len; j++ {
			if r.elem.differs(r.item(live, j), r.innerOf(c, j)) {
				return true
			}
		}
	}
	return false
}
