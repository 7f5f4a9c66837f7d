package feed

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/relevance"
)

// A client holds all of a crew or none of it, but for the members that are hidden from it.

// bearsOwn reports whether one of a client's own entities rides an entity, which then cannot be hidden from the client.
func (l *Lane) bearsOwn(f *Feed, at replica.Ref) bool {
	if !l.frame.Crewed.Has(int(at)) {
		return false
	}
	return slices.ContainsFunc(f.owns, func(own replica.Ref) bool { return l.frame.Bears(at, own) })
}

// enterMount lets in what an entity rides, and reports whether the client can then draw the entity.
func (l *Lane) enterMount(f *Feed, rider replica.Ref) (drawable bool) {
	if !l.frame.Crewed.Has(int(rider)) {
		return true
	}
	e := l.frame.Entities[rider]
	if e.Mount == 0 {
		return !e.Stranded
	}
	l.enterWithCrew(f, e.Mount)
	return f.flagsOf(e.Mount, hidden)&hidden == 0
}

// enterWithCrew lets in an entity that the client may want only for its crew's sake.
func (l *Lane) enterWithCrew(f *Feed, at replica.Ref) {
	if f.holds(at) || l.frame.IsGone(at) {
		return
	}
	decision := l.eligible(f, at)
	if decision.Holding == ranking.Hidden {
		return
	}
	l.enter(f, at, &decision)
	if !decision.Holding.Holds() && f.holds(at) {
		f.slots[f.slotOf(at)].flags |= unwanted
	}
}

// flagsOf returns the flags of an entity's slot, or ifUnheld if it has no slot.
func (t *slotTable) flagsOf(at replica.Ref, ifUnheld slotFlags) slotFlags {
	if !t.holds(at) {
		return ifUnheld
	}
	return t.slots[t.slotOf(at)].flags
}

// keepCrews applies to each crew what has been decided of its members one by one.
func (l *Lane) keepCrews(f *Feed) {
	frame := l.frame
	if len(frame.Crews) == 0 {
		return
	}
	l.heldCrews = l.heldCrews[:0]
	for word := range min(len(f.held), len(frame.Crewed)) {
		for todo := f.held[word] & frame.Crewed[word]; todo != 0; todo &= todo - 1 {
			at := word<<6 | bits.TrailingZeros64(todo)
			l.heldCrews = append(l.heldCrews, frame.Entities[at].Crew)
		}
	}
	slices.Sort(l.heldCrews)
	for _, crew := range slices.Compact(l.heldCrews) {
		l.keepCrew(f, frame.Crews[crew])
		l.paceMounts(f, frame.Crews[crew])
	}
}

// keepCrew lets in the whole of a crew if any member is wanted, and otherwise lets go of it.
func (l *Lane) keepCrew(f *Feed, members []replica.Ref) {
	wanted := slices.ContainsFunc(members, func(at replica.Ref) bool { return f.flagsOf(at, leaving)&(unwanted|leaving) == 0 })
	for _, at := range members {
		e := l.frame.Entities[at]
		mountStays := e.Mount == 0 || f.flagsOf(e.Mount, leaving)&leaving == 0
		switch {
		case wanted && !e.Stranded && mountStays:
			l.enterWithCrew(f, at)
		case f.flagsOf(at, leaving)&leaving != 0:
		case e.Owner != f.client:
			l.letGo(f, f.slotOf(at))
		case e.Stranded && f.losesToldMount(f.slotOf(at)):
			// Even the client's own entity cannot be drawn with no mount. It enters again once it can be.
			l.letGo(f, f.slotOf(at))
			f.gained = append(f.gained, at)
		}
	}
}

// losesToldMount reports whether any mount that the client has under the entity in a slot is about to leave.
func (t *slotTable) losesToldMount(i int) bool {
	for range t.toldDepth(i) {
		i = t.slotOf(t.details[i].mount)
		if t.slots[i].flags&leaving != 0 {
			return true
		}
	}
	return false
}

// paceMounts sends each mount as often as its riders, since a rider moves no more smoothly than its mount does.
func (l *Lane) paceMounts(f *Feed, members []replica.Ref) {
	for _, at := range slices.Backward(members) {
		mount := l.frame.Entities[at].Mount
		if mount == 0 || !f.holds(at) || !f.holds(mount) {
			continue
		}
		ofRider := relevance.Interval(f.slots[f.slotOf(at)].interval)
		ofMount := relevance.Interval(f.slots[f.slotOf(mount)].interval)
		if ofRider != relevance.Quiet && (ofMount == relevance.Quiet || ofRider < ofMount) {
			f.setInterval(f.slotOf(mount), ofRider)
		}
	}
}

// toldDepth returns how many mounts the client has under the entity in a slot.
func (t *slotTable) toldDepth(i int) (depth int) {
	for ; depth <= pose.MaxDepth; depth++ {
		mount := t.details[i].mount
		if mount == 0 || !t.holds(mount) {
			break
		}
		i = t.slotOf(mount)
	}
	return depth
}
