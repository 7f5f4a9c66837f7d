package gateway

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/relevance"
)

// sortNews readies the sets that every client reads.
func (r *replica) sortNews() {
	clear(r.anyNews)
	clear(r.onlyMoved)
	r.anyNews.grow(len(r.news))
	r.onlyMoved.grow(len(r.news))
	for _, at := range r.newsworthy {
		r.anyNews.set(int(at))
		if r.news[at] == moved {
			r.onlyMoved.set(int(at))
		}
	}
}

// readNews marks what each held entity's news calls for. It visits those that have news, or if that is most of them,
// those that have not simply moved at full rate.
func (l *lane) readNews(c *Client) {
	if len(l.newsworthy) == 0 {
		return
	}
	var moving int
	for word, held := range c.held {
		moving += bits.OnesCount64(held & l.onlyMoved[word])
	}
	if exceptions := c.count - moving + c.sluggish.count(); exceptions >= moving {
		l.readByInterval(c)
		return
	}
	l.brisk = append(l.brisk[:0], c.brisk...)
	for i := range c.sluggish.all() {
		if l.news[c.slots[i].entity] == moved {
			l.takeNews(c, i, moved)
		}
	}
	for word, held := range c.held {
		for todo := held &^ l.onlyMoved[word]; todo != 0; todo &= todo - 1 {
			at := ref(word<<6 | bits.TrailingZeros64(todo))
			l.brisk.clear(c.slotOf(at))
			l.takeNews(c, c.slotOf(at), l.news[at])
		}
	}
	for word, due := range l.brisk {
		c.pending[word] |= due
	}
}

// readByInterval passes over the moves that the send rule holds back, 64 at a time.
func (l *lane) readByInterval(c *Client) {
	var all [shelves]bitset
	passed := all[:0]
	for i := 0; i < shelves && c.intervals[i] != 0; i++ {
		passed = append(passed, l.passed(c.intervals[i]))
	}
	for word, held := range c.held {
		news := held & l.anyNews[word]
		if news == 0 {
			continue
		}
		p := c.pages[word]
		due := uint64(0)
		for i, set := range passed {
			due |= p.byInterval[i] & set[word]
		}
		for ; due != 0; due &= due - 1 {
			i := p.slots[bits.TrailingZeros64(due)]
			c.pending[i>>6] |= 1 << (i & 63)
		}
		for todo := news &^ (l.onlyMoved[word] &^ p.irregular); todo != 0; todo &= todo - 1 {
			bit := bits.TrailingZeros64(todo)
			l.takeNews(c, int(p.slots[bit]), l.news[word<<6|bit])
		}
	}
}

// verdicts is the entities that have only moved in a Step, and that the send rule passes at one interval.
type verdicts struct {
	interval uint16
	step     uint64
	passed   bitset
}

func (l *lane) passed(interval uint16) bitset {
	n := slices.IndexFunc(l.verdicts, func(v verdicts) bool { return v.interval == interval })
	if n < 0 {
		n = len(l.verdicts)
		l.verdicts = append(l.verdicts, verdicts{interval: interval})
	}
	v := &l.verdicts[n]
	if v.step != l.steps {
		v.step = l.steps
		v.passed = append(v.passed[:0], l.onlyMoved...)
		for at := range l.onlyMoved.all() {
			if !l.sends(&slot{entity: ref(at), interval: interval}, moved) {
				v.passed.clear(at)
			}
		}
	}
	return v.passed
}

func (l *lane) sends(s *slot, n news) bool {
	m := &l.motions[s.entity]
	return relevance.Send(
		relevance.Update{Tick: int64(m.tick), Previous: int64(m.previous), Phase: m.phase, Reliable: n&final != 0},
		relevance.Holder{Interval: l.interval(s), Owner: s.flags&owned != 0, JustEntered: s.flags&justEntered != 0})
}

// takeNews handles one entity's news.
func (l *lane) takeNews(c *Client, i int, n news) {
	s := &c.slots[i]
	if n&(changed|rerated|respaced|gone) != 0 {
		c.dirty.set(i)
	}
	if n&respaced != 0 {
		l.reframed = append(l.reframed, i)
	}
	if n&gone != 0 {
		l.letGo(c, i)
	}
	if n&changed != 0 && len(c.details[i].rated) > 0 {
		l.syncStreams(c, i, false)
	}
	if n&moved == 0 {
		return
	}
	if l.sends(s, n) {
		c.pending[i>>6] |= 1 << (i & 63)
	}
	if s.flags&justEntered != 0 {
		s.flags &^= justEntered
		c.classify(i)
	}
}

// classify files a slot as brisk if the send rule would pass its every update.
func (v *view) classify(i int) {
	s := &v.slots[i]
	brisk := relevance.Interval(s.interval) == relevance.EveryUpdate && s.flags&justEntered == 0
	v.brisk.put(i, brisk)
	v.sluggish.put(i, !brisk && s.entity != 0)
	if s.entity != 0 {
		v.file(s.entity, s.interval, s.flags&(owned|justEntered) == 0)
	}
}
