// Package wire reads and writes bytes and bits, and names the numbers that every format shares.
// It knows no message. All fixed-width values are little-endian.
package wire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Tick is a moment of server time.
type Tick int64

// Node numbers a worker or a gateway, for one run of its process. No number is used twice, so the number is also the node's epoch.
type Node uint32

// Generation orders an entity's stays on workers. It rises when the entity is sent, accepted or restored.
type Generation uint64

// EntityID names an entity for its whole life: the spawning worker's epoch, above a count. 0 is none.
type EntityID uint64

// ClientID names a session: its first gateway's number, above a count. 0 is none.
type ClientID uint64

// CountBits is the width of the count in an EntityID or a ClientID.
const CountBits = 40

// Nearest returns the number closest to near whose low bits are low. It undoes the shortening of a counter.
func Nearest(low uint64, bits uint, near int64) int64 {
	return near + (int64(low)-near)<<(64-bits)>>(64-bits)
}

// AppendBlob appends data after its length.
func AppendBlob[T []byte | string](b []byte, data T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

// BlobSize returns how many bytes AppendBlob writes for data of some length.
func BlobSize(length int) int { return length + (bits.Len(uint(length|1))+6)/7 }

// AppendBool appends one byte, 1 or 0.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendID appends the two parts of an id as varints, since each is usually small.
func AppendID[T EntityID | ClientID](b []byte, id T) []byte {
	b = binary.AppendUvarint(b, uint64(id)>>CountBits)
	return binary.AppendUvarint(b, uint64(id)&(1<<CountBits-1))
}

// Gateway returns the gateway that a client first connected to.
func (c ClientID) Gateway() Node { return Node(c >> CountBits) }

// AppendFloats appends numbers at full width.
func AppendFloats(b []byte, floats ...float64) []byte {
	for _, f := range floats {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
	}
	return b
}

// AppendVarints appends signed numbers.
func AppendVarints[T ~int64 | ~int32](b []byte, numbers ...T) []byte {
	for _, n := range numbers {
		b = binary.AppendVarint(b, int64(n))
	}
	return b
}

// AppendUvarints appends unsigned numbers.
func AppendUvarints(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}
