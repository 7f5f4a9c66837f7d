package worker

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Rewind is the past in which a query looks.
type Rewind struct {
	// Lag is counted back from the present tick.
	Lag                  pose.Time
	Compensated, Clamped bool
	// Lags are for the entities that the client drew further back than the rest.
	Lags      []Lag
	sightings []stream.Sighting
}

// Lag is how far back one entity is looked for.
type Lag struct {
	ID  wire.EntityID
	Lag pose.Time
}

// Hit is an entity that a probe has met.
type Hit struct {
	ID   wire.EntityID
	Kind *Kind
	geom.Contact
	Position geom.Vec3
}

var errBadProbe = errors.New("a hit query is refused: it must be finite, with a direction and no negative size, and a cone's angle must be above 0 and at most π/2")

// Rewind returns the past that the running input's client saw, or with no such input, the present.
func (w *Worker) Rewind() Rewind {
	f := w.current.input
	if f == nil || !f.Compensated {
		return Rewind{}
	}
	lag := max(0, pose.At(w.tick)-f.View)
	longest := w.longestLag()
	r := Rewind{Lag: min(lag, longest), Compensated: true, Clamped: lag > longest, sightings: f.Sightings}
	for _, s := range f.Sightings {
		if own := pose.At(w.tick) - s.Time; own > lag {
			r.Lags = append(r.Lags, Lag{s.ID, min(own, longest)})
			r.Clamped = r.Clamped || own > longest
		}
	}
	if r.Clamped && !w.past.clampCounted {
		w.past.clampCounted = true
		w.Count("rewind clamped")
	}
	return r
}

func (w *Worker) longestLag() pose.Time { return pose.Span(w.settings.MaxRewind, w.settings.TickRate) }

// sighting returns how the client drew an entity, if it said so.
func (r *Rewind) sighting(id wire.EntityID) *stream.Sighting {
	for i := range r.sightings {
		if r.sightings[i].ID == id {
			return &r.sightings[i]
		}
	}
	return nil
}

// rewound returns the pose that an entity had in a past, and whether it can be hit there.
func (w *Worker) rewound(r *Rewind, e *Entity) (_ geom.Vec3, _ geom.Quat, known bool) {
	now := pose.At(w.Tick())
	if s := r.sighting(e.id); s != nil && now-s.Time <= w.longestLag() {
		return s.Position, s.Rotation, w.unbrokenSince(e, s.Time)
	}
	lag := r.Lag
	if i := slices.IndexFunc(r.Lags, func(l Lag) bool { return l.ID == e.id }); i >= 0 {
		lag = r.Lags[i].Lag
	}
	when := now - min(lag, w.longestLag())
	if !w.unbrokenSince(e, when) {
		return geom.Vec3{}, geom.Quat{}, false
	}
	drawn := e.rare.history.At(when)
	rotation, _ := drawn.Turned()
	if lag <= 0 {
		return e.sampled, rotation, true
	}
	return drawn.Place(e.kind.Step), rotation, true
}

// unbrokenSince reports whether an entity was in its present space at a time, and has not teleported away since.
// So a shot at a corpse does not hurt the player who has respawned.
func (w *Worker) unbrokenSince(e *Entity, when pose.Time) bool {
	// A client draws a newcomer at once, and so a little before the time at which it came.
	early := pose.At(wire.Tick(w.settings.InterpolationTicks() + 1))
	return e.rare != nil && e.rare.history.Reaches(when+early) && (e.rare.teleportedAt == 0 || pose.At(e.rare.teleportedAt) <= when)
}

// hittable reports whether an entity, which may be nil, has a shape and is seen in a space.
func hittable(e *Entity, spaceName string) bool {
	return e != nil && e.kind.Shape != nil && e.cell != nil && e.cell.space.Name == spaceName
}

// Seen returns an entity that can be hit, as it was in a past.
func (w *Worker) Seen(r Rewind, spaceName string, id wire.EntityID) (_ Hit, found bool) {
	if input := w.current.input; input != nil && slices.Contains(input.Unheld, id) {
		return Hit{}, false
	}
	e := w.Look(id)
	if !hittable(e, spaceName) {
		return Hit{}, false
	}
	position, rotation, known := w.rewound(&r, e)
	middle := position.Add(rotation.Rotate(e.kind.Shape.Centre))
	return Hit{ID: id, Kind: e.kind, Contact: geom.Contact{Point: middle}, Position: position}, known
}

// Hits returns what a probe meets in a past, nearest first. It leaves out the running entity.
func (w *Worker) Hits(r Rewind, spaceName string, probe *geom.Probe) (hits []Hit) {
	if !probe.Valid() {
		_ = w.refuse("bad hit query", errBadProbe)
		return nil
	}
	centre, radius := probe.Bounds()
	s := w.spaces[spaceName]
	if !w.checkQuery(centre, radius) || s == nil {
		return nil
	}
	test := func(e *Entity) {
		if !hittable(e, spaceName) || e == w.current.entity {
			return
		}
		position, rotation, known := w.rewound(&r, e)
		if !known {
			return
		}
		contact, met := probe.Test(*e.kind.Shape, position, rotation)
		if met && !slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == e.id }) {
			hits = append(hits, Hit{e.id, e.kind, contact, position})
		}
	}
	travel := max(w.past.fastest[0], w.past.fastest[1]) * math.Ceil(float64(min(r.Lag, w.longestLag()))/pose.Fine)
	for _, k := range w.game.shaped {
		// Ghosts linger for as long as a shot can be rewound, so only the place itself has to be in sight.
		size := k.Shape.Reach() + k.Step
		w.needDisc(s, centre, radius+size)
		w.eachWithin(k, s, centre, radius+size+travel, func(e *Entity, _ float64) {
			if probe.Distance(e.sampled) <= size+travel {
				test(e)
			}
		})
	}
	for i := 0; r.Lag > 0 && i < len(w.past.leapers); i++ {
		test(w.See(w.past.leapers[i].id))
	}
	for _, s := range r.sightings {
		test(w.See(s.ID))
	}
	for _, l := range r.Lags {
		test(w.See(l.ID))
	}
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return !w.Clear(spaceName, probe.From(), h.Point) })
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	return hits
}

// Clear reports whether the game's walls let one point be seen from another.
func (w *Worker) Clear(spaceName string, from, to geom.Vec3) bool {
	return w.game.LineOfSight == nil || w.game.LineOfSight(spaceName, from, to)
}
