package peer

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Handover gives an entity to another worker.
type Handover struct {
	ID wire.EntityID
	// Generation is the one that the entity is to have there.
	Generation wire.Generation
	Space      store.Space
	// Saved is the entity's record, as package record lays it out.
	Saved []byte
	// Calls are those of the entity's own that have yet to be sent to their targets.
	Calls []Call
	// Told are the gateways that know the entity, and GhostedOn the workers that have ghosts of it.
	Told, GhostedOn []wire.Node
	// Unsaved is the bytes of an Unsaved, which can be parsed only once the entity's kind is known.
	Unsaved []byte
}

// Append implements Record.
func (m Handover) Append(b []byte) []byte {
	b = append(b, opHandover)
	start := len(b)
	b = wire.AppendID(b, m.ID)
	b = wire.AppendUvarints(b, uint64(m.Generation))
	b = m.Space.Append(b)
	b = wire.AppendBlob(b, m.Saved)
	b = appendCalls(b, m.Calls)
	b = appendNodes(b, m.Told)
	b = appendNodes(b, m.GhostedOn)
	b = append(b, m.Unsaved...)

	var length [binary.MaxVarintLen64]byte
	return slices.Insert(b, start, binary.AppendUvarint(length[:0], uint64(len(b)-start))...)
}

// readHandover copies the bytes, since a handover is acted on in a later phase than it is read in.
func readHandover(outer *wire.Reader) Handover {
	r := wire.NewReader(bytes.Clone(outer.Blob()))
	m := Handover{
		ID:         r.EntityID(),
		Generation: r.Generation(),
		Space:      store.ReadSpace(&r),
		Saved:      r.Blob(),
		Calls:      readCalls(&r),
		Told:       readNodes(&r),
		GhostedOn:  readNodes(&r),
		Unsaved:    r.Rest(),
	}
	if err := r.Err(); err != nil {
		outer.Fail(err)
	}
	return m
}

// Accepted answers a Handover or a Restore.
type Accepted struct {
	ID         wire.EntityID
	Generation wire.Generation
	Tick       wire.Tick
}

// Append implements Record.
func (m Accepted) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opAccepted), m.ID)
	b = wire.AppendUvarints(b, uint64(m.Generation))
	return wire.AppendVarints(b, m.Tick)
}

// Restore gives another worker a record that the sender has taken from the store, and that its build cannot read.
type Restore struct {
	Record store.Record
	// Key is where the record goes back to, if the other worker cannot read it either.
	Key store.Key
}

// Append implements Record.
func (m Restore) Append(b []byte) []byte {
	b = m.Record.Append(append(b, opRestore))
	return m.Key.Append(b)
}

func readRestore(r *wire.Reader) Restore {
	m := Restore{Record: store.ReadRecord(r), Key: store.ReadKey(r)}
	m.Record.Data = bytes.Clone(m.Record.Data)
	return m
}

// Where asks every worker what it knows of an entity.
type Where struct {
	ID    wire.EntityID
	Round uint64
}

// Append implements Record.
func (m Where) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opWhere), m.ID)
	return wire.AppendUvarints(b, m.Round)
}

// Found answers a Where.
type Found struct {
	ID    wire.EntityID
	Round uint64
	// At is the worker that has the entity or was last sent it, or 0. Generation is the entity's there.
	At         wire.Node
	Generation wire.Generation
	// Settled is the latest membership after which the sender knows everything to have been restored.
	Settled uint64
	Tick    wire.Tick
}

// Append implements Record.
func (m Found) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opFound), m.ID)
	b = wire.AppendUvarints(b, m.Round, uint64(m.At), uint64(m.Generation), m.Settled)
	return wire.AppendVarints(b, m.Tick)
}
