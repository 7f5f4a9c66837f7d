package throng

import (
	"cmp"
	"iter"
	"slices"

	"github.com/throng/throng/internal/schema"
)

// Map is a map that an entity or a message can hold. Clients are sent only the keys that change.
// It keeps its keys in order, so a loop over it is the same on every run. The zero value is empty and
// ready; as with Go's own maps, copies of one that has been written to share its content.
//
// Keys are integers or strings.
type Map[K cmp.Ordered, V any] struct{ rows *schema.Rows[K, V] }

func (m Map[K, V]) find(key K) (int, bool) {
	if m.rows == nil {
		return 0, false
	}
	return slices.BinarySearch(m.rows.Keys, key)
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int {
	if m.rows == nil {
		return 0
	}
	return len(m.rows.Keys)
}

// Get returns a key's value, or the zero value.
func (m Map[K, V]) Get(key K) V {
	value, _ := m.Lookup(key)
	return value
}

// Lookup returns a key's value, and whether the key is present.
func (m Map[K, V]) Lookup(key K) (value V, present bool) {
	i, present := m.find(key)
	if present {
		value = m.rows.Values[i]
	}
	return value, present
}

// Set sets a key's value.
func (m *Map[K, V]) Set(key K, value V) {
	if m.rows == nil {
		m.rows = &schema.Rows[K, V]{}
	}
	r := m.rows
	if i, present := m.find(key); present {
		r.Values[i] = value
	} else {
		r.Keys, r.Values = slices.Insert(r.Keys, i, key), slices.Insert(r.Values, i, value)
	}
	r.Version++
}

// Delete removes a key, if it is present.
func (m *Map[K, V]) Delete(key K) {
	if i, present := m.find(key); present {
		r := m.rows
		r.Keys, r.Values = slices.Delete(r.Keys, i, i+1), slices.Delete(r.Values, i, i+1)
		r.Version++
	}
}

// All yields the keys, rising, with their values. The loop may set and delete keys as it goes.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := 0; i < m.Len(); i++ {
			key, version := m.rows.Keys[i], m.rows.Version
			if !yield(key, m.rows.Values[i]) {
				return
			}
			if m.rows.Version != version {
				var present bool
				if i, present = m.find(key); !present {
					i--
				}
			}
		}
	}
}
