package feed

import (
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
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

// TellEvent is Tell for an entity's event. Cosmetic events have a limit of their own, beyond which they are only dropped.
func (f *Feed) TellEvent(event replica.Event) (queued bool) {
	switch {
	case !event.IsCosmetic():
		if len(f.notices)-f.cosmeticNotices == maxNotices {
			return false
		}
	case f.cosmeticNotices == maxNotices:
		f.config.Faults[cosmeticDropped]++
		return true
	default:
		f.cosmeticNotices++
	}
	f.notices = append(f.notices, notice{Event: event, after: len(f.config.Frame.Events)})
	return true
}

func (f *Feed) forgetNotices() {
	clear(f.notices)
	f.notices = f.notices[:0]
	f.cosmeticNotices = 0
}

// sendNotices sends this Step's public events and the client's notices, in the order in which the game made them. Far
// events that there is no room for join the backlog instead, and what is in the backlog already goes last.
func (l *Lane) sendNotices(f *Feed) {
	hadBacklog := !f.backlog.isEmpty()
	if !hadBacklog && len(f.notices) == 0 && len(l.frame.Events) == 0 {
		return
	}
	// Far events get as much as fields and enters have just had, so that one large field that keeps changing cannot starve them.
	allowance := max(l.room, f.conn.Written()-l.began)
	if l.room <= 0 {
		allowance = 0
	}
	l.farUntil = f.conn.Written() + allowance

	notices := f.notices
	for _, i := range l.eventsToHear(f) {
		for ; len(notices) > 0 && notices[0].after <= i; notices = notices[1:] {
			l.sendNotice(f, &notices[0].Event)
		}
		l.sendEvent(f, l.frame.Events[i], false)
	}
	for i := range notices {
		l.sendNotice(f, &notices[i].Event)
	}
	f.forgetNotices()

	if hadBacklog {
		l.promote(f)
		l.drain(f, allowance)
	}
	l.countFaults(cosmeticDropped, l.cosmeticsDropped)
	l.cosmeticsDropped = 0
}

func (l *Lane) sendNotice(f *Feed, event *replica.Event) {
	l.named = l.named[:0]
	for at := range l.frame.NamedIn(event.Message) {
		l.named = append(l.named, at)
	}
	event.Named = l.named
	if event.Entity == 0 {
		l.sendMessage(f, event)
	} else {
		l.sendEvent(f, event, true)
	}
}

// sendEvent sends an event after the enters that it speaks of. The changes made with it go first too, unless
// the client is behind, when sending them for every event would stop them from merging. addressed says that the event is
// for this client alone.
func (l *Lane) sendEvent(f *Feed, event *replica.Event, addressed bool) {
	if event.IsCosmetic() && !l.takesCosmetic(f, event) {
		return
	}
	if l.frame.News[event.Entity]&replica.Redecide != 0 {
		l.admitNow(f, event.Entity)
	}
	if !l.hears(f, event) {
		return
	}
	l.admitNamed(f, event)
	i := f.slotOf(event.Entity)
	if keepsUp := f.backlog.isEmpty() && f.conn.Written() < l.farUntil; !keepsUp {
		if !addressed && !event.IsCosmetic() && !l.isUrgent(f, i) {
			l.putOff(f, i, event)
			return
		}
		l.flush(f, i)
	}
	if l.room > 0 {
		l.sync(f, i)
	}
	l.writeAbout(f, i, eventPart, l.eventMessage(i, event))
}

// eventMessage returns the message of an event of the entity in a slot. It is valid until the next message is made.
func (l *Lane) eventMessage(slot int, event *replica.Event) []byte {
	l.message = protocol.Begin(l.message, protocol.MsgEvent, protocol.Slot(slot))
	l.message = append(l.message, event.Message...)
	return l.message
}

// sendMessage is sendEvent for a message of no entity. The changes that go first are those of the client's own entities.
func (l *Lane) sendMessage(f *Feed, event *replica.Event) {
	l.admitNamed(f, event)
	for i := 0; l.room > 0 && i < len(f.ownSlots); i++ {
		l.sync(f, f.ownSlots[i])
	}
	l.write(f, event.Message)
}

// admitNamed lets in the entities whose ids are in an event.
func (l *Lane) admitNamed(f *Feed, event *replica.Event) {
	for _, at := range event.Named {
		l.admitNow(f, at)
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
