package replica

import (
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
)

// historyTicks is how far back a history tries to reach: two of the longest usual gaps.
const historyTicks = 256

func (r *Replica) setRate(at Ref, m stream.Rate) {
	p := &r.frame.Places[at]
	if p.Priority != m.Priority {
		r.mark(at, Redecide)
	}
	p.Priority = m.Priority
	p.UpdateInterval = m.UpdateInterval
	r.mark(at, Rerated)
}

// move takes an entity's pose on all axes. It zeroes the axes of u that clients are not sent.
func (r *Replica) move(at Ref, u *pose.Update, final bool) {
	e := r.frame.Entities[at]
	m := &r.frame.Motions[at]
	first := m.Tick < 0
	if !first && u.Jumps != e.Raw.Jumps {
		r.mark(at, Sudden)
	}
	e.Raw = u.Pose
	if e.Rides == 0 {
		r.locate(at, pose.Vector(u.Position, e.Kind.Step))
	}
	for axis, sent := range e.axes {
		if !sent {
			u.Position[axis] = 0
			u.Velocity[axis] = 0
		}
	}
	if u.Tick < m.Tick {
		return
	}
	// A move that is too small to show, or is along an axis that is not sent, says nothing new.
	samePose := !first && e.History.Latest().Pose == u.Pose
	if samePose && (u.Tick == m.Tick || u.Still() && !final) {
		return
	}
	e.History.Add(u, historyTicks, pose.Baselines)
	if r.frame.News[at]&Moved == 0 {
		m.Previous = m.Tick
	}
	// Half a unit comes off, or rounding could push a speed that is exactly at a limit over it.
	speed := (pose.Vector(u.Velocity, 1).Length() - 0.5) * e.Kind.Step / pose.VelocityScale * float64(r.settings.TickRate)
	m.Tick = u.Tick
	m.SpeedCap = uint16(r.settings.Interest.SpeedCap(speed, r.settings.TickRate))
	r.mark(at, Moved)
	if final {
		r.mark(at, Final)
	}
}
