package schema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/throng/throng/internal/wire"
)

var errKeyOrder = errors.New("a map's keys are not in rising order")

func (t *Type) scanMap(r *wire.Reader, strict bool) {
	var last []byte
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		start := r.Peek()
		t.Key.scan(r, strict)
		last = t.checkKeyOrder(r, last, start)
		t.Elem.scan(r, strict)
	}
}

// checkKeyOrder returns the key that r has read since start, and fails r unless that key comes after the last key.
func (t *Type) checkKeyOrder(r *wire.Reader, last, start []byte) []byte {
	key := start[:len(start)-r.Len()]
	if last != nil && t.compareKeys(last, key) >= 0 {
		r.Fail(errKeyOrder)
	}
	return key
}

// compareKeys orders two encoded keys as Go orders their values. nil, for the end of a map, is last.
func (t *Type) compareKeys(a, b []byte) int {
	if a == nil || b == nil {
		return len(b) - len(a)
	}
	ra := wire.NewReader(a)
	rb := wire.NewReader(b)
	switch t.Key.Sort {
	case Int:
		return cmp.Compare(ra.Varint(), rb.Varint())
	case Uint:
		return cmp.Compare(ra.Uvarint(), rb.Uvarint())
	default:
		return bytes.Compare(ra.Blob(), rb.Blob())
	}
}

// cursor walks an encoded map, or a delta. Its key is nil at the end.
type cursor struct {
	t          *Type
	r          *wire.Reader
	left       int
	delta      bool
	key, value []byte
	present    bool
}

func (t *Type) cursor(r *wire.Reader, delta bool) cursor {
	c := cursor{t: t, r: r, left: r.Count(), delta: delta}
	c.next()
	return c
}

func (c *cursor) next() {
	last := c.key
	c.key = nil
	c.value = nil
	if c.left == 0 || c.r.Err() != nil {
		return
	}
	c.left--
	c.key = c.t.Key.Take(c.r)
	c.present = !c.delta || c.r.Bool()
	if c.present {
		c.value = c.t.Elem.Take(c.r)
	}
	if last != nil && c.t.compareKeys(last, c.key) >= 0 {
		c.r.Fail(errKeyOrder)
	}
	if c.r.Err() != nil {
		c.key = nil
	}
}

// merge calls each with the rows of a and b in the order of their keys. A cursor that lacks the key is passed as nil.
func (t *Type) merge(a, b cursor, each func(a, b *cursor)) {
	for a.key != nil || b.key != nil {
		order := t.compareKeys(a.key, b.key)
		switch {
		case order < 0:
			each(&a, nil)
			a.next()
		case order > 0:
			each(nil, &b)
			b.next()
		default:
			each(&a, &b)
			a.next()
			b.next()
		}
	}
}

// Diff returns the delta between two encoded maps: a count, then each key that differs, whether it is
// still present, and if so its value.
func (t *Type) Diff(before, after []byte) []byte {
	var rows []byte
	var n uint64
	ra := wire.NewReader(before)
	rb := wire.NewReader(after)
	t.merge(t.cursor(&ra, false), t.cursor(&rb, false), func(was, is *cursor) {
		switch {
		case is == nil:
			rows = append(rows, was.key...)
			rows = wire.AppendBool(rows, false)
		case was == nil || !bytes.Equal(was.value, is.value):
			rows = append(rows, is.key...)
			rows = wire.AppendBool(rows, true)
			rows = append(rows, is.value...)
		default:
			return
		}
		n++
	})
	return append(binary.AppendUvarint(nil, n), rows...)
}

// Patch reads a delta, and returns the encoded map with that delta applied.
func (t *Type) Patch(before []byte, delta *wire.Reader) []byte {
	var rows []byte
	var n uint64
	r := wire.NewReader(before)
	t.merge(t.cursor(&r, false), t.cursor(delta, true), func(was, change *cursor) {
		if row := cmp.Or(change, was); row.present {
			rows = append(rows, row.key...)
			rows = append(rows, row.value...)
			n++
		}
	})
	return append(binary.AppendUvarint(nil, n), rows...)
}
