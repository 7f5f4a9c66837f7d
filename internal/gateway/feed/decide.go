package feed

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// This file says when a client is decided on, and which entities are weighed then.

const (
	// eagerSteps is for how many Steps a displaced client is decided on in full, so that its new cells can arrive.
	eagerSteps = 4
	// manyToRedecide is the number of spawns, teleports and the like near a client beyond which a full decision is cheaper.
	manyToRedecide = 512
)

// deciding is a lane's working state while it decides on one client.
type deciding struct {
	decider  *ranking.Decider
	avatar   replica.Ref
	standing stream.Standing // the avatar's
	viewer   ranking.Viewer
	// radius is how far away the client could hold an entity of a kind that is not seen from afar.
	radius float64
	// seer and seen are what the game's filter is asked about.
	seer, seen filter.Subject

	// candidates await ranking, and pairs says which entity each is.
	candidates []ranking.Candidate
	pairs      []pair
	// weighed lists the entities that weighOnce has dealt with, and isWeighed is the same as a set.
	weighed   []replica.Ref
	isWeighed bitset.Set

	changes
	search
}

// entrant is an entity that is waiting to enter.
type entrant struct {
	replica.Known
	ranking.Decision
	distance float64
}

// delay orders entrants: pinned entities have the least, and then the nearest.
func (e *entrant) delay() float64 {
	if e.Holding.Pinned() {
		return -1
	}
	return e.distance
}

// nextTurn returns the tick of the client's next full decision. It spreads the clients over the ticks between two.
func (f *Feed) nextTurn(now wire.Tick, s *settings.Settings) wire.Tick {
	every := wire.Tick(s.Observer.RescheduleTicks)
	offset := wire.Tick(f.client % (1 << wire.CountBits))
	return now + every - (now+offset)%every
}

// decide decides what a client should hold: in full when that is due, and otherwise only where something has changed.
func (l *Lane) decide(f *Feed) {
	standingChanged := l.standing != f.lastStanding
	f.lastStanding = l.standing
	if l.frame.News[l.avatar]&replica.Sudden != 0 {
		f.displaced = true
	}
	if f.displaced {
		f.eagerStepsLeft = eagerSteps
	}
	l.listChanges(f)
	heldChanged := l.spendReserve(f)
	if l.fullDecisionDue(f) {
		f.nextFullDecision = f.nextTurn(l.frame.Tick, l.settings)
		f.eagerStepsLeft = max(0, f.eagerStepsLeft-1)
		l.decideInFull(f)
		l.chooseCells(f)
		f.decided = lastDecision{foci: append(f.decided.foci[:0], f.foci...), tick: l.frame.Tick}
	} else if standingChanged || l.changeCount() > 0 || !l.frame.Passing.IsEmpty() {
		l.decideChanged(f, standingChanged, heldChanged)
	}
	f.displaced = false
	if f.unsorted {
		f.unsorted = false
		slices.SortFunc(f.waiting, func(a, b entrant) int { return cmp.Or(cmp.Compare(b.delay(), a.delay()), cmp.Compare(b.ID, a.ID)) })
	}
}

// spendReserve counts the ranked entities that the client holds and that must be decided on again, since each may drop off
// its short list. It reports whether there are any.
func (l *Lane) spendReserve(f *Feed) bool {
	before := f.reserve
	for _, at := range l.changedHeld {
		if l.decider.Ranks(int(l.frame.Places[at].Class)) {
			f.reserve--
		}
	}
	return f.reserve < before
}

func (l *Lane) fullDecisionDue(f *Feed) bool {
	scheduled := f.eagerStepsLeft > 0 || l.frame.Tick >= f.nextFullDecision
	avatarChanged := l.frame.News[l.avatar]&replica.Redecide != 0
	tooMuchChanged := f.reserve < 0 || l.tooManyChanges()
	return scheduled || avatarChanged || tooMuchChanged || l.hasOutrunDecision(f)
}

// decideInFull weighs every entity that the client holds or subscribes to, and all that it could come to hold.
func (l *Lane) decideInFull(f *Feed) {
	f.waiting = f.waiting[:0]
	l.decider.Begin()
	l.weighHeld(f)
	l.cells = l.appendCells(l.cells[:0], f, l.radius)
	for _, cell := range l.cells {
		l.weighOthers(f, l.frame.Members[cell])
	}
	for _, id := range f.subscriptions {
		if at := l.frame.Index[id]; at != 0 && !f.holds(at) {
			l.weighOnce(f, at)
		}
	}
	passedOver := l.searchRanked(f)
	leftSomeOut := l.rank(f)
	l.forgetWeighed()
	f.reserve = math.MaxInt
	if leftSomeOut || passedOver {
		f.reserve = ranking.RunnersUp
	}
	f.bars = f.bars[:0]
	for class := range l.schema.Classes {
		f.bars = append(f.bars, l.decider.Bar(class))
	}
}

// weighHeld has a short way through the commonest decision: an entity that nothing ranks or filters is still in range,
// and in the same tier.
func (l *Lane) weighHeld(f *Feed) {
	var from Focus
	if len(f.foci) == 1 && l.filter == nil {
		from = f.foci[0]
	}
	places := l.frame.Places
	for i, s := range f.slots {
		p := &places[s.entity]
		if p.Space == from.Space && s.flags&(beyond|unwanted) == 0 && !l.decider.Ranks(int(p.Class)) {
			distance := p.Position.Distance(from.At)
			if distance <= p.Range && l.decider.Tier(p.Priority, distance) == relevance.Interval(s.interval) {
				continue
			}
		}
		if s.entity != 0 {
			l.weigh(f, pair{at: s.entity, slot: i})
		}
	}
}

// weighOthers weighs those of a cell's members that the client does not hold. It passes quickly over those that are far
// from a client's only focus.
func (l *Lane) weighOthers(f *Feed, members []replica.Ref) {
	weighsAll := len(f.foci) > 1 || l.filter != nil
	places := l.frame.Places
	for _, at := range members {
		if f.holds(at) {
			continue
		}
		p := &places[at]
		if f.subscribes(p.ID) {
			continue
		}
		d := p.Position.Sub(f.foci[0].At)
		if weighsAll || p.Range > l.radius || d.Dot(d) <= (l.radius+1)*(l.radius+1) {
			l.weigh(f, unheld(at))
		}
	}
}

// decideChanged weighs the entities that must be decided on at once, and the client's new pins. Any that are ranked are ranked
// against its short list alone, so that one spawn or death in a crowd does not cost every client a full decision.
func (l *Lane) decideChanged(f *Feed, standingChanged, heldChanged bool) {
	l.decider.Begin()
	for _, at := range l.changedHeld {
		l.weighOnce(f, at)
	}
	for _, at := range l.changedOthers {
		l.weighOnce(f, at)
	}
	l.weighPassing(f)
	if standingChanged {
		l.weighOnce(f, l.frame.Index[wire.EntityID(l.viewer.Target)])
		for _, id := range l.viewer.Attackers {
			l.weighOnce(f, l.frame.Index[wire.EntityID(id)])
		}
	}
	if standingChanged || heldChanged || l.anyClearsBar(f) {
		l.rankShortlist(f)
	}
	l.forgetWeighed()
}

func (l *Lane) forgetWeighed() {
	for _, at := range l.weighed {
		l.isWeighed.Remove(int(at))
	}
	l.weighed = l.weighed[:0]
	l.candidates = l.candidates[:0]
	l.pairs = l.pairs[:0]
}

// anyClearsBar reports whether any candidate could get on the client's short list.
func (l *Lane) anyClearsBar(f *Feed) bool {
	for i := range l.candidates {
		candidate := &l.candidates[i]
		if candidate.Holding.Pinned() || len(f.bars) == 0 || candidate.Score >= f.bars[candidate.Class] {
			return true
		}
	}
	return false
}

// rankShortlist ranks the candidates together with the client's short list.
func (l *Lane) rankShortlist(f *Feed) {
	f.waiting = slices.DeleteFunc(f.waiting, func(e entrant) bool { return l.decider.Ranks(int(l.frame.Places[e.At].Class)) })
	for _, k := range f.shortlist {
		if l.frame.Has(k) {
			l.weighOnce(f, k.At)
		}
	}
	l.rank(f)
}

func (l *Lane) weighOnce(f *Feed, at replica.Ref) {
	if at == 0 || l.isWeighed.Has(int(at)) {
		return
	}
	l.isWeighed.Add(int(at))
	l.weighed = append(l.weighed, at)
	l.weigh(f, f.pair(at))
}
