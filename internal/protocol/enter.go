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
	Gap    int
	Update pose.Update
	// Mount is what the pose is relative to, or 0.
	Mount wire.EntityID
}

const isOwned, hasMount = 1, 2

// Append starts the message.
func (m *Enter) Append(b []byte, now wire.Tick) []byte {
	b = binary.AppendUvarint(wire.AppendID(Begin(b, MsgEnter, m.Slot), m.ID), uint64(m.Kind))
	b = wire.AppendBlob(append(b, flagIf(m.Owned, isOwned)|flagIf(m.Mount != 0, hasMount)), m.Space)
	return AppendMount(AppendUpdate(binary.AppendUvarint(b, uint64(m.Gap)), &m.Update, now), m.Mount)
}

// AppendMount writes a mount, unless there is none.
func AppendMount(b []byte, mount wire.EntityID) []byte {
	if mount == 0 {
		return b
	}
	return wire.AppendID(b, mount)
}

// Read reads the start of the message, after its first byte, for a game with the given number of kinds.
func (m *Enter) Read(r *wire.Reader, now wire.Tick, kinds int) {
	slot := ReadSlot(r)
	id := r.EntityID()
	kind := r.Below(kinds)
	flags := r.Below(isOwned + hasMount + 1)
	*m = (Enter{slot, id, kind, flags&isOwned != 0, r.Text(), ReadGap(r), ReadUpdate(r, now), 0})
	if flags&hasMount != 0 {
		m.Mount = r.EntityID()
	}
}

// AppendUpdate writes a whole pose and its age, for a reliable message of the given tick.
func AppendUpdate(b []byte, u *pose.Update, now wire.Tick) []byte {
	return pose.AppendWhole(binary.AppendUvarint(b, uint64(now-u.Tick)), &u.Pose)
}

// ReadUpdate reads what AppendUpdate wrote.
func ReadUpdate(r *wire.Reader, now wire.Tick) pose.Update {
	return pose.Update{Tick: now - wire.Tick(r.Uvarint()&(1<<48-1)), Pose: pose.ReadWhole(r)}
}

// ReadGap reads a gap.
func ReadGap(r *wire.Reader) int { return r.Below(pose.MaxAge) }
