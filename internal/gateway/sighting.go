package gateway

import (
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// drawing is an entity as a client drew it, with the heading of the frame that it gave its riders.
type drawing struct {
	stream.Sighting
	frameYaw float64
}

// takeSighting passes on where a client drew an entity that can be hit. The others that it names are those that this rides.
func (g *Gateway) takeSighting(c *Client, avatar ref, all []protocol.Sighting, n int) {
	var at ref
	if int(all[n].Slot) < len(c.slots) {
		at = c.slots[all[n].Slot].entity
	}
	e := g.entities[at]
	if e != nil && e.kind.Shape == nil && g.crewed.has(int(at)) {
		return
	}
	s := drawing{}
	drawn := e != nil && e.kind.Shape != nil && g.news[at]&gone == 0 && g.places[at].space == g.places[avatar].space
	if drawn {
		s, drawn = g.draw(c, e, &all[n])
	}
	for rider, depth := e, 0; drawn && rider.rides != 0; depth++ {
		mount := g.entities[g.index[rider.rides]]
		drawn = mount != nil && depth < pose.MaxDepth
		if drawn {
			under := g.drawMount(c, mount, all, s.Time)
			frame := pose.Frame{Position: under.Position, Yaw: under.frameYaw}
			s.Position, s.Rotation, s.Time, rider = frame.Place(s.Position), frame.Rotate(s.Rotation), min(s.Time, under.Time), mount
		}
	}
	if drawn {
		g.frame.Sightings = append(g.frame.Sightings, s.Sighting)
	} else {
		g.stats.Faults["sighting refused"]++
	}
}

// drawMount falls back on where the mount was at its rider's time.
func (g *Gateway) drawMount(c *Client, mount *entity, all []protocol.Sighting, when pose.Time) drawing {
	if i := slices.IndexFunc(all, func(s protocol.Sighting) bool {
		return int(s.Slot) < len(c.slots) && c.slots[s.Slot].entity == g.index[mount.id]
	}); i >= 0 {
		if s, drawn := g.draw(c, mount, &all[i]); drawn {
			return s
		}
	}
	truth := mount.history.At(when)
	rotation, _ := truth.Turned()
	return drawing{stream.Sighting{Time: when, Position: truth.Place(mount.kind.Step).Add(mount.unsent()), Rotation: rotation}, truth.FrameYaw()}
}

// draw draws an entity as the client says that it did, from the gateway's own copy of the updates. The
// time is bounded by the entity's gaps, and the place by how far from the truth a late update could have left it.
func (g *Gateway) draw(c *Client, e *entity, s *protocol.Sighting) (_ drawing, ok bool) {
	f := &g.frame
	from := e.history.Find(s.From)
	to := e.history.Find(s.To)
	if from == nil || to == nil || s.To < s.From || from.Jumps != to.Jumps || pose.FrameOf(from.Jumps) != pose.FrameOf(e.raw.Jumps) {
		return drawing{}, false
	}
	// Two lost updates in a row make a gap three times the usual.
	gap := wire.Tick(3 * max(2, c.details[s.Slot].longestGap(g.tick)))
	earliest := f.View - pose.At(min(gap, wire.Tick(g.settings.SlowUpdateMaxDelayTicks)))
	when := max(earliest, min(s.Time, f.View))
	drawn := s.Draw(from, to)
	truth := e.history.At(when)
	fastest := 0.0
	for u := range e.history.Since(wire.Tick(when/pose.Fine) - gap - wire.Tick(g.settings.TickRate/2)) {
		fastest = max(fastest, pose.Vector(u.Velocity, e.kind.Step/pose.VelocityScale).Length())
	}
	place := truth.Place(e.kind.Step)
	off := drawn.Place(e.kind.Step).Sub(truth.Place(e.kind.Step))
	allowed := off.Limit(fastest*float64(gap) + 2*e.kind.Step)
	if when != s.Time || allowed != off || fastest == 0 {
		drawn.Yaw = truth.Yaw
		drawn.Rotation = truth.Rotation
	}
	if when != s.Time || allowed != off {
		g.stats.Faults["sighting cut"]++
	}
	if pose.FrameOf(truth.Jumps) != pose.FrameOf(from.Jumps) {
		return drawing{}, false
	}
	rotation, _ := drawn.Turned()
	sighting := stream.Sighting{ID: e.id, Kind: e.number, Time: when, Position: place.Add(allowed).Add(e.unsent()), Rotation: rotation}
	return drawing{sighting, drawn.FrameYaw()}, true
}

// unsent returns its position on the axes that a client knows nothing of.
func (e *entity) unsent() geom.Vec3 {
	var steps [3]int32
	for axis, sent := range e.axes {
		if !sent {
			steps[axis] = e.raw.Position[axis]
		}
	}
	return pose.Vector(steps, e.kind.Step)
}

// longestGap returns the longest gap that the client has been told to expect lately. Its extra delay wears off slowly.
func (d *detail) longestGap(now wire.Tick) int {
	if now < d.earlierGapUntil {
		return max(d.gap, d.earlierGap)
	}
	return d.gap
}
