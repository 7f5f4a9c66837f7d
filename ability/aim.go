package ability

import (
	"cmp"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

// Aim is where a caster points. In Target mode with no Target, the Direction's length counts: it reaches the point aimed at.
type Aim struct {
	Origin, Direction throng.Vec3
	// Target is an entity with a shape, or 0.
	Target throng.ID
}

// AimAt returns the aim from one point to another.
func AimAt(origin, point throng.Vec3) Aim { return Aim{Origin: origin, Direction: point.Sub(origin)} }

func (t *Template) usesAim(aim *Aim) bool {
	return t.Mode == Camera || t.Mode == SpawnerWithCameraRotation || t.Mode == Target && aim.Target == 0
}

// validAim reports whether an aim starts near enough to the caster, and points somewhere.
func (t *Template) validAim(aim *Aim, caster throng.Vec3) bool {
	const defaultAimReach = 4
	startsNear := aim.Origin.Distance(caster) <= cmp.Or(t.AimReach, defaultAimReach)
	hasDirection := t.Mode == Target || aim.Direction.Unit().Length() > 0.5
	return startsNear && aim.Direction.Finite() && hasDirection
}

// stance is a caster's pose and shape, as the server has them or as the caster's client predicts them.
type stance struct {
	position throng.Vec3
	rotation throng.Quat
	shape    geom.Shape
}

// at returns the place in the world of an offset that is fixed to the caster.
func (s *stance) at(offset throng.Vec3) throng.Vec3 { return s.position.Add(s.rotation.Rotate(offset)) }

// start works out where a cast starts, or why it cannot. target is the position of the aim's target, if the aim has one.
func (t *Template) start(caster *stance, aim *Aim, target throng.Vec3) (Cast, error) {
	const clearance = 0.05
	c := Cast{Mode: t.Mode, Target: aim.Target, Position: caster.position, Rotation: caster.rotation}
	if t.usesAim(aim) && !t.validAim(aim, caster.position) {
		return c, ErrAim
	}
	switch t.Mode {
	case Self, PointBlank:
	case Target:
		c.Position = target
		if aim.Target == 0 {
			c.Position = aim.Origin.Add(aim.Direction)
		}
		if !(c.Position.Distance(caster.position) <= t.Reach()) {
			return c, ErrOutOfRange
		}
	case Forward:
		ahead := caster.shape.Half.Z + caster.shape.Radius + t.Radius + clearance
		c.Position = caster.at(caster.shape.Centre.Add(throng.Vec3{Z: ahead}))
	case Camera:
		c.setCamera(aim.Origin, aim.Direction.Unit())
	case Spawner:
		c.Position = caster.at(t.Muzzle)
		c.Rotation = caster.rotation.Mul(t.MuzzleRotation.Unit())
	case SpawnerWithCameraRotation:
		c.Position = caster.at(t.Muzzle)
		aimedAt := aim.Origin.Add(aim.Direction.Unit().Scale(t.Reach()))
		c.Rotation = geom.Facing(aimedAt.Sub(c.Position))
	}
	return c, nil
}

// aim checks an aim against the world as the caster saw it. It returns the cast, and the target in Self or Target mode.
func (t *Template) aim(a Actor, tick *throng.Tick, aim *Aim) (c Cast, target throng.Hit, err error) {
	caster := &stance{position: a.Position(), rotation: a.Rotation(), shape: a.Shape()}
	if t.Mode == Self || t.Mode == Target && aim.Target == a.ID() {
		target = throng.Hit{ID: a.ID(), Position: caster.position, Point: caster.at(caster.shape.Centre)}
	} else {
		seen, found := tick.Seen(aim.Target)
		switch {
		case t.Mode == Target && found:
			target = seen
		case t.Mode == Target && aim.Target != 0:
			return c, target, ErrNoTarget
		case !found:
			aim.Target = 0
		}
	}
	if c, err = t.start(caster, aim, target.Position); err != nil {
		return c, target, err
	}
	// A camera or a muzzle must not reach through a wall that the caster stands at.
	start, _ := t.Start(&c)
	if target.ID != 0 {
		start = target.Point
	}
	if !tick.LineOfSight(caster.at(caster.shape.Centre), start) {
		err = ErrBlocked
	}
	return c, target, err
}
