package worker

import (
	"fmt"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// inputGrace is how many ticks an avatar may go without input before it counts as having stopped.
// A late packet should not look like a halt to everyone else.
const inputGrace = 6

// Position returns where the entity is now.
func (e *Entity) Position() geom.Vec3 { return e.position }

// Sampled returns where it was at the end of the last tick.
func (e *Entity) Sampled() geom.Vec3 { return e.sampled }

// PoseTick returns the tick of its latest update.
func (e *Entity) PoseTick() wire.Tick { return e.update.Tick }

// Velocity returns its velocity over its last run, in metres a second.
func (e *Entity) Velocity() geom.Vec3 {
	return pose.Vector(e.update.Velocity, e.kind.Step*float64(e.worker.settings.TickRate)/pose.VelocityScale)
}

// SetPosition moves the entity, and reports whether p is a place where it can be.
func (e *Entity) SetPosition(p geom.Vec3) bool {
	if !e.kind.reaches(p) {
		_ = e.worker.refuse("bad pose", e.kind.unreachable(p))
		return false
	}
	e.position = p
	return true
}

// MoveFacing adds to the entity's position, and turns it to face a way.
func (e *Entity) MoveFacing(by, facing geom.Vec3) {
	to := e.position.Add(by)
	if !e.kind.reaches(to) {
		e.SetPosition(to) // which refuses it
		return
	}
	e.position = to
	if facing.X != 0 || facing.Z != 0 {
		e.turnTo(facing.Yaw())
	}
}

// reaches is false for NaN too.
func (k *Kind) reaches(p geom.Vec3) bool {
	limit := k.Step * pose.MaxSteps
	return p.X <= limit && p.X >= -limit && p.Y <= limit && p.Y >= -limit && p.Z <= limit && p.Z >= -limit
}

func (k *Kind) unreachable(p geom.Vec3) error {
	return fmt.Errorf("the position %v is refused: each axis must be a number within %.0f km of the origin", p, k.Step*pose.MaxSteps/1000)
}

// Space returns the name of the entity's space.
func (e *Entity) Space() string { return e.space.Name }

// Teleport moves the entity with no path between the two places.
func (e *Entity) Teleport(spaceName string, p geom.Vec3) error {
	s, err := e.worker.openSpace(spaceName)
	if err != nil {
		return err
	}
	if !e.SetPosition(p) {
		return e.kind.unreachable(p)
	}
	e.Detach()
	e.space = s
	e.teleported = true
	e.worker.spare(e)
	return nil
}

// Yaw returns the entity's heading, from −π to π.
func (e *Entity) Yaw() float64 { return e.yaw }

// SetYaw turns the entity to a heading, upright.
func (e *Entity) SetYaw(yaw float64) {
	if !(math.Abs(yaw) <= math.Pi) {
		yaw = math.Remainder(yaw, 2*math.Pi)
		if math.IsNaN(yaw) {
			_ = e.worker.refuse("bad pose", fmt.Errorf("a yaw that is NaN or infinite is refused"))
			return
		}
	}
	e.turnTo(yaw)
}

func (e *Entity) turnTo(yaw float64) {
	if e.tilted() {
		e.edit().rotation = geom.Quat{}
		e.turned = true
	}
	// This has no branch, which the processor would have to guess before the angle is known.
	differs := yaw != e.yaw
	e.turned = e.turned || differs
	e.yaw = yaw
}

func (e *Entity) tilted() bool { return e.tilts && e.rare.rotation != (geom.Quat{}) }

// Rotation returns the entity's whole rotation.
func (e *Entity) Rotation() geom.Quat {
	if e.tilted() {
		return e.rare.rotation
	}
	return geom.FromYaw(e.yaw)
}

// SetRotation sets the entity's whole rotation.
func (e *Entity) SetRotation(q geom.Quat) {
	unit := q.Unit()
	if !unit.Finite() {
		_ = e.worker.refuse("bad pose", fmt.Errorf("the rotation %v is refused: it must be finite", q))
	} else if unit != e.more().rotation {
		e.edit().rotation = unit
		e.tilts = true
		e.yaw = unit.Yaw()
		e.turned = true
	}
}

// samplePose brings the entity's pose up to the end of a tick. It reports whether there is an update to
// send, and whether that is final: one that every holder must get.
func (w *Worker) samplePose(e *Entity) (changed, final bool) {
	p := &e.update.Pose
	moved := e.turned || e.position != e.sampled
	ran := e.ranFor > 0
	paced := ran || e.steered || e.interval == 1
	switch {
	case e.cell == nil:
		final = true
	case e.teleported:
		p.Jump(e.reframed())
		final = true
	case e.sleep != awake:
		final = true
		if !moved && !e.moving {
			return false, false
		}
	case moved && paced:
		span := max(1, w.tick-e.sampledAt)
		e.movedByInput = e.steered && !ran
		if !e.moving {
			span = max(1, wire.Tick(e.ranFor))
		}
		scale := e.kind.perStep * pose.VelocityScale
		if span > 1 {
			scale /= float64(span)
		}
		pose.Round(&p.Velocity, e.position.Sub(e.sampled), scale)
	case moved:
		// A shove between two runs is no speed: carried on for a whole interval, it would overshoot.
	case e.moving && (ran || e.steered && e.movedByInput) && !w.awaitsInput(e):
		final = true
	default:
		return false, false
	}
	if final {
		p.Velocity = [3]int32{}
	}
	if final || paced || !e.moving {
		e.sampledAt = w.tick
	}
	pose.Round(&p.Position, e.position, e.kind.perStep)
	if e.kind.yawRotation {
		p.Yaw = pose.RoundYaw(e.yaw)
	} else if e.kind.wholeRotation {
		p.Rotation = pose.RoundRotation(e.Rotation(), p.Rotation)
	}
	e.sampled = e.position
	e.moving = !final
	e.turned = false
	return true, final
}

// awaitsInput reports whether an entity has stood still only because its client's input is late.
func (w *Worker) awaitsInput(e *Entity) bool {
	if e.rare == nil || e.rare.inputs == nil {
		return false
	}
	since := w.tick - e.rare.inputs.last
	return since > 0 && since <= inputGrace
}
