package undo

import (
	"reflect"
	"slices"
	"unsafe"
)

// blockSlots is how many slots are compared at once, in a search for those that differ.
const blockSlots = 32

// Changes is what a commit has found, in enough detail to encode only that. It implements delta.Found.
// It is valid until it is used for another commit, or the struct is written to.
type Changes struct {
	live unsafe.Pointer
	// before has the struct's own bytes from before the commit. It is live itself if none of them has changed.
	before unsafe.Pointer
	// spare is the memory that before is copied to.
	spare unsafe.Pointer
	// refs are the slices and maps whose content has changed, by rising offset. slots has all their slots in turn.
	refs  []changedRef
	slots []int
}

type changedRef struct {
	offset uintptr
	// slotsEnd is where the slice's slots end in the list of all of them.
	slotsEnd int
	// unlisted marks a map with no undo list.
	unlisted bool
}

// NewChanges returns something to give to Commit.
func (p *Plan) NewChanges() *Changes { return &Changes{spare: p.allocate()} }

func (c *Changes) begin(live unsafe.Pointer) {
	c.live = live
	c.before = live
	c.refs = c.refs[:0]
	c.slots = c.slots[:0]
}

// addSlots adds the slots in which two lists differ, and those that only the live list has.
func (c *Changes) addSlots(live, before *header, size uintptr) {
	differs := func(from, count int) bool {
		offset := uintptr(from) * size
		return !sameBytes(unsafe.Add(live.data, offset), unsafe.Add(before.data, offset), uintptr(count)*size)
	}
	shared := min(live.len, before.len)
	for block := 0; block < shared; block += blockSlots {
		count := min(blockSlots, shared-block)
		if !differs(block, count) {
			continue
		}
		for slot := block; slot < block+count; slot++ {
			if differs(slot, 1) {
				c.slots = append(c.slots, slot)
			}
		}
	}
	for slot := shared; slot < live.len; slot++ {
		c.slots = append(c.slots, slot)
	}
}

// addRef follows the adding of a slice's slots, which may be out of order.
func (c *Changes) addRef(r *ref) {
	start := c.slotsStart(len(c.refs))
	slices.Sort(c.slots[start:])
	c.slots = c.slots[:start+len(slices.Compact(c.slots[start:]))]
	unlisted := r.isMap() && !r.table(c.live).Owned()
	c.refs = append(c.refs, changedRef{offset: r.offset, slotsEnd: len(c.slots), unlisted: unlisted})
}

func (c *Changes) slotsStart(ref int) int {
	if ref == 0 {
		return 0
	}
	return c.refs[ref-1].slotsEnd
}

func (c *Changes) offsetOf(part reflect.Value) uintptr { return part.UnsafeAddr() - uintptr(c.live) }

// refsWithin returns the range of refs that lie in a span.
func (c *Changes) refsWithin(s span) (from, to int) {
	compare := func(r changedRef, offset uintptr) int { return int(r.offset) - int(offset) }
	from, _ = slices.BinarySearchFunc(c.refs, s.offset, compare)
	to, _ = slices.BinarySearchFunc(c.refs, s.offset+s.size, compare)
	return from, to
}

func (c *Changes) spanOf(part reflect.Value) span {
	return span{offset: c.offsetOf(part), size: part.Type().Size()}
}

func (c *Changes) bytesDiffer(s span) bool {
	return c.before != c.live && !sameBytes(unsafe.Add(c.live, s.offset), unsafe.Add(c.before, s.offset), s.size)
}

// Touched implements delta.Found.
func (c *Changes) Touched(part reflect.Value) bool {
	s := c.spanOf(part)
	from, to := c.refsWithin(s)
	// A slice that has only moved in memory has not changed.
	return from < to || part.Kind() != reflect.Slice && c.bytesDiffer(s)
}

// Slots implements delta.Found.
func (c *Changes) Slots(list reflect.Value) []int {
	s := c.spanOf(list)
	from, to := c.refsWithin(s)
	if list.Kind() == reflect.Slice {
		return c.slots[c.slotsStart(from):c.slotsStart(to)]
	}

	// An array's slots are worked out in the spare room after those of the slices.
	start := len(c.slots)
	size := list.Type().Elem().Size()
	live := header{data: unsafe.Add(c.live, s.offset), len: list.Len()}
	c.addSlots(&live, &header{data: unsafe.Add(c.before, s.offset), len: list.Len()}, size)
	for _, r := range c.refs[from:to] {
		c.slots = append(c.slots, int((r.offset-s.offset)/size))
	}
	slots := c.slots[start:]
	c.slots = c.slots[:start]
	slices.Sort(slots)
	return slices.Compact(slots)
}

// Replaced implements delta.Found.
func (c *Changes) Replaced(m reflect.Value) bool {
	s := c.spanOf(m)
	from, to := c.refsWithin(s)
	return c.bytesDiffer(s) || from < to && c.refs[from].unlisted
}
