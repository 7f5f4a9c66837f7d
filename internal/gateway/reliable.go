package gateway

import (
	"encoding/binary"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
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
	if c.toldTick != l.tick {
		var buf [1 + binary.MaxVarintLen64]byte
		c.conn.Write(binary.AppendUvarint(append(buf[:0], protocol.MsgTick), uint64(l.tick-c.toldTick)))
		c.toldTick = l.tick
	}
	c.conn.Write(message)
}

// allowance returns the place in the reliable channel up to which things that can wait may be written.
// Keeping that queue short is what lets a newer value replace an older one.
func (c *Client) allowance() int64 {
	const ahead = 50 * time.Millisecond
	room := max(connection.MaxPacket, int(float64(c.conn.Rate())*ahead.Seconds()))
	return c.conn.Written() + int64(room-c.conn.Unsent())
}

// catchUp sends the changes that there is room for, going round the slots so that none starves.
// It leaves half of the room to enters, if any wait.
func (l *lane) catchUp(c *Client) {
	if expected := c.toldClock.UTC.Add(l.settings.Duration(int64(l.tick - c.toldClock.Tick))); l.utc.Sub(expected).Abs() > clockDrift {
		c.toldClock = stream.Tick{Tick: l.tick, UTC: l.utc}
		l.write(c, binary.AppendVarint(append(l.message[:0], protocol.MsgClock), l.utc.UnixMicro()))
	}
	until := c.allowance()
	if len(c.waiting) > 0 {
		until = (until + c.conn.Written()) / 2
	}
	for _, i := range c.own {
		if c.conn.Written() < until {
			l.sync(c, i)
		}
	}
	for c.conn.Written() < until {
		i := c.dirty.next(c.nextDirty)
		if i < 0 {
			if i = c.dirty.next(0); i < 0 {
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
	s, told, slot := &c.slots[i], &c.details[i], protocol.Slot(i)
	// One that is leaving does not say where to.
	if s.flags&leaving == 0 {
		if in := l.places[s.entity].space; in != told.space {
			told.space = in
			l.write(c, wire.AppendBlob(protocol.Begin(l.message, protocol.MsgSpace, slot), in.Value()))
		}
		if gap := l.gap(s); gap != told.gap {
			told.gap = gap
			l.write(c, binary.AppendUvarint(protocol.Begin(l.message, protocol.MsgGap, slot), uint64(gap)))
		}
	}
	e := l.entities[s.entity]
	l.message = protocol.Begin(l.message, protocol.MsgFields, slot)
	empty := len(l.message)
	for n := range e.fields {
		switch f := &e.fields[n]; {
		case f.version <= told.version || e.kind.Fields[n].Owner && s.flags&owned == 0:
		case f.delta != nil && f.before <= told.version && len(f.delta) < len(f.value):
			l.message = protocol.AppendField(l.message, n, true, f.delta)
		default:
			l.message = protocol.AppendField(l.message, n, false, f.value)
		}
	}
	if told.version = l.version; len(l.message) > empty {
		l.write(c, l.message)
	}
}

// notify sends this Step's events and results, in the order in which the game made them.
func (l *lane) notify(c *Client) {
	admitted := false
	deliver := func(n *notice) {
		if n.entity != 0 && !c.held.has(int(n.entity)) && l.news[n.entity]&sudden == 0 {
			return
		}
		if !admitted {
			l.admitSudden(c)
			admitted = true
		}
		if n.entity == 0 {
			// A reply should find the changes that its command made.
			for _, i := range c.own {
				l.sync(c, i)
			}
			l.write(c, n.message)
		} else if slot, held := c.slotOf[n.entity]; held {
			l.sync(c, int(slot))
			l.message = append(protocol.Begin(l.message, protocol.MsgEvent, slot), n.message...)
			l.write(c, l.message)
		}
	}
	next := 0
	for i := range c.notices {
		for ; next < c.notices[i].after; next++ {
			deliver(&l.events[next])
		}
		deliver(&c.notices[i])
	}
	for ; next < len(l.events); next++ {
		deliver(&l.events[next])
	}
	clear(c.notices)
	c.notices = c.notices[:0]
}
