package protocol

import (
	"encoding/binary"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Enter is the start of a MsgEnter. The values of the fields that the client may see follow it, in order.
type Enter struct {
	Slot  Slot
	ID    wire.EntityID
	Kind  int
	Owned bool
	Space string
	// Gap is the most ticks to expect between updates while the entity moves; 0 is quiet.
	Gap int
	// Lag is the age of Pose, in ticks.
	Lag  wire.Tick
	Pose pose.Pose
}

// Append starts the message.
func (m *Enter) Append(b []byte) []byte {
	b = binary.AppendUvarint(wire.AppendID(Begin(b, MsgEnter, m.Slot), m.ID), uint64(m.Kind))
	b = wire.AppendBlob(wire.AppendBool(b, m.Owned), m.Space)
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(m.Gap)), uint64(m.Lag))
	return pose.AppendWhole(b, &m.Pose)
}

// Read reads the start of the message, after its first byte, for a game with the given number of kinds.
func (m *Enter) Read(r *wire.Reader, kinds int) {
	*m = Enter{ReadSlot(r), r.EntityID(), r.Below(kinds), r.Bool(), r.Text(), ReadGap(r), wire.Tick(r.Uvarint() & (1<<48 - 1)), pose.ReadWhole(r)}
}

// ReadGap reads a gap.
func ReadGap(r *wire.Reader) int { return r.Below(pose.MaxAge) }
