package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
)

// ErrShort says that the data ended before the value did.
var ErrShort = errors.New("the data is cut short")

// Reader takes values from the front of a byte slice. After its first failure every read gives
// zero, so a parser checks Err once, at its end. Slices that it returns share the input's memory.
type Reader struct {
	b   []byte
	err error
}

// NewReader returns a reader of b.
func NewReader(b []byte) Reader { return Reader{b: b} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// End returns the first failure, counting unread bytes as one.
func (r *Reader) End() error {
	if len(r.b) > 0 {
		r.Fail(fmt.Errorf("%d bytes are left over", len(r.b)))
	}
	return r.err
}

// Fail stops the reader.
func (r *Reader) Fail(err error) {
	r.b = nil
	if r.err == nil {
		r.err = err
	}
}

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.b) }

// Peek returns the unread bytes and leaves them unread.
func (r *Reader) Peek() []byte { return r.b }

// Rest reads all that is left.
func (r *Reader) Rest() []byte { return r.Bytes(len(r.b)) }

// Bytes reads n bytes, or gives nil.
func (r *Reader) Bytes(n int) []byte {
	if n > len(r.b) {
		r.Fail(ErrShort)
		return nil
	}
	b := r.b[:n:n]
	r.b = r.b[n:]
	return b
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Bytes(1); b != nil {
		return b[0]
	}
	return 0
}

// Bool reads what AppendBool wrote.
func (r *Reader) Bool() bool { return r.Below(2) == 1 }

// Uint16 reads two bytes.
func (r *Reader) Uint16() uint16 {
	if b := r.Bytes(2); b != nil {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

// Uint32 reads four bytes.
func (r *Reader) Uint32() uint32 {
	if b := r.Bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 {
	if b := r.Bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Uvarint reads an unsigned LEB128 number.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(r.b)
	if n <= 0 {
		r.Fail(ErrShort)
		return 0
	}
	r.b = r.b[n:]
	return v
}

// Varint reads a zigzag LEB128 number.
func (r *Reader) Varint() int64 {
	u := r.Uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// Below reads a varint that must be less than limit.
func (r *Reader) Below(limit int) int {
	v := r.Uvarint()
	if v >= uint64(limit) {
		r.Fail(fmt.Errorf("%d is out of range; it must be below %d", v, limit))
		return 0
	}
	return int(v)
}

// Count reads a number of things that take a byte or more each, so a false count allocates nothing.
func (r *Reader) Count() int {
	n := r.Uvarint()
	if n > uint64(len(r.b)) {
		r.Fail(ErrShort)
		return 0
	}
	return int(n)
}

// CountOf is Count for things that take at least size bytes each.
func (r *Reader) CountOf(size int) int {
	n := r.Count()
	if int64(n)*int64(size) > int64(len(r.b)) {
		r.Fail(ErrShort)
		return 0
	}
	return n
}

// Items reads a count, and yields that many times, or until the reader fails.
func (r *Reader) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range r.Count() {
			if r.err != nil || !yield(i) {
				return
			}
		}
	}
}

// Blob reads what AppendBlob wrote.
func (r *Reader) Blob() []byte { return r.Bytes(r.Count()) }

// Text reads a blob as a string.
func (r *Reader) Text() string { return string(r.Blob()) }

// EntityID reads what AppendID wrote.
func (r *Reader) EntityID() EntityID { return EntityID(r.Uvarint()<<CountBits | r.Uvarint()) }

// ClientID reads what AppendID wrote.
func (r *Reader) ClientID() ClientID { return ClientID(r.EntityID()) }

// Float reads one of what AppendFloats wrote.
func (r *Reader) Float() float64 { return math.Float64frombits(r.Uint64()) }

// Node reads a varint as a node.
func (r *Reader) Node() Node { return Node(r.Uvarint()) }

// Tick reads a signed varint as a tick.
func (r *Reader) Tick() Tick { return Tick(r.Varint()) }

// Generation reads a varint as a generation.
func (r *Reader) Generation() Generation { return Generation(r.Uvarint()) }
