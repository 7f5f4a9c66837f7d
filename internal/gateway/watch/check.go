package watch

import (
	"fmt"
	"iter"
)

// checkCounts returns an error unless each count is the number of lists that have its key, and no count is 0.
func checkCounts[K comparable](noun string, counts map[K]int, lists iter.Seq[[]K]) error {
	sums := make(map[K]int, len(counts))
	for list := range lists {
		for _, key := range list {
			sums[key]++
		}
	}
	for key, sum := range sums {
		if counts[key] != sum {
			return fmt.Errorf("%s %v is counted %d times, and %d clients want it", noun, key, counts[key], sum)
		}
	}
	if len(counts) != len(sums) {
		return fmt.Errorf("%d %s counts are kept, and clients want %d", len(counts), noun, len(sums))
	}
	return nil
}
