package rows

import (
	"cmp"
	"slices"
	"unsafe"
)

// Table is a *Rows of any type, as the code that undoes runs sees it.
type Table interface {
	// Clone returns a *Rows with the same keys and values, which no entity owns. The values are copied shallowly.
	// The clone is as the map was when the undo list had the given length, or with Present, as the map is now.
	Clone(length int) unsafe.Pointer
	// EachValue gives a function a pointer to each value.
	EachValue(do func(unsafe.Pointer))
	// Own starts the undo list. values is nil if the values hold no slices or maps.
	Own(values Values)
	// Owned reports whether the map has an undo list. Until it has, the methods below do nothing.
	Owned() bool
	// EndRun follows each run that succeeds. Afterwards no value shares memory with anything outside the map.
	EndRun()
	// Written returns the length of the undo list.
	Written() int
	// Undo cuts the undo list back to an earlier length, and puts back what was overwritten since.
	Undo(length int)
	// Commit empties the undo list.
	Commit()
}

// Present asks Clone for a map as it is now.
const Present = -1

// Values is how to treat values that hold slices or maps. Its methods take pointers to values.
type Values interface {
	// Detach gives a value memory of its own.
	Detach(value unsafe.Pointer)
	Same(a, b unsafe.Pointer) bool
}

// history is what has been overwritten since the last commit.
type history[K cmp.Ordered, V any] struct {
	undo   []entry[K, V]
	values Values
	// run numbers the present run, and runStart is where its entries begin.
	run      uint64
	runStart int
	// notedIn has, for each key, the last run that put it on the undo list.
	notedIn []uint64
	// deleted says that the present run has deleted a key, which may therefore have two entries.
	deleted bool
}

// entry is what one key had before a run first touched it.
type entry[K cmp.Ordered, V any] struct {
	key     K
	value   V
	present bool
}

func (h *history[K, V]) detach(value *V) { h.values.Detach(unsafe.Pointer(value)) }

func (h *history[K, V]) startRun() {
	h.run++
	h.runStart = len(h.undo)
	h.deleted = false
}

// note puts a key on the undo list, and reports whether this run had not done so already.
func (r *Rows[K, V]) note(i int) bool {
	h := r.history
	if h == nil || h.notedIn[i] == h.run {
		return false
	}
	h.notedIn[i] = h.run
	h.undo = append(h.undo, entry[K, V]{key: r.Keys[i], value: r.Values[i], present: true})
	return true
}

// Clone implements Table.
func (r *Rows[K, V]) Clone(length int) unsafe.Pointer {
	clone := &Rows[K, V]{Keys: slices.Clone(r.Keys), Values: slices.Clone(r.Values)}
	if length != Present && length < r.Written() {
		clone.putBack(r.history.undo[length:])
	}
	return unsafe.Pointer(clone)
}

// EachValue implements Table.
func (r *Rows[K, V]) EachValue(do func(unsafe.Pointer)) {
	for i := range r.Values {
		do(unsafe.Pointer(&r.Values[i]))
	}
}

// Own implements Table.
func (r *Rows[K, V]) Own(values Values) {
	r.history = &history[K, V]{values: values, run: 1, notedIn: make([]uint64, len(r.Keys))}
}

// Owned implements Table.
func (r *Rows[K, V]) Owned() bool { return r.history != nil }

// EndRun implements Table.
func (r *Rows[K, V]) EndRun() {
	h := r.history
	if h == nil || h.runStart == len(h.undo) {
		return
	}
	if h.values != nil {
		kept := h.runStart
		for _, e := range h.undo[h.runStart:] {
			onlyRead := r.takeBackValue(e)
			if !onlyRead {
				h.undo[kept] = e
				kept++
			}
		}
		h.undo = slices.Delete(h.undo, kept, len(h.undo))
	}
	h.startRun()
}

// takeBackValue ends any sharing of memory between the map and a value that the run was given. It reports whether the run only read the value.
func (r *Rows[K, V]) takeBackValue(e entry[K, V]) (onlyRead bool) {
	h := r.history
	i, present := r.Find(e.key)
	if !present {
		return false
	}
	if e.present && !h.deleted && h.values.Same(unsafe.Pointer(&e.value), unsafe.Pointer(&r.Values[i])) {
		r.Values[i] = e.value
		return true
	}
	h.detach(&r.Values[i])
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
		r.cutUndo(length)
	}
}

// Commit implements Table.
func (r *Rows[K, V]) Commit() {
	if r.Written() > 0 {
		r.cutUndo(0)
	}
}

func (r *Rows[K, V]) cutUndo(length int) {
	h := r.history
	h.undo = slices.Delete(h.undo, length, len(h.undo))
	h.startRun()
}

func (r *Rows[K, V]) putBack(entries []entry[K, V]) {
	for _, e := range slices.Backward(entries) {
		i, present := r.Find(e.key)
		switch {
		case present && e.present:
			r.Values[i] = e.value
		case present:
			r.remove(i)
		case e.present:
			r.insert(i, e.key, e.value)
		}
	}
}
