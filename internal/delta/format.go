package delta

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Form is how a change is written.
type Form uint8

const (
	// Same is no change, and has no bytes.
	Same Form = iota
	// Whole is the new value.
	Whole
	// Partial is a delta.
	Partial
)

// Change is what takes a value from one version to another.
type Change struct {
	Form Form
	Data []byte
}

// maxSlots is more than any slice has, and keeps sums of slots from overflowing.
const maxSlots = 1 << 30

var errMissingSlots = errors.New("a delta makes a list longer, and lacks some of the new slots")

// Has reports whether values of a type can have deltas.
func Has(t *schema.Type) bool { return t.Sort == schema.Struct || t.Sort == schema.Map || isList(t) }

func isList(t *schema.Type) bool {
	return t.Sort == schema.Array || t.Sort == schema.Slice || t.Sort == schema.Bytes
}

func failNoDelta(r *wire.Reader, t *schema.Type) { r.Fail(fmt.Errorf("a %v has no delta", t)) }

// takeSlot reads one element of a list.
func takeSlot(t *schema.Type, r *wire.Reader) []byte {
	if t.Sort == schema.Bytes {
		return r.Bytes(1)
	}
	return t.Elem.Take(r)
}

// Take reads one change without applying it.
func Take(t *schema.Type, form Form, r *wire.Reader) Change {
	start := r.Peek()
	switch {
	case form == Whole:
		t.Take(r)
	case t.Sort == schema.Struct:
		for i, inner := range fieldsIn(t, r) {
			Take(t.Fields[i].Type, inner, r)
		}
	case t.Sort == schema.Map:
		for range rowsIn(t, r) {
			continue
		}
	case isList(t):
		for range slotsIn(r, readLength(t, r)) {
			takeSlot(t, r)
		}
	default:
		failNoDelta(r, t)
	}
	return Change{Form: form, Data: start[:len(start)-r.Len()]}
}

// A struct's delta is its changed fields, each after a head, and then a zero.

func appendFieldHead(b []byte, index int, form Form) []byte {
	head := 2*index + 1
	if form == Partial {
		head++
	}
	return binary.AppendUvarint(b, uint64(head))
}

// fieldsIn yields the index and the form of each field in a struct's delta. The loop must read the field's change.
func fieldsIn(t *schema.Type, r *wire.Reader) iter.Seq2[int, Form] {
	return func(yield func(int, Form) bool) {
		for {
			head := r.Below(2*len(t.Fields) + 1)
			if head == 0 || !yield((head-1)/2, Whole+Form((head-1)%2)) {
				return
			}
		}
	}
}

// structWriter writes a struct's delta.
type structWriter struct {
	// start is where the delta begins, and headAt and dataAt where the present field's head and change do.
	start, headAt, dataAt int
}

// begin comes before a field's change is appended.
func (w *structWriter) begin(b []byte, index int) []byte {
	w.headAt = len(b)
	b = appendFieldHead(b, index, Whole)
	w.dataAt = len(b)
	return b
}

// end follows the field's change, whose form is only then known.
func (w *structWriter) end(b []byte, index int, form Form) []byte {
	if form == Same {
		return b[:w.headAt]
	}
	var buffer [binary.MaxVarintLen64]byte
	head := appendFieldHead(buffer[:0], index, form)
	// Only at a power of 128 is the head of a delta the longer.
	if len(head) > w.dataAt-w.headAt {
		b = append(b, 0)
		copy(b[w.dataAt+1:], b[w.dataAt:])
	}
	copy(b[w.headAt:], head)
	return b
}

func (w *structWriter) finish(b []byte) ([]byte, Form) {
	if len(b) == w.start {
		return b, Same
	}
	return append(b, 0), Partial
}

// A list's delta is its length, unless it is an array. Then come runs of slots, each after its count and the number of
// slots skipped before it, and then a zero.

func appendLength(b []byte, t *schema.Type, length int) []byte {
	if t.Sort == schema.Array {
		return b
	}
	return binary.AppendUvarint(b, uint64(length))
}

func readLength(t *schema.Type, r *wire.Reader) int {
	if t.Sort == schema.Array {
		return t.Len
	}
	return r.Below(maxSlots)
}

// appendRuns writes slots, which must be in rising order. appendSlot is given each one's place in that list.
func appendRuns(b []byte, slots []int, appendSlot func(b []byte, n int) []byte) []byte {
	next := 0
	for n := 0; n < len(slots); {
		count := 1
		for n+count < len(slots) && slots[n+count] == slots[n]+count {
			count++
		}
		b = wire.AppendUvarints(b, uint64(count), uint64(slots[n]-next))
		next = slots[n] + count
		for end := n + count; n < end; n++ {
			b = appendSlot(b, n)
		}
	}
	return append(b, 0)
}

// slotsIn yields each slot in the runs of a list of some length. The loop must read the slot's value.
func slotsIn(r *wire.Reader, length int) iter.Seq[int] {
	return func(yield func(int) bool) {
		slot := 0
		for count := r.Below(length + 1); count > 0; count = r.Below(length - slot + 1) {
			slot += r.Below(length - slot - count + 1)
			for end := slot + count; slot < end; slot++ {
				if r.Err() != nil || !yield(slot) {
					return
				}
			}
		}
	}
}

// A map's delta is a count, and then for each key in rising order, the key, whether it is present, and if so its value.

// row is a key and its value, which is nil if the key is gone.
type row struct{ key, value []byte }

func (changed row) append(b []byte) []byte {
	b = append(b, changed.key...)
	b = wire.AppendBool(b, changed.value != nil)
	return append(b, changed.value...)
}

func appendRows(b []byte, rows []row) []byte {
	b = binary.AppendUvarint(b, uint64(len(rows)))
	for _, changed := range rows {
		b = changed.append(b)
	}
	return b
}

// rowsIn reads a map's delta.
func rowsIn(t *schema.Type, r *wire.Reader) iter.Seq[row] {
	return func(yield func(row) bool) {
		var last []byte
		for range r.Items() {
			changed := row{key: t.Key.Take(r)}
			if present := r.Bool(); present {
				changed.value = takeValue(t, r)
			}
			if last != nil && t.CompareKeys(last, changed.key) >= 0 {
				r.Fail(schema.ErrKeyOrder)
			}
			if r.Err() != nil || !yield(changed) {
				return
			}
			last = changed.key
		}
	}
}

// takeValue reads the value of a map's key. The result is never nil, though an empty struct has no bytes.
func takeValue(t *schema.Type, r *wire.Reader) []byte {
	if value := t.Elem.Take(r); value != nil {
		return value
	}
	return []byte{}
}
