package feed

import (
	"time"

	"github.com/throng/throng/internal/gateway/bitset"
)

// starvedAfter is how long something may wait for a client's budget before that is counted. It is also how often that is looked for.
const starvedAfter = time.Second

// hunger is the slots whose poses, and those whose fields, have been waiting without a break since some time.
type hunger struct {
	since         time.Duration
	poses, fields bitset.Set
}

// countStarved follows a client's packets. Once in each starvedAfter, it counts the entities that have had something waiting
// for all of that time. So a client that gets all that is due costs nothing in between.
func (l *Lane) countStarved(f *Feed) {
	h := &f.hunger
	h.poses = keepCommon(h.poses, f.pending)
	h.fields = keepCommon(h.fields, f.dirty)
	if l.now-h.since < starvedAfter {
		return
	}
	l.countFaults("pose starved", h.poses.Count())
	l.countFaults("fields starved", h.fields.Count())
	l.countFaults("events starved", l.starvedLines(f))
	h.since = l.now
	h.poses = copyMembers(h.poses, f.pending)
	h.fields = copyMembers(h.fields, f.dirty)
}

// starvedLines returns how many entities have an event in the backlog that is older than starvedAfter.
func (l *Lane) starvedLines(f *Feed) (n int) {
	b := &f.backlog
	for i := range b.waiting.All() {
		event := b.at(b.lines[i].first).event
		if event != nil && l.settings.Duration(int64(l.frame.Tick-event.Tick)) > starvedAfter {
			n++
		}
	}
	return n
}

// countFaults leaves a reason out of the faults until it has happened.
func (l *Lane) countFaults(reason string, n int) {
	if n > 0 {
		l.faults[reason] += uint64(n)
	}
}

// keepCommon takes from a set what another lacks. The other must be at least as long.
func keepCommon(set, other bitset.Set) bitset.Set {
	for word := range set {
		set[word] &= other[word]
	}
	return withoutEmptyEnd(set)
}

// copyMembers copies a set into a buffer, which is not touched if the set is empty.
func copyMembers(buffer, set bitset.Set) bitset.Set {
	return append(buffer[:0], withoutEmptyEnd(set)...)
}

func withoutEmptyEnd(set bitset.Set) bitset.Set {
	for len(set) > 0 && set[len(set)-1] == 0 {
		set = set[:len(set)-1]
	}
	return set
}
