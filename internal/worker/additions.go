package worker

import (
	"cmp"
	"slices"
	"time"

	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// This file is the part of the archive that saves a large entity by what has changed in it.
//
// Such a record is an addition to a base: an earlier record that is sure to be in the store whenever the addition is. A record in
// a segment is a base at once, since a worker's segments reach the store in order. Any other record is a base once it is durable.

const (
	// savedWholeBytes is the size up to which an entity's record is always whole.
	savedWholeBytes = 1 << 10
	// leastHistory is the least room for the changes that wait to be saved.
	leastHistory = 8 << 10
	// longestSeries is how long after a whole record the next may be an addition. One damaged row costs all the additions that follow it.
	longestSeries = 5 * time.Minute
)

// savedChanges is how far the store is behind a large entity. Its versions are ticks.
type savedChanges struct {
	history delta.History
	// answers are those that the entity has given since its base, and answeredAt the tick of each.
	answers    []record.Answer
	answeredAt []wire.Tick
	// base is the tick of the latest base, or 0 if there is none.
	base wire.Tick
	// pending is the tick of a record that is a base once the saver has written some number of whole checkpoints, or 0.
	pending      wire.Tick
	pendingUntil uint64
	// wholeBytes is the size of the last whole record, and addedBytes that of the additions since. Once they are as large as
	// that record, the next is whole again. So the store reads and writes at most twice what it must.
	wholeBytes, addedBytes int
	wholeAt                wire.Tick
	// looseUntil is like pendingUntil, for a whole record. An addition in a segment could reach the store first, and the whole record would then not count.
	looseUntil uint64
}

func (e *Entity) savedChanges() *savedChanges {
	if !e.isLarge() {
		return nil
	}
	return e.rare.large.saved
}

// noteCommit keeps the change to a large entity's carried fields for its next record.
func (a *archive) noteCommit(e *Entity, change delta.Change) {
	if s := e.savedChanges(); s != nil && change.Form != delta.Same {
		s.history.Add(e.kind.Codec.Type, uint64(a.clock.Tick), change, max(leastHistory, 2*s.wholeBytes))
	}
}

// noteAnswer keeps a large entity's new answer for its next record.
func (a *archive) noteAnswer(e *Entity, answer record.Answer) {
	if s := e.savedChanges(); s != nil {
		s.answers = append(s.answers, answer)
		s.answeredAt = append(s.answeredAt, a.clock.Tick)
	}
}

// saveWholeNext follows a change that no addition can tell of.
func (a *archive) saveWholeNext(e *Entity) {
	if e.isLarge() {
		e.rare.large.saved = nil
	}
}

// route is the way by which a record reaches the store.
type route uint8

const (
	inSegment route = iota
	// loose is in the next whole checkpoint.
	loose
)

// appendData appends the data of an entity's next record, which is whole or an addition.
func (a *archive) appendData(b []byte, e *Entity, by route) []byte {
	if s := e.savedChanges(); s != nil && a.findAddition(e, s, by) {
		b = a.appendAddition(b, e, s)
	} else {
		b = a.appendWhole(b, e, by)
	}
	switch s := e.savedChanges(); {
	case s == nil:
	case by == inSegment:
		s.advance(a.clock.Tick)
	case s.pending == 0:
		s.pending = a.clock.Tick
		s.pendingUntil = a.saver.WholesCut() + 1
	}
	return b
}

func (a *archive) appendAddition(b []byte, e *Entity, s *savedChanges) []byte {
	addition := record.Addition{Base: s.base, Delta: a.change}
	if len(s.answers) > 0 {
		addition.Answers = record.AppendAnswers(nil, s.answers)
	}
	b = a.recorder.appendHead(addition.Append(b), e)
	s.addedBytes += len(b)
	return b
}

func (a *archive) appendWhole(b []byte, e *Entity, by route) []byte {
	b = a.recorder.appendEntity(b, e)
	s := e.savedChanges()
	if s == nil && len(b) <= savedWholeBytes {
		return b
	}
	if s == nil {
		s = &savedChanges{}
		s.history.Restart(uint64(a.clock.Tick))
		e.enlarge().saved = s
	}
	s.wholeBytes = len(b)
	s.addedBytes = 0
	s.wholeAt = a.clock.Tick
	s.looseUntil = 0
	if by == loose {
		s.looseUntil = a.saver.WholesCut() + 1
	}
	return b
}

// findAddition leaves in a.change what has changed since an entity's base. It reports false if the record should be whole.
func (a *archive) findAddition(e *Entity, s *savedChanges, by route) (found bool) {
	if s.pending != 0 && a.saver.WholesWritten() >= s.pendingUntil {
		s.advance(s.pending)
		s.pending = 0
	}
	seriesIsFull := s.addedBytes >= s.wholeBytes || a.clock.Tick-s.wholeAt >= a.clock.Ticks(longestSeries)
	wouldOvertake := by == inSegment && a.saver.WholesWritten() < s.looseUntil
	if s.base == 0 || seriesIsFull || wouldOvertake {
		return false
	}
	a.change, _, found = s.history.Since(a.change[:0], e.kind.Codec.Type, uint64(s.base))
	return found && len(a.change) < s.wholeBytes
}

func (s *savedChanges) advance(base wire.Tick) {
	s.base = max(s.base, base)
	s.history.Forget(uint64(s.base))
	saved, _ := slices.BinarySearch(s.answeredAt, s.base+1)
	s.answers = slices.Delete(s.answers, 0, saved)
	s.answeredAt = slices.Delete(s.answeredAt, 0, saved)
}

// resaveIfDamaged saves each large entity whole again once the store has found a damaged row, which may have had a base.
func (a *archive) resaveIfDamaged() {
	if a.damages == a.saver.Damages() {
		return
	}
	a.damages = a.saver.Damages()
	for _, e := range slices.SortedFunc(a.population.all(), func(a, b *Entity) int { return cmp.Compare(a.id, b.id) }) {
		if e.savedChanges() != nil {
			a.saveWholeNext(e)
			a.population.touch(e)
		}
	}
}
