package evolve

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// merger writes a value that the game has changed over a value of a wider type, and keeps the fields that only the wider type has.
// All the bytes that it gets are this process's own, so none is malformed.
type merger struct {
	// gone counts the elements and rows that had a value in such a field, and are no longer there.
	gone int
}

// merge appends a value of the wide type. before is of the wide type, and now is of the game's own type.
func (m *merger) merge(b []byte, wide, own *schema.Type, before, now []byte) []byte {
	switch {
	case wide == own:
		return append(b, now...)
	case wide.Sort != schema.Struct:
		return m.mergeRows(b, wide, own, before, now)
	}
	was, _ := split(wide, before)
	is, _ := split(own, now)
	for i, value := range is {
		b = m.merge(b, wide.Fields[i].Type, own.Fields[i].Type, was[i], value)
	}
	return append(b, slices.Concat(was[len(is):]...)...)
}

func (m *merger) mergeRows(b []byte, wide, own *schema.Type, before, now []byte) []byte {
	was := rowsOf(wide, before)
	is := rowsOf(own, now)
	known := make([]row, len(was))
	narrowed := make([]byte, 0, len(before))
	for i, r := range was {
		start := len(narrowed)
		value := wire.NewReader(r.value)
		narrowed = narrow(narrowed, wide.Elem, own.Elem, &value)
		known[i] = row{key: r.key, value: narrowed[start:]}
	}
	pairs := pairRows(own, known, is)
	zero := wide.Elem.AppendZero(nil)
	b = appendCount(b, wide, len(is))
	for i, r := range is {
		b = append(b, r.key...)
		at := pairs.earlier[i]
		switch {
		case at < 0:
			b = m.merge(b, wide.Elem, own.Elem, zero, r.value)
		case bytes.Equal(known[at].value, r.value):
			b = append(b, was[at].value...)
		default:
			b = m.merge(b, wide.Elem, own.Elem, was[at].value, r.value)
		}
	}
	for i, r := range was {
		if pairs.used[i] {
			continue
		}
		withNothingCarried := m.merge(nil, wide.Elem, own.Elem, zero, known[i].value)
		if !bytes.Equal(r.value, withNothingCarried) {
			m.gone++
		}
	}
	return b
}

// narrow reads a wide value, and appends what the game's own type has of it.
func narrow(b []byte, wide, own *schema.Type, r *wire.Reader) []byte {
	switch {
	case wide == own:
		return append(b, own.Take(r)...)
	case wide.Sort == schema.Struct:
		for i := range wide.Fields {
			if i < len(own.Fields) {
				b = narrow(b, wide.Fields[i].Type, own.Fields[i].Type, r)
			} else {
				wide.Fields[i].Type.Take(r)
			}
		}
		return b
	}
	count := wide.Count(r)
	b = appendCount(b, wide, count)
	for range count {
		if wide.Sort == schema.Map {
			b = append(b, wide.Key.Take(r)...)
		}
		b = narrow(b, wide.Elem, own.Elem, r)
	}
	return b
}

// row is a row of a map, or with no key, an element of a list.
type row struct{ key, value []byte }

func rowsOf(t *schema.Type, data []byte) []row {
	r := wire.NewReader(data)
	rows := make([]row, t.Count(&r))
	for i := range rows {
		if t.Sort == schema.Map {
			rows[i].key = t.Key.Take(&r)
		}
		rows[i].value = t.Elem.Take(&r)
	}
	return rows
}

func appendCount(b []byte, t *schema.Type, count int) []byte {
	if t.Sort == schema.Array {
		return b
	}
	return binary.AppendUvarint(b, uint64(count))
}
