package feed

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// This file puts one entity to the decider, and carries out the decision.

// pair is an entity, and its slot in the client that is being decided on. The slot is −1 if it has none.
type pair struct {
	at   replica.Ref
	slot int
}

func unheld(at replica.Ref) pair { return pair{at: at, slot: -1} }

func (f *Feed) pair(at replica.Ref) pair {
	if f.holds(at) {
		return pair{at: at, slot: f.slotOf(at)}
	}
	return unheld(at)
}

// describe fills in a candidate as the client stands to it.
func (l *Lane) describe(f *Feed, who pair, distance float64, candidate *ranking.Candidate) {
	p := &l.frame.Places[who.at]
	*candidate = ranking.Candidate{
		ID: uint64(p.ID), Distance: distance, Range: p.Range, Class: int(p.Class), Priority: p.Priority, Held: who.slot >= 0,
	}
	if s := p.Standing; s != nil {
		candidate.Party = s.Party
		candidate.Guild = s.Guild
		candidate.InCombat = s.InCombat
	}
	if candidate.Held {
		flags := f.slots[who.slot].flags
		switch {
		case flags&owned != 0:
			candidate.Own = true
			return
		case f.displaced || l.frame.News[who.at]&replica.Sudden != 0:
			candidate.BeyondFor = math.MaxInt64 // after a jump, nothing lingers
		case flags&beyond != 0:
			candidate.BeyondFor = l.settings.Duration(int64(l.frame.Tick - f.details[who.slot].beyondSince))
		}
	}
	if l.filter != nil {
		e := l.frame.Entities[who.at]
		candidate.Verdict = l.judge(who.at, e.Traits)
		candidate.OwnRange = e.Kind.Range
	}
	// A subscription does not beat the filter, but a mount under one of the client's own entities does.
	var pinned bool
	if candidate.Verdict == relevance.Hide {
		pinned = l.bearsOwn(f, who.at)
	} else {
		pinned = f.subscribes(p.ID)
	}
	if pinned {
		candidate.Verdict = relevance.Pin
		candidate.OwnRange = math.Inf(1)
	}
}

// subject describes an entity to the game's filter.
func (l *Lane) subject(at replica.Ref, traits any) filter.Subject {
	e := l.frame.Entities[at]
	p := &l.frame.Places[at]
	s := filter.Subject{ID: e.ID, Kind: e.Kind.Name, Space: p.Space.Value(), Owner: e.Owner, Position: p.Position, Traits: traits}
	if p.Standing != nil {
		s.Party = p.Standing.Party
		s.Guild = p.Standing.Guild
	}
	return s
}

// judge asks the game's filter. A panic hides the entity, since showing it could give a secret away.
func (l *Lane) judge(at replica.Ref, traits any) (verdict relevance.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			verdict = relevance.Hide
			l.faults["filter panicked"]++
			if l.filterPanic == nil {
				l.filterPanic = fmt.Errorf("the game's filter panicked on %s %d: %v\n%s", l.seen.Kind, l.seen.ID, cause, debug.Stack())
			}
		}
	}()
	l.seen = l.subject(at, traits)
	return l.filter.Judge(&l.seer, &l.seen)
}

// weigh decides on an entity. If the decision depends on others, it lines the entity up for rank instead.
func (l *Lane) weigh(f *Feed, who pair) {
	p := &l.frame.Places[who.at]
	distance := f.distance(p)
	if who.slot < 0 && distance > l.radius && distance > p.Range {
		filterCouldPin := l.filter != nil && distance <= l.frame.Entities[who.at].Kind.Range
		if !filterCouldPin && !f.subscribes(p.ID) {
			return
		}
	}
	candidate := &ranking.Candidate{}
	l.describe(f, who, distance, candidate)
	l.decider.Admit(&l.viewer, candidate)
	switch {
	case candidate.Own:
	case l.goesUnseen(who.at) && candidate.Holding != ranking.Hidden:
		// Its news lets it go.
	case candidate.Holding.Holds() && l.decider.Ranks(candidate.Class):
		l.candidates = append(l.candidates, *candidate)
		l.pairs = append(l.pairs, who)
		l.decider.Offer(l.candidates, len(l.candidates)-1)
	default:
		l.carryOut(f, who, candidate)
	}
}

// rank decides on the entities that are lined up, and keeps a short list of the ones that are held or next in line.
// It reports whether the list leaves any out.
func (l *Lane) rank(f *Feed) (leftSomeOut bool) {
	l.decider.Finish(&l.viewer, l.candidates)
	l.totals.Ranked += uint64(len(l.candidates))
	f.shortlist = f.shortlist[:0]
	for i, who := range l.pairs {
		candidate := &l.candidates[i]
		l.carryOut(f, who, candidate)
		if candidate.Holding.Holds() || candidate.Rank != relevance.Unranked {
			f.shortlist = append(f.shortlist, replica.Known{At: who.at, ID: wire.EntityID(candidate.ID)})
		}
	}
	leftSomeOut = len(f.shortlist) < len(l.candidates)
	l.candidates = l.candidates[:0]
	l.pairs = l.pairs[:0]
	return leftSomeOut
}

// carryOut keeps an entity, lets it go, or has it wait to enter.
func (l *Lane) carryOut(f *Feed, who pair, candidate *ranking.Candidate) {
	wanted := candidate.Holding.Holds()
	if who.slot < 0 {
		if wanted {
			known := replica.Known{At: who.at, ID: wire.EntityID(candidate.ID)}
			f.waiting = append(f.waiting, entrant{Known: known, Decision: candidate.Decision, distance: candidate.Distance})
			f.unsorted = true
		}
		return
	}
	switch {
	case wanted:
		l.keep(f, who.slot, &candidate.Decision)
	case candidate.Holding == ranking.Hidden:
		l.letGo(f, who.slot)
		f.slots[who.slot].flags |= hidden
	case l.frame.Crewed.Has(int(who.at)):
		l.keep(f, who.slot, &candidate.Decision)
		f.slots[who.slot].flags |= unwanted
	default:
		l.letGo(f, who.slot)
	}
}

// keep gives a held entity its interval, and runs its linger.
func (l *Lane) keep(f *Feed, i int, d *ranking.Decision) {
	s := &f.slots[i]
	s.flags &^= unwanted
	if !d.Beyond {
		s.flags &^= beyond
	} else if s.flags&beyond == 0 {
		s.flags |= beyond
		f.details[i].beyondSince = l.frame.Tick
	}
	s.notePin(d)
	f.engaged.Put(i, d.Pace.Engaged())
	f.setInterval(i, d.Interval)
}
