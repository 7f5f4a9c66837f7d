package stream

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Field is the new value of a published field: one that clients get, or after those, the entity's Standing and its traits.
type Field struct {
	ID    wire.EntityID
	Index int
	// IsDelta says that Value is a change to the last value, as package delta has it.
	IsDelta bool
	Value   []byte
}

// Append writes the record.
func (m Field) Append(b []byte) []byte {
	b = binary.AppendUvarint(begin(b, OpField, m.ID), uint64(m.Index))
	b = wire.AppendBool(b, m.IsDelta)
	return wire.AppendBlob(b, m.Value)
}

// Read reads the record.
func (m *Field) Read(r *wire.Reader) {
	*m = Field{ID: ReadID(r), Index: r.Below(1 << 16), IsDelta: r.Bool(), Value: r.Blob()}
}

// Chunk is a change to one of an entity's streams, or a keyframe of it. A Snapshot is followed by each stream's
// keyframe and the changes since, of which the gateway may have some already.
type Chunk struct {
	ID    wire.EntityID
	Index int
	// Number names the state that it leads to. A change follows the number before it.
	Number   uint64
	Keyframe bool
	Data     []byte
}

// Append writes the record.
func (m Chunk) Append(b []byte) []byte {
	return wire.AppendBlob(wire.AppendBool(wire.AppendUvarints(begin(b, OpChunk, m.ID), uint64(m.Index), m.Number), m.Keyframe), m.Data)
}

// Read reads the record.
func (m *Chunk) Read(r *wire.Reader) {
	*m = Chunk{ReadID(r), r.Below(1 << 16), r.Uvarint(), r.Bool(), r.Blob()}
}

// Standing is the value of the field that ranks an entity. Its attackers end at the first 0.
type Standing struct {
	InCombat             bool
	Party, Guild, Target uint64
	AbilityRange         float64
	Attackers            [relevance.MaxAttackers]uint64
}

// Append writes the value.
func (m *Standing) Append(b []byte) []byte {
	b = wire.AppendUvarints(wire.AppendBool(b, m.InCombat), m.Party, m.Guild, m.Target, math.Float64bits(m.AbilityRange))
	return wire.AppendUvarints(b, m.AttackerIDs()...)
}

// Read reads the value, which is all that r has.
func (m *Standing) Read(r *wire.Reader) {
	*m = Standing{InCombat: r.Bool(), Party: r.Uvarint(), Guild: r.Uvarint(), Target: r.Uvarint(), AbilityRange: math.Float64frombits(r.Uvarint())}
	for i := 0; i < len(m.Attackers) && r.Len() > 0; i++ {
		m.Attackers[i] = r.Uvarint()
	}
}

// AttackerIDs returns the part of Attackers that is in use.
func (m *Standing) AttackerIDs() []uint64 {
	if end := slices.Index(m.Attackers[:], 0); end >= 0 {
		return m.Attackers[:end]
	}
	return m.Attackers[:]
}
