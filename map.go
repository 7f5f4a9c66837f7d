package throng

import (
	"cmp"
	"iter"

	"github.com/throng/throng/internal/rows"
)

// Map is a map that an entity or a message can hold. Only the keys that change are sent, ghosted and saved.
// It keeps its keys in order, so a loop over it is the same on every run. The zero value is empty and
// ready. As with Go's own maps, copies of a Map that has been written to share its content, but only until the run ends.
//
// Keys are integers or strings.
type Map[K cmp.Ordered, V any] struct{ rows *rows.Rows[K, V] }

// Len returns the number of keys.
func (m Map[K, V]) Len() int { return m.rows.Len() }

// Get returns a key's value, or the zero value.
func (m Map[K, V]) Get(key K) V {
	value, _ := m.Lookup(key)
	return value
}

// Lookup returns a key's value, and whether the key is present.
func (m Map[K, V]) Lookup(key K) (value V, present bool) { return m.rows.Lookup(key) }

// Set sets a key's value.
func (m *Map[K, V]) Set(key K, value V) {
	if m.rows == nil {
		m.rows = &rows.Rows[K, V]{}
	}
	m.rows.Set(key, value)
}

// Delete removes a key, if it is present.
func (m *Map[K, V]) Delete(key K) { m.rows.Delete(key) }

// All yields the keys in ascending order, with their values. The loop may set and delete keys as it goes.
func (m Map[K, V]) All() iter.Seq2[K, V] { return m.rows.All() }
