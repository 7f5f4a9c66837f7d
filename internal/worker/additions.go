package worker

import (
	"cmp"
	"slices"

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
)

// savedChanges is how far the store is behind a large entity. Its versions are ticks.
type savedChanges struct {
	history delta.History
	// base is the tick of the latest base, or 0 if there is none.
	base wire.Tick
	// pending is the tick of a record that is a base once the saver has written some number of whole checkpoints, or 0.
	pending      wire.Tick
	pendingUntil uint64
	// wholeBytes is the size of the last whole record, and addedBytes that of the additions since. Once they are as large as
	// that record, the next is whole again. So the store reads and writes at most twice what it must.
	wholeBytes, addedBytes int
}

func (e *Entity) savedChanges() *savedChanges {
	if !e.isLarge {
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

// appendData appends the data of an entity's next record, which is whole or an addition.
func (a *archive) appendData(b []byte, e *Entity) []byte {
	s := e.savedChanges()
	if s != nil && a.findAddition(e, s) {
		b = record.AppendAdditionHead(b, s.base, a.change)
		b = a.recorder.appendHead(b, e)
		s.addedBytes += len(b)
		return b
	}
	b = a.recorder.appendEntity(b, e)
	if s == nil && len(b) > savedWholeBytes {
		s = &savedChanges{}
		s.history.Restart(uint64(a.clock.Tick))
		e.enlarge().saved = s
	}
	if s != nil {
		s.wholeBytes = len(b)
		s.addedBytes = 0
	}
	return b
}

// findAddition leaves in a.change what has changed since an entity's base. It reports false if the record should be whole.
func (a *archive) findAddition(e *Entity, s *savedChanges) (found bool) {
	if s.pending != 0 && a.saver.WholesWritten() >= s.pendingUntil {
		s.advance(s.pending)
		s.pending = 0
	}
	if s.base == 0 || s.addedBytes >= s.wholeBytes {
		return false
	}
	a.change, _, found = s.history.Since(a.change[:0], e.kind.Codec.Type, uint64(s.base))
	return found && len(a.change) < s.wholeBytes
}

func (s *savedChanges) advance(base wire.Tick) {
	s.base = max(s.base, base)
	s.history.Forget(uint64(s.base))
}

// noteSealed follows the encoding of an entity's record for a segment.
func (a *archive) noteSealed(e *Entity) {
	if s := e.savedChanges(); s != nil {
		s.advance(a.clock.Tick)
	}
}

// noteLoose follows the encoding of an entity's record for the next whole checkpoint.
func (a *archive) noteLoose(e *Entity) {
	if s := e.savedChanges(); s != nil && s.pending == 0 {
		s.pending = a.clock.Tick
		s.pendingUntil = a.saver.WholesCut() + 1
	}
}

// resaveIfDamaged saves each large entity whole again once the store has found a damaged row, which may have had a base.
func (a *archive) resaveIfDamaged() {
	if a.damages == a.saver.Damages() {
		return
	}
	a.damages = a.saver.Damages()
	for _, e := range slices.SortedFunc(a.population.all(), func(a, b *Entity) int { return cmp.Compare(a.id, b.id) }) {
		if e.savedChanges() != nil {
			e.rare.large.saved = nil
			a.population.touch(e)
		}
	}
}
