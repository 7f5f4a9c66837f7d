package worker

import (
	"slices"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/quadtree"
)

const (
	// maxPast is more updates than the longest rewind has at the highest tick rate.
	maxPast = 512
	// leapSpeed is in metres a second. A move that is faster counts as a leap, and so does a short teleport.
	leapSpeed = 30
	// longestHop is in metres. An entity that has teleported further cannot be hit where it was.
	longestHop = 2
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

// sighting returns how the client drew an entity, if it said so.
func (r *Rewind) sighting(id wire.EntityID) *stream.Sighting {
	for i := range r.sightings {
		if r.sightings[i].ID == id {
			return &r.sightings[i]
		}
	}
	return nil
}

// past is lag compensation. It keeps the recent poses of each entity and ghost that can be hit, and says where one was at
// the time that a client saw. It owns each entity's history, and tests no shape.
type past struct {
	clock  *clock.Clock
	faults *faults.Log

	// moves are those of this span of max_rewind, and then those of the last span.
	moves    [2]moves
	spanEnds wire.Tick
	// clampCounted says that the running input has been counted as clamped, however many queries or projectiles come of it.
	clampCounted bool
	recent       []pose.Update
}

// moves says how far entities may be from where they were, over one span of time.
type moves struct {
	// fastest is each kind's highest speed short of a leap, in metres a tick.
	fastest []float64
	leaps   leaps
}

func (p *past) setUp(kinds int) {
	for i := range p.moves {
		p.moves[i].fastest = make([]float64, kinds)
	}
}

// rewindTicks returns how far back a shot may look.
func (p *past) rewindTicks() wire.Tick { return p.clock.Ticks(p.clock.Settings.MaxRewind) }

// keptTicks returns how long a pose is kept.
func (p *past) keptTicks() wire.Tick { return p.rewindTicks() + 2 }

func (p *past) longestLag() pose.Time {
	return pose.Span(p.clock.Settings.MaxRewind, p.clock.Settings.TickRate)
}

// record adds a pose to the history of an entity or a ghost that can be hit.
func (p *past) record(e *Entity, u *pose.Update) {
	history := &e.more().history
	if history.Len() > 0 {
		if u.Tick < history.Latest().Tick {
			return
		}
		p.noteMove(e, history.Latest(), u)
	}
	history.Add(u, p.keptTicks(), maxPast)
}

func (p *past) noteMove(e *Entity, last, next *pose.Update) {
	step := e.kind.Step
	from := pose.Vector(last.Position, step)
	to := pose.Vector(next.Position, step)
	distance := to.Distance(from)
	jumped := next.Jumps != last.Jumps
	if jumped && distance > longestHop {
		e.rare.teleportedAt = next.Tick
		return
	}

	// An entity that starts from rest covers the distance in about the time that its velocity says, or at once.
	speed := distance
	ownSpeed := pose.Vector(next.Velocity, step/pose.VelocityScale).Length()
	switch {
	case !last.Still():
		speed /= float64(max(1, next.Tick-last.Tick))
	case ownSpeed > 0:
		speed = ownSpeed
	}
	latest := &p.moves[0]
	if !jumped && speed*float64(p.clock.Settings.TickRate) <= leapSpeed {
		latest.fastest[e.kind.Index] = max(latest.fastest[e.kind.Index], speed)
	} else {
		latest.leaps.add(e, from, to, p.clock.Tick)
	}
}

// recordRider keeps a rider's history in the world's terms, so that rewinding the rider needs nothing of its mount.
func (p *past) recordRider(e *Entity) {
	now := p.clock.Tick
	u := pose.Update{Tick: now, Pose: pose.Pose{Jumps: e.update.Jumps}}
	pose.Round(&u.Position, e.position, e.kind.StepsPerMetre)
	if e.kind.YawRotation {
		u.Yaw = pose.RoundYaw(e.yaw)
	} else if e.kind.WholeRotation {
		u.Rotation = pose.RoundRotation(e.Rotation(), [4]int32{})
	}

	if history := &e.rare.history; history.Len() > 0 && history.Latest().Jumps == u.Jumps {
		last := history.Latest()
		if last.Position == u.Position && last.Yaw == u.Yaw {
			return
		}
		// After a rest, the move is taken to have filled one run of the crew's lowest mount.
		lowestMount := e.rare.seat.crew.members[0]
		ticks := max(1, min(now-last.Tick, wire.Tick(lowestMount.interval)))
		for i := range u.Velocity {
			u.Velocity[i] = int32((int64(u.Position[i]) - int64(last.Position[i])) * pose.VelocityScale / int64(ticks))
		}
		if restedUntil := now - ticks; restedUntil > last.Tick {
			p.record(e, &pose.Update{Tick: restedUntil, Pose: last.Pose})
		}
	}
	p.record(e, &u)
}

// recordAll adds poses that have come from another worker.
func (p *past) recordAll(e *Entity, updates []pose.Update) {
	for i := range updates {
		p.record(e, &updates[i])
	}
}

// since returns an entity's history from a tick on, for another worker. The result is valid until the next call.
func (p *past) since(e *Entity, tick wire.Tick) []pose.Update {
	p.recent = p.recent[:0]
	for u := range e.more().history.Since(tick) {
		p.recent = append(p.recent, *u)
	}
	return p.recent
}

// whole is since for all of an entity's history that a shot may need.
func (p *past) whole(e *Entity) []pose.Update { return p.since(e, p.clock.Tick-p.rewindTicks()) }

func (p *past) forget() {
	if p.clock.Tick < p.spanEnds {
		return
	}
	p.spanEnds = p.clock.Tick + p.keptTicks()
	p.moves[0], p.moves[1] = p.moves[1], p.moves[0]
	clear(p.moves[0].fastest)
	p.moves[0].leaps.clear()
}

func (p *past) beginInput() { p.clampCounted = false }

// rewind returns the past that an input's client saw. The input may be nil.
func (p *past) rewind(input *stream.Frame) Rewind {
	if input == nil || !input.Compensated {
		return Rewind{}
	}
	now := pose.At(p.clock.Tick)
	lag := max(0, now-input.View)
	longest := p.longestLag()
	r := Rewind{Lag: min(lag, longest), Compensated: true, Clamped: lag > longest, sightings: input.Sightings}
	for _, s := range input.Sightings {
		if own := now - s.Time; own > lag {
			r.Lags = append(r.Lags, Lag{ID: s.ID, Lag: min(own, longest)})
			r.Clamped = r.Clamped || own > longest
		}
	}
	if r.Clamped && !p.clampCounted {
		p.clampCounted = true
		p.faults.Count("rewind clamped")
	}
	return r
}

// ticksBack returns how many ticks a past reaches into.
func (p *past) ticksBack(r *Rewind) wire.Tick {
	return wire.Tick((min(r.Lag, p.longestLag()) + pose.Fine - 1) / pose.Fine)
}

// longestTravel returns how far an entity of a kind can have gone since a past, without a leap.
func (p *past) longestTravel(k *Kind, r *Rewind) float64 {
	return max(p.moves[0].fastest[k.Index], p.moves[1].fastest[k.Index]) * float64(p.ticksBack(r))
}

// appendOutliers appends, with repeats, the entities that may have been in a lane in a past and be far from it now.
// The past is counted back from a tick. The lane's margin must allow for longestTravel, since an entity may have walked before it leapt.
func (p *past) appendOutliers(ids []wire.EntityID, r *Rewind, tick wire.Tick, s *space, lane *quadtree.Lane) []wire.EntityID {
	if r.Lag > 0 {
		for i := range p.moves {
			ids = p.moves[i].leaps.appendAlong(ids, s, lane, tick-p.ticksBack(r))
		}
	}
	for _, sighting := range r.sightings {
		ids = append(ids, sighting.ID)
	}
	for _, l := range r.Lags {
		ids = append(ids, l.ID)
	}
	return ids
}

// prefetchPasts asks for the memory that poseOf will need for some entities. In a large crowd, waiting for each in turn is half of a shot's cost.
func prefetchPasts(entries []treeEntry) {
	for i := range entries {
		e := entries[i].Value
		prefetch.Line(unsafe.Pointer(&e.rare))
		prefetch.Line(unsafe.Pointer(&e.id))
		prefetch.Line(unsafe.Pointer(&e.sampled))
	}
	for i := range entries {
		if rare := entries[i].Value.rare; rare != nil {
			prefetch.Line(unsafe.Pointer(&rare.history))
			prefetch.Line(unsafe.Pointer(&rare.teleportedAt))
		}
	}
	for i := range entries {
		if rare := entries[i].Value.rare; rare != nil && rare.history.Len() > 0 {
			// An update may lie across two lines.
			latest := rare.history.Latest()
			prefetch.Line(unsafe.Pointer(latest))
			prefetch.Line(unsafe.Add(unsafe.Pointer(latest), unsafe.Sizeof(*latest)-1))
		}
	}
}

// poseOf returns the pose that an entity had in a past, counted back from a tick, and whether the entity can be hit there.
func (p *past) poseOf(e *Entity, r *Rewind, tick wire.Tick) (_ geom.Vec3, _ geom.Quat, known bool) {
	now := pose.At(tick)
	if s := r.sighting(e.id); s != nil && now-s.Time <= p.longestLag() {
		return s.Position, s.Rotation, p.isUnbrokenSince(e, s.Time)
	}
	lag := r.Lag
	if i := slices.IndexFunc(r.Lags, func(l Lag) bool { return l.ID == e.id }); i >= 0 {
		lag = r.Lags[i].Lag
	}
	when := now - min(lag, p.longestLag())
	if !p.isUnbrokenSince(e, when) {
		return geom.Vec3{}, geom.Quat{}, false
	}
	drawn := e.rare.history.At(when)
	rotation, _ := drawn.Turned()
	if lag <= 0 {
		return e.sampled, rotation, true
	}
	return drawn.Place(e.kind.Step), rotation, true
}

// isUnbrokenSince reports whether an entity was in its present space at a time, and has not teleported away since.
// So a shot at a corpse does not hurt the player who has respawned.
func (p *past) isUnbrokenSince(e *Entity, when pose.Time) bool {
	// A client draws a newcomer at once, and so a little before the time at which the newcomer came.
	early := pose.At(wire.Tick(p.clock.Settings.InterpolationTicks() + 1))
	if e.rare == nil || !e.rare.history.Reaches(when+early) {
		return false
	}
	return e.rare.teleportedAt == 0 || pose.At(e.rare.teleportedAt) <= when
}
