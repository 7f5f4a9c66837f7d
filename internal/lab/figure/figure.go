// Package figure turns repeated measurements into the figures that benchmarks print.
package figure

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Repeats yields up to n times, but stops early on a slow machine, so as to end within 28 s of start.
func Repeats(start time.Time, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			began := time.Now()
			if !yield(i) || time.Since(start)+time.Since(began) > 27*time.Second {
				return
			}
		}
	}
}

// Median is the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Ratio compares each turn with its own baseline, since the machine's speed drifts between turns.
func Ratio(times, baselines []float64) float64 {
	var ratios []float64
	for turn := range times {
		ratios = append(ratios, times[turn]/baselines[turn])
	}
	return Round(Median(ratios))
}

// Round keeps four significant digits.
func Round(v float64) float64 {
	if v == 0 || v*0 != 0 {
		return 0
	}
	scale := math.Pow10(max(0, 3-int(math.Floor(math.Log10(math.Abs(v))))))
	return math.Round(v*scale) / scale
}
