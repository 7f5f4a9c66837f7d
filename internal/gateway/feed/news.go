package feed

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/relevance"
)

// readNews marks what each held entity's news calls for. It visits those that have news, or if that is most of them,
// those that have not simply moved at full rate.
func (l *Lane) readNews(f *Feed) {
	if len(l.frame.WithNews) == 0 {
		return
	}
	if f.holdsSparsely() {
		l.readBySlot(f)
		return
	}
	var moving int
	for word, held := range f.held {
		moving += bits.OnesCount64(held & l.frame.OnlyMoved[word])
	}
	if exceptions := f.count - moving + f.throttled.Count(); exceptions >= moving {
		l.readByInterval(f)
		return
	}
	l.everyTick = append(l.everyTick[:0], f.everyTick...)
	for i := range f.throttled.All() {
		if l.frame.News[f.slots[i].entity] == replica.Moved {
			l.takeNews(f, i, replica.Moved)
		}
	}
	for word, held := range f.held {
		for todo := held &^ l.frame.OnlyMoved[word]; todo != 0; todo &= todo - 1 {
			at := replica.Ref(word<<6 | bits.TrailingZeros64(todo))
			l.everyTick.Remove(f.slotOf(at))
			l.takeNews(f, f.slotOf(at), l.frame.News[at])
		}
	}
	for word, due := range l.everyTick {
		f.pending[word] |= due
	}
}

// readByInterval passes over the moves that the send rule holds back, 64 at a time.
func (l *Lane) readByInterval(f *Feed) {
	var all [maxIntervals]bitset.Set
	passed := all[:0]
	for i := 0; i < maxIntervals && f.intervals[i] != 0; i++ {
		passed = append(passed, l.passed(f.intervals[i]))
	}
	for word, held := range f.held {
		news := held & l.frame.AnyNews[word]
		if news == 0 {
			continue
		}
		p := f.pages[word]
		due := uint64(0)
		for i, set := range passed {
			due |= p.byInterval[i] & set[word]
		}
		for ; due != 0; due &= due - 1 {
			i := p.slots[bits.TrailingZeros64(due)]
			f.pending[i>>6] |= 1 << (i & 63)
		}
		for todo := news &^ (l.frame.OnlyMoved[word] &^ p.irregular); todo != 0; todo &= todo - 1 {
			bit := bits.TrailingZeros64(todo)
			l.takeNews(f, int(p.slots[bit]), l.frame.News[word<<6|bit])
		}
	}
}

// passedMoves is the entities that have only moved in a Step, and that the send rule passes at one interval.
type passedMoves struct {
	interval uint16
	step     uint64
	passed   bitset.Set
}

// passed returns the passedMoves of an interval. It asks the send rule once in each Step, for all the lane's clients.
func (l *Lane) passed(interval uint16) bitset.Set {
	n := slices.IndexFunc(l.passedMoves, func(v passedMoves) bool { return v.interval == interval })
	if n < 0 {
		n = len(l.passedMoves)
		l.passedMoves = append(l.passedMoves, passedMoves{interval: interval})
	}
	v := &l.passedMoves[n]
	if v.step != l.step {
		v.step = l.step
		v.passed = append(v.passed[:0], l.frame.OnlyMoved...)
		for at := range l.frame.OnlyMoved.All() {
			if !l.sends(&slot{entity: replica.Ref(at), interval: interval}, replica.Moved) {
				v.passed.Remove(at)
			}
		}
	}
	return v.passed
}

// sends applies the send rule to the latest update of the entity in a slot.
func (l *Lane) sends(s *slot, n replica.News) bool {
	m := &l.frame.Motions[s.entity]
	return relevance.Send(
		relevance.Update{Tick: int64(m.Tick), Previous: int64(m.Previous), Phase: m.Phase, Reliable: n&replica.Final != 0},
		relevance.Holder{Interval: l.interval(s), Owner: s.flags&owned != 0, JustEntered: s.flags&justEntered != 0})
}

// takeNews handles one entity's news.
func (l *Lane) takeNews(f *Feed, i int, n replica.News) {
	s := &f.slots[i]
	if n&(replica.Changed|replica.Rerated|replica.Reframed|replica.Gone) != 0 {
		f.dirty.Add(i)
	}
	if n&replica.Reframed != 0 {
		l.reframed = append(l.reframed, i)
	}
	if n&replica.Gone != 0 {
		l.letGo(f, i)
	}
	if n&replica.Changed != 0 && len(f.details[i].rated) > 0 {
		l.syncStreams(f, i, unratedStreams)
	}
	if n&replica.Moved == 0 {
		return
	}
	if l.sends(s, n) {
		f.pending[i>>6] |= 1 << (i & 63)
	}
	if s.flags&justEntered != 0 {
		s.flags &^= justEntered
		f.classify(i)
	}
}
