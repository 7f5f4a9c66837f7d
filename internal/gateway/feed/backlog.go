package feed

import (
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

const (
	// minEntrySize is the least that an entry counts for, so that a limit on the backlog's bytes also limits its entries.
	minEntrySize = 16
	// keptEntries is the most entries that an empty backlog keeps the memory of.
	keptEntries = 1024
)

// backlog is the far events that wait for room in one client's reliable channel, oldest first. Entries are numbered
// as they come. Those of one slot are linked in a line, so that they can be taken ahead of the others.
type backlog struct {
	// entries[head:] are in use, and base is the number of entries[0].
	entries []entry
	head    int
	base    int64
	// bytes is the sum of the sizes of the entries that are in use.
	bytes int

	lines   []line     // by slot
	waiting bitset.Set // the slots that have a line
	// leaving has the slots of the entities that are no longer held, and whose leaves follow their lines.
	leaving map[wire.EntityID]int
}

// entry is an event, which all clients share. An entry with no event keeps an entity from leaving before an event that names it.
type entry struct {
	event *replica.Event
	// toNext is how much later the next entry of the line is, and toNamer how much earlier the event that names the entity is.
	toNext, toNamer int32
	slot            protocol.Slot
	// done says that the entry has been taken from its line.
	done bool
}

// line is the numbers of a slot's first and last entries, and what must be known of its entity even after that has gone.
type line struct {
	first, last int64
	id          wire.EntityID
	kind        int
	left        bool
}

func (e *entry) size() int {
	if e.event == nil {
		return minEntrySize
	}
	return max(minEntrySize, len(e.event.Message))
}

func (b *backlog) isEmpty() bool { return b.head == len(b.entries) }

// oldest returns the number of the first entry that is in use, and end the number that the next entry will have.
func (b *backlog) oldest() int64 { return b.base + int64(b.head) }
func (b *backlog) end() int64    { return b.base + int64(len(b.entries)) }

func (b *backlog) at(number int64) *entry { return &b.entries[number-b.base] }

// add puts an entry at the end of the backlog, and of its entity's line.
func (b *backlog) add(of *replica.Entity, e entry) {
	slot := int(e.slot)
	number := b.end()
	if b.waiting.Has(slot) {
		line := &b.lines[slot]
		b.at(line.last).toNext = int32(number - line.last)
		line.last = number
	} else {
		b.lines = append(b.lines, make([]line, max(0, slot+1-len(b.lines)))...)
		b.lines[slot] = line{first: number, last: number, id: of.ID, kind: of.KindNumber}
		b.waiting.Add(slot)
	}
	b.entries = append(b.entries, e)
	b.bytes += e.size()
}

// take removes the first entry of a slot's line, and returns it as it was.
func (b *backlog) take(slot int) entry {
	line := &b.lines[slot]
	e := b.at(line.first)
	taken := *e
	e.event = nil
	e.done = true
	b.bytes -= taken.size() - e.size()
	line.first += int64(e.toNext)
	if e.toNext == 0 {
		b.waiting.Remove(slot)
	}
	return taken
}

// trim forgets the entries at the front that are done.
func (b *backlog) trim() {
	for ; !b.isEmpty() && b.entries[b.head].done; b.head++ {
		b.bytes -= minEntrySize
	}
	if b.head <= len(b.entries)/2 {
		return
	}
	kept := copy(b.entries, b.entries[b.head:])
	clear(b.entries[kept:])
	b.entries = b.entries[:kept]
	b.base += int64(b.head)
	b.head = 0
	if kept == 0 && cap(b.entries) > keptEntries {
		b.entries = nil
	}
}

// noteLeft says that a slot's entity is no longer held.
func (b *backlog) noteLeft(slot int) {
	if b.leaving == nil {
		b.leaving = map[wire.EntityID]int{}
	}
	b.lines[slot].left = true
	b.leaving[b.lines[slot].id] = slot
}
