package throng

import (
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Hit is an entity that a query has met. It may be on another worker, so hurt it with [World.Call].
type Hit struct {
	ID   ID
	Kind string
	// Point is where the probe met the entity, and Distance is how far along the probe that point lies.
	Point    Vec3
	Distance float64
	// Position is where the entity was, in the past that the query looked in.
	Position Vec3
}

// Rewind is how far in the past a client saw the world, for lag compensation. A projectile can keep its caster's rewind in a field,
// and pass it to [Tick.HitsWith]. The zero value is the present.
type Rewind struct {
	// Lag is how far behind the present the client drew the world.
	Lag time.Duration
	// Compensated is false outside an input's handler, and for a client whose clock is not yet set.
	Compensated bool
	// Clamped says that the client saw the world, or something near its aim, further back than max_rewind.
	Clamped bool
	// Slower has the entities near the client's aim that it drew further back than Lag, because their updates come rarely.
	Slower []EntityLag
}

// EntityLag is how far in the past a client saw one entity.
type EntityLag struct {
	ID  ID
	Lag time.Duration
}

// Hits returns the entities with a shape that a probe meets, nearest first. It leaves out the running entity, and any entity
// that a wall covers.
//
// In an input's handler, Hits tests the world as that client drew it (lag compensation). Elsewhere it tests the world as it was at
// the end of the last tick. No entity is moved for the test. An entity that has since despawned, or teleported more than 2 m, is not met.
// A probe that does not fit in a sphere with a radius of 256 m is refused.
//
//	for _, hit := range t.Hits(geom.Cone(p.Position(), swing.Direction, 3, math.Pi/4)) { … }
func (t *Tick) Hits(probe geom.Probe) []Hit { return t.hits(t.core.Rewind(), &probe) }

// Hit returns the first of [Tick.Hits].
func (t *Tick) Hit(probe geom.Probe) (first Hit, met bool) {
	if hits := t.Hits(probe); len(hits) > 0 {
		return hits[0], true
	}
	return first, false
}

// HitsWith is [Tick.Hits] with a rewind that the game has kept from [Tick.Rewind].
func (t *Tick) HitsWith(r Rewind, probe geom.Probe) []Hit {
	fine := func(d time.Duration) pose.Time { return pose.Span(max(0, d), t.core.Settings().TickRate) }
	past := worker.Rewind{Lag: fine(r.Lag)}
	for _, slower := range r.Slower {
		past.Lags = append(past.Lags, worker.Lag{ID: wire.EntityID(slower.ID), Lag: fine(slower.Lag)})
	}
	return t.hits(past, &probe)
}

func (t *Tick) hits(r worker.Rewind, probe *geom.Probe) (hits []Hit) {
	space := t.core.Space()
	for _, h := range t.core.Hits(r, space, probe) {
		hits = append(hits, hitOf(&h))
	}
	return hits
}

func hitOf(h *worker.Hit) Hit {
	return Hit{ID: ID(h.ID), Kind: h.Kind.Name, Point: h.Point, Distance: h.Distance, Position: h.Position}
}

// Seen returns an entity with a shape as [Tick.Hits] would test it. The Point is the middle of its shape. If a client's action names
// an entity which that client does not hold, Seen does not find the entity. So a hidden entity cannot be targeted by its id.
func (t *Tick) Seen(id ID) (seen Hit, found bool) {
	space := t.core.Space()
	if h, found := t.core.Seen(t.core.Rewind(), space, wire.EntityID(id)); found {
		return hitOf(&h), true
	}
	return seen, false
}

// Rewind returns the past that [Tick.Hits] looks in.
func (t *Tick) Rewind() Rewind {
	r := t.core.Rewind()
	duration := func(lag pose.Time) time.Duration { return t.core.Settings().Duration(int64(lag)) / pose.Fine }
	rewind := Rewind{Lag: duration(r.Lag), Compensated: r.Compensated, Clamped: r.Clamped}
	for _, l := range r.Lags {
		rewind.Slower = append(rewind.Slower, EntityLag{ID: ID(l.ID), Lag: duration(l.Lag)})
	}
	return rewind
}

// OnLineOfSight tells hit queries of the game's walls: clear reports whether nothing stands between two points.
// Several workers may call clear at once.
func (g *Game) OnLineOfSight(clear func(space Space, from, to Vec3) bool) {
	worker.DefinitionOf(g).LineOfSight = func(space string, from, to Vec3) bool { return clear(Space(space), from, to) }
}

// LineOfSight reports whether no wall stands between two points of the running entity's space.
func (t *Tick) LineOfSight(from, to Vec3) bool {
	space := t.core.Space()
	return t.core.Clear(space, from, to)
}
