package delta

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// A list or a map is kept in chunks, and a change to a slot or a key rewrites one of them.
const (
	// chunkSlots is the number of slots in each of a list's chunks but the last.
	chunkSlots = 32
	// chunkBytes is about the size of a map's chunks.
	chunkBytes = 256
)

// Value holds one encoded value. It is plain bytes until the first delta comes, and is then cut up. Each method must be given the same type.
// The zero value has no bytes.
type Value struct {
	flat  []byte
	parts *parts
}

// parts is a value that has been cut up: a struct into its fields, and a list or a map into chunks of whole slots or rows.
type parts struct {
	fields []Value
	chunks [][]byte
	// count is the number of slots or rows, and size the bytes of all the fields or chunks.
	count, size int
}

// Set copies a whole value, which must be well formed.
func (v *Value) Set(whole []byte) {
	v.flat = append(v.flat[:0], whole...)
	v.parts = nil
}

// Size returns how many bytes Append appends.
func (v *Value) Size(t *schema.Type) int {
	if v.parts == nil {
		return len(v.flat)
	}
	var buffer [binary.MaxVarintLen64]byte
	return len(v.parts.appendCount(buffer[:0], t)) + v.parts.size
}

// Append appends the whole value.
func (v *Value) Append(b []byte, t *schema.Type) []byte {
	p := v.parts
	if p == nil {
		return append(b, v.flat...)
	}
	for i := range p.fields {
		b = p.fields[i].Append(b, t.Fields[i].Type)
	}
	b = p.appendCount(b, t)
	for _, chunk := range p.chunks {
		b = append(b, chunk...)
	}
	return b
}

// Bytes returns the whole value, which the caller must not change or keep.
func (v *Value) Bytes(t *schema.Type) []byte {
	if v.parts == nil {
		return v.flat
	}
	return v.Append(make([]byte, 0, v.Size(t)), t)
}

func (p *parts) appendCount(b []byte, t *schema.Type) []byte {
	if t.Sort == schema.Struct {
		return b
	}
	return appendLength(b, t, p.count)
}

// Apply reads a change and applies it, and reports whether the value is now different. If r fails, the value may be half changed.
func (v *Value) Apply(t *schema.Type, form Form, r *wire.Reader) (changed bool) {
	if form == Whole {
		whole := t.Take(r)
		changed = r.Err() == nil && (len(whole) != v.Size(t) || !bytes.Equal(whole, v.Bytes(t)))
		if changed {
			v.Set(whole)
		}
		return changed
	}
	if !Has(t) {
		failNoDelta(r, t)
		return false
	}
	p := v.cutUp(t)
	switch t.Sort {
	case schema.Struct:
		return p.applyToStruct(t, r)
	case schema.Map:
		for changedRow := range rowsIn(t, r) {
			changed = p.setRow(t, changedRow) || changed
		}
		return changed
	default:
		return p.applyToList(t, r)
	}
}

func (v *Value) cutUp(t *schema.Type) *parts {
	if v.parts != nil {
		return v.parts
	}
	r := wire.NewReader(v.flat)
	p := &parts{}
	switch t.Sort {
	case schema.Struct:
		p.size = r.Len()
		p.fields = make([]Value, len(t.Fields))
		for i, f := range t.Fields {
			p.fields[i].Set(f.Type.Take(&r))
		}
	case schema.Map:
		p.count = r.Count()
		p.size = r.Len()
		for r.Len() > 0 {
			p.chunks = append(p.chunks, bytes.Clone(takeRows(t, &r, chunkBytes)))
		}
	default:
		length := t.Count(&r)
		for p.count < length && r.Err() == nil {
			p.addSlot(takeSlot(t, &r))
		}
	}
	*v = Value{parts: p}
	return p
}

func (p *parts) applyToStruct(t *schema.Type, r *wire.Reader) (changed bool) {
	for i, form := range fieldsIn(t, r) {
		field := &p.fields[i]
		fieldType := t.Fields[i].Type
		p.size -= field.Size(fieldType)
		changed = field.Apply(fieldType, form, r) || changed
		p.size += field.Size(fieldType)
	}
	return changed
}

func (p *parts) applyToList(t *schema.Type, r *wire.Reader) (changed bool) {
	length := readLength(t, r)
	if r.Err() != nil {
		return false
	}
	changed = length != p.count
	if length < p.count {
		p.shorten(t, length)
	}
	for slot := range slotsIn(r, length) {
		value := takeSlot(t, r)
		if slot > p.count || r.Err() != nil {
			break
		}
		if slot == p.count {
			p.addSlot(value)
			continue
		}
		chunk := slot / chunkSlots
		from, to := p.findSlot(t, slot)
		changed = p.splice(chunk, from, to, value) || changed
	}
	if p.count != length {
		r.Fail(errMissingSlots)
	}
	return changed
}

// findSlot returns where a slot lies in its chunk.
func (p *parts) findSlot(t *schema.Type, slot int) (from, to int) {
	r := wire.NewReader(p.chunks[slot/chunkSlots])
	for range slot%chunkSlots + 1 {
		from = to
		to += len(takeSlot(t, &r))
	}
	return from, to
}

func (p *parts) addSlot(value []byte) {
	if p.count%chunkSlots == 0 {
		p.chunks = append(p.chunks, nil)
	}
	last := &p.chunks[len(p.chunks)-1]
	*last = append(*last, value...)
	p.count++
	p.size += len(value)
}

func (p *parts) shorten(t *schema.Type, length int) {
	kept := length / chunkSlots
	if length%chunkSlots > 0 {
		from, _ := p.findSlot(t, length)
		p.splice(kept, from, len(p.chunks[kept]), nil)
		kept++
	}
	for _, chunk := range p.chunks[kept:] {
		p.size -= len(chunk)
	}
	p.chunks = slices.Delete(p.chunks, kept, len(p.chunks))
	p.count = length
}

// splice replaces some bytes of a chunk, and reports whether the new bytes differ.
func (p *parts) splice(chunk, from, to int, with []byte) (changed bool) {
	if bytes.Equal(p.chunks[chunk][from:to], with) {
		return false
	}
	p.size += len(with) - (to - from)
	p.chunks[chunk] = slices.Replace(p.chunks[chunk], from, to, with...)
	return true
}

// takeRows reads a map's rows until it has read some number of bytes, or all of them.
func takeRows(t *schema.Type, r *wire.Reader, atLeast int) []byte {
	start := r.Peek()
	for r.Len() > 0 && len(start)-r.Len() < atLeast {
		t.Key.Take(r)
		t.Elem.Take(r)
	}
	return start[:len(start)-r.Len()]
}

func (p *parts) setRow(t *schema.Type, changed row) bool {
	if len(p.chunks) == 0 {
		if changed.value == nil {
			return false
		}
		p.chunks = append(p.chunks, nil)
	}
	// The key belongs in the last chunk that begins at or before it.
	chunk, beginsIt := slices.BinarySearchFunc(p.chunks[1:], changed.key, t.CompareKeys)
	if beginsIt {
		chunk++
	}
	from, to := findRow(t, p.chunks[chunk], changed.key)
	if to > from {
		p.count--
	}
	var buffer [64]byte
	with := buffer[:0]
	if changed.value != nil {
		p.count++
		with = append(append(with, changed.key...), changed.value...)
	}
	differs := p.splice(chunk, from, to, with)
	p.rebalance(t, chunk)
	return differs
}

// findRow returns where a key's row lies in a chunk. If the key is not there, the place where it would be is empty.
func findRow(t *schema.Type, chunk, key []byte) (from, to int) {
	r := wire.NewReader(chunk)
	for r.Len() > 0 {
		from = len(chunk) - r.Len()
		order := t.CompareKeys(t.Key.Take(&r), key)
		t.Elem.Take(&r)
		if order == 0 {
			return from, len(chunk) - r.Len()
		}
		if order > 0 {
			return from, from
		}
	}
	return len(chunk), len(chunk)
}

// rebalance drops a chunk of a map that is empty, and cuts in two one that is large.
func (p *parts) rebalance(t *schema.Type, chunk int) {
	rows := p.chunks[chunk]
	if len(rows) == 0 {
		p.chunks = slices.Delete(p.chunks, chunk, chunk+1)
		return
	}
	if len(rows) <= 2*chunkBytes {
		return
	}
	r := wire.NewReader(rows)
	first := takeRows(t, &r, chunkBytes)
	if r.Len() > 0 {
		p.chunks[chunk] = first[:len(first):len(first)]
		p.chunks = slices.Insert(p.chunks, chunk+1, bytes.Clone(r.Peek()))
	}
}
