package replica

import "github.com/throng/throng/internal/wire"

// Rating is when a rated field or a stream last changed. Slow holders get only some of its values, so once it has
// settled, which is to say stopped changing, they are all sent the last one.
type Rating struct {
	ChangedAt wire.Tick
	// changing says that the holders have yet to be told that it has settled.
	changing bool
}

// Settled reports whether the state has gone unchanged for settleTicks.
func (r *Rating) Settled(now wire.Tick, settleTicks int) bool {
	return now >= r.ChangedAt+wire.Tick(settleTicks)
}

// noteRatedChange starts the wait for one of an entity's rated fields or streams to settle.
func (r *Replica) noteRatedChange(at Ref, rating *Rating) {
	if e := r.frame.Entities[at]; !e.changing {
		e.changing = true
		r.changing = append(r.changing, Known{At: at, ID: e.ID})
	}
	*rating = Rating{ChangedAt: r.frame.Tick, changing: true}
}

// markSettled has every holder look again at the rated state that has stopped changing.
func (r *Replica) markSettled() {
	still := r.changing[:0]
	for _, k := range r.changing {
		e := r.frame.Entities[k.At]
		if e == nil || e.ID != k.ID {
			continue
		}
		e.changing = false
		for i := range e.Fields {
			r.markIfSettled(k.At, e, &e.Fields[i].Rating)
		}
		for i := range e.Streams {
			r.markIfSettled(k.At, e, &e.Streams[i].Rating)
		}
		if e.changing {
			still = append(still, k)
		}
	}
	r.changing = still
}

// markIfSettled marks an entity as changed if one of its ratings has just settled, or as changing if that has yet to.
func (r *Replica) markIfSettled(at Ref, e *Entity, rating *Rating) {
	switch {
	case !rating.changing:
	case rating.Settled(r.frame.Tick, r.settings.SettleTicks):
		rating.changing = false
		r.mark(at, Changed)
	default:
		e.changing = true
	}
}
