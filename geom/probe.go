package geom

import "math"

// Probe is the line or the volume that a hit query tests shapes against. Make one with [Ray], [SweptSphere], [Ball] or [Cone].
type Probe struct {
	from, direction       Vec3
	length, radius, angle float64
}

// Ray returns a line from a point. The direction may have any length but 0.
func Ray(from, direction Vec3, length float64) Probe { return SweptSphere(from, direction, length, 0) }

// SweptSphere returns a [Ray] with a thickness.
func SweptSphere(from, direction Vec3, length, radius float64) Probe {
	return Probe{from: from, direction: direction.Unit(), length: length, radius: radius}
}

// Ball returns the volume within a radius of a point.
func Ball(centre Vec3, radius float64) Probe { return SweptSphere(centre, Vec3{Z: 1}, 0, radius) }

// Cone returns the volume within a length of the apex and within an angle of the direction. The angle, which is
// half of the opening, must be above 0 and at most π/2.
func Cone(apex, direction Vec3, length, angle float64) Probe {
	if !(angle > 0) {
		angle = math.NaN() // The probe is then invalid. An angle of 0 would make it a ray.
	}
	return Probe{from: apex, direction: direction.Unit(), length: length, angle: angle}
}

// From returns where the probe starts.
func (p Probe) From() Vec3 { return p.from }

// Valid reports whether the probe is finite, has a direction, and has no size that is impossible.
func (p Probe) Valid() bool {
	placed := p.from.Finite() && p.direction.Length() > 0.5
	sized := p.length >= 0 && p.radius >= 0 && finite(p.length+p.radius)
	return placed && sized && p.angle <= math.Pi/2
}

// Bounds returns a sphere that holds the probe.
func (p Probe) Bounds() (centre Vec3, radius float64) {
	if p.angle > 0 {
		return p.from, p.length
	}
	return p.from.Add(p.direction.Scale(p.length / 2)), p.length/2 + p.radius
}

// Distance returns how far a point is from the probe, or 0 if it is inside.
func (p Probe) Distance(point Vec3) float64 {
	offset := point.Sub(p.from)
	along := offset.Dot(p.direction)
	across := offset.Sub(p.direction.Scale(along)).Length()
	if p.angle > 0 {
		// Turned by the angle, the cone's side is a ray.
		sin, cos := math.Sincos(p.angle)
		along, across = along*cos+across*sin, across*cos-along*sin
		if across <= 0 {
			return max(0, offset.Length()-p.length)
		}
	}
	past := along - max(0, min(along, p.length))
	return max(0, math.Sqrt(past*past+across*across)-p.radius)
}

// Contact is where a probe meets a shape.
type Contact struct {
	// Distance is how far a ray or a swept sphere went. For a ball or a cone it is from the probe's start to the shape.
	Distance float64
	// Point is on the shape's surface. If the probe starts inside the shape, Point is the probe's start.
	Point Vec3
}

// Test reports whether the probe meets a shape at a position and a rotation, and where.
func (p Probe) Test(shape Shape, position Vec3, rotation Quat) (Contact, bool) {
	centre := position.Add(rotation.Rotate(shape.Centre))
	// local is the probe in the shape's own frame.
	local := p
	local.from = rotation.Inverse().Rotate(p.from.Sub(centre))
	local.direction = rotation.Inverse().Rotate(p.direction)
	var went float64
	var met bool
	if p.angle > 0 {
		met = local.coneMeets(&shape)
	} else {
		went, met = shape.cast(local.from, local.direction, p.length, p.radius+shape.Radius)
	}
	if !met {
		return Contact{}, false
	}
	at := local.from.Add(local.direction.Scale(went))
	core := shape.nearest(at)
	point := core.Add(at.Sub(core).Limit(shape.Radius))
	if p.angle > 0 || p.length == 0 {
		went = point.Distance(at)
	}
	return Contact{Distance: went, Point: centre.Add(rotation.Rotate(point))}, true
}

// coneMeets reports whether a cone meets a shape. It tries each edge of the box. A cone that touches no edge can only come
// through a face, and then so does the line from the cone's apex to its furthest point towards that face.
func (p Probe) coneMeets(s *Shape) bool {
	axes := [...]Vec3{{X: 1}, {Y: 1}, {Z: 1}}
	half := s.Half.axes()
	for i, axis := range axes {
		edge := axis.Scale(half[i])
		u := axes[(i+1)%3].Scale(half[(i+1)%3])
		v := axes[(i+2)%3].Scale(half[(i+2)%3])
		for n, middle := range [...]Vec3{u.Add(v), u.Sub(v), v.Sub(u), u.Add(v).Scale(-1)} {
			distinct := n == 0 || middle != Vec3{} // A box with no thickness has one edge in the place of four.
			if distinct && p.nearestOn(middle, edge) <= s.Radius {
				return true
			}
		}
		for _, way := range [...]Vec3{axis, axis.Scale(-1)} {
			if _, met := s.cast(p.from, p.furthest(way), p.length, s.Radius); met {
				return true
			}
		}
	}
	return false
}

// furthest returns the direction within the cone that is nearest to a given direction.
func (p Probe) furthest(way Vec3) Vec3 {
	sin, cos := math.Sincos(p.angle)
	along := way.Dot(p.direction)
	if along >= cos {
		return way
	}
	if aside := way.Sub(p.direction.Scale(along)); aside.Length() > 1e-9 {
		return p.direction.Scale(cos).Add(aside.Unit().Scale(sin))
	}
	return p.direction
}

// nearestOn returns the probe's least distance from the line middle ± edge. The distance is convex along the line, so a
// ternary search finds its minimum.
func (p Probe) nearestOn(middle, edge Vec3) float64 {
	low := -1.0
	high := 1.0
	length := edge.Length()
	at := func(t float64) float64 { return p.Distance(middle.Add(edge.Scale(t))) }
	for (high-low)*length > 1e-5 {
		third := (high - low) / 3
		if at(low+third) < at(high-third) {
			high -= third
		} else {
			low += third
		}
	}
	return at((low + high) / 2)
}
