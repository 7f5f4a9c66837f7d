package gateway

import (
	"encoding/binary"
	"iter"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

const (
	// maxUndelivered is how far behind a client may fall, in bytes, before it is dropped. Only events can
	// take it there: values are merged and enters wait.
	maxUndelivered = 2 << 20
	// maxNotices limits what waits for one client's next Step.
	maxNotices = 1 << 16
	// clockDrift is how wrong a client's idea of a tick's time may become.
	clockDrift = 5 * time.Millisecond
)

// notice is an event of an entity, or with no entity, a whole message.
type notice struct {
	entity  ref
	traits  any // the entity's, when it was emitted
	message []byte
	// after is the number of this Step's public events that come before a notice for one client.
	after int
}

func (g *Gateway) tell(to wire.ClientID, n notice) {
	switch c := g.byID[to]; {
	case c == nil:
	case len(c.notices) == maxNotices:
		c.fellBehind()
	default:
		n.after = len(g.events)
		c.notices = append(c.notices, n)
	}
}

func (c *Client) fellBehind() {
	c.close("too far behind", "too far behind: events come faster than this connection carries them")
}

// write queues a reliable message, as part of the present tick.
func (l *lane) write(c *Client, message []byte) {
	if c.conn.Undelivered() > maxUndelivered {
		c.fellBehind()
		return
	}
	// A chunk needs no tick, and is often all that there is to say.
	if c.toldTick != l.tick && message[0] != protocol.MsgChunk {
		var buf [1 + binary.MaxVarintLen64]byte
		c.conn.Write(binary.AppendUvarint(append(buf[:0], protocol.MsgTick), uint64(l.tick-c.toldTick)))
		c.toldTick = l.tick
	}
	c.conn.Write(message)
}

// writeAbout is write for a message about one part of the entity in a slot.
func (l *lane) writeAbout(c *Client, slot, part int, message []byte) {
	l.count(c, slot, part, 8*(len(message)+1))
	l.write(c, message)
}

// room returns the bytes that may be queued of things that can wait. Keeping that queue short is what
// lets a newer value replace an older one.
func (c *Client) room() int64 {
	const ahead = 50 * time.Millisecond
	return int64(max(connection.MaxPacket, int(float64(c.conn.Rate())*ahead.Seconds())) - c.conn.Unsent())
}

// catchUp sends the changes that there is room for: the avatar's, and then the others in turn. While
// there is any room, each of those and the enters get at least one, so that none starves another.
func (l *lane) catchUp(c *Client) {
	if expected := c.toldClock.UTC.Add(l.settings.Duration(int64(l.tick - c.toldClock.Tick))); l.utc.Sub(expected).Abs() > clockDrift {
		c.toldClock = stream.Tick{Tick: l.tick, UTC: l.utc}
		l.write(c, binary.AppendVarint(append(l.message[:0], protocol.MsgClock), l.utc.UnixMicro()))
	}
	if l.room <= 0 {
		return
	}
	for i, advice := range c.advice {
		if len(advice) > 0 {
			l.write(c, advice)
			c.advice[i] = advice[:0]
		}
	}
	if len(c.own) > 0 {
		l.sync(c, c.own[0])
	}
	for until := c.conn.Written() + l.room/2; c.conn.Written() <= until; {
		i := c.dirty.next(c.nextDirty)
		if i < 0 {
			i = c.dirty.next(0)
			if i < 0 {
				return
			}
		}
		l.sync(c, i)
		c.nextDirty = i + 1
	}
}

// gap returns the most ticks that a client should expect between an entity's updates.
func (l *lane) gap(s *slot) int {
	interval := relevance.Interval(s.interval)
	if interval == relevance.Quiet {
		return 0
	}
	betweenSends := (l.settings.TickRate - 1) / l.sendRate()
	return relevance.Gap(interval, int(l.places[s.entity].updateInterval)) + betweenSends
}

// sync sends whatever differs between an entity and what the client has been told of it, if it is dirty.
func (l *lane) sync(c *Client, i int) {
	if !c.dirty.has(i) {
		return
	}
	c.dirty.clear(i)
	if c.slots[i].flags&hidden != 0 {
		return
	}
	// One that is leaving does not say where to.
	if c.slots[i].flags&leaving == 0 {
		l.syncFrame(c, i) // which may move the slots, as a mount enters
		s, has, slot := &c.slots[i], &c.details[i], protocol.Slot(i)
		if gap := l.gap(s); gap != has.gap {
			// A client's extra delay changes by a quarter of the time that passes.
			has.earlierGap = has.longestGap(l.tick)
			has.earlierGapUntil = l.tick + wire.Tick(4*l.settings.SlowUpdateMaxDelayTicks+l.settings.TickRate)
			has.gap = gap
			l.writeAbout(c, i, enterPart, binary.AppendUvarint(protocol.Begin(l.message, protocol.MsgGap, slot), uint64(gap)))
		}
	}
	l.syncFields(c, i)
	l.syncStreams(c, i, true)
}

func (l *lane) syncFrame(c *Client, i int) {
	at := c.slots[i].entity
	p := &l.places[at]
	e := l.entities[at]
	if has := &c.details[i]; p.space == has.space && p.frame == has.frame || !l.enterMount(c, at) {
		return
	}
	c.details[i].space = p.space
	c.details[i].frame = p.frame
	c.details[i].mount = e.mount
	l.message = wire.AppendBlob(protocol.Begin(l.message, protocol.MsgSpace, protocol.Slot(i)), p.space.Value())
	l.writeAbout(c, i, enterPart, protocol.AppendMount(protocol.AppendUpdate(l.message, e.history.Latest(), l.tick), e.rides))
}

func (l *lane) syncFields(c *Client, i int) {
	s := &c.slots[i]
	has := &c.details[i]
	e := l.entities[s.entity]
	l.message = protocol.Begin(l.message, protocol.MsgFields, protocol.Slot(i))
	empty := len(l.message)
	counted := -1
	for n := range e.fields {
		f := &e.fields[n]
		described := &e.kind.Fields[n]
		version := has.version
		if described.Delivery == schema.Rated {
			version = has.rated[n].version
			if !l.due(s, &f.rating, f.changedAt, &has.rated[n]) {
				continue
			}
			has.rated[n] = told{version: f.version, tick: f.changedAt}
		}
		before := len(l.message)
		switch {
		case f.version <= version || described.Owner && s.flags&owned == 0:
		case f.delta != nil && f.before <= version && len(f.delta) < len(f.value):
			l.message = protocol.AppendField(l.message, n, true, f.delta)
		default:
			l.message = protocol.AppendField(l.message, n, false, f.value)
		}
		if len(l.message) > before {
			// The first field bears the message's own bytes.
			l.count(c, i, firstFieldPart+n, 8*(len(l.message)-counted))
			counted = len(l.message)
		}
	}
	has.version = l.version
	if len(l.message) > empty {
		l.write(c, l.message)
	}
}

// notify sends this Step's events and results, in the order in which the game made them.
func (l *lane) notify(c *Client) {
	next := 0
	for i := range c.notices {
		for ; next < c.notices[i].after; next++ {
			l.deliver(c, &l.events[next])
		}
		l.deliver(c, &c.notices[i])
	}
	for ; next < len(l.events); next++ {
		l.deliver(c, &l.events[next])
	}
	clear(c.notices)
	c.notices = c.notices[:0]
}

// deliver sends a notice after the enters that it speaks of. The changes made with it go first too, unless
// the client is behind, when sending them for every event would stop them from merging.
func (l *lane) deliver(c *Client, n *notice) {
	if n.entity != 0 && l.news[n.entity]&stirred != 0 {
		l.admitNow(c, n.entity)
	}
	if n.entity != 0 && !l.hears(c, n) {
		return
	}
	for id := range idsIn(n.message) {
		if at := l.index[id]; at != 0 {
			l.admitNow(c, at)
		}
	}
	if n.entity == 0 {
		for i := 0; l.room > 0 && i < len(c.own); i++ {
			l.sync(c, c.own[i])
		}
		l.write(c, n.message)
		return
	}
	slot := c.slotOf(n.entity)
	if l.room > 0 {
		l.sync(c, slot)
	}
	l.message = append(protocol.Begin(l.message, protocol.MsgEvent, protocol.Slot(slot)), n.message...)
	l.writeAbout(c, slot, eventPart, l.message)
}

// hears reports whether a client gets an entity's event. One Step may cover several ticks, in some of which
// the entity was hidden.
func (l *lane) hears(c *Client, n *notice) bool {
	if !c.held.has(int(n.entity)) {
		return false
	}
	flags := c.slots[c.slotOf(n.entity)].flags
	return flags&owned != 0 || flags&hidden == 0 && (n.traits == l.entities[n.entity].traits || l.judge(n.entity, n.traits) != relevance.Hide)
}

// idsIn yields every long varint in a message, and so every entity id in it. One that is no id does no harm.
func idsIn(message []byte) iter.Seq[wire.EntityID] {
	return func(yield func(wire.EntityID) bool) {
		for i := range message {
			if v, n := binary.Uvarint(message[i:]); n > 0 && v>>wire.CountBits != 0 && !yield(wire.EntityID(v)) {
				return
			}
		}
	}
}
