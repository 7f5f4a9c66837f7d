package client

import (
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/protocol"
)

// body is a predicted pose. Each method does just what the same method does on the server.
type body struct{ exact protocol.Body }

func (b *body) Position() geom.Vec3 { return b.exact.Position }

func (b *body) SetPosition(p geom.Vec3) {
	if p.Finite() {
		b.exact.Position = p
	}
}

func (b *body) Move(by geom.Vec3) {
	b.SetPosition(b.Position().Add(by))
	if by.Finite() && (by.X != 0 || by.Z != 0) {
		b.SetYaw(by.Yaw())
	}
}

func (b *body) Yaw() float64 { return b.exact.Yaw }

func (b *body) SetYaw(yaw float64) {
	yaw = math.Remainder(yaw, 2*math.Pi)
	if !math.IsNaN(yaw) {
		b.exact.Yaw = yaw
		b.exact.Rotation = geom.FromYaw(yaw)
	}
}

func (b *body) Rotation() geom.Quat { return b.exact.Rotation }

func (b *body) SetRotation(q geom.Quat) {
	q = q.Unit()
	if q.Finite() {
		b.exact.Rotation = q
		b.exact.Yaw = q.Yaw()
	}
}
