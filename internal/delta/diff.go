package delta

import (
	"bytes"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Diff appends the shorter of the two forms of the change between two encoded values. Its cost follows the size of the values.
func Diff(b []byte, t *schema.Type, before, after []byte) ([]byte, Form) {
	if bytes.Equal(before, after) {
		return b, Same
	}
	start := len(b)
	was := wire.NewReader(before)
	is := wire.NewReader(after)
	switch {
	case t.Sort == schema.Struct:
		b = diffStruct(b, t, &was, &is)
	case t.Sort == schema.Map:
		b = diffMap(b, t, &was, &is)
	case isList(t):
		b = diffList(b, t, &was, &is)
	}
	isSound := was.End() == nil && is.End() == nil
	if length := len(b) - start; isSound && length > 0 && length < len(after) {
		return b, Partial
	}
	return append(b[:start], after...), Whole
}

func diffStruct(b []byte, t *schema.Type, was, is *wire.Reader) []byte {
	w := structWriter{start: len(b)}
	for i, f := range t.Fields {
		var form Form
		b, form = Diff(w.begin(b, i), f.Type, f.Type.Take(was), f.Type.Take(is))
		b = w.end(b, i, form)
	}
	b, _ = w.finish(b)
	return b
}

func diffList(b []byte, t *schema.Type, was, is *wire.Reader) []byte {
	oldLength := t.Count(was)
	length := t.Count(is)
	slots := make([]int, 0, 32)
	values := make([][]byte, 0, 32)
	for slot := range max(oldLength, length) {
		var old []byte
		if slot < oldLength {
			old = takeSlot(t, was)
		}
		if slot >= length {
			continue
		}
		if value := takeSlot(t, is); !bytes.Equal(old, value) {
			slots = append(slots, slot)
			values = append(values, value)
		}
		// Runs take more bytes for each slot than a whole list does. Leaving the rest unread has the list go whole.
		if 2*len(slots) > length {
			return b
		}
	}
	b = appendLength(b, t, length)
	return appendRuns(b, slots, func(b []byte, n int) []byte { return append(b, values[n]...) })
}

// cursor walks an encoded map. Its key is nil at the end.
type cursor struct {
	row
	t    *schema.Type
	r    *wire.Reader
	left int
}

func newCursor(t *schema.Type, r *wire.Reader) *cursor {
	c := &cursor{t: t, r: r, left: r.Count()}
	c.next()
	return c
}

func (c *cursor) next() {
	c.row = row{}
	if c.left > 0 && c.r.Err() == nil {
		c.left--
		c.row = row{key: c.t.Key.Take(c.r), value: takeValue(c.t, c.r)}
	}
}

// isBefore reports whether the cursor has a key that the other has yet to reach, or never will.
func (c *cursor) isBefore(other *cursor) bool {
	return c.key != nil && (other.key == nil || c.t.CompareKeys(c.key, other.key) < 0)
}

func diffMap(b []byte, t *schema.Type, before, after *wire.Reader) []byte {
	var rows []row
	was := newCursor(t, before)
	is := newCursor(t, after)
	for was.key != nil || is.key != nil {
		switch {
		case was.isBefore(is):
			rows = append(rows, row{key: was.key})
			was.next()
		case is.isBefore(was):
			rows = append(rows, is.row)
			is.next()
		default:
			if !bytes.Equal(was.value, is.value) {
				rows = append(rows, is.row)
			}
			was.next()
			is.next()
		}
	}
	return appendRows(b, rows)
}
