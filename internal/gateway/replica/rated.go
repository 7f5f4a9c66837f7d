package replica

import "github.com/throng/throng/internal/wire"

// Rating is when a rated field or a stream last changed. Slow holders get only some of its values, so once it has
// settled, which is to say stopped changing, they are all sent the last one.
type Rating struct {
	ChangedAt wire.Tick
	// unsettled says that the holders have yet to be told that it has settled.
	unsettled bool
}

// Settled reports whether the state has gone unchanged for settleTicks.
func (r *Rating) Settled(now wire.Tick, settleTicks int) bool {
	return now >= r.ChangedAt+wire.Tick(settleTicks)
}

// noteRatedChange starts the wait for one of an entity's rated fields or streams to settle.
func (r *Replica) noteRatedChange(at Ref, rating *Rating) {
	if e := r.frame.Entities[at]; !e.unsettled {
		e.unsettled = true
		r.unsettled = append(r.unsettled, Known{At: at, ID: e.ID})
	}
	*rating = Rating{ChangedAt: r.frame.Tick, unsettled: true}
}

// settleRated has every holder look again at the rated state that has stopped changing.
func (r *Replica) settleRated() {
	still := r.unsettled[:0]
	for _, k := range r.unsettled {
		e := r.frame.Entities[k.At]
		if e == nil || e.ID != k.ID {
			continue
		}
		e.unsettled = false
		for i := range e.Fields {
			r.settle(k.At, e, &e.Fields[i].Rating)
		}
		for i := range e.Streams {
			r.settle(k.At, e, &e.Streams[i].Rating)
		}
		if e.unsettled {
			still = append(still, k)
		}
	}
	r.unsettled = still
}

// settle marks an entity as changed if one of its ratings has just settled, or as unsettled if that has yet to.
func (r *Replica) settle(at Ref, e *Entity, rating *Rating) {
	switch {
	case !rating.unsettled:
	case rating.Settled(r.frame.Tick, r.settings.SettleTicks):
		rating.unsettled = false
		r.mark(at, Changed)
	default:
		e.unsettled = true
	}
}
