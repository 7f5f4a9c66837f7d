package floor

import (
	"math/bits"
	"slices"
)

type bitString struct {
	words []uint64
	n     int
}

func (b *bitString) put(v uint64, n int) {
	at := b.n % 64
	if at == 0 {
		b.words = append(b.words, v)
	} else {
		b.words[len(b.words)-1] |= v << at
		if at+n > 64 {
			b.words = append(b.words, v>>(64-at))
		}
	}
	b.n += n
}

// putSigned writes an Elias gamma code: one bit for zero, three for ±1.
func (b *bitString) putSigned(v int32) {
	u := uint64(uint32(v<<1^v>>31)) + 1
	n := bits.Len64(u) - 1
	b.put(1<<n, n+1)
	if n > 0 {
		b.put(u&(1<<n-1), n)
	}
}

func (b *bitString) getSigned(at *int) int32 {
	bit := func() uint64 {
		place := *at
		*at++
		return b.words[place/64] >> (place % 64) & 1
	}
	n := 0
	for bit() == 0 {
		n++
	}
	u := uint64(1) << n
	for i := range n {
		u |= bit() << i
	}
	return int32((u-1)>>1) ^ -int32((u-1)&1)
}

func (b *bitString) reset() {
	b.words = b.words[:0]
	b.n = 0
}

// code is one whole update, shared by the clients of one acknowledgement delay. n is 0 if the update did not fit in one word.
type code struct {
	bits uint64
	n    int
}

// putShared copies codes until it meets an entity that needs its own, and returns how many it copied.
func (b *bitString) putShared(view []held, codes []code, since int32) int {
	full := b.n / 64
	at := uint(b.n % 64)
	words := slices.Grow(b.words, len(view)+1)[:len(b.words)+len(view)+1]
	var word uint64
	if at > 0 {
		word = words[full]
	}
	copied := 0
	for _, h := range view {
		c := codes[h.entity]
		if c.n == 0 || since < h.entered {
			break
		}
		word |= c.bits << (at & 63)
		at += uint(c.n)
		if at >= 64 {
			at -= 64
			words[full] = word
			word = c.bits >> (uint(c.n) - at)
			full++
		}
		copied++
	}
	words[full] = word
	b.n = full*64 + int(at)
	b.words = words[:(b.n+63)/64]
	return copied
}
