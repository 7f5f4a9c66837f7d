package feed

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
)

// admitWaiting lets in those of the waiting entities that there is room for.
func (l *Lane) admitWaiting(f *Feed) {
	f.makeRoom(f.count+len(f.waiting), len(l.frame.Entities))
	if l.room <= 0 {
		return
	}
	began := f.conn.Written()
	for len(f.waiting) > 0 {
		last := len(f.waiting) - 1
		next := &f.waiting[last]
		if f.conn.Written()-began > l.share(f, l.entersUrgently(next)) {
			return
		}
		if l.frame.Has(next.Known) && l.eligible(f, next.At).Holding.Holds() {
			l.enter(f, next.At, &next.Decision)
		}
		f.waiting = f.waiting[:last]
	}
}

// eligible decides on an entity that is not held, as things stand now, but for its rank.
func (l *Lane) eligible(f *Feed, at replica.Ref) ranking.Decision {
	var candidate ranking.Candidate
	if !l.goesUnseen(at) {
		l.describe(f, unheld(at), f.distance(&l.frame.Places[at]), &candidate)
		l.decider.Admit(&l.viewer, &candidate)
	}
	return candidate.Decision
}

// goesUnseen reports whether an entity is gone, and need not enter first. One that came and went within the Step does enter.
func (l *Lane) goesUnseen(at replica.Ref) bool {
	return l.frame.News[at]&(replica.Gone|replica.Sudden) == replica.Gone
}

// admitNow lets in an entity that a notice speaks of, if the client is to hold it, room or no room.
func (l *Lane) admitNow(f *Feed, at replica.Ref) {
	if f.holds(at) {
		return
	}
	decision := l.eligible(f, at)
	if !decision.Holding.Holds() {
		return
	}
	p := &l.frame.Places[at]
	if !l.decider.Ranks(int(p.Class)) {
		l.enter(f, at, &decision)
		return
	}
	// An entity that is ranked enters only if it has won a place already.
	if i := slices.IndexFunc(f.waiting, func(e entrant) bool { return e.ID == p.ID }); i >= 0 {
		l.enter(f, at, &f.waiting[i].Decision)
	}
}

// enter gives an entity a slot and tells the client, unless the client holds it already or cannot have its mount.
func (l *Lane) enter(f *Feed, at replica.Ref, decision *ranking.Decision) {
	if f.holds(at) {
		return
	}
	if drawable := l.enterMount(f, at); !drawable {
		return
	}
	l.finishLeaving(f, l.frame.Places[at].ID)
	i := f.takeSlot()
	if i < 0 {
		l.faults["too many entities held"]++
		return
	}
	l.occupy(f, i, at, decision)
	l.writeEnter(f, i)
	l.syncStreams(f, i, allStreams)
	if l.frame.IsGone(at) {
		l.letGo(f, i)
	}
}

// occupy puts an entity in a slot, as the client will have it once the enter has come.
func (l *Lane) occupy(f *Feed, i int, at replica.Ref, decision *ranking.Decision) {
	e := l.frame.Entities[at]
	p := &l.frame.Places[at]
	s := &f.slots[i]
	*s = slot{entity: at, interval: uint16(decision.Interval), flags: justEntered}
	s.notePin(decision)
	f.refs[i] = at
	f.unconfirmed.Add(i)
	f.older[i] = e.History.Latest().Tick
	f.current.Remove(i)
	if e.Owner == f.client {
		s.flags |= owned
		f.ownSlots = append(f.ownSlots, i)
	}
	if decision.Pace.Engaged() {
		f.engaged.Add(i)
	}
	f.details[i] = detail{
		version: l.frame.Version, gap: l.gap(s), space: p.Space, mountChanges: p.MountChanges, mount: e.Mount,
		rated: appendTold(f.details[i].rated[:0], e),
	}
	f.hold(at, i)
	f.classify(i)
}

func (l *Lane) writeEnter(f *Feed, i int) {
	e := l.frame.Entities[f.slots[i].entity]
	has := &f.details[i]
	m := protocol.Enter{
		Slot: protocol.Slot(i), ID: e.ID, Kind: e.KindNumber, Owned: e.Owner == f.client, Space: has.space.Value(),
		Gap: has.gap, Update: *e.History.Latest(), Mount: e.Rides,
	}
	l.message = m.Append(l.message, l.frame.Tick)
	for n := range e.Fields {
		if m.Owned || !e.Kind.Fields[n].Owner {
			l.message = e.Fields[n].Append(l.message, e.Kind.Fields[n].Type)
		}
	}
	l.writeAbout(f, i, enterPart, l.message)
	f.receipts = append(f.receipts, receipt{written: f.conn.Written(), slot: m.Slot})
}

// letGo has the entity in a slot leave at the end of this Step, after its events.
func (l *Lane) letGo(f *Feed, i int) {
	if s := &f.slots[i]; s.flags&leaving == 0 {
		s.flags |= leaving
		l.leaving = append(l.leaving, i)
	}
}

// leaveAll has the entities that were let go leave, riders before their mounts. A rider that is leaving is not told to have
// got off, so this goes by what the client knows.
func (l *Lane) leaveAll(f *Feed) {
	anyRides := slices.ContainsFunc(l.leaving, func(i int) bool { return f.details[i].mount != 0 })
	if anyRides {
		slices.SortStableFunc(l.leaving, func(a, b int) int { return cmp.Compare(f.toldDepth(b), f.toldDepth(a)) })
	}
	for _, i := range l.leaving {
		l.leave(f, i)
	}
}

func (l *Lane) leave(f *Feed, i int) {
	if l.frame.IsGone(f.slots[i].entity) {
		l.sync(f, i) // its last values may say why it went
	}
	if putOff := l.putOffLeave(f, i); !putOff {
		l.writeLeave(f, i)
	}
	f.vacate(i)
}

func (l *Lane) writeLeave(f *Feed, i int) {
	l.write(f, protocol.Begin(l.message, protocol.MsgLeave, protocol.Slot(i)))
	f.receipts = append(f.receipts, receipt{written: f.conn.Written(), slot: protocol.Slot(i), leave: true, lastUse: l.frame.Tick})
}
