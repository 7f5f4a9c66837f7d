package pose

import (
	"math"
	"time"
)

// Span returns the span of server time that is nearest to d, in a world of the given tick rate.
func Span(d time.Duration, tickRate int) Time {
	return Time(math.Round(d.Seconds() * float64(tickRate) * Fine))
}
