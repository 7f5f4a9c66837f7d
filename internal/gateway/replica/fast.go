package replica

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/gateway/policy"
)

// An entity is fast if it would go further than a stride between two of a client's full decisions. Each time that a fast
// entity has gone another stride, the clients that it is passing decide on it at once.

// noteTravel takes how far one update has moved an entity through the world.
func (r *Replica) noteTravel(at Ref, by geom.Vec3) {
	p := &r.frame.Places[at]
	stride := policy.Stride(p.Range)
	between := r.settings.Observer.RescheduleTicks
	ticks := min(max(1, int(p.UpdateInterval)), between)
	untilDecision := by.Scale(float64(between))
	if slow := stride * float64(ticks); untilDecision.Dot(untilDecision) <= slow*slow {
		return
	}
	e := r.frame.Entities[at]
	e.travel += by.Length()
	if e.travel >= stride && !e.striding {
		e.striding = true
		r.striding = append(r.striding, at)
	}
}

// filePassing files the entities that have finished a stride, and has each begin its next.
func (r *Replica) filePassing() {
	f := &r.frame
	f.Passing.reset(r.config.Policy.Reach())
	for _, at := range r.striding {
		e := f.Entities[at]
		e.striding = false
		e.travel = 0
		// Every client decides on a spawn or a teleport anyway.
		if f.News[at]&(Redecide|Gone) == 0 {
			f.Passing.add(at, &f.Places[at], f.Places[at].Range)
		}
	}
	r.striding = r.striding[:0]
}
