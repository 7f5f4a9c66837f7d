package wire

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// MaxPut is the most bits that one Put or Get moves.
const MaxPut = 56

// BitWriter packs bits into a buffer, lowest bit first.
type BitWriter struct {
	buf     []byte
	tail    uint64 // the bits of the unfinished byte
	written uint   // in bits
}

// NewBitWriter writes over buf, which must be 8 bytes longer than all that is written.
func NewBitWriter(buf []byte) BitWriter { return BitWriter{buf: buf} }

// Len returns the number of bits written.
func (w *BitWriter) Len() int { return int(w.written) }

// Put writes the n bits of v, which has no higher bit set.
func (w *BitWriter) Put(v uint64, n uint) {
	used := w.written & 7
	word := w.tail | v<<used
	binary.LittleEndian.PutUint64(w.buf[w.written>>3:], word)
	w.written += n
	w.tail = word >> ((used + n) & 56)
}

// PutBool writes one bit.
func (w *BitWriter) PutBool(v bool) {
	if v {
		w.Put(1, 1)
	} else {
		w.Put(0, 1)
	}
}

// PutBits writes the first n bits of b, which must go on for 8 bytes beyond them.
func (w *BitWriter) PutBits(b []byte, n uint) {
	for n > MaxPut {
		w.Put(binary.LittleEndian.Uint64(b)&(1<<MaxPut-1), MaxPut)
		n -= MaxPut
		b = b[MaxPut/8:]
	}
	w.Put(binary.LittleEndian.Uint64(b)&(1<<n-1), n)
}

// PutUnsigned writes an exponential Golomb code of the given order: order+1 bits for a value below
// 2^order, and two more for each doubling.
func (w *BitWriter) PutUnsigned(v uint32, order uint) {
	u := uint64(v) + 1<<order
	width := uint(bits.Len64(u)) - 1
	zeros := width - order
	if zeros+1+width <= MaxPut {
		// The masks change nothing, but spare the compiler a check that each shift is in range.
		belowTopBit := u - 1<<(width&63)
		w.Put((belowTopBit<<1|1)<<(zeros&63), zeros+1+width)
		return
	}
	w.Put(1<<zeros, zeros+1)
	w.Put(u-1<<width, width)
}

// PutSigned writes 0, −1, 1, −2, … as the unsigned 0, 1, 2, 3, ….
func (w *BitWriter) PutSigned(v int32, order uint) { w.PutUnsigned(uint32(v<<1^v>>31), order) }

// Bytes returns what was written, padded with zero bits.
func (w *BitWriter) Bytes() []byte { return w.buf[:(w.written+7)>>3] }

// BitReader reads what a BitWriter wrote. After its first failure every read gives zero.
type BitReader struct {
	buf []byte
	at  uint // in bits
	err error
}

// NewBitReader returns a reader of b.
func NewBitReader(b []byte) BitReader { return BitReader{buf: b} }

// Err returns the first failure.
func (r *BitReader) Err() error { return r.err }

// More reports whether anything but padding is left.
func (r *BitReader) More() bool { return r.left() >= 8 || r.peek() != 0 }

// BytesRead returns how many bytes have had any of their bits read.
func (r *BitReader) BytesRead() int { return int(r.at+7) / 8 }

func (r *BitReader) left() uint { return uint(len(r.buf))*8 - r.at }

func (r *BitReader) fail(err error) {
	r.buf = nil
	r.at = 0
	if r.err == nil {
		r.err = err
	}
}

// peek returns at least the next MaxPut bits, and leaves them unread. Bits past the end are zero.
func (r *BitReader) peek() uint64 {
	rest := r.buf[r.at>>3:]
	if len(rest) < 8 {
		var padded [8]byte
		copy(padded[:], rest)
		rest = padded[:]
	}
	return binary.LittleEndian.Uint64(rest) >> (r.at & 7)
}

// Get reads n bits.
func (r *BitReader) Get(n uint) uint64 {
	if n > r.left() {
		r.fail(ErrShort)
		return 0
	}
	v := r.peek() & (1<<n - 1)
	r.at += n
	return v
}

// Bool reads one bit.
func (r *BitReader) Bool() bool { return r.Get(1) == 1 }

var errLongCode = errors.New("a code is longer than 32 bits")

// Unsigned reads what PutUnsigned wrote.
func (r *BitReader) Unsigned(order uint) uint32 {
	zeros := uint(bits.TrailingZeros64(r.peek()))
	width := zeros + order
	if width > 32 {
		r.fail(errLongCode)
		return 0
	}
	r.Get(zeros + 1)
	return uint32(1<<width + r.Get(width) - 1<<order)
}

// Signed reads what PutSigned wrote.
func (r *BitReader) Signed(order uint) int32 {
	u := r.Unsigned(order)
	return int32(u>>1) ^ -int32(u&1)
}
