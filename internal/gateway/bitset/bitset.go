package bitset

import (
	"iter"
	"math/bits"
)

// Set is a set of numbers from 0 up. The number i is bit i&63 of word i>>6. The zero value is empty.
type Set []uint64

// Grow makes sure that the set has words for the numbers below n.
func (s *Set) Grow(n int) {
	for len(*s)*64 < n {
		*s = append(*s, 0)
	}
}

// Add puts a number in the set, which grows as needed.
func (s *Set) Add(i int) {
	s.Grow(i + 1)
	(*s)[i>>6] |= 1 << (i & 63)
}

// Remove takes a number out of the set.
func (s *Set) Remove(i int) {
	if s.Has(i) {
		(*s)[i>>6] &^= 1 << (i & 63)
	}
}

// Put adds a number or removes it.
func (s *Set) Put(i int, member bool) {
	if member {
		s.Add(i)
	} else {
		s.Remove(i)
	}
}

// Has reports whether a number is in the set.
func (s *Set) Has(i int) bool { return i>>6 < len(*s) && (*s)[i>>6]>>(i&63)&1 != 0 }

// All yields the members in order. The set may be changed meanwhile.
func (s *Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for word, rest := range *s {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(word<<6 | bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

// Count returns the number of members.
func (s *Set) Count() (n int) {
	for _, word := range *s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Next returns the least member that is from or more, or −1.
func (s *Set) Next(from int) int {
	words := *s
	mask := ^uint64(0) << (from & 63)
	for word := from >> 6; word < len(words); word++ {
		if rest := words[word] & mask; rest != 0 {
			return word<<6 | bits.TrailingZeros64(rest)
		}
		mask = ^uint64(0)
	}
	return -1
}

// Span returns a word with the bits set from low up to high. Either bound may lie outside the word.
func Span(low, high int) uint64 {
	return ^uint64(0) << max(low, 0) &^ (^uint64(0) << max(high, 0))
}
