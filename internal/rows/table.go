package rows

import (
	"reflect"
	"slices"
	"unsafe"
)

// Table is a *Rows of any type, as the code that undoes runs and encodes changes sees it. Keys and values go by pointer.
type Table interface {
	// Types returns the types of the keys and the values. It works on a nil *Rows.
	Types() (key, value reflect.Type)
	Len() int
	// Repage follows the filling of a new map with one page of any length.
	Repage()
	// Put and Remove are Set and Delete.
	Put(key, value unsafe.Pointer)
	Remove(key unsafe.Pointer)
	// EachValue gives a function each value.
	EachValue(do func(unsafe.Pointer))
	// Clone returns a *Rows with the same keys and values, which no entity owns. The values are copied shallowly.
	// The clone is as the map was when the undo list had the given length, or with Present, as the map is now.
	Clone(length int) unsafe.Pointer
	// Committed returns the value that a key had at the last commit, or nil. The caller must not write to it.
	Committed(key unsafe.Pointer) unsafe.Pointer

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
	// Commit empties the undo list, and keeps its keys for Changed.
	Commit()
	// ChangedCount returns how many keys the last Commit that had any found written. It must come before Changed.
	ChangedCount() int
	// Changed returns one of those keys, in rising order, with its value, which is nil if the key is gone.
	Changed(i int) (key, value unsafe.Pointer)
}

// Present asks Clone for a map as it is now.
const Present = -1

// Values is how to treat values that hold slices or maps. Its methods take pointers to values.
type Values interface {
	// Detach gives a value memory of its own.
	Detach(value unsafe.Pointer)
	Same(a, b unsafe.Pointer) bool
}

// Types implements Table.
func (*Rows[K, V]) Types() (key, value reflect.Type) {
	return reflect.TypeFor[K](), reflect.TypeFor[V]()
}

// Repage implements Table.
func (r *Rows[K, V]) Repage() {
	whole := r.Pages[0]
	r.count = len(whole.Keys)
	if r.count <= maxPage {
		return
	}
	r.Pages = nil
	for from := 0; from < r.count; from += maxPage {
		r.Pages = append(r.Pages, whole.cut(from, min(from+maxPage, r.count)))
	}
}

// Put implements Table.
func (r *Rows[K, V]) Put(key, value unsafe.Pointer) { r.Set(*(*K)(key), *(*V)(value)) }

// Remove implements Table.
func (r *Rows[K, V]) Remove(key unsafe.Pointer) { r.Delete(*(*K)(key)) }

// EachValue implements Table.
func (r *Rows[K, V]) EachValue(do func(unsafe.Pointer)) {
	for _, p := range r.Pages {
		for i := range p.Values {
			do(unsafe.Pointer(&p.Values[i]))
		}
	}
}

// Clone implements Table.
func (r *Rows[K, V]) Clone(length int) unsafe.Pointer {
	clone := &Rows[K, V]{count: r.count}
	for _, p := range r.Pages {
		clone.Pages = append(clone.Pages, Page[K, V]{Keys: slices.Clone(p.Keys), Values: slices.Clone(p.Values)})
	}
	if length != Present && length < r.Written() {
		clone.putBack(r.history.undo[length:])
	}
	return unsafe.Pointer(clone)
}
