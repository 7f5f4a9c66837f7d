package worker

import (
	"errors"
	"fmt"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Position returns where the entity is now.
func (e *Entity) Position() geom.Vec3 { return e.position }

// PoseTick returns the tick of the entity's latest update.
func (e *Entity) PoseTick() wire.Tick { return e.update.Tick }

// Velocity returns the entity's velocity over its last run, in metres a second.
func (e *Entity) Velocity() geom.Vec3 {
	tickRate := e.World().Settings().TickRate
	return pose.Vector(e.update.Velocity, e.kind.Step*float64(tickRate)/pose.VelocityScale)
}

// SetPosition moves the entity, and reports whether p is a place where it can be.
func (e *Entity) SetPosition(p geom.Vec3) bool {
	if !e.kind.Reaches(p) {
		_ = e.refuse("bad pose", e.kind.Unreachable(p))
		return false
	}
	e.position = p
	return true
}

// MoveFacing adds to the entity's position, and turns it to face a way.
func (e *Entity) MoveFacing(by, facing geom.Vec3) {
	to := e.position.Add(by)
	if !e.kind.Reaches(to) {
		e.SetPosition(to) // which refuses the position
		return
	}
	e.position = to
	if facing.X != 0 || facing.Z != 0 {
		e.turnTo(facing.Yaw())
	}
}

// Space returns the name of the entity's space.
func (e *Entity) Space() string { return e.space.Name }

// Teleport moves the entity with no path between the two places.
func (e *Entity) Teleport(spaceName string, p geom.Vec3) error {
	s, err := e.worker.spaces.needOpen(spaceName)
	if err != nil {
		return err
	}
	if !e.SetPosition(p) {
		return e.kind.Unreachable(p)
	}
	e.Detach()
	e.space = s
	e.teleported = true
	e.worker.spaces.noteTeleport(e)
	return nil
}

// Yaw returns the entity's heading, from −π to π.
func (e *Entity) Yaw() float64 { return e.yaw }

var errBadYaw = errors.New("a yaw that is NaN or infinite is refused")

// SetYaw turns the entity to a heading, upright.
func (e *Entity) SetYaw(yaw float64) {
	if !(math.Abs(yaw) <= math.Pi) {
		yaw = math.Remainder(yaw, 2*math.Pi)
		if math.IsNaN(yaw) {
			_ = e.refuse("bad pose", errBadYaw)
			return
		}
	}
	e.turnTo(yaw)
}

func (e *Entity) turnTo(yaw float64) {
	if e.tilted() {
		e.edit().Rotation = geom.Quat{}
		e.turned = true
	}
	// This has no branch, which the processor would have to guess before the angle is known.
	differs := yaw != e.yaw
	e.turned = e.turned || differs
	e.yaw = yaw
}

func (e *Entity) tilted() bool { return e.tilts && e.rare.Rotation != (geom.Quat{}) }

// Rotation returns the entity's whole rotation.
func (e *Entity) Rotation() geom.Quat {
	if e.tilted() {
		return e.rare.Rotation
	}
	return geom.FromYaw(e.yaw)
}

// SetRotation sets the entity's whole rotation.
func (e *Entity) SetRotation(q geom.Quat) {
	unit := q.Unit()
	if !unit.Finite() {
		_ = e.refuse("bad pose", fmt.Errorf("the rotation %v is refused: it must be finite", q))
		return
	}
	if unit != e.more().Rotation {
		e.edit().Rotation = unit
		e.tilts = true
		e.yaw = unit.Yaw()
		e.turned = true
	}
}

// samplePose brings the entity's pose up to the end of a tick. It reports whether there is an update to
// send, and whether that update is final: one that every holder must get.
func (e *Entity) samplePose(now wire.Tick) (changed, final bool) {
	p := &e.update.Pose
	moved := e.turned || e.position != e.sampled
	ran := e.ranFor > 0
	// A paced move is one from which a speed can be told.
	paced := ran || e.steered || e.interval == 1
	switch {
	case e.cell == nil:
		final = true
	case e.teleported:
		p.Jump(e.reframed())
		final = true
	case e.sleep != awake:
		if !moved && !e.moving {
			return false, false
		}
		final = true
	case moved && paced:
		e.movedByInput = e.steered && !ran
		span := max(1, now-e.sampledAt)
		if !e.moving {
			span = max(1, wire.Tick(e.ranFor))
		}
		scale := e.kind.StepsPerMetre * pose.VelocityScale
		if span > 1 {
			scale /= float64(span)
		}
		pose.Round(&p.Velocity, e.position.Sub(e.sampled), scale)
	case moved:
		// A shove between two runs is no speed: carried on for a whole interval, it would overshoot.
	case e.moving && (ran || e.steered && e.movedByInput) && !e.awaitsInput(now):
		// Whatever moved the entity has run again, and has left it standing.
		final = true
	default:
		return false, false
	}

	if final {
		p.Velocity = [3]int32{}
	}
	if final || paced || !e.moving {
		e.sampledAt = now
	}
	pose.Round(&p.Position, e.position, e.kind.StepsPerMetre)
	if e.kind.YawRotation {
		p.Yaw = pose.RoundYaw(e.yaw)
	} else if e.kind.WholeRotation {
		p.Rotation = pose.RoundRotation(e.Rotation(), p.Rotation)
	}
	e.sampled = e.position
	e.moving = !final
	e.turned = false
	return true, final
}
