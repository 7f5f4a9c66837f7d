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
			if !yield(i) {
				return
			}
			// The next repeat will take about as long as this one.
			if time.Since(start)+time.Since(began) > 27*time.Second {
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

// RoundedMedian is the median, to four significant digits.
func RoundedMedian(values []float64) float64 { return Round(Median(values)) }

// Ratio compares each turn with its own baseline, since the machine's speed drifts between turns.
func Ratio(times, baselines []float64) float64 {
	var ratios []float64
	for turn := range times {
		ratios = append(ratios, times[turn]/baselines[turn])
	}
	return RoundedMedian(ratios)
}

// Round keeps four significant digits.
func Round(v float64) float64 {
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0
	}
	exponent := int(math.Floor(math.Log10(math.Abs(v))))
	scale := math.Pow10(max(0, 3-exponent))
	return math.Round(v*scale) / scale
}
