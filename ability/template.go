package ability

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

// Mode says where an ability starts.
type Mode uint8

// The modes.
const (
	Self                      Mode = iota // on the caster, and affects it alone
	PointBlank                            // at the caster's pose
	Target                                // at the target or the point aimed at, turned as the caster is
	Forward                               // just clear of the caster's front
	Camera                                // a metre along the aim, facing the point that the aim reaches at full range
	Spawner                               // at the Muzzle
	SpawnerWithCameraRotation             // there, facing the point that the aim reaches at full range
)

// Template is a sort of ability. Distances are in metres.
//
// With a Speed it is a projectile, which hits the first thing in its way. Otherwise it hits at once: in PointBlank
// mode all within Range, in Target mode the target or all within Radius of it, and in the rest the first thing
// within Range ahead, or with an Angle all in that cone.
type Template struct {
	ID   uint32 `json:"id"`
	Name string `json:"name"`
	Mode Mode   `json:"mode"`
	// Range is for one with no Speed. A projectile's is Speed × Lifetime.
	Range float64 `json:"range"`
	Speed float64 `json:"speed"`
	// Lifetime is how long a projectile flies, or else how long a channel can be held, 0 being for ever.
	Lifetime time.Duration `json:"lifetime_ns"`
	// Cooldown runs from a cast, or from the end of a channel.
	Cooldown time.Duration `json:"cooldown_ns"`
	// Channelled abilities are cast again on each tick that they are held.
	Channelled bool `json:"channelled"`
	// Radius is the thickness of a ray or a projectile, and Angle half of a cone's opening, up to π/2.
	Radius float64 `json:"radius"`
	Angle  float64 `json:"angle"`
	// Muzzle and MuzzleRotation are a pose fixed to the caster, for the two spawner modes. The zero rotation is none.
	Muzzle         throng.Vec3 `json:"muzzle"`
	MuzzleRotation throng.Quat `json:"muzzle_rotation"`
	// AimReach is how far from the caster an aim may start, as a camera behind it does; 4 by default.
	AimReach float64 `json:"aim_reach"`
}

// Reach returns how far the ability reaches.
func (t *Template) Reach() float64 {
	if t.Speed > 0 {
		return t.Speed * t.Lifetime.Seconds()
	}
	return t.Range
}

// maxQueryRadius is that of the largest sphere that a hit query may span, in metres.
const maxQueryRadius = 256

// queryRadius returns the radius of the sphere round the largest hit query that a cast makes.
func (t *Template) queryRadius(tickRate int) float64 {
	switch {
	case t.Mode == Self:
		return 0
	case t.Speed > 0:
		return min(t.Speed/float64(tickRate), t.Reach())/2 + t.Radius
	}
	_, radius := t.Probe(&Cast{Mode: t.Mode, Direction: throng.Vec3{Z: 1}, Rotation: geom.Identity()}).Bounds()
	return radius
}

func (t *Template) check(tickRate int) (err error) {
	sizes := []float64{t.Range, t.Speed, t.Radius, t.Angle, t.AimReach, t.Lifetime.Seconds(), t.Cooldown.Seconds(), t.Muzzle.Length()}
	for _, size := range sizes {
		if !(size >= 0 && size <= math.MaxInt32) || !t.MuzzleRotation.Finite() {
			err = errors.New("its numbers must be finite, and not negative")
		}
	}
	switch {
	case err != nil:
	case t.Mode > SpawnerWithCameraRotation || t.Angle > math.Pi/2:
		err = errors.New("its Mode must be one of the constants, and its Angle at most π/2")
	case t.Speed > 0 && (t.Lifetime == 0 || t.Range != 0 || t.Mode == Self):
		err = errors.New("a projectile needs a Lifetime, no Range, and a mode other than Self")
	case t.Mode != Self && t.Reach() == 0, t.Mode == Camera && t.Reach() <= 1:
		err = errors.New("it needs a Range, or a Speed and a Lifetime; in Camera mode, that must reach past the first metre")
	case t.Speed > 0 && (t.queryRadius(tickRate) > maxQueryRadius || t.Radius >= maxQueryRadius):
		err = fmt.Errorf("one tick of its flight spans a radius of %g m, and a hit query may span %d m; lower its Speed or its Radius",
			t.queryRadius(tickRate), maxQueryRadius)
	case t.queryRadius(tickRate) > maxQueryRadius:
		err = fmt.Errorf("it spans a radius of %g m, and a hit query may span %d m; lower its Range or its Radius, or make it a projectile",
			t.queryRadius(tickRate), maxQueryRadius)
	default:
		return nil
	}
	return fmt.Errorf("ability template %d (%s): %w", t.ID, t.Name, err)
}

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

// stance is a caster, as the server has it or as its client predicts it.
type stance struct {
	position throng.Vec3
	rotation throng.Quat
	shape    geom.Shape
}

func (s *stance) at(offset throng.Vec3) throng.Vec3 { return s.position.Add(s.rotation.Rotate(offset)) }

// start works out where a cast starts, or why it cannot. target is where the aim's is, if it has one.
func (t *Template) start(caster *stance, aim *Aim, target throng.Vec3) (Cast, error) {
	const clearance = 0.05
	c := Cast{Mode: t.Mode, Target: aim.Target, Position: caster.position, Rotation: caster.rotation}
	if t.usesAim(aim) && !(aim.Origin.Distance(caster.position) <= cmp.Or(t.AimReach, 4) && aim.Direction.Finite() && (t.Mode == Target || aim.Direction.Unit().Length() > 0.5)) {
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
		c.Position = caster.at(caster.shape.Centre.Add(throng.Vec3{Z: caster.shape.Half.Z + caster.shape.Radius + t.Radius + clearance}))
	case Camera:
		c.Origin, c.Direction, c.Position, c.Rotation = aim.Origin, aim.Direction.Unit(), throng.Vec3{}, geom.Identity()
	case Spawner:
		c.Position, c.Rotation = caster.at(t.Muzzle), caster.rotation.Mul(t.MuzzleRotation.Unit())
	case SpawnerWithCameraRotation:
		c.Position = caster.at(t.Muzzle)
		c.Rotation = geom.Facing(aim.Origin.Add(aim.Direction.Unit().Scale(t.Reach())).Sub(c.Position))
	}
	return c, nil
}

// Start returns the pose at which a cast begins. The server and every observer get the same.
func (t *Template) Start(c *Cast) (throng.Vec3, throng.Quat) {
	if c.Mode != Camera {
		return c.Position, c.Rotation
	}
	position := c.Origin.Add(c.Direction)
	return position, geom.Facing(c.Origin.Add(c.Direction.Scale(t.Reach())).Sub(position))
}

// Probe returns all that a cast can hit: for a projectile, its whole path.
func (t *Template) Probe(c *Cast) geom.Probe {
	from, rotation := t.Start(c)
	switch instant := t.Speed == 0; {
	case instant && (t.Mode == Target || t.Mode == Self):
		return geom.Ball(from, t.Radius)
	case instant && t.Angle > 0:
		return geom.Cone(from, rotation.Forward(), t.length(), t.Angle)
	case instant && t.Mode == PointBlank:
		return geom.Ball(from, t.Range)
	}
	return geom.SweptSphere(from, rotation.Forward(), t.length(), t.Radius)
}

// length is from the start. An instant ability's range counts from the camera.
func (t *Template) length() float64 {
	if t.Mode == Camera && t.Speed == 0 {
		return t.Range - 1
	}
	return t.Reach()
}

// sweeps reports whether an instant ability hits all that it covers, and not only the first.
func (t *Template) sweeps() bool { return t.Mode == PointBlank || t.Mode == Target || t.Angle > 0 }
