package ability

import (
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
// An ability with a Speed is a projectile, which hits the first thing in its way. Any other ability hits at once:
//   - In PointBlank mode, it hits everything within Range, or with an Angle, everything in that cone.
//   - In Target mode, it hits the target, or everything within Radius of the target.
//   - In the modes after those, it hits the first thing within Range ahead, or with an Angle, everything in that cone.
type Template struct {
	ID   uint32 `json:"id"`
	Name string `json:"name"`
	Mode Mode   `json:"mode"`
	// Range is for an ability with no Speed. A projectile's range is Speed × Lifetime.
	Range float64 `json:"range"`
	Speed float64 `json:"speed"`
	// Lifetime is how long a projectile flies, or else how long a channel can be held. With 0, a channel has no limit.
	Lifetime time.Duration `json:"lifetime_ns"`
	// Cooldown runs from a cast, or from the end of a channel.
	Cooldown time.Duration `json:"cooldown_ns"`
	// Channelled abilities are cast again on each tick that they are held.
	Channelled bool `json:"channelled"`
	// Radius is the thickness of a ray or a projectile, or the size of the blast in Target mode.
	Radius float64 `json:"radius"`
	// Angle is half of a cone's opening, up to π/2.
	Angle float64 `json:"angle"`
	// Muzzle and MuzzleRotation are a pose fixed to the caster, for the two spawner modes. The zero rotation is none.
	Muzzle         throng.Vec3 `json:"muzzle"`
	MuzzleRotation throng.Quat `json:"muzzle_rotation"`
	// AimReach is how far from the caster an aim may start, as it does from a camera behind the caster. The default is 4.
	AimReach float64 `json:"aim_reach"`
}

// Reach returns how far the ability reaches.
func (t *Template) Reach() float64 {
	if t.Speed > 0 {
		return t.Speed * t.Lifetime.Seconds()
	}
	return t.Range
}

// maxQueryRadius is the radius of the largest sphere that a hit query may span, in metres.
const maxQueryRadius = 256

// queryRadius returns the radius of the sphere round the largest hit query that a cast makes.
func (t *Template) queryRadius(tickRate int) float64 {
	switch {
	case t.Mode == Self:
		return 0
	case t.Speed > 0:
		return min(t.Speed/float64(tickRate), t.Reach())/2 + t.Radius
	}
	sample := Cast{Mode: t.Mode, Direction: throng.Vec3{Z: 1}, Rotation: geom.Identity()}
	_, radius := t.Probe(&sample).Bounds()
	return radius
}

// check returns the first mistake in the template, or nil.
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

// Start returns the pose at which a cast begins. The server and every observer get the same pose.
func (t *Template) Start(c *Cast) (throng.Vec3, throng.Quat) {
	if c.Mode != Camera {
		return c.Position, c.Rotation
	}
	position := c.Origin.Add(c.Direction)
	aimedAt := c.Origin.Add(c.Direction.Scale(t.Reach()))
	return position, geom.Facing(aimedAt.Sub(position))
}

// Probe returns the volume in which a cast can hit. For a projectile, that is its whole path.
func (t *Template) Probe(c *Cast) geom.Probe {
	from, rotation := t.Start(c)
	instant := t.Speed == 0
	switch {
	case instant && (t.Mode == Target || t.Mode == Self):
		return geom.Ball(from, t.Radius)
	case instant && t.Angle > 0:
		return geom.Cone(from, rotation.Forward(), t.length(), t.Angle)
	case instant && t.Mode == PointBlank:
		return geom.Ball(from, t.Range)
	}
	return geom.SweptSphere(from, rotation.Forward(), t.length(), t.Radius)
}

// length returns how far a cast reaches from its start. An instant ability's range counts from the camera.
func (t *Template) length() float64 {
	if t.Mode == Camera && t.Speed == 0 {
		return t.Range - 1
	}
	return t.Reach()
}

// hitsAll reports whether an instant ability hits every entity that it covers, and not only the first.
func (t *Template) hitsAll() bool { return t.Mode == PointBlank || t.Mode == Target || t.Angle > 0 }
