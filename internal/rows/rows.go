// Package rows is the content of a throng.Map: sorted keys, their values, and for a map that an entity owns,
// the list of what its runs have overwritten. It knows nothing of entities or of encodings.
package rows

import (
	"cmp"
	"iter"
	"slices"
)

// maxPage is the most rows in a page. Adding or deleting a key moves only the rest of its page.
const maxPage = 256

// Rows is the content of one map. Package schema reads and fills Pages by its place, so that field comes first.
type Rows[K cmp.Ordered, V any] struct {
	// Pages are in the order of their keys, and none is empty.
	Pages []Page[K, V]
	count int
	// history is nil unless an entity owns the map.
	history *history[K, V]
}

// Page is some rows that follow each other. Package schema also goes by the places of Keys and Values.
type Page[K cmp.Ordered, V any] struct {
	Keys   []K
	Values []V
	// notedIn has, for each key of a map that is owned, the last run that put it on the undo list.
	notedIn []uint64
}

// place is where a row is, or would be.
type place struct{ page, row int }

// Len returns the number of keys.
func (r *Rows[K, V]) Len() int {
	if r == nil {
		return 0
	}
	return r.count
}

func (r *Rows[K, V]) find(key K) (at place, present bool) {
	if r.Len() == 0 {
		return at, false
	}
	// The key belongs in the last page that begins at or before it.
	for high := len(r.Pages); high-at.page > 1; {
		if middle := (at.page + high) / 2; r.Pages[middle].Keys[0] <= key {
			at.page = middle
		} else {
			high = middle
		}
	}
	at.row, present = slices.BinarySearch(r.Pages[at.page].Keys, key)
	return at, present
}

func (r *Rows[K, V]) valueAt(at place) *V { return &r.Pages[at.page].Values[at.row] }

// Lookup returns a key's value. The caller may write to the slices and maps within it.
func (r *Rows[K, V]) Lookup(key K) (value V, present bool) {
	at, present := r.find(key)
	if present {
		value = r.lend(at)
	}
	return value, present
}

func (r *Rows[K, V]) lend(at place) V {
	if h := r.history; h != nil && h.values != nil {
		firstTouch := r.note(at)
		if firstTouch {
			// The undo list keeps the value that was there, so the caller gets a copy.
			h.detach(r.valueAt(at))
		}
	}
	return *r.valueAt(at)
}

// All yields the keys in ascending order, with their values. The loop may set and delete keys as it goes.
func (r *Rows[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for at := (place{}); r != nil && at.page < len(r.Pages); {
			key := r.Pages[at.page].Keys[at.row]
			if !yield(key, r.lend(at)) {
				return
			}
			at = r.after(key, at)
		}
	}
}

// after returns the place of the row that follows a key. at is where the key was before the loop's body ran.
func (r *Rows[K, V]) after(key K, at place) place {
	present := at.page < len(r.Pages) && at.row < len(r.Pages[at.page].Keys) && r.Pages[at.page].Keys[at.row] == key
	if !present {
		at, present = r.find(key)
	}
	if present {
		at.row++
	}
	if at.page < len(r.Pages) && at.row == len(r.Pages[at.page].Keys) {
		return place{page: at.page + 1}
	}
	return at
}

// Set sets a key's value.
func (r *Rows[K, V]) Set(key K, value V) {
	at, present := r.find(key)
	if present {
		r.note(at)
		*r.valueAt(at) = value
		return
	}
	r.insert(at, key, value)
	if h := r.history; h != nil {
		h.undo = append(h.undo, entry[K, V]{key: key})
	}
}

// Delete removes a key, if it is present.
func (r *Rows[K, V]) Delete(key K) {
	at, present := r.find(key)
	if !present {
		return
	}
	if r.history != nil {
		r.note(at)
		r.history.deleted = true
	}
	r.remove(at)
}

// insert adds a row, which counts as noted in the present run.
func (r *Rows[K, V]) insert(at place, key K, value V) {
	if len(r.Pages) == 0 {
		r.Pages = append(r.Pages, Page[K, V]{})
	}
	r.count++
	p := &r.Pages[at.page]
	p.Keys = slices.Insert(p.Keys, at.row, key)
	p.Values = slices.Insert(p.Values, at.row, value)
	if r.history != nil {
		p.notedIn = slices.Insert(p.notedIn, at.row, r.history.run)
	}
	if len(p.Keys) <= maxPage {
		return
	}
	// Keys that only rise, as ids do, leave full pages behind them.
	keep := maxPage / 2
	if at.page == len(r.Pages)-1 && at.row == maxPage {
		keep = maxPage
	}
	rest := p.cut(keep, len(p.Keys))
	*p = p.cut(0, keep)
	r.Pages = slices.Insert(r.Pages, at.page+1, rest)
}

// cut returns a copy of some of a page's rows.
func (p *Page[K, V]) cut(from, to int) Page[K, V] {
	part := Page[K, V]{Keys: slices.Clone(p.Keys[from:to]), Values: slices.Clone(p.Values[from:to])}
	if p.notedIn != nil {
		part.notedIn = slices.Clone(p.notedIn[from:to])
	}
	return part
}

func (r *Rows[K, V]) remove(at place) {
	r.count--
	p := &r.Pages[at.page]
	p.Keys = slices.Delete(p.Keys, at.row, at.row+1)
	p.Values = slices.Delete(p.Values, at.row, at.row+1)
	if r.history != nil {
		p.notedIn = slices.Delete(p.notedIn, at.row, at.row+1)
	}
	switch {
	case len(p.Keys) == 0:
		r.Pages = slices.Delete(r.Pages, at.page, at.page+1)
	case len(p.Keys) < cap(p.Keys)/8:
		*p = p.cut(0, len(p.Keys))
	}
}
