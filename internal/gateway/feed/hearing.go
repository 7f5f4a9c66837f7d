package feed

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
)

// This file says which of a Step's events concern a client, and which of those cannot wait.

// cosmeticDropped is the reason under which a cosmetic event is counted, once for each holder in range that does not get it.
const cosmeticDropped = "cosmetic event dropped"

// eventSet puts indexes of the frame's events in order, at a cost that does not depend on how many others there are.
type eventSet struct {
	members bitset.Set
	words   []int // those of members that are not 0
	sorted  []int
}

func (s *eventSet) addEventsOf(frame *replica.Frame, at replica.Ref) {
	for i := range frame.EventsOf(at) {
		if s.members[i>>6] == 0 {
			s.words = append(s.words, i>>6)
		}
		s.members[i>>6] |= 1 << (i & 63)
	}
}

// take empties the set, and returns its members in order. The slice is valid until the next call.
func (s *eventSet) take() []int {
	slices.Sort(s.words)
	s.sorted = s.sorted[:0]
	for _, word := range s.words {
		for rest := s.members[word]; rest != 0; rest &= rest - 1 {
			s.sorted = append(s.sorted, word<<6|bits.TrailingZeros64(rest))
		}
		s.members[word] = 0
	}
	s.words = s.words[:0]
	return s.sorted
}

// eventsToHear returns the indexes, in order, of the public events of the entities that a client holds or may have to let in.
func (l *Lane) eventsToHear(f *Feed) []int {
	frame := l.frame
	l.heard.members.Grow(len(frame.Events))
	words := min(len(f.held), len(frame.Emitters))
	if len(f.slots) < words {
		for _, s := range f.slots {
			if frame.Emitters.Has(int(s.entity)) {
				l.heard.addEventsOf(frame, s.entity)
			}
		}
	} else {
		for word := range words {
			for rest := f.held[word] & frame.Emitters[word]; rest != 0; rest &= rest - 1 {
				l.heard.addEventsOf(frame, replica.Ref(word<<6|bits.TrailingZeros64(rest)))
			}
		}
	}
	// An entity that has just appeared must not lose its first events because its enter has had no room.
	if len(f.waiting) > 0 {
		for _, at := range frame.ToRedecide {
			if frame.Emitters.Has(int(at)) && !f.holds(at) {
				l.heard.addEventsOf(frame, at)
			}
		}
	}
	return l.heard.take()
}

// isUrgent reports whether the entity in a slot is the client's own, or is near, engaged or pinned. Any other is far.
// It goes by where things are now, since a decision may be some ticks old.
func (l *Lane) isUrgent(f *Feed, i int) bool {
	s := &f.slots[i]
	if s.flags&(owned|pinnedByGame) != 0 || f.engaged.Has(i) {
		return true
	}
	p := &l.frame.Places[s.entity]
	distance := f.distance(p)
	if distance <= l.settings.Interest.NearRadius || f.subscribes(p.ID) {
		return true
	}
	candidate := ranking.Candidate{ID: uint64(p.ID)}
	if p.Standing != nil {
		candidate.Party = p.Standing.Party
	}
	return distance <= l.settings.Observer.EngagementRangeCeiling && l.viewer.Pins(&candidate)
}

// entersUrgently is isUrgent for an entity that is waiting to enter.
func (l *Lane) entersUrgently(e *entrant) bool {
	return e.delay() <= l.settings.Interest.NearRadius || e.Pace.Engaged()
}

// notePin keeps the one sort of pin that would take a call of the game's filter to work out again.
func (s *slot) notePin(d *ranking.Decision) {
	s.flags &^= pinnedByGame
	if d.Holding == ranking.PinnedByGame {
		s.flags |= pinnedByGame
	}
}

// takesCosmetic reports whether a client is within a cosmetic event's range, and its link can carry the event at once.
// Such events may fill only half of the reliable queue, so that they crowd out nothing that matters.
func (l *Lane) takesCosmetic(f *Feed, event *replica.Event) bool {
	if f.distance(&l.frame.Places[event.Entity]) > event.Range {
		return false
	}
	fits := f.conn.Unsent()+len(event.Message) <= f.queueLimit()/2
	// What is sent to a client that has gone silent would be repeated until it came, however late.
	listening := f.conn.Silence(l.now) <= 2*connection.KeepAlive
	if fits && listening && f.backlog.isEmpty() {
		return true
	}
	if f.flagsOf(event.Entity, hidden)&hidden == 0 {
		l.cosmeticsDropped++
	}
	return false
}
