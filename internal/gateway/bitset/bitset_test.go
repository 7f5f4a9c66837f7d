package bitset_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/throng/throng/internal/gateway/bitset"
)

func TestASetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set bitset.Set
		model := map[int]bool{}
		number := rapid.IntRange(0, 200)
		for range rapid.IntRange(0, 60).Draw(t, "changes") {
			i := number.Draw(t, "number")
			member := rapid.Bool().Draw(t, "member")
			set.Put(i, member)
			delete(model, i)
			if member {
				model[i] = true
			}
		}
		members := slices.Sorted(maps.Keys(model))
		if got := slices.Collect(set.All()); !slices.Equal(got, members) || set.Count() != len(members) {
			t.Fatalf("the set has %v and counts %d, want %v", got, set.Count(), members)
		}
		next := -1
		for i := 300; i >= 0; i-- {
			if model[i] {
				next = i
			}
			if set.Has(i) != model[i] || set.Next(i) != next {
				t.Fatalf("in %v, Has(%d) is %v and Next is %d", members, i, set.Has(i), set.Next(i))
			}
		}
	})
}

func TestGrowAddsOnlyTheWordsThatAreNeeded(t *testing.T) {
	for n, words := range map[int]int{0: 0, 1: 1, 64: 1, 65: 2} {
		var set bitset.Set
		set.Grow(n)
		if len(set) != words {
			t.Errorf("%d numbers take %d words, want %d", n, len(set), words)
		}
	}
}

func TestASpanIsCutToItsWord(t *testing.T) {
	for _, c := range []struct {
		low, high int
		want      uint64
	}{
		{low: 1, high: 4, want: 0b1110},
		{low: -70, high: 2, want: 0b11},
		{low: 63, high: 200, want: 1 << 63},
		{low: 0, high: 64, want: 1<<64 - 1},
		{low: 3, high: 3},
		{low: 5, high: 2},
		{low: 64, high: 70},
		{low: -9, high: -1},
	} {
		if got := bitset.Span(c.low, c.high); got != c.want {
			t.Errorf("Span(%d, %d) is %b, want %b", c.low, c.high, got, c.want)
		}
	}
}
