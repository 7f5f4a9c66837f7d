package peer

import (
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Segment is unsaved records that what follows depends on. The other worker writes them with its own.
type Segment struct{ Segment *store.Segment }

// Append implements Record.
func (m Segment) Append(b []byte) []byte { return m.Segment.Append(append(b, opSegment)) }

// Written says that the sender's own segments are durable, up to a number.
type Written struct{ Number uint64 }

// Append implements Record.
func (m Written) Append(b []byte) []byte { return wire.AppendUvarints(append(b, opWritten), m.Number) }

// Space says that a space has opened or closed.
type Space struct{ State store.Space }

// Append implements Record.
func (m Space) Append(b []byte) []byte { return m.State.Append(append(b, opSpace)) }

// Loaded tells the new owner of a cell of an on-demand space that the last owner had loaded the cell.
type Loaded struct {
	Space string
	Cell  stream.Cell
}

// Append implements Record.
func (m Loaded) Append(b []byte) []byte {
	b = wire.AppendBlob(append(b, opLoaded), m.Space)
	return wire.AppendVarints(b, m.Cell.X, m.Cell.Z)
}

// Recovered says that all that lost workers had, as of a membership, has been restored.
type Recovered struct{ Membership uint64 }

// Append implements Record.
func (m Recovered) Append(b []byte) []byte {
	return wire.AppendUvarints(append(b, opRecovered), m.Membership)
}

// Open says that the sender has heard from the gateways, and so can be handed entities.
type Open struct{}

// Append implements Record.
func (Open) Append(b []byte) []byte { return append(b, opOpen) }

// Retired is a worker's last record. No call that the worker has not answered has run.
type Retired struct{}

// Append implements Record.
func (Retired) Append(b []byte) []byte { return append(b, opRetired) }
