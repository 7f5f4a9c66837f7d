package pose_test

import (
	"math"
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
)

func TestAFrameTurnsSmoothlyThroughAnyLoop(t *testing.T) {
	const degree = math.Pi / 180
	// For each degree of pitch, the limit on straying closes by up to 210/35 degrees, and the nose's heading turns by up to 1/cos 80°.
	const mostTurn = 6 + 5.8
	about := func(axis geom.Vec3, degrees float64) geom.Quat { return geom.AxisAngle(axis, degrees*degree) }
	// The lean is how far the nose misses the vertical by.
	for lean := -20.0; lean <= 20; lean += 0.5 {
		for roll := 0.0; roll < 360; roll += 15 {
			trim := int32(0)
			before := 1.0
			for pitch := 0.0; pitch <= 360; pitch++ {
				rotation := geom.FromYaw(1).Mul(about(geom.Vec3{Z: 1}, lean)).Mul(about(geom.Vec3{X: 1}, -pitch)).Mul(about(geom.Vec3{Z: 1}, roll))
				trim = pose.Retrim(rotation, trim)
				yaw := pose.MountYaw(rotation, trim)
				if turn := math.Abs(math.Remainder(yaw-before, 2*math.Pi)) / degree; turn > mostTurn {
					t.Fatalf("lean %v, roll %v, pitch %v: the frame turned by %.1f°", lean, roll, pitch, turn)
				}
				// The worker asks once for each rider.
				if again := pose.Retrim(rotation, trim); again != trim {
					t.Fatalf("lean %v, roll %v, pitch %v: the trim %d became %d", lean, roll, pitch, trim, again)
				}
				before = yaw
			}
		}
	}
}
