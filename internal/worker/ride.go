package worker

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// ride is an entity's place on another. The entity's own position and heading stay those in the world, so that
// cells, queries and ghosts need not know of riding. Only the pose that is sent is the one on the mount.
type ride struct {
	mount wire.EntityID `travels:"saved"`
	frame pose.Frame    `travels:"saved"`
	// local is the rider's bearing on its mount.
	local bearing `travels:"saved"`
	// placed is what local last made of the rider's bearing in the world. If that is now otherwise, the game has moved the rider.
	placed bearing `travels:"no"`
	// sampled is the position of local as of the last tick.
	sampled geom.Vec3 `travels:"no"`
}

// bearing is a position, and which way something faces there.
type bearing struct {
	position geom.Vec3
	yaw      float64
	// rotation is zero when yaw says it all.
	rotation geom.Quat
}

// in returns what a bearing that is relative to a frame is in the terms that the frame is given in.
func (b bearing) in(f pose.Frame) bearing {
	b.position = f.Place(b.position)
	b.yaw = f.Heading(b.yaw)
	if b.rotation != (geom.Quat{}) {
		b.rotation = f.Rotate(b.rotation)
	}
	return b
}

func (e *Entity) bearing() bearing {
	return bearing{position: e.position, yaw: e.yaw, rotation: e.rare.Rotation}
}

func (e *Entity) setBearing(b bearing) {
	e.position = b.position
	e.yaw = b.yaw
	e.rare.Rotation = b.rotation
	e.tilts = true
}

// frame returns the frame that the entity gives its riders, which has no heading if clients are not sent one.
// It also keeps a whole rotation's trim up to date, but only when the entity has turned, because its pose is then about to be published.
func (e *Entity) frame() pose.Frame {
	switch {
	case e.kind.WholeRotation:
		if e.turned {
			e.update.Yaw = pose.Retrim(e.Rotation(), e.update.Yaw)
		}
		return pose.Frame{Position: e.position, Yaw: pose.MountYaw(e.Rotation(), e.update.Yaw)}
	case e.kind.YawRotation:
		return pose.Frame{Position: e.position, Yaw: e.yaw}
	}
	return pose.Frame{Position: e.position}
}

func (e *Entity) isRiding() bool { return e.rare != nil && e.rare.ride != nil }

func (e *Entity) reframed() bool { return e.rare != nil && e.rare.reframed }

// Mount returns the entity that this one rides, or 0.
func (e *Entity) Mount() wire.EntityID {
	if e.isRiding() {
		return e.rare.ride.mount
	}
	return 0
}

// Attach has the entity ride another entity of the running transaction, from where it stands.
func (e *Entity) Attach(mount wire.EntityID) error { return e.worker.crews.attach(e, mount) }

// Detach has the entity stand on its own, where it is.
func (e *Entity) Detach() {
	if e.isRiding() {
		e.setRide(nil)
	}
}

func (e *Entity) setRide(r *ride) {
	rare := e.edit()
	rare.ride = r
	rare.reframed = true
	e.teleported = true
}

// Aboard runs code with the entity's pose as it is on its mount, if it has one.
func (e *Entity) Aboard(code func()) {
	if !e.isRiding() {
		code()
		return
	}
	r := e.edit().ride
	r.absorb(e.bearing())
	e.setBearing(r.local)
	code()
	r.local = e.bearing()
	e.placeOnMount()
}

// absorb takes in what the game has done to the rider in the world's terms. What the game has left alone is not rounded again.
func (r *ride) absorb(now bearing) {
	if now == r.placed {
		return
	}
	local := now.in(r.frame.Inverse())
	if now.position != r.placed.position {
		r.local.position = local.position
	}
	if now.yaw != r.placed.yaw || now.rotation != r.placed.rotation {
		r.local.yaw = local.yaw
		r.local.rotation = local.rotation
	}
}

// placeOnMount gives a rider the bearing in the world that its place on its mount makes.
func (e *Entity) placeOnMount() {
	r := e.rare.ride
	r.placed = r.local.in(r.frame)
	if !e.kind.Reaches(r.placed.position) {
		r.placed.position = e.sampled
	}
	e.setBearing(r.placed)
}

func (r *ride) record() *record.Ride {
	return &record.Ride{
		Mount:         r.mount,
		FramePosition: r.frame.Position,
		FrameYaw:      r.frame.Yaw,
		Position:      r.local.position,
		Yaw:           r.local.yaw,
		Rotation:      r.local.rotation,
	}
}

// rideOf undoes record, for a rider whose bearing in the world has been read already.
func rideOf(saved *record.Ride, rider *Entity) *ride {
	return &ride{
		mount:   saved.Mount,
		frame:   pose.Frame{Position: saved.FramePosition, Yaw: saved.FrameYaw},
		local:   bearing{position: saved.Position, yaw: saved.Yaw, rotation: saved.Rotation},
		placed:  rider.bearing(),
		sampled: saved.Position,
	}
}
