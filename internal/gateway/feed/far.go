package feed

import (
	"math"
	"time"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// The reliable channel is one ordered stream, so whatever is written to it holds up all that follows. This file keeps
// far events out of it until there is room, and then writes them in each entity's order.

const (
	// promoteEvery is the number of Steps between two searches of a backlog for entities that have become urgent.
	promoteEvery = 4
	// fieldsFirstFor is how long an event may have waited, and still have its entity's changes sent ahead of it.
	fieldsFirstFor = 250 * time.Millisecond
)

// putOff adds an event of the entity in a slot to the backlog. Any entity that it names, and that has just spawned,
// then stays on the client until the event has gone.
func (l *Lane) putOff(f *Feed, i int, event *replica.Event) {
	if f.tooFarBehind() {
		l.fellBehind = true
		return
	}
	b := &f.backlog
	number := b.end()
	b.add(l.frame.Entities[event.Entity], entry{event: event, slot: protocol.Slot(i)})
	for _, at := range event.Named {
		if l.frame.News[at]&replica.Sudden != 0 && f.holds(at) {
			b.add(l.frame.Entities[at], entry{toNamer: int32(b.end() - number), slot: protocol.Slot(f.slotOf(at))})
		}
	}
}

// putOffLeave reports whether an entity's leave must wait for its events. A rider's cannot, since its mount may leave next.
func (l *Lane) putOffLeave(f *Feed, i int) bool {
	if !f.backlog.waiting.Has(i) {
		return false
	}
	if f.slots[i].flags&hidden != 0 || f.details[i].mount != 0 || l.isUrgent(f, i) {
		l.flush(f, i)
		return false
	}
	f.backlog.noteLeft(i)
	return true
}

// finishLeaving sends the events and the leave that an entity still has waiting, so that it can enter again.
func (l *Lane) finishLeaving(f *Feed, id wire.EntityID) {
	if i, waits := f.backlog.leaving[id]; waits {
		l.flush(f, i)
	}
}

// promote sends the waiting events of the entities that have become urgent.
func (l *Lane) promote(f *Feed) {
	if (l.step+uint64(f.client))%promoteEvery != 0 {
		return
	}
	for i := range f.backlog.waiting.All() {
		if !f.backlog.lines[i].left && l.isUrgent(f, i) {
			l.flush(f, i)
		}
	}
}

// drain sends about some bytes of the oldest events.
func (l *Lane) drain(f *Feed, allowance int64) {
	b := &f.backlog
	until := f.conn.Written() + allowance
	freshFrom := l.frame.Tick - wire.Tick(l.settings.Ticks(fieldsFirstFor))
	for b.trim(); !b.isEmpty() && f.conn.Written() < until; b.trim() {
		e := *b.at(b.oldest())
		if e.event != nil && e.event.Tick >= freshFrom {
			l.sync(f, int(e.slot))
		}
		l.flushUpTo(f, int(e.slot), b.oldest())
	}
}

// flush sends all of a slot's waiting events, room or no room.
func (l *Lane) flush(f *Feed, i int) { l.flushUpTo(f, i, math.MaxInt64) }

// flushUpTo sends a slot's waiting events as far as the entry with a number, and then its leave if that is next.
// The events of an entity that has been hidden meanwhile are thrown away.
func (l *Lane) flushUpTo(f *Feed, i int, last int64) {
	b := &f.backlog
	if !b.waiting.Has(i) {
		return
	}
	line := &b.lines[i]
	secret := l.hidesLine(f, i)
	for b.waiting.Has(i) && line.first <= last {
		number := line.first
		e := b.take(i)
		namer := number - int64(e.toNamer)
		switch {
		case e.event == nil:
			if !secret && namer >= b.oldest() && !b.at(namer).done {
				l.flushUpTo(f, int(b.at(namer).slot), namer)
			}
		case secret:
			l.faults["waiting event hidden"]++
		default:
			message := l.eventMessage(i, e.event)
			l.countEntity(f, line.id, line.kind, eventPart, 8*(len(message)+1))
			l.write(f, message)
		}
	}
	if line.left && !b.waiting.Has(i) {
		line.left = false
		delete(b.leaving, line.id)
		l.writeLeave(f, i)
	}
}

// hidesLine reports whether the entity that a slot's waiting events belong to is now hidden from the client.
func (l *Lane) hidesLine(f *Feed, i int) bool {
	line := &f.backlog.lines[i]
	if !line.left {
		return f.slots[i].flags&hidden != 0
	}
	if l.filter == nil {
		return false
	}
	at := l.frame.Index[line.id]
	return at != 0 && l.judge(at, l.frame.Entities[at].Traits) == relevance.Hide
}
