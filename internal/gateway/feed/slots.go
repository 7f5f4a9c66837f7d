package feed

import (
	"slices"

	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// slotTable is the entities that a client holds. Each is in a slot, whose number is the client's short name for it.
type slotTable struct {
	slots   []slot
	refs    []replica.Ref // each slot's entity again, packed tight for the loop that waits on memory
	details []detail
	holdings
	baselines
	ownSlots []int // those of the client's own entities

	pending bitset.Set // slots with a pose to send
	dirty   bitset.Set // slots that may have a reliable change to send
	engaged bitset.Set // slots that go first when not all fit
	// Every slot in use is in exactly one of these two. See classify.
	everyTick, throttled bitset.Set
	// The client may not have the enter of an unconfirmed slot yet, and would then skip any update.
	unconfirmed, sentUnconfirmed bitset.Set
	free                         bitset.Set // slots that can be given again
	// receipts are the enters and leaves that the client is not yet known to have, in order.
	receipts []receipt
	// nextDirty and nextUrgent are where the turns of the dirty slots go on from.
	nextDirty, nextUrgent int
}

// slot is what each tick needs of a held entity. It is 8 bytes, for there are very many.
type slot struct {
	entity   replica.Ref
	interval uint16
	flags    slotFlags
}

type slotFlags uint8

const (
	// owned says that the entity is the client's own.
	owned slotFlags = 1 << iota
	// justEntered says that the entity has not moved since it entered.
	justEntered
	// beyond says that the entity is far enough past its range for its linger to run.
	beyond
	// leaving says that the entity leaves at the end of this Step.
	leaving
	// hidden says that nothing more may be sent of the entity, but that it has left.
	hidden
	// unwanted says that the entity is held only as long as another of its crew is wanted.
	unwanted
	// pinnedByGame says that the game's filter, or a subscription, pinned the entity when it was last weighed.
	pinnedByGame
)

// detail is the rest of a slot. Most of it is what the client has been told of the entity.
type detail struct {
	version     uint64 // the frame's, when the client was last sent the entity's fields
	beyondSince wire.Tick
	gap         int
	// earlierGap is a longer gap that the entity had, which bears on how the client draws it until earlierGapUntil.
	earlierGap      int
	earlierGapUntil wire.Tick
	space           replica.Space
	mountChanges    uint8
	mount           replica.Ref
	rated           []told // for each field and then each stream, if any is rated
}

// longestGap returns the longest gap that the client has been told to expect lately. Its extra delay wears off slowly.
func (d *detail) longestGap(now wire.Tick) int {
	if now < d.earlierGapUntil {
		return max(d.gap, d.earlierGap)
	}
	return d.gap
}

// receipt is an enter or a leave that is on its way.
type receipt struct {
	written int64 // where it ends in the reliable channel
	slot    protocol.Slot
	leave   bool
	lastUse wire.Tick // of the slot, for a leave
}

// takeSlot returns a slot that is not in use, or −1. It prefers the lowest, since slots that lie close together are cheap to name.
func (t *slotTable) takeSlot() int {
	if i := t.free.Next(0); i >= 0 {
		t.free.Remove(i)
		return i
	}
	if len(t.slots) == protocol.MaxSlots {
		return -1
	}
	t.slots = append(t.slots, slot{})
	t.refs = append(t.refs, 0)
	t.details = append(t.details, detail{})
	t.older = append(t.older, 0)
	t.pending.Grow(len(t.slots))
	t.current.Grow(len(t.slots))
	return len(t.slots) - 1
}

// vacate takes an entity out of its slot. The slot is not free until the client is known to have the leave.
func (t *slotTable) vacate(i int) {
	s := &t.slots[i]
	if s.flags&owned != 0 {
		t.ownSlots = slices.DeleteFunc(t.ownSlots, func(own int) bool { return own == i })
	}
	t.release(s.entity)
	t.pending.Remove(i)
	t.dirty.Remove(i)
	t.engaged.Remove(i)
	t.sentUnconfirmed.Remove(i)
	*s = slot{}
	t.classify(i)
}

// classify files a slot under its rate. It is in everyTick if the send rule would pass its every update.
func (t *slotTable) classify(i int) {
	s := &t.slots[i]
	everyTick := relevance.Interval(s.interval) == relevance.EveryUpdate && s.flags&justEntered == 0
	t.everyTick.Put(i, everyTick)
	t.throttled.Put(i, !everyTick && s.entity != 0)
	if s.entity != 0 {
		t.file(s.entity, s.interval, s.flags&(owned|justEntered) == 0)
	}
}

// setInterval changes how often the client hears of the entity in a slot.
func (t *slotTable) setInterval(i int, interval relevance.Interval) {
	s := &t.slots[i]
	if interval == relevance.Interval(s.interval) {
		return
	}
	// What the client missed while the entity was quiet would otherwise wait for a window that may be long in coming.
	if relevance.Interval(s.interval) == relevance.Quiet {
		t.pending.Add(i)
	}
	s.interval = uint16(interval)
	t.dirty.Add(i)
	t.classify(i)
}

// makeRoom keeps ahead of the table's growth, so that it never allocates while its size only goes up and down a little.
// most is all that there is to hold.
func (t *slotTable) makeRoom(wanted, most int) {
	slots := min(wanted+min(7*wanted, 768), most, protocol.MaxSlots)
	if slots <= cap(t.slots) {
		return
	}
	slots += slots/4 + 64
	more := slots - len(t.slots)
	t.slots = slices.Grow(t.slots, more)
	t.details = slices.Grow(t.details, more)
	t.older = slices.Grow(t.older, more)
	t.refs = slices.Grow(t.refs, more)
	t.spare = t.spare[:0]
	// The sets are read together, so they lie together.
	sets := [...]*bitset.Set{
		&t.current, &t.pending, &t.everyTick, &t.throttled, &t.dirty, &t.free, &t.engaged, &t.unconfirmed, &t.sentUnconfirmed,
	}
	words := cap(t.slots)/64 + 1
	all := make(bitset.Set, len(sets)*words)
	for i, set := range sets {
		*set = append(all[i*words:i*words:(i+1)*words], *set...)
	}
}

// confirm acts on the enters and leaves up to the place in the reliable channel that the client is known to have reached.
func (t *slotTable) confirm(delivered int64) {
	done := 0
	for ; done < len(t.receipts) && t.receipts[done].written <= delivered; done++ {
		r := &t.receipts[done]
		i := int(r.slot)
		if r.leave {
			t.free.Add(i)
			t.trustFrom = r.lastUse
		} else if t.sentUnconfirmed.Has(i) {
			t.pending.Add(i)
		}
		t.unconfirmed.Remove(i)
		t.sentUnconfirmed.Remove(i)
	}
	t.receipts = slices.Delete(t.receipts, 0, done)
}
