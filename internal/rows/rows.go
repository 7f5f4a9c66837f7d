// Package rows is the content of a throng.Map: sorted keys, their values, and for a map that an entity owns,
// the list of what its runs have overwritten. It knows nothing of entities or of encodings.
package rows

import (
	"cmp"
	"slices"
)

// Rows is the content of one map. Package schema reads and fills Keys and Values by their places, so they come first.
type Rows[K cmp.Ordered, V any] struct {
	Keys   []K
	Values []V
	// history is nil unless an entity owns the map.
	history *history[K, V]
}

// Find returns the place that a key has, or would have.
func (r *Rows[K, V]) Find(key K) (i int, present bool) {
	if r == nil {
		return 0, false
	}
	return slices.BinarySearch(r.Keys, key)
}

// At returns the value at a place. The caller may write to the slices and maps within it.
func (r *Rows[K, V]) At(i int) V {
	if h := r.history; h != nil && h.values != nil {
		firstTouch := r.note(i)
		if firstTouch {
			// The undo list keeps the value that was there, so the caller gets a copy.
			h.detach(&r.Values[i])
		}
	}
	return r.Values[i]
}

// Set sets a key's value.
func (r *Rows[K, V]) Set(key K, value V) {
	i, present := r.Find(key)
	if present {
		r.note(i)
		r.Values[i] = value
		return
	}
	r.insert(i, key, value)
	if h := r.history; h != nil {
		h.undo = append(h.undo, entry[K, V]{key: key})
		h.notedIn[i] = h.run
	}
}

// Delete removes a key, if it is present.
func (r *Rows[K, V]) Delete(key K) {
	i, present := r.Find(key)
	if !present {
		return
	}
	if r.history != nil {
		r.note(i)
		r.history.deleted = true
	}
	r.remove(i)
}

func (r *Rows[K, V]) insert(i int, key K, value V) {
	r.Keys = slices.Insert(r.Keys, i, key)
	r.Values = slices.Insert(r.Values, i, value)
	if h := r.history; h != nil {
		h.notedIn = slices.Insert(h.notedIn, i, 0)
	}
}

func (r *Rows[K, V]) remove(i int) {
	r.Keys = slices.Delete(r.Keys, i, i+1)
	r.Values = slices.Delete(r.Values, i, i+1)
	if h := r.history; h != nil {
		h.notedIn = slices.Delete(h.notedIn, i, i+1)
	}
}
