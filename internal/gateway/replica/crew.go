package replica

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/pose"
)

// Seat is an entity's place in a crew, as of this Step.
type Seat struct {
	Mount Ref
	// Crew is an index into the frame's crews.
	Crew  int
	depth int
	// Stranded is for a rider whose mount this gateway has not heard of, or has lost. It is a crew by itself.
	Stranded bool
}

// rider has the entity itself, since one that is dropped can come back at once with the same id and the same Ref.
type rider struct {
	at     Ref
	entity *Entity
}

// CrewOf returns the crew that an entity is in, or the entity alone.
func (f *Frame) CrewOf(at Ref) []Ref {
	if f.Crewed.Has(int(at)) {
		return f.Crews[f.Entities[at].Crew]
	}
	return []Ref{at}
}

// Bears reports whether an entity is the rider itself, or is one of the mounts under the rider.
func (f *Frame) Bears(at, rider Ref) bool {
	for rider != 0 && rider != at {
		rider = f.Entities[rider].Mount
	}
	return rider == at
}

// formCrews works out the crews afresh, and where each rider is in the world.
func (r *Replica) formCrews() {
	r.disbandCrews()
	r.pruneRiders()
	for _, k := range r.riders {
		r.measureDepth(k)
	}
	slices.SortStableFunc(r.riders, func(a, b rider) int { return cmp.Compare(a.entity.depth, b.entity.depth) })
	for _, k := range r.riders {
		r.board(k.at)
	}
}

func (r *Replica) disbandCrews() {
	f := &r.frame
	for at := range f.Crewed.All() {
		e := f.Entities[at]
		if e == nil {
			continue
		}
		if e.Stranded {
			r.mark(Ref(at), Reframed|Redecide) // its mount may have come
		}
		e.Seat = Seat{}
	}
	clear(f.Crewed)
	f.Crews = f.Crews[:0]
}

// pruneRiders takes the entities that have been removed, or have got off, out of the list of riders.
func (r *Replica) pruneRiders() {
	still := r.riders[:0]
	for _, k := range r.riders {
		if r.frame.Entities[k.at] != k.entity {
			continue
		}
		k.entity.amongRiders = k.entity.Rides != 0
		if k.entity.amongRiders {
			still = append(still, k)
		}
	}
	clear(r.riders[len(still):])
	r.riders = still
}

// measureDepth counts the mounts under a rider, and strands the rider if one is missing or there are too many.
func (r *Replica) measureDepth(k rider) {
	f := &r.frame
	e := k.entity
	for under := e; under.Rides != 0 && !e.Stranded; e.depth++ {
		at := f.Index[under.Rides]
		leftBehind := f.IsGone(at) && !f.IsGone(k.at)
		if at == 0 || leftBehind || e.depth == pose.MaxDepth {
			e.Stranded = true
			return
		}
		under = f.Entities[at]
	}
}

// board puts a rider in its mount's crew. A mount that is itself a rider must have boarded already.
func (r *Replica) board(at Ref) {
	f := &r.frame
	e := f.Entities[at]
	if e.Stranded {
		r.enlist(at, r.newCrew())
		return
	}
	e.Mount = f.Index[e.Rides]
	if !f.Crewed.Has(int(e.Mount)) {
		r.enlist(e.Mount, r.newCrew())
	}
	r.enlist(at, f.Entities[e.Mount].Crew)
	onMount := pose.Vector(e.Raw.Position, e.Kind.Step)
	r.locate(at, r.ridersFrame(e.Mount).Place(onMount))
}

// ridersFrame returns the frame of reference that a mount gives its riders now.
func (r *Replica) ridersFrame(mount Ref) pose.Frame {
	e := r.frame.Entities[mount]
	drawn := e.Raw.Carried(0)
	if e.Mount == 0 {
		return drawn.Frame(e.Kind.Step)
	}
	return r.ridersFrame(e.Mount).Carry(drawn.Frame(e.Kind.Step))
}

// newCrew adds an empty crew, in the memory of an old one if it can.
func (r *Replica) newCrew() int {
	f := &r.frame
	n := len(f.Crews)
	f.Crews = slices.Grow(f.Crews, 1)[:n+1]
	f.Crews[n] = f.Crews[n][:0]
	return n
}

func (r *Replica) enlist(at Ref, crew int) {
	f := &r.frame
	f.Entities[at].Crew = crew
	f.Crews[crew] = append(f.Crews[crew], at)
	f.Crewed.Add(int(at))
}
