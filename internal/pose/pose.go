// Package pose holds a pose as it travels, in whole numbers: how it is rounded, predicted, coded and
// drawn. Everything after the rounding is integer arithmetic, so that clients in every language get
// the same bits. It knows nothing of entities or packets.
package pose

import (
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// The indexes of Position and Velocity.
const (
	X = iota
	Y
	Z
)

const (
	// VelocityScale is the number of units of Velocity in one step a tick.
	VelocityScale = 16
	// Turn is the number of units of Yaw in a full turn.
	Turn = 1024
	// RotationScale is the length of Rotation.
	RotationScale = 2048
	// MaxSteps is how far from the origin a position may lie on each axis.
	MaxSteps = math.MaxInt32 - 1
)

// Pose is where an entity is and how it moves.
type Pose struct {
	Position [3]int32 // in steps of the kind's precision
	Velocity [3]int32
	Yaw      int32    // 0 to Turn−1; with a whole rotation, the trim of the frame that it gives riders
	Rotation [4]int32 // a quaternion, x y z w; all zero unless the kind sends whole rotations
	// Jumps counts teleports. Two poses that differ in it have no path between them, however many
	// updates were lost on the way.
	Jumps uint8
}

// Update is a pose with the tick on which it held.
type Update struct {
	Tick wire.Tick
	Pose
}

// Still reports whether the pose has no velocity.
func (p *Pose) Still() bool { return p.Velocity == [3]int32{} }

// Round sets the whole numbers that are nearest to v times scale. Returning them would be slower: the processor
// stalls on a copy of what has only just been written in parts.
func Round(to *[3]int32, v geom.Vec3, scale float64) {
	to[X] = round(v.X * scale)
	to[Y] = round(v.Y * scale)
	to[Z] = round(v.Z * scale)
}

func round(v float64) int32 {
	switch {
	case v > MaxSteps:
		return MaxSteps
	case v < -MaxSteps:
		return -MaxSteps
	}
	// The number is first lifted above zero, where truncation rounds down and is quicker than math.Floor.
	return int32(int64(v + (1<<32 + 0.5)))
}

// RoundYaw returns a yaw in radians, of at most a few turns, as a Pose holds it.
func RoundYaw(yaw float64) int32 { return round(yaw*(Turn/(2*math.Pi))) & (Turn - 1) }

// RoundRotation returns q as a Pose holds it. Of its two forms it picks the one nearer to previous,
// which makes for the shorter code.
func RoundRotation(q geom.Quat, previous [4]int32) [4]int32 {
	r := [4]int32{round(q.X * RotationScale), round(q.Y * RotationScale), round(q.Z * RotationScale), round(q.W * RotationScale)}
	return aligned(r, previous)
}

// aligned returns whichever of r and −r, which are the same rotation, is nearer to another rotation.
func aligned(r, with [4]int32) [4]int32 {
	var dot int64
	for i := range r {
		dot += int64(r[i]) * int64(with[i])
	}
	if dot < 0 {
		return [4]int32{-r[0], -r[1], -r[2], -r[3]}
	}
	return r
}

// Vector returns v × scale.
func Vector[T int32 | int64](v [3]T, scale float64) geom.Vec3 {
	return geom.Vec3{X: float64(v[X]) * scale, Y: float64(v[Y]) * scale, Z: float64(v[Z]) * scale}
}

// shortArc returns an angle as the shorter way round. turn is the number of units in a circle.
func shortArc[T int32 | int64](angle, turn T) T { return (angle+turn/2)&(turn-1) - turn/2 }
