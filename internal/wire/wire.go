// Package wire reads and writes bytes and bits, and names the numbers that every format shares.
// It knows no message. All fixed-width values are little-endian.
package wire

import "encoding/binary"

// Tick is a moment of server time.
type Tick int64

// EntityID names an entity for its whole life: the spawning worker's epoch, above a count. 0 is none.
type EntityID uint64

// ClientID names a connection: its gateway's number, above a count. 0 is none.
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

// AppendBool appends one byte, 1 or 0.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendID appends the two parts of an id as varints, since each is usually small.
func AppendID[T EntityID | ClientID](b []byte, id T) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(b, uint64(id)>>CountBits), uint64(id)&(1<<CountBits-1))
}
