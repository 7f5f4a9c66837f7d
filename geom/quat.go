package geom

import "math"

// Quat is a rotation, as a quaternion of length 1.
type Quat struct{ X, Y, Z, W float64 }

// Identity returns the rotation that changes nothing.
func Identity() Quat { return Quat{W: 1} }

// AxisAngle returns the rotation by angle about axis.
func AxisAngle(axis Vec3, angle float64) Quat {
	sin, cos := math.Sincos(angle / 2)
	v := axis.Unit().Scale(sin)
	return Quat{v.X, v.Y, v.Z, cos}.Unit()
}

// FromYaw returns the rotation by yaw about Y.
func FromYaw(yaw float64) Quat { return AxisAngle(Vec3{Y: 1}, yaw) }

// Unit returns q at length 1, or the identity if q has no length.
func (q Quat) Unit() Quat {
	length := math.Sqrt(q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W)
	if length == 0 {
		return Identity()
	}
	return Quat{q.X / length, q.Y / length, q.Z / length, q.W / length}
}

// Rotate returns v turned by q.
func (q Quat) Rotate(v Vec3) Vec3 {
	axis := Vec3{q.X, q.Y, q.Z}
	t := axis.Cross(v).Scale(2)
	return v.Add(t.Scale(q.W)).Add(axis.Cross(t))
}

// Yaw returns the heading of q: the yaw of [Quat.Forward].
func (q Quat) Yaw() float64 { return q.Rotate(Vec3{Z: 1}).Yaw() }

// Finite reports whether q is free of NaN and infinity.
func (q Quat) Finite() bool { return q.X*0+q.Y*0+q.Z*0+q.W*0 == 0 }

// Inverse returns the rotation that undoes q.
func (q Quat) Inverse() Quat { return Quat{-q.X, -q.Y, -q.Z, q.W} }

// Mul returns the rotation that is r, and then q.
func (q Quat) Mul(r Quat) Quat {
	a := Vec3{q.X, q.Y, q.Z}
	b := Vec3{r.X, r.Y, r.Z}
	v := b.Scale(q.W).Add(a.Scale(r.W)).Add(a.Cross(b))
	return Quat{v.X, v.Y, v.Z, q.W*r.W - a.Dot(b)}
}

// Forward returns the direction that q turns +Z to.
func (q Quat) Forward() Vec3 { return q.Rotate(Vec3{Z: 1}) }

// Facing returns the rotation, with no roll, that turns +Z to a direction.
func Facing(direction Vec3) Quat {
	pitch := math.Atan2(direction.Y, math.Hypot(direction.X, direction.Z))
	return FromYaw(direction.Yaw()).Mul(AxisAngle(Vec3{X: 1}, -pitch))
}
