package pose

import (
	"math"

	"github.com/throng/throng/geom"
)

// The heading of a tilted mount's frame is where its nose points, and that flips as the nose passes the vertical. Every
// heading that depends on the rotation alone jumps somewhere. So a steep mount's heading may stray from its nose, and the
// server remembers where it has got to. That memory is the trim: the heading less the rotation's twist about Y. It
// travels as the pose's Yaw, which a whole rotation has no other use for.
const (
	// The heading is the nose's up to a pitch of lockedPitch, and may be anything from freePitch on.
	lockedPitch = 45 * math.Pi / 180
	freePitch   = 80 * math.Pi / 180
	// A free heading strays from the nose by mostStray, down to a turn less. That is not a half turn, because a loop leaves
	// the heading a half turn from the nose, and rounding must not decide which way it comes back.
	mostStray = 150 * math.Pi / 180
)

// FrameYaw returns the heading of the frame of a mount with a whole rotation, from −π to π. trim is in radians.
func FrameYaw(rotation geom.Quat, trim float64) float64 {
	forward := rotation.Forward()
	pitch := math.Asin(min(1, math.Abs(forward.Y)))
	if pitch <= lockedPitch {
		return forward.Yaw()
	}
	freedom := min(1, (pitch-lockedPitch)/(freePitch-lockedPitch))
	const middle = mostStray - math.Pi
	stray := middle + math.Remainder(twist(rotation)+trim-forward.Yaw()-middle, 2*math.Pi)
	stray = max(freedom*(mostStray-2*math.Pi), min(stray, freedom*mostStray))
	return math.Remainder(forward.Yaw()+stray, 2*math.Pi)
}

// twist returns how far a rotation turns about Y. It is steady unless the rotation is nearly level and upside down.
func twist(q geom.Quat) float64 { return 2 * math.Atan2(q.Y, q.W) }

// Trim returns the trim of a drawn pose with a whole rotation, in radians.
func (d *Drawn) Trim() float64 { return float64(d.Yaw) * 2 * math.Pi / (Turn * Fine) }

// FrameYaw returns the heading of the frame that a drawn pose gives its riders.
func (d *Drawn) FrameYaw() float64 {
	rotation, yaw := d.Turned()
	if d.Rotation == [4]int64{} {
		return yaw
	}
	return FrameYaw(rotation, d.Trim())
}

// MountYaw returns the heading of a mount's frame as clients will work it out, from the rounded rotation. trim is as a Pose holds it.
func MountYaw(rotation geom.Quat, trim int32) float64 {
	drawn := asDrawn(rotation, trim)
	return drawn.FrameYaw()
}

// Retrim returns the trim that a mount has once it has turned to a rotation.
func Retrim(rotation geom.Quat, trim int32) int32 {
	drawn := asDrawn(rotation, trim)
	rounded, _ := drawn.Turned()
	return RoundYaw(drawn.FrameYaw() - twist(rounded))
}

func asDrawn(rotation geom.Quat, trim int32) Drawn {
	p := Pose{Yaw: trim, Rotation: RoundRotation(rotation, [4]int32{})}
	return p.Carried(0)
}
