// Package geom holds the vectors and rotations that games, servers and clients share.
// Units are metres and radians. Y is up, and a yaw of 0 faces +Z.
package geom

import "math"

// Vec3 is a point or a direction.
type Vec3 struct{ X, Y, Z float64 }

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v − w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v × k.
func (v Vec3) Scale(k float64) Vec3 { return Vec3{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product of v and w.
func (v Vec3) Dot(w Vec3) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Cross returns the cross product of v and w.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{v.Y*w.Z - v.Z*w.Y, v.Z*w.X - v.X*w.Z, v.X*w.Y - v.Y*w.X}
}

// Length returns the length of v.
func (v Vec3) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Distance returns the distance from v to w.
func (v Vec3) Distance(w Vec3) float64 { return v.Sub(w).Length() }

// Unit returns v at length 1, or the zero vector if v has no length.
func (v Vec3) Unit() Vec3 {
	if length := v.Length(); length > 0 {
		return v.Scale(1 / length)
	}
	return Vec3{}
}

// Limit returns v, shortened to length if it is longer.
func (v Vec3) Limit(length float64) Vec3 {
	if v.Dot(v) <= length*length {
		return v
	}
	return v.Unit().Scale(length)
}

// Yaw returns the turn about Y that faces along v.
func (v Vec3) Yaw() float64 { return math.Atan2(v.X, v.Z) }

// Finite reports whether v is free of NaN and infinity.
func (v Vec3) Finite() bool { return v.X*0+v.Y*0+v.Z*0 == 0 }
