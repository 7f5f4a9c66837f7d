package ability

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

const (
	// earliness is how long before its cooldown ends a cast may come, since packets are not evenly late. The next
	// cooldown starts from that end, so nothing is gained by it.
	earliness = 100 * time.Millisecond
	// channelGrace is the longest pause that does not end a channel.
	channelGrace = 200 * time.Millisecond
)

// CastRequest is the action with which a client asks to cast. [Observer.Cast] sends it.
type CastRequest struct {
	Ability uint64
	// Seed is the one that the client has shown it with. It only names the request.
	Seed   int32
	Target throng.ID
	Origin throng.Vec3
	// Direction needs less precision than a place that may be far from the world's origin.
	Direction [3]float32
}

// CastRefused is the event that tells a client to take back a cast that it has shown.
type CastRefused struct {
	Ability uint64
	Seed    int32
	Reason  string
}

// Impact is a hit, as the entity that was hit gets it.
type Impact struct {
	Caster   throng.ID
	Ability  uint64
	Template uint32
	Events   []uint32
	Seed     int32
	Point    throng.Vec3
}

func (r *Rules) request(a Actor, t *throng.Tick, m *CastRequest) {
	aim := Aim{m.Origin, throng.Vec3{X: float64(m.Direction[0]), Y: float64(m.Direction[1]), Z: float64(m.Direction[2])}, m.Target}
	err := r.cast(a, t, m.Ability, &aim, true)
	if err == nil {
		return
	}
	own := []error{ErrUnlearned, ErrCooldown, ErrAim, ErrNoTarget, ErrOutOfRange, ErrBlocked}
	if slices.ContainsFunc(own, func(reason error) bool { return errors.Is(err, reason) }) {
		t.CountRefusal("cast refused: " + err.Error())
	} else {
		t.CountRefusal("cast refused by the game")
	}
	_ = a.EmitTo(a.Owner(), CastRefused{m.Ability, m.Seed, err.Error()}) // it fails only if the client has gone
}

// Cast has the running entity use an ability. Called from an input's handler, it is compensated for that client's lag.
// For a channel, call it on each tick.
func (r *Rules) Cast(a Actor, t *throng.Tick, ability uint64, aim Aim) error {
	return r.cast(a, t, ability, &aim, false)
}

func (r *Rules) cast(a Actor, t *throng.Tick, ability uint64, aim *Aim, requested bool) error {
	k, book := r.caster(a)
	known := book.find(ability)
	if known == nil || r.templates[known.Template] == nil {
		return ErrUnlearned
	}
	template := r.templates[known.Template]
	spent := *known
	if !spent.use(template, t.Time()) {
		return ErrCooldown
	}
	c, target, err := template.aim(a, t, aim)
	if err == nil && k.allow != nil {
		err = k.allow(a, t, Learned{a.ID(), ability, spent.Template, spent.Events})
	}
	if err != nil {
		return err
	}
	if target.ID == a.ID() {
		target.Kind = r.kindName(reflect.TypeOf(a))
	}
	rewind := t.Rewind()
	c.Caster, c.Ability, c.Seed, c.Requested, c.ServerTick = a.ID(), ability, book.Seed, requested, t.TickNumber()
	c.SpawnTick = c.ServerTick - int64(math.Round(rewind.Lag.Seconds()*float64(t.TickRate())))
	if err := book.tell(c); err != nil {
		return err
	}
	book.Seed = after(book.Seed)
	book.spend(k.worker(a), &spent)
	r.release(t, template, new(c.Rounded()), Impact{c.Caster, ability, spent.Template, spent.Events, c.Seed, c.Position}, target)
	return nil
}

// use starts the cooldown, and reports whether the ability was ready or its channel was still held.
func (k *Known) use(t *Template, now time.Time) bool {
	held := t.Channelled && now.Sub(k.LastCast) <= channelGrace && (t.Speed > 0 || t.Lifetime == 0 || now.Sub(k.HeldSince) < t.Lifetime)
	if !held {
		if now.Before(k.ReadyAt.Add(-min(earliness, t.Cooldown/2))) {
			return false
		}
		k.HeldSince = now
	}
	k.LastCast = now
	if held || k.ReadyAt.Before(now) {
		k.ReadyAt = now
	}
	k.ReadyAt = k.ReadyAt.Add(t.Cooldown)
	return true
}

// aim checks an aim against the world as the caster saw it.
func (t *Template) aim(a Actor, tick *throng.Tick, aim *Aim) (c Cast, target throng.Hit, err error) {
	caster := &stance{a.Position(), a.Rotation(), a.Shape()}
	if t.Mode == Self || t.Mode == Target && aim.Target == a.ID() {
		target = throng.Hit{ID: a.ID(), Position: caster.position, Point: caster.at(caster.shape.Centre)}
	} else if seen, found := tick.Seen(aim.Target); t.Mode == Target && found {
		target = seen
	} else if t.Mode == Target && aim.Target != 0 {
		return c, target, ErrNoTarget
	} else if !found {
		aim.Target = 0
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

// release does what a cast does, from the rounded values that observers get.
func (r *Rules) release(t *throng.Tick, template *Template, c *Cast, impact Impact, target throng.Hit) {
	switch {
	case template.Speed > 0:
		start, rotation := template.Start(c)
		throng.Spawn(t, start, projectile{Impact: impact, Start: start, Direction: rotation.Forward(), Rewind: t.Rewind()})
	case template.Mode == Self || template.Mode == Target && template.Radius == 0:
		if target.ID != 0 && (target.ID == c.Caster || r.CanHit == nil || r.CanHit(t, &impact, target)) {
			r.deliver(t, impact, target)
		}
	default:
		r.strike(t, &impact, t.Hits(template.Probe(c)), template.sweeps())
	}
}

// strike hits the first of some entities that can be, or all of them, and reports whether there was any.
func (r *Rules) strike(t *throng.Tick, impact *Impact, hits []throng.Hit, all bool) (struck bool) {
	for _, hit := range hits {
		if hit.ID != impact.Caster && (all || !struck) && (r.CanHit == nil || r.CanHit(t, impact, hit)) {
			r.deliver(t, *impact, hit)
			struck = true
		}
	}
	return struck
}

// deliver is a call, so it runs once wherever the target is by then.
func (r *Rules) deliver(t *throng.Tick, impact Impact, hit throng.Hit) {
	for pointer, k := range r.kinds {
		if k.hurt && r.kindName(pointer) == hit.Kind {
			impact.Point = hit.Point
			_ = t.Call(hit.ID, impact) // a refusal is logged
		}
	}
}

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
	if r.sweep(p, t, template, to.Distance(from)) || flown == template.Reach() || !t.LineOfSight(from, to) {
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
		if r.strike(t, &p.Impact, t.HitsWith(p.Rewind, geom.SweptSphere(from, p.Direction, length, template.Radius)), false) {
			return true
		}
	}
	return false
}
