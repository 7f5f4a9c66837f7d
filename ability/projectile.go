package ability

import (
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

// projectile is an entity, so that it crosses seams. No client is sent it.
type projectile struct {
	throng.Entity
	Impact           Impact
	Start, Direction throng.Vec3
	Age              float64
	Rewind           throng.Rewind
}

// fly sweeps the stretch that a projectile has flown, through the past that its caster saw.
func (r *Rules) fly(p *projectile, t *throng.Tick) {
	template := r.templates[p.Impact.Template]
	p.Age += t.Delta
	flown := min(p.Age*template.Speed, template.Reach())
	from := p.Position()
	to := p.Start.Add(p.Direction.Scale(flown))
	struck := r.sweep(p, t, template, to.Distance(from))
	if struck || flown == template.Reach() || !t.LineOfSight(from, to) {
		p.Despawn()
		return
	}
	p.SetPosition(to)
}

// sweep strikes the first thing within a distance ahead of a projectile. A run that covers more time than its template was
// checked for may need several queries.
func (r *Rules) sweep(p *projectile, t *throng.Tick, template *Template, distance float64) (struck bool) {
	pieces := 1
	if distance/2+template.Radius > maxQueryRadius {
		pieces = int(math.Ceil(distance / (maxQueryRadius - template.Radius)))
	}
	length := distance / float64(pieces)
	for i := range pieces {
		from := p.Position().Add(p.Direction.Scale(float64(i) * length))
		if i > 0 && !t.LineOfSight(p.Position(), from) {
			return false
		}
		hits := t.HitsWith(p.Rewind, geom.SweptSphere(from, p.Direction, length, template.Radius))
		struck = r.strike(t, &p.Impact, hits, false)
		if struck {
			return true
		}
	}
	return false
}
