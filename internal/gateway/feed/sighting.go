package feed

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file holds a client's word on what it saw to what it has been sent. That is the gateway's part in lag compensation.

// drawing is an entity as a client drew it, with the heading of the frame of reference that it gave its riders.
type drawing struct {
	stream.Sighting
	frameYaw float64
}

// BoundClaims fills in the parts of an input that say what its client saw: the entities that its action names and that the
// client does not hold, the time that the client was drawing, and where it drew its targets.
func (f *Feed) BoundClaims(out *stream.Frame, in *protocol.Input) {
	for at := range f.config.Frame.NamedIn(in.Action) {
		if !f.holds(at) {
			out.Unheld = append(out.Unheld, f.config.Frame.Entities[at].ID)
		}
	}
	if !in.HasView {
		return
	}
	out.View = f.boundViewTime(in.View)
	for i := range in.Sightings {
		f.addSighting(out, in.Sightings, i)
	}
}

// boundViewTime cuts a client's claim, the time from its view to now, to what its round trip makes likely. The view
// goes on as a moment, so that the wait in the worker's queue is added after the cut and cannot be claimed.
func (f *Feed) boundViewTime(view pose.Time) pose.Time {
	// A client sends on its next tick what it saw on its last frame, and repeats that if it is lost.
	const slackTicks = 3
	s := f.config.Policy.InForce()
	betweenSends := (s.TickRate - 1) / f.config.Policy.SendRate()
	ticks, fraction := s.EstimateClaim(f.conn.RoundTrip() + s.RewindTolerance)
	likely := pose.At(wire.Tick(ticks+slackTicks+betweenSends)) + pose.Time(fraction)
	longest := pose.At(wire.Tick(s.Ticks(max(time.Second, s.MaxRewind))))
	now := pose.At(f.config.Frame.Tick)
	claim := now - view
	switch {
	case claim < 0:
		f.config.Faults["view in the future"]++
		return now
	case claim > longest && likely > longest:
		f.config.Faults["view capped"]++
		return now - longest
	case claim > likely:
		f.config.Faults["view cut"]++
		return now - likely
	}
	return view
}

// entityIn returns the entity in a slot that a client has named, or 0.
func (t *slotTable) entityIn(slot protocol.Slot) replica.Ref {
	if int(slot) >= len(t.slots) {
		return 0
	}
	return t.slots[slot].entity
}

// addSighting passes on where a client drew an entity that can be hit. The other sightings may be of the mounts under it.
func (f *Feed) addSighting(out *stream.Frame, all []protocol.Sighting, n int) {
	frame := f.config.Frame
	at := f.entityIn(all[n].Slot)
	e := frame.Entities[at]
	if e != nil && e.Kind.Shape == nil && frame.Crewed.Has(int(at)) {
		return // it is named only as a mount
	}
	sighting, ok := f.drawInWorld(out.View, at, all, n)
	if !ok {
		f.config.Faults["sighting refused"]++
		return
	}
	out.Sightings = append(out.Sightings, sighting)
}

// drawInWorld draws an entity, and carries it into the world's terms through each mount under it.
func (f *Feed) drawInWorld(view pose.Time, at replica.Ref, all []protocol.Sighting, n int) (_ stream.Sighting, ok bool) {
	frame := f.config.Frame
	e := frame.Entities[at]
	if e == nil || e.Kind.Shape == nil || frame.IsGone(at) {
		return stream.Sighting{}, false
	}
	if frame.Places[at].Space != frame.Places[frame.Index[f.avatar]].Space {
		return stream.Sighting{}, false
	}
	d, ok := f.draw(view, e, &all[n])
	if !ok {
		return stream.Sighting{}, false
	}
	for depth := 0; e.Rides != 0; depth++ {
		mount := frame.Index[e.Rides]
		if mount == 0 || depth >= pose.MaxDepth {
			return stream.Sighting{}, false
		}
		under := f.drawMount(view, mount, all, d.Time)
		carrier := pose.Frame{Position: under.Position, Yaw: under.frameYaw}
		d.Position = carrier.Place(d.Position)
		d.Rotation = carrier.Rotate(d.Rotation)
		d.Time = min(d.Time, under.Time)
		e = frame.Entities[mount]
	}
	return d.Sighting, true
}

// drawMount draws a mount as the client says that it did, or else where the mount was at its rider's time.
func (f *Feed) drawMount(view pose.Time, at replica.Ref, all []protocol.Sighting, riderTime pose.Time) drawing {
	mount := f.config.Frame.Entities[at]
	i := slices.IndexFunc(all, func(s protocol.Sighting) bool { return f.entityIn(s.Slot) == at })
	if i >= 0 {
		if d, ok := f.draw(view, mount, &all[i]); ok {
			return d
		}
	}
	truth := mount.History.At(riderTime)
	rotation, _ := truth.Turned()
	position := truth.Place(mount.Kind.Step).Add(mount.UnsentPosition())
	return drawing{Sighting: stream.Sighting{Time: riderTime, Position: position, Rotation: rotation}, frameYaw: truth.FrameYaw()}
}

// draw draws an entity as the client says that it did, from the gateway's own copy of the updates. The
// time is bounded by the entity's gaps, and the place by how far from the truth a late update could have left it.
func (f *Feed) draw(view pose.Time, e *replica.Entity, s *protocol.Sighting) (_ drawing, ok bool) {
	from := e.History.Find(s.From)
	to := e.History.Find(s.To)
	if from == nil || to == nil || s.To < s.From {
		return drawing{}, false
	}
	if from.Jumps != to.Jumps || pose.FrameOf(from.Jumps) != pose.FrameOf(e.Raw.Jumps) {
		return drawing{}, false
	}
	inForce := f.config.Policy.InForce()
	// Two lost updates in a row make a gap three times the usual.
	gap := wire.Tick(3 * max(2, f.details[s.Slot].longestGap(f.config.Frame.Tick)))
	earliest := view - pose.At(min(gap, wire.Tick(inForce.SlowUpdateMaxDelayTicks)))
	when := max(earliest, min(s.Time, view))

	drawn := s.Draw(from, to)
	truth := e.History.At(when)
	fastest := topSpeed(e, wire.Tick(when/pose.Fine)-gap-wire.Tick(inForce.TickRate/2))
	truePlace := truth.Place(e.Kind.Step)
	offset := drawn.Place(e.Kind.Step).Sub(truePlace)
	allowed := offset.Limit(fastest*float64(gap) + 2*e.Kind.Step)
	cut := when != s.Time || allowed != offset
	if cut {
		f.config.Faults["sighting cut"]++
	}
	if cut || fastest == 0 {
		drawn.Yaw = truth.Yaw
		drawn.Rotation = truth.Rotation
	}
	if pose.FrameOf(truth.Jumps) != pose.FrameOf(from.Jumps) {
		return drawing{}, false
	}
	rotation, _ := drawn.Turned()
	position := truePlace.Add(allowed).Add(e.UnsentPosition())
	sighting := stream.Sighting{ID: e.ID, Kind: e.KindNumber, Time: when, Position: position, Rotation: rotation}
	return drawing{Sighting: sighting, frameYaw: drawn.FrameYaw()}, true
}

// topSpeed returns the fastest that an entity has moved since a tick, in metres a tick.
func topSpeed(e *replica.Entity, since wire.Tick) (fastest float64) {
	for u := range e.History.Since(since) {
		fastest = max(fastest, pose.Vector(u.Velocity, e.Kind.Step/pose.VelocityScale).Length())
	}
	return fastest
}
