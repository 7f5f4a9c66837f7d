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

// The flags of a MsgEnter.
const (
	isOwned = 1 << iota
	hasMount
	allEnterFlags = 1<<iota - 1
)

// Append starts the message.
func (m *Enter) Append(b []byte, now wire.Tick) []byte {
	b = Begin(b, MsgEnter, m.Slot)
	b = wire.AppendID(b, m.ID)
	b = binary.AppendUvarint(b, uint64(m.Kind))
	b = append(b, flagIf(m.Owned, isOwned)|flagIf(m.Mount != 0, hasMount))
	b = wire.AppendBlob(b, m.Space)
	b = binary.AppendUvarint(b, uint64(m.Gap))
	b = AppendUpdate(b, &m.Update, now)
	return AppendMount(b, m.Mount)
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
	*m = Enter{}
	m.Slot = ReadSlot(r)
	m.ID = r.EntityID()
	m.Kind = r.Below(kinds)
	flags := r.Below(allEnterFlags + 1)
	m.Owned = flags&isOwned != 0
	m.Space = r.Text()
	m.Gap = ReadGap(r)
	m.Update = ReadUpdate(r, now)
	if flags&hasMount != 0 {
		m.Mount = r.EntityID()
	}
}

// AppendUpdate writes a whole pose and its age, for a reliable message of the given tick.
func AppendUpdate(b []byte, u *pose.Update, now wire.Tick) []byte {
	b = binary.AppendUvarint(b, uint64(now-u.Tick))
	return pose.AppendWhole(b, &u.Pose)
}

// ReadUpdate reads what AppendUpdate wrote.
func ReadUpdate(r *wire.Reader, now wire.Tick) pose.Update {
	age := wire.Tick(r.Uvarint() & (1<<48 - 1))
	return pose.Update{Tick: now - age, Pose: pose.ReadWhole(r)}
}

// ReadGap reads a gap.
func ReadGap(r *wire.Reader) int { return r.Below(pose.MaxAge) }
