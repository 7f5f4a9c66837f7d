package client

import (
	"fmt"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Mount returns the entity that this one rides, or nil. The client holds the mount too.
// A rider's pose is still given in world coordinates.
func (e *Entity) Mount() *Entity { return e.mount }

// inWorld turns a pose on the entity's mount into one in the world. frameOf gives the mount's pose, and the heading of its frame.
func (e *Entity) inWorld(p Pose, frameOf func(*Entity) (Pose, float64)) Pose {
	if e.mount == nil {
		return p
	}
	mount, yaw := frameOf(e.mount)
	frame := pose.Frame{Position: mount.Position, Yaw: yaw}
	return Pose{
		Position: frame.Place(p.Position),
		Velocity: frame.Turn(p.Velocity).Add(mount.Velocity),
		Yaw:      frame.Heading(p.Yaw),
		Rotation: frame.Rotate(p.Rotation),
	}
}

func (e *Entity) drawnFrame() (Pose, float64) {
	drawn := e.track.Drawn()
	if e.isPredicted() {
		drawn.Yaw = int64(e.client.prediction.trim) * pose.Fine
	}
	return e.withFrameYaw(e.Pose(), drawn.Trim())
}

func (e *Entity) latestFrame() (Pose, float64) {
	latest := e.track.Latest().Carried(0)
	return e.withFrameYaw(e.latest(), latest.Trim())
}

// withFrameYaw returns one of the entity's poses in the world, and the heading of the frame that this gives its riders.
func (e *Entity) withFrameYaw(p Pose, trim float64) (Pose, float64) {
	if e.kind.Rotation != "whole" {
		return p, p.Yaw
	}
	return p, pose.FrameYaw(p.Rotation, trim)
}

// seat puts an entity on a mount, which must be held, or on none.
func (c *Client) seat(e *Entity, id wire.EntityID, r *wire.Reader) {
	mount := c.byID[throng.ID(id)]
	// Until the mount's own message comes, the mount may still be riding this entity. Break that loop.
	for m := mount; m != nil; m = m.mount {
		if m.mount == e {
			m.mount = nil
		}
	}
	e.mount = mount
	if mount == e || mount == nil && id != 0 {
		e.mount = nil
		r.Fail(fmt.Errorf("the mount %d is not held", id))
	}
}
