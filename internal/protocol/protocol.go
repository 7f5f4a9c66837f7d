// Package protocol is what gateways and clients say to each other over a connection: the reliable
// messages, and the payloads that carry updates and inputs. docs/protocol.md is its specification.
// It holds formats and limits, and no state.
package protocol

import (
	"encoding/binary"

	"github.com/throng/throng/internal/wire"
)

const (
	// MaxValue is the most bytes in an event, a reply, or all of an entity's replicated fields.
	MaxValue = 256 << 10
	// MaxServerMessage is the largest reliable message to a client: a value, or the schema, and its wrapping.
	MaxServerMessage = 1 << 20
	// MaxCommand is the most bytes in a command, and MaxClientMessage adds its wrapping.
	MaxCommand       = 16 << 10
	MaxClientMessage = MaxCommand + 32
	// MaxInput is the most bytes in an input.
	MaxInput = 256
	// MaxName is the most bytes in the name with which a client joins.
	MaxName = 64
	// MaxAccount is the most bytes in a client's account, as in OpenID Connect.
	MaxAccount = 255
	// MaxSlots is the most entities that a client holds.
	MaxSlots = 1 << 16
)

// Slot is a client's short name for an entity that it holds.
type Slot uint16

// The first byte of each reliable message from a client.
const (
	MsgHello   = 1 // lowest and highest version, and what resumes a session
	MsgCommand = 2 // entity, or 0 for the session; message
)

// The first byte of each reliable message from the server.
const (
	MsgWelcome    = 1  // JSON
	MsgTick       = 2  // ticks since the last such message, or since the welcome
	MsgClock      = 3  // the UTC time of that tick, in microseconds
	MsgEnter      = 4  // slot, and see Enter
	MsgLeave      = 5  // slot
	MsgFields     = 6  // slot, and see AppendField
	MsgGap        = 7  // slot, ticks
	MsgSpace      = 8  // slot, name, and see AppendUpdate and AppendMount
	MsgEvent      = 9  // slot, message
	MsgNotice     = 10 // message: an event of no entity
	MsgAvatar     = 11 // entity, or 0
	MsgResult     = 12 // command's number, outcome, reply or reason
	MsgChunk      = 13 // slot, stream's index × 2 + 1 for a keyframe, bytes
	MsgCorrection = 14 // see Correction
	MsgPace       = 15 // ticks by which to slow its inputs
	MsgGateways   = 16 // whether to move now, and URLs
)

// Begin starts a reliable message about a slot.
func Begin(b []byte, message byte, slot Slot) []byte {
	b = append(b[:0], message)
	return binary.AppendUvarint(b, uint64(slot))
}

// ReadSlot reads the slot that Begin wrote.
func ReadSlot(r *wire.Reader) Slot { return Slot(r.Below(MaxSlots)) }

// AppendGateways writes a MsgGateways.
func AppendGateways(b []byte, move bool, urls []string) []byte {
	b = append(b, MsgGateways)
	b = wire.AppendBool(b, move)
	for _, url := range urls {
		b = wire.AppendBlob(b, url)
	}
	return b
}

// AppendField adds a field to a MsgFields: its whole value, or a delta from the one that the client has. It also
// ends a MsgChunk, in which the flag marks a keyframe.
func AppendField(b []byte, index int, delta bool, value []byte) []byte {
	tag := uint64(index) << 1
	if delta {
		tag |= 1
	}
	return append(binary.AppendUvarint(b, tag), value...)
}

// ReadField reads what comes before a field's value, for a kind with the given number of fields.
func ReadField(r *wire.Reader, fields int) (index int, delta bool) {
	tag := r.Below(2 * fields)
	return tag >> 1, tag&1 != 0
}
