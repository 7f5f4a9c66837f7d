package protocol

import (
	"encoding/binary"
	"math/bits"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Header starts the payload of each of the server's packets.
type Header struct {
	Tick wire.Tick
	// InputAck is the low byte of the next input that the server wants, if HasInputAck.
	InputAck    uint8
	HasInputAck bool
}

// Append writes the header: 15 bits of the tick, and whether the input acknowledgement follows.
func (h Header) Append(b []byte) []byte {
	if h.HasInputAck {
		b = binary.LittleEndian.AppendUint16(b, uint16(h.Tick)<<1|1)
		return append(b, h.InputAck)
	}
	return binary.LittleEndian.AppendUint16(b, uint16(h.Tick)<<1)
}

// ReadHeader reads the header, given a recent tick.
func ReadHeader(r *wire.Reader, recent wire.Tick) Header {
	word := r.Uint16()
	tick := wire.Nearest(uint64(word>>1), 15, int64(recent))
	h := Header{Tick: wire.Tick(tick), HasInputAck: word&1 != 0}
	if h.HasInputAck {
		h.InputAck = r.Byte()
	}
	return h
}

// Timing places an update and its baseline in time.
type Timing struct {
	// Lag is the ticks from the update to the packet.
	Lag uint32
	// Age is the ticks from the baseline to the update; 0 for a whole pose.
	Age uint32
}

const (
	// The orders of the Golomb codes for an update's age, and for the packet's usual age.
	ageOrder      = 3
	usualAgeOrder = 2
	// orderBits is the width in which a packet gives the order of its codes for skipped slots.
	orderBits = 3
	// MaxBeginBits bounds what Begin writes, and what NewUpdateWriter does.
	MaxBeginBits = 136
)

// UpdateWriter writes the updates of one packet.
type UpdateWriter struct {
	wire.BitWriter
	// Next and Usual are the slot and the age that an update has when it begins with a single 1 bit.
	Next  Slot
	Usual uint32
	order uint
}

// NewUpdateWriter starts the updates in buf. Most of them are expected to have the usual age, and to
// be about spacing slots apart.
func NewUpdateWriter(buf []byte, usual uint32, spacing int) UpdateWriter {
	w := UpdateWriter{BitWriter: wire.NewBitWriter(buf), Usual: usual}
	w.order = uint(min(max(bits.Len(uint(spacing))-1, 0), 1<<orderBits-1))
	w.Put(uint64(w.order), orderBits)
	w.PutUnsigned(usual, usualAgeOrder)
	return w
}

// Begin writes all of an update but its code, which the caller writes next.
func (w *UpdateWriter) Begin(slot Slot, t Timing) {
	skip := uint32(slot - w.Next)
	w.Next = slot + 1
	switch {
	case t != Timing{Age: w.Usual}:
		w.Put(0b00, 2)
		w.PutUnsigned(skip, w.order)
		w.PutUnsigned(t.Lag, 0)
		w.PutUnsigned(t.Age, ageOrder)
	case skip > 0:
		w.Put(0b10, 2)
		w.PutUnsigned(skip-1, w.order)
	default:
		w.Put(1, 1)
	}
}

// Update is one entity's news in a packet.
type Update struct {
	Slot Slot
	Timing
	Code pose.Code
}

// ReadUpdates appends the updates that fill the rest of a payload.
func ReadUpdates(updates []Update, data []byte) ([]Update, error) {
	if len(data) == 0 {
		return updates, nil
	}
	r := wire.NewBitReader(data)
	order := uint(r.Get(orderBits))
	usual := r.Unsigned(usualAgeOrder)
	for next := Slot(0); r.More(); {
		u := Update{Slot: next, Timing: Timing{Age: usual}}
		// Each case reads one more bit of the prefix that Begin wrote.
		switch {
		case r.Bool(): // the next slot, with the usual timing
		case r.Bool(): // a later slot, with the usual timing
			u.Slot += Slot(r.Unsigned(order) + 1)
		default:
			u.Slot += Slot(r.Unsigned(order))
			u.Lag = r.Unsigned(0)
			u.Age = r.Unsigned(ageOrder)
		}
		u.Code = pose.ReadCode(&r, int(u.Age))
		updates = append(updates, u)
		next = u.Slot + 1
	}
	return updates, r.Err()
}
