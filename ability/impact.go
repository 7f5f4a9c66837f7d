package ability

import (
	"reflect"

	"github.com/throng/throng"
)

// Impact describes a hit to the entity that was hit. See [OnImpact].
type Impact struct {
	Caster   throng.ID
	Ability  uint64
	Template uint32
	Events   []uint32
	Seed     int32
	Point    throng.Vec3
}

// release spawns a cast's projectile, or else makes its hits. c has the rounded values that observers get.
func (r *Rules) release(t *throng.Tick, template *Template, c *Cast, impact Impact, target throng.Hit) {
	switch {
	case template.Speed > 0:
		start, rotation := template.Start(c)
		throng.Spawn(t, start, projectile{Impact: impact, Start: start, Direction: rotation.Forward(), Rewind: t.Rewind()})
	case template.Mode == Self || template.Mode == Target && template.Radius == 0:
		if target.ID != 0 && (target.ID == c.Caster || r.canHit(t, &impact, target)) {
			r.deliver(t, impact, target)
		}
	default:
		hits := t.Hits(template.Probe(c))
		r.strike(t, &impact, hits, template.hitsAll())
	}
}

func (r *Rules) canHit(t *throng.Tick, impact *Impact, target throng.Hit) bool {
	return r.CanHit == nil || r.CanHit(t, impact, target)
}

// strike delivers an impact to the first entity that can be hit, or to all such entities. It reports whether it hit any.
func (r *Rules) strike(t *throng.Tick, impact *Impact, hits []throng.Hit, all bool) (struck bool) {
	for _, hit := range hits {
		if hit.ID == impact.Caster || !r.canHit(t, impact, hit) {
			continue
		}
		r.deliver(t, *impact, hit)
		struck = true
		if !all {
			break
		}
	}
	return struck
}

// deliver sends an impact as a call, so that its handler runs once, on whichever worker has the target by then.
func (r *Rules) deliver(t *throng.Tick, impact Impact, hit throng.Hit) {
	for pointer, k := range r.kinds {
		if k.takesImpacts && r.kindName(pointer) == hit.Kind {
			impact.Point = hit.Point
			_ = t.Call(hit.ID, impact) // A refusal is logged.
		}
	}
}

// OnImpact says what a T does when a cast hits it. The handler runs once for each hit, on whichever worker has the entity.
// If the entity has a [throng.Standing], the caster has by then become its latest attacker.
// A kind that has a shape and no handler stops a cast, and is not affected by it.
func OnImpact[T any, P Embeds[T]](r *Rules, handler func(P, *throng.Tick, Impact)) {
	k := r.kind(reflect.TypeFor[P]())
	k.takesImpacts = true
	throng.OnCall(r.game, func(victim P, t *throng.Tick, impact Impact) {
		if k.standing != nil && impact.Caster != victim.ID() {
			field[throng.Standing](victim, k.standing).AttackedBy(impact.Caster)
		}
		handler(victim, t, impact)
	})
}
