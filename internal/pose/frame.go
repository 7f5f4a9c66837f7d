package pose

import (
	"math"

	"github.com/throng/throng/geom"
)

// The upper bits of Jumps count an entity's changes of mount, and so say which frame a pose is in. The lower bits count its teleports.
const frameShift = 5

// FrameOf returns the number of the frame, given a pose's Jumps.
func FrameOf(jumps uint8) uint8 { return jumps >> frameShift }

// Jump notes a teleport, and perhaps a change of frame with it.
func (p *Pose) Jump(reframed bool) {
	const teleports = 1<<frameShift - 1
	p.Jumps = p.Jumps&^teleports | (p.Jumps+1)&teleports
	if reframed {
		p.Jumps += 1 << frameShift
	}
}

// Frame is what a rider's pose is relative to: its mount's position and heading. It is always upright.
type Frame struct {
	Position geom.Vec3
	Yaw      float64
}

// Place returns where a point of the frame is.
func (f Frame) Place(local geom.Vec3) geom.Vec3 { return f.Position.Add(f.Turn(local)) }

// Turn returns where a direction of the frame points.
func (f Frame) Turn(v geom.Vec3) geom.Vec3 {
	sin, cos := math.Sincos(f.Yaw)
	return geom.Vec3{X: v.X*cos + v.Z*sin, Y: v.Y, Z: v.Z*cos - v.X*sin}
}

// Heading turns a yaw within the frame into the world's yaw, from −π to π.
func (f Frame) Heading(yaw float64) float64 { return math.Remainder(f.Yaw+yaw, 2*math.Pi) }

// Rotate turns a rotation within the frame into the world's rotation.
func (f Frame) Rotate(q geom.Quat) geom.Quat { return geom.FromYaw(f.Yaw).Mul(q) }

// Inverse returns the world, as a frame within this one.
func (f Frame) Inverse() Frame {
	inverse := Frame{Yaw: -f.Yaw}
	inverse.Position = inverse.Turn(f.Position.Scale(-1))
	return inverse
}

// Carry turns a frame that lies within this one into the world's terms.
func (f Frame) Carry(inner Frame) Frame {
	return Frame{Position: f.Place(inner.Position), Yaw: f.Heading(inner.Yaw)}
}

// Frame returns the frame that a drawn pose gives its riders.
func (d *Drawn) Frame(step float64) Frame { return Frame{Position: d.Place(step), Yaw: d.FrameYaw()} }

// MaxDepth is the most mounts that can be under one rider.
const MaxDepth = 4
