package geom

import (
	"math"
	"slices"
)

// Shape is an entity's hitbox: a box, grown all round by a radius. [Sphere], [Capsule] and [Box] make the usual cases.
// A shape turns with its entity. The zero value is no shape.
type Shape struct {
	// Half is half of the box's size.
	Half Vec3
	// Centre is where the box's middle lies from the entity's position.
	Centre Vec3
	// Radius is how far the shape extends beyond the box.
	Radius float64
}

// Sphere returns a sphere round the entity's position.
func Sphere(radius float64) Shape { return Shape{Radius: radius} }

// Capsule returns an upright capsule round the entity's position. The height includes its two ends.
func Capsule(radius, height float64) Shape {
	return Shape{Half: Vec3{Y: max(0, height/2-radius)}, Radius: radius}
}

// Box returns a box round the entity's position.
func Box(size Vec3) Shape { return Shape{Half: size.Scale(0.5)} }

// OnGround returns s raised, so that it stands on the entity's position.
func (s Shape) OnGround() Shape {
	s.Centre.Y = s.Half.Y + s.Radius
	return s
}

// Reach returns a distance from the entity's position beyond which no part of s lies.
func (s Shape) Reach() float64 { return s.Centre.Length() + s.Half.Length() + s.Radius }

// Valid reports whether s is finite, with no negative size.
func (s Shape) Valid() bool {
	return finite(s.Reach()) && min(s.Half.X, s.Half.Y, s.Half.Z, s.Radius) >= 0
}

// finite reports whether x is neither NaN nor infinite. Either of those, times 0, is NaN.
func finite(x float64) bool { return x*0 == 0 }

// nearest returns the point of the box that is nearest to p. Here and below, the box is upright on the origin.
func (s *Shape) nearest(p Vec3) Vec3 {
	return Vec3{
		X: max(-s.Half.X, min(p.X, s.Half.X)),
		Y: max(-s.Half.Y, min(p.Y, s.Half.Y)),
		Z: max(-s.Half.Z, min(p.Z, s.Half.Z)),
	}
}

// cast returns how far a ray of unit direction goes before it comes within radius of the box. Between the planes
// of the faces, the square of its distance from the box is a quadratic, so each stretch is solved exactly.
func (s *Shape) cast(from, direction Vec3, length, radius float64) (float64, bool) {
	const rounding = 1e-12
	start := from.axes()
	way := direction.axes()
	half := s.Half.axes()
	// A stretch ends wherever the ray crosses the plane of a face.
	ends := append(make([]float64, 0, 7), length)
	for i := range start {
		for _, face := range [...]float64{-half[i], half[i]} {
			if t := (face - start[i]) / way[i]; t > 0 && t < length {
				ends = append(ends, t)
			}
		}
	}
	slices.Sort(ends)
	low := 0.0
	for _, high := range ends {
		// At t past low, the squared distance from the box, less the squared radius, is at² + 2bt + c.
		a := 0.0
		b := 0.0
		c := -radius * radius
		for i := range start {
			if middle := start[i] + way[i]*(low+high)/2; math.Abs(middle) > half[i] {
				gap := start[i] + way[i]*low - math.Copysign(half[i], middle)
				a += way[i] * way[i]
				b += gap * way[i]
				c += gap * gap
			}
		}
		if c <= rounding {
			return low, true
		}
		if t := (-b - math.Sqrt(b*b-a*c)) / a; t >= 0 && t <= high-low {
			return low + t, true
		}
		low = high
	}
	return 0, false
}

func (v Vec3) axes() [3]float64 { return [3]float64{v.X, v.Y, v.Z} }
