package rows

import (
	"cmp"
	"slices"
	"unsafe"
)

// roomyList is the most room that an undo list keeps once it is empty.
const roomyList = 1024

// history is what has been overwritten since the last commit.
type history[K cmp.Ordered, V any] struct {
	undo   []entry[K, V]
	values Values
	// run numbers the present run, and runStart is where its entries begin.
	run      uint64
	runStart int
	// deleted says that the present run has deleted a key, which may therefore have two entries.
	deleted bool
	// earliest has the place of each key's first entry, among the first indexed entries. Only Committed fills it in.
	earliest map[K]int
	indexed  int
	// changed are the keys that were on the undo list at the last commit.
	changed []K
}

// entry is what one key had before a run first touched it.
type entry[K cmp.Ordered, V any] struct {
	key     K
	value   V
	present bool
}

func (h *history[K, V]) detach(value *V) { h.values.Detach(unsafe.Pointer(value)) }

// startRun follows any change to the undo list other than adding to it.
func (h *history[K, V]) startRun() {
	h.run++
	h.runStart = len(h.undo)
	h.deleted = false
}

// cut shortens the undo list. Entries from the present run's on may have been moved.
func (h *history[K, V]) cut(length int) {
	if h.indexed > min(length, h.runStart) {
		clear(h.earliest)
		h.indexed = 0
	}
	h.undo = slices.Delete(h.undo, length, len(h.undo))
	h.startRun()
}

// note puts a key on the undo list, and reports whether this run had not done so already.
func (r *Rows[K, V]) note(at place) bool {
	h := r.history
	p := &r.Pages[at.page]
	if h == nil || p.notedIn[at.row] == h.run {
		return false
	}
	p.notedIn[at.row] = h.run
	h.undo = append(h.undo, entry[K, V]{key: p.Keys[at.row], value: p.Values[at.row], present: true})
	return true
}

// Committed implements Table.
func (r *Rows[K, V]) Committed(key unsafe.Pointer) unsafe.Pointer {
	if r.Written() > 0 {
		if e := r.history.earliestEntry(*(*K)(key)); e != nil && e.present {
			return unsafe.Pointer(&e.value)
		} else if e != nil {
			return nil
		}
	}
	return r.pointerTo(*(*K)(key))
}

// pointerTo returns a key's present value, or nil.
func (r *Rows[K, V]) pointerTo(key K) unsafe.Pointer {
	if at, present := r.find(key); present {
		return unsafe.Pointer(r.valueAt(at))
	}
	return nil
}

func (h *history[K, V]) earliestEntry(key K) *entry[K, V] {
	if h.earliest == nil {
		h.earliest = map[K]int{}
	}
	for ; h.indexed < len(h.undo); h.indexed++ {
		if _, seen := h.earliest[h.undo[h.indexed].key]; !seen {
			h.earliest[h.undo[h.indexed].key] = h.indexed
		}
	}
	if i, written := h.earliest[key]; written {
		return &h.undo[i]
	}
	return nil
}

// Own implements Table.
func (r *Rows[K, V]) Own(values Values) {
	r.history = &history[K, V]{values: values, run: 1}
	for i := range r.Pages {
		r.Pages[i].notedIn = make([]uint64, len(r.Pages[i].Keys))
	}
}

// Owned implements Table.
func (r *Rows[K, V]) Owned() bool { return r.history != nil }

// EndRun implements Table.
func (r *Rows[K, V]) EndRun() {
	h := r.history
	if h == nil || h.runStart == len(h.undo) {
		return
	}
	if h.values == nil {
		h.startRun()
		return
	}
	kept := h.runStart
	for _, e := range h.undo[h.runStart:] {
		onlyRead := r.takeBackValue(e)
		if !onlyRead {
			h.undo[kept] = e
			kept++
		}
	}
	h.cut(kept)
}

// takeBackValue ends any sharing of memory between the map and a value that the run was given. It reports whether the run only read the value.
func (r *Rows[K, V]) takeBackValue(e entry[K, V]) (onlyRead bool) {
	h := r.history
	value := (*V)(r.pointerTo(e.key))
	if value == nil {
		return false
	}
	if e.present && !h.deleted && h.values.Same(unsafe.Pointer(&e.value), unsafe.Pointer(value)) {
		*value = e.value
		return true
	}
	h.detach(value)
	return false
}

// Written implements Table.
func (r *Rows[K, V]) Written() int {
	if r.history == nil {
		return 0
	}
	return len(r.history.undo)
}

// Undo implements Table.
func (r *Rows[K, V]) Undo(length int) {
	if length < r.Written() {
		r.putBack(r.history.undo[length:])
		r.history.cut(length)
	}
}

// Commit implements Table.
func (r *Rows[K, V]) Commit() {
	if r.Written() == 0 {
		return
	}
	h := r.history
	if cap(h.changed) > roomyList {
		h.changed = nil
	}
	h.changed = h.changed[:0]
	for i := range h.undo {
		h.changed = append(h.changed, h.undo[i].key)
	}
	h.cut(0)
	if cap(h.undo) > roomyList {
		h.undo = nil
		h.earliest = nil
	}
}

// ChangedCount implements Table.
func (r *Rows[K, V]) ChangedCount() int {
	h := r.history
	slices.Sort(h.changed)
	h.changed = slices.Compact(h.changed)
	return len(h.changed)
}

// Changed implements Table.
func (r *Rows[K, V]) Changed(i int) (key, value unsafe.Pointer) {
	changed := &r.history.changed[i]
	return unsafe.Pointer(changed), r.pointerTo(*changed)
}

func (r *Rows[K, V]) putBack(entries []entry[K, V]) {
	for _, e := range slices.Backward(entries) {
		at, present := r.find(e.key)
		switch {
		case present && e.present:
			*r.valueAt(at) = e.value
		case present:
			r.remove(at)
		case e.present:
			r.insert(at, e.key, e.value)
		}
	}
}
