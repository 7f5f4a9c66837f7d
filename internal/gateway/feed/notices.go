package feed

import (
	"encoding/binary"
	"iter"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// maxNotices limits what waits for one client's next Step.
const maxNotices = 1 << 16

// notice is an event for one client. With no entity, its message is a whole one, such as a command's result.
type notice struct {
	replica.Event
	// after is the number of this Step's public events that come before it.
	after int
}

// Tell queues a whole message, which the feed keeps. It reports false if too much is waiting, and the connection must then be closed.
func (f *Feed) Tell(message []byte) (queued bool) {
	return f.TellEvent(replica.Event{Message: message})
}

// TellEvent is Tell for an entity's event.
func (f *Feed) TellEvent(event replica.Event) (queued bool) {
	if len(f.notices) == maxNotices {
		return false
	}
	f.notices = append(f.notices, notice{Event: event, after: len(f.config.Frame.Events)})
	return true
}

// sendNotices sends this Step's public events and the client's notices, in the order in which the game made them.
func (l *Lane) sendNotices(f *Feed) {
	public := l.frame.Events
	next := 0
	for i := range f.notices {
		n := &f.notices[i]
		for ; next < n.after; next++ {
			l.sendEvent(f, &public[next])
		}
		if n.Entity == 0 {
			l.sendMessage(f, n.Message)
		} else {
			l.sendEvent(f, &n.Event)
		}
	}
	for ; next < len(public); next++ {
		l.sendEvent(f, &public[next])
	}
	clear(f.notices)
	f.notices = f.notices[:0]
}

// sendEvent sends an event after the enters that it speaks of. The changes made with it go first too, unless
// the client is behind, when sending them for every event would stop them from merging.
func (l *Lane) sendEvent(f *Feed, event *replica.Event) {
	if l.frame.News[event.Entity]&replica.Redecide != 0 {
		l.admitNow(f, event.Entity)
	}
	if !l.hears(f, event) {
		return
	}
	l.admitNamed(f, event.Message)
	i := f.slotOf(event.Entity)
	if l.room > 0 {
		l.sync(f, i)
	}
	l.message = protocol.Begin(l.message, protocol.MsgEvent, protocol.Slot(i))
	l.message = append(l.message, event.Message...)
	l.writeAbout(f, i, eventPart, l.message)
}

// sendMessage is sendEvent for a message of no entity. The changes that go first are those of the client's own entities.
func (l *Lane) sendMessage(f *Feed, message []byte) {
	l.admitNamed(f, message)
	for i := 0; l.room > 0 && i < len(f.ownSlots); i++ {
		l.sync(f, f.ownSlots[i])
	}
	l.write(f, message)
}

// admitNamed lets in the entities whose ids are in a message.
func (l *Lane) admitNamed(f *Feed, message []byte) {
	for id := range idsIn(message) {
		if at := l.frame.Index[id]; at != 0 {
			l.admitNow(f, at)
		}
	}
}

// hears reports whether a client gets an entity's event. One Step may cover several ticks, in some of which
// the entity was hidden.
func (l *Lane) hears(f *Feed, event *replica.Event) bool {
	flags := f.flagsOf(event.Entity, hidden)
	switch {
	case flags&owned != 0:
		return true
	case flags&hidden != 0:
		return false
	case event.Traits == l.frame.Entities[event.Entity].Traits:
		return true
	}
	return l.judge(event.Entity, event.Traits) != relevance.Hide
}

// idsIn yields every long varint in a message, and so every entity id in it. A number that is no id does no harm.
func idsIn(message []byte) iter.Seq[wire.EntityID] {
	return func(yield func(wire.EntityID) bool) {
		for i := range message {
			v, n := binary.Uvarint(message[i:])
			if n <= 0 || v>>wire.CountBits == 0 {
				continue
			}
			if !yield(wire.EntityID(v)) {
				return
			}
		}
	}
}
