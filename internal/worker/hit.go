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
	f := w.input
	if f == nil || !f.Compensated {
		return Rewind{}
	}
	lag, longest := max(0, pose.At(w.tick)-f.View), w.longestLag()
	r := Rewind{Lag: min(lag, longest), Compensated: true, Clamped: lag > longest, sightings: f.Sightings}
	for _, s := range f.Sightings {
		if own := pose.At(w.tick) - s.Time; own > lag {
			r.Lags, r.Clamped = append(r.Lags, Lag{s.ID, min(own, longest)}), r.Clamped || own > longest
		}
	}
	if r.Clamped && !w.clampCounted {
		w.clampCounted = true // once for an input, however many queries or projectiles come of it
		w.stats.Faults["rewind clamped"]++
	}
	return r
}

func (w *Worker) longestLag() pose.Time { return pose.Time(w.settings.FineTicks(w.settings.MaxRewind)) }

// sighting returns how the client drew an entity, if it said so.
func (r *Rewind) sighting(id wire.EntityID) *stream.Sighting {
	for i := range r.sightings {
		if r.sightings[i].ID == id {
			return &r.sightings[i]
		}
	}
	return nil
}

// rewound returns the pose that an entity had in a past. The entity is nil if this worker cannot see it.
func (w *Worker) rewound(r *Rewind, id wire.EntityID, e *Entity) (_ geom.Vec3, _ geom.Quat, known bool) {
	if s := r.sighting(id); s != nil && pose.At(w.tick)-s.Time <= w.longestLag() {
		return s.Position, s.Rotation, true
	}
	lag := r.Lag
	if i := slices.IndexFunc(r.Lags, func(l Lag) bool { return l.ID == id }); i >= 0 {
		lag = r.Lags[i].Lag
	}
	// A client draws a newcomer at once, and so a little before the time at which it came.
	when, early := pose.At(w.tick)-min(lag, w.longestLag()), wire.Tick(w.settings.InterpolationTicks()+1)
	if e == nil || e.rare == nil || !e.rare.history.Reaches(when+pose.At(early)) {
		return geom.Vec3{}, geom.Quat{}, false
	}
	drawn := e.rare.history.At(when)
	rotation, _ := drawn.Turned()
	if lag <= 0 {
		return e.sampled, rotation, true
	}
	return drawn.Place(e.kind.Step), rotation, true
}

// Seen returns an entity that can be hit, as it was in a past.
func (w *Worker) Seen(r Rewind, spaceName string, id wire.EntityID) (Hit, bool) {
	e, hit := w.See(id), Hit{ID: id}
	if e != nil && (e.cell == nil || e.cell.space.Name != spaceName) || w.input != nil && slices.Contains(w.input.Unheld, id) {
		return hit, false
	}
	position, rotation, known := w.rewound(&r, id, e)
	if !known {
		return hit, false
	}
	if e != nil {
		hit.Kind = e.kind
	} else {
		hit.Kind = w.game.kinds[r.sighting(id).Kind]
	}
	hit.Position, hit.Point = position, position.Add(rotation.Rotate(hit.Kind.Shape.Centre))
	return hit, true
}

// Hits returns what a probe meets in a past, nearest first. It leaves out the running entity.
func (w *Worker) Hits(r Rewind, spaceName string, probe *geom.Probe) (hits []Hit) {
	if !probe.Valid() {
		_ = w.refuse("bad hit query", errBadProbe)
		return nil
	}
	test := func(id wire.EntityID, k *Kind, e *Entity) {
		if position, rotation, known := w.rewound(&r, id, e); known && (e == nil || e != w.running) {
			if contact, met := probe.Test(*k.Shape, position, rotation); met && !slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == id }) {
				hits = append(hits, Hit{id, k, contact, position})
			}
		}
	}
	travel := max(w.past.fastest[0], w.past.fastest[1]) * math.Ceil(float64(min(r.Lag, w.longestLag()))/pose.Fine)
	centre, radius := probe.Bounds()
	for _, k := range w.game.shaped {
		reach := travel + k.Shape.Reach() + k.Step
		w.Near(k, spaceName, centre, radius+reach, func(e *Entity) bool {
			if probe.Distance(e.sampled) <= reach {
				test(e.id, k, e)
			}
			return true
		})
	}
	testAnywhere := func(id wire.EntityID) {
		if e := w.See(id); e != nil && e.cell != nil && e.cell.space.Name == spaceName && e.kind.Shape != nil {
			test(id, e.kind, e)
		}
	}
	for i := 0; r.Lag > 0 && i < len(w.past.leapers); i++ {
		testAnywhere(w.past.leapers[i].id)
	}
	for _, s := range r.sightings {
		test(s.ID, w.game.kinds[s.Kind], w.See(s.ID))
	}
	for _, l := range r.Lags {
		testAnywhere(l.ID)
	}
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return !w.Clear(spaceName, probe.From(), h.Point) })
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	return hits
}

// Clear reports whether the game's walls let one point be seen from another.
func (w *Worker) Clear(spaceName string, from, to geom.Vec3) bool {
	return w.game.LineOfSight == nil || w.game.LineOfSight(spaceName, from, to)
}

// maxReasons keeps a game that counts by a player's words from filling memory.
const maxReasons = 256

// Count adds to the counts of refusals.
func (w *Worker) Count(reason string) {
	if _, known := w.stats.Faults[reason]; !known && len(w.stats.Faults) >= maxReasons {
		reason = "other reasons"
	}
	w.stats.Faults[reason]++
}
