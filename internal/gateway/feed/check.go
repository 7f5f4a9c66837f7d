package feed

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/relevance"
)

// Check returns an error if the feed's slots, sets and holdings disagree with each other or with the frame. It must be
// called between Steps, and takes a pass over the slots.
func (f *Feed) Check() error {
	n := len(f.slots)
	if len(f.refs) != n || len(f.details) != n || len(f.older) != n {
		return errors.New("the slices of slots differ in length")
	}
	inUse := 0
	ownSlots := 0
	for i, s := range f.slots {
		if s.entity == 0 {
			if f.everyTick.Has(i) || f.throttled.Has(i) || f.pending.Has(i) || f.dirty.Has(i) {
				return fmt.Errorf("slot %d is empty, and is in a set of things to send", i)
			}
			continue
		}
		if err := f.checkSlot(i); err != nil {
			return fmt.Errorf("slot %d %w", i, err)
		}
		inUse++
		if s.flags&owned != 0 {
			ownSlots++
		}
	}
	if inUse != f.count || inUse != f.held.Count() {
		return fmt.Errorf("%d slots are in use, %d entities are held, and the count is %d", inUse, f.held.Count(), f.count)
	}
	if ownSlots != len(f.ownSlots) {
		return fmt.Errorf("%d slots have the client's own entities, and %d are listed", ownSlots, len(f.ownSlots))
	}
	for _, at := range f.owns {
		if e := f.config.Frame.Entities[at]; e == nil || e.Owner != f.client {
			return fmt.Errorf("ref %d is listed as the client's own, and is not", at)
		}
	}
	return f.checkBacklog()
}

// checkBacklog follows each line of the backlog.
func (f *Feed) checkBacklog() error {
	b := &f.backlog
	inLines := 0
	left := 0
	for i := range b.waiting.All() {
		line := &b.lines[i]
		if line.left {
			left++
		}
		if f.free.Has(i) || line.left != (f.slots[i].entity == 0) {
			return fmt.Errorf("slot %d has events waiting, and neither an entity nor a leave to come", i)
		}
		for n := line.first; ; n += int64(b.at(n).toNext) {
			if e := b.at(n); e.done || int(e.slot) != i || e.toNext == 0 && n != line.last {
				return fmt.Errorf("the line of slot %d is broken", i)
			}
			inLines++
			if n == line.last {
				break
			}
		}
	}
	bytes := 0
	for _, e := range b.entries[b.head:] {
		bytes += e.size()
		if !e.done {
			inLines--
		}
	}
	if inLines != 0 || left != len(b.leaving) || bytes != b.bytes {
		return errors.New("the backlog's lines, leaves and bytes do not add up")
	}
	return nil
}

// checkSlot checks a slot that is in use. Its error is the rest of a sentence about the slot.
func (f *Feed) checkSlot(i int) error {
	s := f.slots[i]
	switch {
	case f.config.Frame.Entities[s.entity] == nil:
		return errors.New("has an entity that has left the replica")
	case !f.holds(s.entity) || f.slotOf(s.entity) != i || f.refs[i] != s.entity:
		return errors.New("has an entity that is not held there")
	case f.everyTick.Has(i) == f.throttled.Has(i):
		return errors.New("is not in exactly one rate set")
	case !f.isFiledUnder(s.entity, s.interval):
		return errors.New("is not filed under its interval")
	case f.free.Has(i):
		return errors.New("is both in use and free")
	case s.flags&leaving != 0:
		return errors.New("was let go, and has not left")
	case f.baseline(i) > f.config.Frame.Motions[s.entity].Tick:
		return errors.New("has a baseline that is newer than its latest update")
	}
	return nil
}

// isFiledUnder reports whether readByInterval would treat a held entity as having an interval.
func (h *holdings) isFiledUnder(at replica.Ref, interval uint16) bool {
	p := h.pages[at>>6]
	bit := uint64(1) << (at & 63)
	for i, set := range p.byInterval {
		if set&bit != 0 {
			return h.intervals[i] == interval
		}
	}
	return p.irregular&bit != 0 || relevance.Interval(interval) == relevance.Quiet
}
