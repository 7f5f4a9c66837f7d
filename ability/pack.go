package ability

import (
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

const (
	perMetre = 1000
	// Each number of a direction or a rotation has turnBits, and is within ±turnScale.
	turnBits  = 14
	turnScale = 1<<(turnBits-1) - 1
)

// packed is a cast's pose in whole numbers. The first three numbers are its position, in millimetres. The rest are
// a direction folded on to an octahedron, or the three smallest parts of a rotation.
type packed struct {
	numbers [6]int64
	largest int // The index of the part of the rotation that is left out.
}

func whole(v float64) int64 { return int64(math.Floor(v + 0.5)) }

// unfold mirrors the lower half of the octahedron over the upper, and back.
func unfold(x, z float64) (float64, float64) {
	return math.Copysign(1-math.Abs(z), x), math.Copysign(1-math.Abs(x), z)
}

func (c *Cast) pack() (p packed) {
	place := c.Position
	if c.Mode == Camera {
		d := c.Direction.Scale(1 / (math.Abs(c.Direction.X) + math.Abs(c.Direction.Y) + math.Abs(c.Direction.Z)))
		place = c.Origin
		if d.Y < 0 {
			d.X, d.Z = unfold(d.X, d.Z)
		}
		p.numbers[3] = whole(d.X * turnScale)
		p.numbers[4] = whole(d.Z * turnScale)
	} else {
		q := c.Rotation.Unit()
		parts := [...]float64{q.X, q.Y, q.Z, q.W}
		for i, part := range parts {
			if math.Abs(part) > math.Abs(parts[p.largest]) {
				p.largest = i
			}
		}
		// q and −q are the same rotation, so the part that is left out can always be made positive.
		scale := math.Copysign(math.Sqrt2*turnScale, parts[p.largest])
		for i := range 3 {
			p.numbers[3+i] = whole(parts[(p.largest+1+i)%4] * scale)
		}
	}
	p.numbers[0] = whole(place.X * perMetre)
	p.numbers[1] = whole(place.Y * perMetre)
	p.numbers[2] = whole(place.Z * perMetre)
	return p
}

func (c *Cast) unpack(p *packed) {
	number := func(i int) float64 { return float64(p.numbers[i]) }
	place := throng.Vec3{X: number(0) / perMetre, Y: number(1) / perMetre, Z: number(2) / perMetre}
	if c.Mode == Camera {
		d := throng.Vec3{X: number(3) / turnScale, Z: number(4) / turnScale}
		d.Y = 1 - math.Abs(d.X) - math.Abs(d.Z)
		if d.Y < 0 {
			d.X, d.Z = unfold(d.X, d.Z)
		}
		c.setCamera(place, d.Unit())
		return
	}
	var parts [4]float64
	left := 1.0
	for i := range 3 {
		part := number(3+i) / (math.Sqrt2 * turnScale)
		parts[(p.largest+1+i)%4] = part
		left -= part * part
	}
	parts[p.largest] = math.Sqrt(max(0, left))
	c.Origin = throng.Vec3{}
	c.Direction = throng.Vec3{}
	c.Position = place
	c.Rotation = throng.Quat{X: parts[0], Y: parts[1], Z: parts[2], W: parts[3]}.Unit()
}

// setCamera sets the fields that Camera mode carries, and clears those that it leaves out.
func (c *Cast) setCamera(origin, direction throng.Vec3) {
	c.Origin = origin
	c.Direction = direction
	c.Position = throng.Vec3{}
	c.Rotation = geom.Identity()
}

// Rounded returns the cast as observers get it: positions within 1 mm, and directions and rotations within 0.02°.
func (c Cast) Rounded() Cast {
	c.unpack(new(c.pack()))
	return c
}

// packable reports whether what the cast's mode carries is finite, and points some way.
func (c *Cast) packable() bool {
	const furthest = 1e12
	if c.Mode == Camera {
		return c.Origin.Length() < furthest && c.Direction.Unit().Length() > 0.5
	}
	return c.Mode <= SpawnerWithCameraRotation && c.Position.Length() < furthest && c.Rotation.Unit().Finite()
}
