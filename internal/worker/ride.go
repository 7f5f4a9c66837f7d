package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// ErrCycle refuses an attachment that would have an entity carry itself.
var ErrCycle = errors.New("an entity cannot ride itself, or anything that it carries")

// ride is an entity's place on another. The entity's own position and heading stay those in the world, so that
// cells, queries and ghosts need not know. Only the pose that is sent is the one on the mount.
type ride struct {
	mount wire.EntityID
	frame pose.Frame
	// placed is what local last made of the entity's own. If that is now otherwise, the game has moved it.
	local, placed bearing
	sampled       geom.Vec3 // local, as of the last tick
}

type bearing struct {
	position geom.Vec3
	yaw      float64
	rotation geom.Quat // zero when yaw says it all
}

func (b bearing) in(f pose.Frame) bearing {
	b.position, b.yaw = f.Place(b.position), f.Heading(b.yaw)
	if b.rotation != (geom.Quat{}) {
		b.rotation = f.Rotate(b.rotation)
	}
	return b
}

func (e *Entity) bearing() bearing { return bearing{e.position, e.yaw, e.rare.rotation} }

func (e *Entity) setBearing(b bearing) {
	e.position = b.position
	e.yaw = b.yaw
	e.rare.rotation = b.rotation
	e.tilts = true
}

// frame has no heading if clients are not sent one. It also keeps a whole rotation's trim up to date, but only when
// the entity has turned, because its pose is then about to be published.
func (e *Entity) frame() pose.Frame {
	if e.kind.wholeRotation {
		if e.turned {
			e.update.Yaw = pose.Retrim(e.Rotation(), e.update.Yaw)
		}
		return pose.Frame{Position: e.position, Yaw: pose.MountYaw(e.Rotation(), e.update.Yaw)}
	}
	if e.kind.yawRotation {
		return pose.Frame{Position: e.position, Yaw: e.yaw}
	}
	return pose.Frame{Position: e.position}
}

func (e *Entity) riding() bool { return e.rare != nil && e.rare.ride != nil }

// Mount returns the entity that this one rides, or 0.
func (e *Entity) Mount() wire.EntityID {
	if e.riding() {
		return e.rare.ride.mount
	}
	return 0
}

// Attach has the entity ride another of the running transaction's, from where it stands.
func (e *Entity) Attach(id wire.EntityID) error {
	w, depth := e.worker, 0
	mount := w.Member(id)
	switch {
	case id == e.id:
		return w.Decline("attach refused", ErrCycle)
	case mount == nil:
		return w.refuse("bad mount", errors.New("an entity can be attached only in a transaction that has its mount too"))
	case mount.life > alive:
		return w.Decline("attach refused", ErrGone)
	case mount.space != e.space:
		return w.Decline("attach refused", errors.New("the mount is in another space"))
	case mount.kind.Unseen && !e.kind.Unseen:
		return w.refuse("bad mount", fmt.Errorf("a %s is unseen, so nothing that is seen can ride one", mount.kind.Name))
	}
	for m := mount; m != nil && depth <= pose.MaxDepth; m, depth = w.entities[m.Mount()], depth+1 {
		if m == e {
			return w.Decline("attach refused", ErrCycle)
		}
	}
	if depth+w.height(e) > pose.MaxDepth {
		return w.Decline("attach refused", fmt.Errorf("riders can be stacked only %d deep", pose.MaxDepth))
	}
	r := &ride{mount: id, frame: mount.frame(), placed: e.bearing()}
	r.local = r.placed.in(r.frame.Inverse())
	e.edit().ride = r
	e.teleported = true
	e.rare.reframed = true
	w.pendingEffects = append(w.pendingEffects, e)
	return nil
}

// height returns how many riders are stacked on an entity, as of the last tick.
func (w *Worker) height(e *Entity) (most int) {
	for _, rider := range w.riders {
		for m, n := w.entities[rider.Mount()], 1; m != nil && n <= pose.MaxDepth; m, n = w.entities[m.Mount()], n+1 {
			if m == e {
				most = max(most, n)
			}
		}
	}
	return most
}

// lowestMount returns what stands on the ground under an entity, which may be itself.
func (w *Worker) lowestMount(e *Entity) *Entity {
	for range pose.MaxDepth {
		if mount := w.Find(e.Mount()); mount != nil {
			e = mount
		}
	}
	return e
}

// Detach has the entity stand on its own, where it is.
func (e *Entity) Detach() {
	if e.riding() {
		e.edit().ride = nil
		e.teleported = true
		e.rare.reframed = true
	}
}

// Aboard runs code with the entity's pose as it is on its mount, if it has one.
func (e *Entity) Aboard(code func()) {
	if !e.riding() {
		code()
		return
	}
	r := e.edit().ride
	r.absorb(e.bearing())
	e.setBearing(r.local)
	code()
	r.local = e.bearing()
	e.place()
}

// absorb takes in what the game has done to the entity in the world's terms. What it has left alone is not rounded again.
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

func (e *Entity) place() {
	r := e.rare.ride
	r.placed = r.local.in(r.frame)
	if !e.kind.reaches(r.placed.position) {
		r.placed.position = e.sampled
	}
	e.setBearing(r.placed)
}

// sampleRider is samplePose on the mount. The entity may cross cells and have a past without itself moving at all.
func (w *Worker) sampleRider(e *Entity) (changed, final bool) {
	r := e.rare.ride
	was := e.sampled
	e.Aboard(func() {
		e.sampled = r.sampled
		changed, final = w.samplePose(e)
		r.sampled = e.sampled
		e.sampled = was
	})
	e.sampled = e.position
	if e.cell != nil && !e.teleported && !e.cell.holds(&e.position) {
		w.leaveCell(e)
		w.enterCell(e)
	}
	return changed, final
}

// recordRider keeps a rider's history in the world's terms, so that rewinding it needs nothing of its mount.
func (w *Worker) recordRider(e *Entity) {
	u := pose.Update{Tick: w.tick, Pose: pose.Pose{Jumps: e.update.Jumps}}
	pose.Round(&u.Position, e.position, e.kind.perStep)
	if e.kind.yawRotation {
		u.Yaw = pose.RoundYaw(e.yaw)
	} else if e.kind.wholeRotation {
		u.Rotation = pose.RoundRotation(e.Rotation(), [4]int32{})
	}
	if h := &e.rare.history; h.Len() > 0 && h.Latest().Jumps == u.Jumps {
		last := h.Latest()
		if last.Position == u.Position && last.Yaw == u.Yaw {
			return
		}
		// After a rest, the move is taken to have filled one run of its mount.
		ticks := max(1, min(w.tick-last.Tick, wire.Tick(e.rare.crew.members[0].interval)))
		for i := range u.Velocity {
			u.Velocity[i] = int32((int64(u.Position[i]) - int64(last.Position[i])) * pose.VelocityScale / int64(ticks))
		}
		if rested := w.tick - ticks; rested > last.Tick {
			w.recordPose(e, &pose.Update{Tick: rested, Pose: last.Pose})
		}
	}
	w.recordPose(e, &u)
}

func (e *Entity) reframed() bool { return e.rare != nil && e.rare.reframed }

// record works on nil too.
func (r *ride) record() *record.Ride {
	if r == nil {
		return nil
	}
	return &record.Ride{
		Mount: r.mount, FramePosition: r.frame.Position, FrameYaw: r.frame.Yaw,
		Position: r.local.position, Yaw: r.local.yaw, Rotation: r.local.rotation,
	}
}

func rideOf(saved *record.Ride, e *Entity) *ride {
	return &ride{
		mount: saved.Mount, frame: pose.Frame{Position: saved.FramePosition, Yaw: saved.FrameYaw},
		local: bearing{saved.Position, saved.Yaw, saved.Rotation}, placed: e.bearing(), sampled: saved.Position,
	}
}
