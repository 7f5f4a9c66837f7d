package gateway

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// desk is a lane's room for deciding on one client.
type desk struct {
	decider *ranking.Decider
	viewer  ranking.Viewer
	avatar  ref
	// radius is how far the client could hold an entity of a kind that is not seen from afar.
	radius float64
	// seer and seen are what the game's filter is asked about.
	seer, seen filter.Subject

	// candidates are those that await ranking, and pairs says which entity each is.
	candidates []ranking.Candidate
	pairs      []pair
	// weighed are those that a glance has dealt with, and listed the same by ref.
	weighed []ref
	listed  bitset
}

// pair is an entity, and its slot in the present client; −1 if it has none.
type pair struct {
	at   ref
	slot int
}

// known is an entity that a client remembers across Steps, in which its ref may pass to another.
type known struct {
	at ref
	id wire.EntityID
}

// entrant is an entity that is waiting to enter.
type entrant struct {
	known
	ranking.Decision
	distance float64
}

func (c *Client) pair(at ref) pair {
	if c.held.has(int(at)) {
		return pair{at, c.slotOf(at)}
	}
	return pair{at, -1}
}

// describe fills in a candidate as the client stands to it.
func (l *lane) describe(c *Client, who pair, distance float64, candidate *ranking.Candidate) {
	p := &l.places[who.at]
	*candidate = ranking.Candidate{
		ID: uint64(p.id), Distance: distance, Range: p.sight, Class: int(p.class), Priority: p.priority, Held: who.slot >= 0,
	}
	if s := p.standing; s != nil {
		candidate.Party = s.Party
		candidate.Guild = s.Guild
		candidate.InCombat = s.InCombat
	}
	if candidate.Held {
		switch flags := c.slots[who.slot].flags; {
		case flags&owned != 0:
			candidate.Own = true
			return
		case c.displaced || l.news[who.at]&sudden != 0:
			candidate.BeyondFor = math.MaxInt64 // after a jump, nothing lingers
		case flags&beyond != 0:
			candidate.BeyondFor = l.settings.Duration(int64(l.tick - c.details[who.slot].beyondSince))
		}
	}
	if l.config.Filter != nil {
		e := l.entities[who.at]
		candidate.Verdict = l.judge(who.at, e.traits)
		candidate.OwnRange = e.kind.Range
	}
	if candidate.Verdict != relevance.Hide && c.subscribes(p.id) || candidate.Verdict == relevance.Hide && l.bearsOwn(c, who.at) {
		candidate.Verdict = relevance.Pin
		candidate.OwnRange = math.Inf(1)
	}
}

func (l *lane) subject(at ref, traits any) filter.Subject {
	e := l.entities[at]
	p := &l.places[at]
	s := filter.Subject{ID: e.id, Kind: e.kind.Name, Space: p.space.Value(), Owner: e.owner, Position: p.position, Traits: traits}
	if p.standing != nil {
		s.Party = p.standing.Party
		s.Guild = p.standing.Guild
	}
	return s
}

// judge asks the game's filter. A panic hides the entity, since showing it could give a secret away.
func (l *lane) judge(at ref, traits any) (verdict relevance.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			verdict = relevance.Hide
			l.faults["filter panicked"] = l.faults["filter panicked"] + 1
			if l.mistake == nil {
				l.mistake = fmt.Errorf("the game's filter panicked on %s %d: %v\n%s", l.seen.Kind, l.seen.ID, cause, debug.Stack())
			}
		}
	}()
	l.seen = l.subject(at, traits)
	return l.config.Filter.Judge(&l.seer, &l.seen)
}

// weigh decides on an entity, or if that depends on others, lines it up for rank.
func (l *lane) weigh(c *Client, who pair) {
	p := &l.places[who.at]
	distance := c.distance(p)
	if who.slot < 0 && distance > l.radius && distance > p.sight && (l.config.Filter == nil || distance > l.entities[who.at].kind.Range) && !c.subscribes(p.id) {
		return
	}
	candidate := &ranking.Candidate{}
	l.describe(c, who, distance, candidate)
	l.decider.Admit(&l.viewer, candidate)
	switch {
	case candidate.Own, l.news[who.at]&(gone|sudden) == gone && candidate.Holding != ranking.Hidden:
	case candidate.Holding.Holds() && l.decider.Ranks(candidate.Class):
		l.candidates = append(l.candidates, *candidate)
		l.pairs = append(l.pairs, who)
	default:
		l.carryOut(c, who, candidate)
	}
}

// rank decides on those that are lined up, and keeps a short list of the ones that are held or next in line.
// It reports whether that leaves any out.
func (l *lane) rank(c *Client) (cut bool) {
	l.decider.Rank(&l.viewer, l.candidates)
	c.shortlist = c.shortlist[:0]
	l.ranked = l.ranked + uint64(len(l.candidates))
	for i, who := range l.pairs {
		candidate := &l.candidates[i]
		l.carryOut(c, who, candidate)
		if candidate.Holding.Holds() || candidate.Rank != relevance.Unranked {
			c.shortlist = append(c.shortlist, known{who.at, wire.EntityID(candidate.ID)})
		}
	}
	cut = len(c.shortlist) < len(l.candidates)
	l.candidates = l.candidates[:0]
	l.pairs = l.pairs[:0]
	return cut
}

func (l *lane) carryOut(c *Client, who pair, candidate *ranking.Candidate) {
	holds := candidate.Holding.Holds()
	switch {
	case who.slot >= 0 && holds:
		l.keep(c, who.slot, &candidate.Decision)
	case who.slot >= 0 && candidate.Holding != ranking.Hidden && l.crewed.has(int(who.at)):
		l.keep(c, who.slot, &candidate.Decision)
		c.slots[who.slot].flags |= unwanted
	case who.slot >= 0:
		l.letGo(c, who.slot)
		if candidate.Holding == ranking.Hidden {
			c.slots[who.slot].flags |= hidden
		}
	case holds:
		c.waiting = append(c.waiting, entrant{known{who.at, wire.EntityID(candidate.ID)}, candidate.Decision, candidate.Distance})
		c.unsorted = true
	}
}

// keep gives a held entity its interval, and runs its linger.
func (l *lane) keep(c *Client, i int, d *ranking.Decision) {
	s := &c.slots[i]
	s.flags &^= unwanted
	if !d.Beyond {
		s.flags &^= beyond
	} else if s.flags&beyond == 0 {
		s.flags = s.flags | beyond
		c.details[i].beyondSince = l.tick
	}
	c.engaged.put(i, d.Pace.Engaged())
	l.setInterval(c, i, d.Interval)
}

func (l *lane) setInterval(c *Client, i int, interval relevance.Interval) {
	if s := &c.slots[i]; interval != relevance.Interval(s.interval) {
		// What it missed while quiet would otherwise wait for a window that may be long in coming.
		if relevance.Interval(s.interval) == relevance.Quiet {
			c.pending.set(i)
		}
		s.interval = uint16(interval)
		c.dirty.set(i)
		c.classify(i)
	}
}
