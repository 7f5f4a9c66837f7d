package worker

import (
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
)

const (
	// maxPast is more updates than the longest rewind has at the highest tick rate.
	maxPast = 512
	// leapSpeed is in metres a second. A move that is faster counts as a leap.
	leapSpeed = 120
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

	// fastest is the highest speed short of a leap, in metres a tick, in this span of max_rewind. fastestBefore is that of the last span.
	fastest, fastestBefore float64
	spanEnds               wire.Tick
	// leapers may be any distance from where they were.
	leapers []leaper
	// clampCounted says that the running input has been counted as clamped, however many queries or projectiles come of it.
	clampCounted bool
	recent       []pose.Update
}

type leaper struct {
	id   wire.EntityID
	tick wire.Tick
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
	distance := pose.Vector(next.Position, step).Distance(pose.Vector(last.Position, step))
	jumped := next.Jumps != last.Jumps
	if jumped && distance > longestHop {
		e.rare.teleportedAt = next.Tick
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
	if !jumped && speed*float64(p.clock.Settings.TickRate) <= leapSpeed {
		p.fastest = max(p.fastest, speed)
	} else {
		p.leapers = append(p.leapers, leaper{id: e.id, tick: p.clock.Tick})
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
	now := p.clock.Tick
	span := p.keptTicks()
	if now >= p.spanEnds {
		p.fastestBefore = p.fastest
		p.fastest = 0
		p.spanEnds = now + span
	}
	p.leapers = slices.DeleteFunc(p.leapers, func(l leaper) bool { return now-l.tick > span })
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

// longestTravel returns how far an entity can be from where it was in a past, unless eachOutlier names it.
func (p *past) longestTravel(r *Rewind) float64 {
	ticks := math.Ceil(float64(min(r.Lag, p.longestLag())) / pose.Fine)
	return max(p.fastest, p.fastestBefore) * ticks
}

// eachOutlier names the entities that may be any distance from where they were in a past.
func (p *past) eachOutlier(r *Rewind, do func(wire.EntityID)) {
	if r.Lag > 0 {
		for _, l := range p.leapers {
			do(l.id)
		}
	}
	for _, s := range r.sightings {
		do(s.ID)
	}
	for _, l := range r.Lags {
		do(l.ID)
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
