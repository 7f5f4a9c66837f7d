package evolve

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// merger writes a value that the game has changed over one of a wider type, and keeps the fields that only the wider has.
// All the bytes that it gets are this process's own, so none is malformed.
type merger struct {
	// gone counts the elements and rows that had a value in such a field, and are no longer there.
	gone int
}

// merge appends a value of the wide type. before is of that type, and now of the game's own.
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
	was, is := rowsOf(wide, before), rowsOf(own, now)
	known := make([]row, len(was))
	for i, r := range was {
		known[i] = row{r.key, narrow(nil, wide.Elem, own.Elem, r.value)}
	}
	pairs := pairRows(own, known, is)
	zero := wide.Elem.AppendZero(nil)
	b = appendCount(b, wide, len(is))
	for i, r := range is {
		earlier := zero
		if at := pairs.earlier[i]; at >= 0 {
			earlier = was[at].value
		}
		b = m.merge(append(b, r.key...), wide.Elem, own.Elem, earlier, r.value)
	}
	for i, r := range was {
		if !pairs.used[i] && !bytes.Equal(r.value, m.merge(nil, wide.Elem, own.Elem, zero, known[i].value)) {
			m.gone++
		}
	}
	return b
}

// narrow appends what the game's own type has of a wide value.
func narrow(b []byte, wide, own *schema.Type, value []byte) []byte {
	switch {
	case wide == own:
		return append(b, value...)
	case wide.Sort == schema.Struct:
		values, _ := split(wide, value)
		for i, f := range own.Fields {
			b = narrow(b, wide.Fields[i].Type, f.Type, values[i])
		}
		return b
	}
	rows := rowsOf(wide, value)
	b = appendCount(b, wide, len(rows))
	for _, r := range rows {
		b = narrow(append(b, r.key...), wide.Elem, own.Elem, r.value)
	}
	return b
}

// row is one of a map's, or with no key, an element of a list.
type row struct{ key, value []byte }

func rowsOf(t *schema.Type, data []byte) []row {
	r := wire.NewReader(data)
	count := t.Len
	if t.Sort != schema.Array {
		count = r.Count()
	}
	rows := make([]row, count)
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
