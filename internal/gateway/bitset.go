package gateway

import (
	"iter"
	"math/bits"
)

// bitset is a set of small numbers. It grows as needed.
type bitset []uint64

func (b *bitset) grow(n int) {
	for len(*b)*64 < n {
		*b = append(*b, 0)
	}
}

func (b *bitset) set(i int) {
	b.grow(i + 1)
	(*b)[i>>6] |= 1 << (i & 63)
}

func (b *bitset) clear(i int) {
	if b.has(i) {
		(*b)[i>>6] &^= 1 << (i & 63)
	}
}

func (b *bitset) put(i int, member bool) {
	if member {
		b.set(i)
	} else {
		b.clear(i)
	}
}

// all yields the members, which may be changed meanwhile.
func (b *bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for word, rest := range *b {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(word<<6 | bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

func (b *bitset) has(i int) bool { return i>>6 < len(*b) && (*b)[i>>6]>>(i&63)&1 != 0 }

func (b *bitset) count() (n int) {
	for _, word := range *b {
		n += bits.OnesCount64(word)
	}
	return n
}

// next returns the least member that is from or more, or −1.
func (b *bitset) next(from int) int {
	mask := ^uint64(0) << (from & 63)
	for word, all := from>>6, *b; word < len(all); word, mask = word+1, ^uint64(0) {
		if rest := all[word] & mask; rest != 0 {
			return word<<6 | bits.TrailingZeros64(rest)
		}
	}
	return -1
}

// span returns a word with the bits set from low up to high, either of which may lie outside it.
func span(low, high int) uint64 {
	return ^uint64(0) << max(low, 0) &^ (^uint64(0) << max(high, 0))
}
