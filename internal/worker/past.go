package worker

import (
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxPast is more updates than the longest rewind has at the highest tick rate.
	maxPast = 512
	// leapSpeed is in metres a second. A move that is faster counts as a leap.
	leapSpeed = 120
	// longestHop is in metres. An entity that has teleported further cannot be hit where it was.
	longestHop = 2
)

// past says where to look for the entities that were somewhere a moment ago.
type past struct {
	// fastest holds the highest speed short of a leap, in metres a tick, in this span of max_rewind and in the last.
	fastest  [2]float64
	spanEnds wire.Tick
	// leapers may be any distance from where they were.
	leapers []leaper
	// clampCounted says that the running input has been counted as clamped, however many queries or projectiles come of it.
	clampCounted bool
}

type leaper struct {
	id   wire.EntityID
	tick wire.Tick
}

func (w *Worker) rewindTicks() wire.Tick { return wire.Tick(w.settings.Ticks(w.settings.MaxRewind)) }

// recordPose adds to the history of an entity or a ghost that can be hit.
func (w *Worker) recordPose(e *Entity, u *pose.Update) {
	h := &e.more().history
	if h.Len() > 0 {
		last := h.Latest()
		if u.Tick < last.Tick {
			return
		}
		// One that starts from rest covers the distance in about the time that its velocity says, or at once.
		speed := pose.Vector(u.Position, e.kind.Step).Distance(pose.Vector(last.Position, e.kind.Step))
		if u.Jumps != last.Jumps && speed > longestHop {
			e.rare.teleportedAt = u.Tick
		}
		if own := pose.Vector(u.Velocity, e.kind.Step/pose.VelocityScale).Length(); !last.Still() {
			speed /= float64(max(1, u.Tick-last.Tick))
		} else if own > 0 {
			speed = own
		}
		if u.Jumps == last.Jumps && speed*float64(w.settings.TickRate) <= leapSpeed {
			w.past.fastest[0] = max(w.past.fastest[0], speed)
		} else {
			w.past.leapers = append(w.past.leapers, leaper{e.id, w.tick})
		}
	}
	h.Add(u, w.rewindTicks()+2, maxPast)
}

func (w *Worker) forgetPast() {
	p, span := &w.past, w.rewindTicks()+2
	if w.tick >= p.spanEnds {
		p.fastest = [2]float64{0, p.fastest[0]}
		p.spanEnds = w.tick + span
	}
	p.leapers = slices.DeleteFunc(p.leapers, func(l leaper) bool { return w.tick-l.tick > span })
}

// appendPast appends the history of an entity that can be hit, from a tick on.
func (e *Entity) appendPast(b []byte, since wire.Tick) []byte {
	if e.kind.Shape == nil {
		return b
	}
	for u := range e.more().history.Since(since) {
		b = pose.AppendWhole(wire.AppendVarints(append(b, 1), u.Tick), &u.Pose)
	}
	return append(b, 0)
}

// readPast undoes appendPast, for a kind that can be hit. With no entity, it skips the bytes.
func (w *Worker) readPast(r *wire.Reader, e *Entity) {
	for r.Bool() {
		if u := (pose.Update{Tick: r.Tick(), Pose: pose.ReadWhole(r)}); e != nil {
			w.recordPose(e, &u)
		}
	}
}
