package throng

import (
	"math"
	"math/bits"

	"github.com/throng/throng/internal/worker"
)

// Rand is a seeded random generator, not fit for secrets. Its value is its whole state, so it can be a
// field, and Rand(seed) makes one. It is also a math/rand/v2 Source.
type Rand uint64

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 { return worker.NextRandom((*uint64)(r)) }

// Float64 returns a number from 0 up to, but not including, 1.
func (r *Rand) Float64() float64 { return float64(r.Uint64()>>11) / (1 << 53) }

// Between returns a number from low up to high.
func (r *Rand) Between(low, high float64) float64 { return low + (high-low)*r.Float64() }

// IntN returns a number from 0 up to, but not including, n. It panics unless n is positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		panic("IntN needs a positive number")
	}
	high, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(high)
}

// InDisc returns a point on the ground, evenly over the disc of a radius about the origin.
func (r *Rand) InDisc(radius float64) Vec3 {
	distance := radius * math.Sqrt(r.Float64())
	sin, cos := math.Sincos(2 * math.Pi * r.Float64())
	return Vec3{X: distance * sin, Z: distance * cos}
}
