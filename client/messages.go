package client

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

func (c *Client) readMessages() error {
	for !c.paused() {
		message, err := c.conn.Read()
		if message == nil {
			return err
		}
		r := wire.NewReader(message)
		kind := r.Byte()
		c.readMessage(kind, &r)
		if r.End() != nil {
			return fmt.Errorf("message %d: %w", kind, r.Err())
		}
	}
	return nil
}

func (c *Client) readMessage(kind byte, r *wire.Reader) {
	if c.welcomed == (kind == protocol.MsgWelcome) {
		r.Fail(errors.New("there must be one welcome, before all else"))
		return
	}
	switch kind {
	case protocol.MsgWelcome:
		c.readWelcome(r)
	case protocol.MsgTick:
		c.tick += wire.Tick(r.Uvarint())
	case protocol.MsgClock:
		c.utcTick, c.utc = c.tick, time.UnixMicro(r.Varint()).UTC()
	case protocol.MsgEnter:
		c.readEnter(r)
	case protocol.MsgAvatar:
		c.avatar = throng.ID(r.EntityID())
	case protocol.MsgNotice:
		c.readEvent(nil, r)
	case protocol.MsgCorrection:
		c.readCorrection(r)
	case protocol.MsgPace:
		c.slack = float64(r.Uvarint())
	case protocol.MsgGateways:
		c.readGateways(r)
	case protocol.MsgResult:
		c.readResult(r)
	case protocol.MsgLeave, protocol.MsgFields, protocol.MsgGap, protocol.MsgSpace, protocol.MsgEvent, protocol.MsgChunk:
		c.readAboutSlot(kind, protocol.ReadSlot(r), r)
	default:
		r.Rest() // a later server may say more than this client needs
	}
}

func (c *Client) readWelcome(r *wire.Reader) {
	var w protocol.Welcome
	if err := w.Read(r); err != nil {
		r.Fail(err)
		return
	}
	again := c.Joined()
	c.welcome = w
	c.tick = w.Tick
	c.utcTick = w.Tick
	c.utc = time.UnixMicro(w.UTC).UTC()
	c.pacing = pose.Pacing{Delay: w.InterpolationTicks, MaxExtra: w.SlowUpdateMaxDelayTicks, Slide: (w.TickRate + 3) / 4}
	c.clock = newClock(c.now, w.Tick, w.TickRate, w.InterpolationTicks)
	c.inputsMadeAt = c.now
	c.welcomed = true
	if again {
		c.startAfresh(w.Resumed)
	}
}

func (c *Client) readEnter(r *wire.Reader) {
	var m protocol.Enter
	m.Read(r, c.tick, len(c.welcome.Schema.Kinds))
	if c.at(m.Slot) != nil || c.byID[throng.ID(m.ID)] != nil {
		r.Fail(fmt.Errorf("entity %d, or its slot, is held already", m.ID))
	}
	if r.Err() != nil {
		return
	}
	kind := &c.welcome.Schema.Kinds[m.Kind]
	e := &Entity{
		client: c, id: throng.ID(m.ID), kind: kind, owned: m.Owned, space: throng.Space(m.Space), entered: c.tick,
		track:  pose.NewTrack(&c.pacing, m.Update, m.Gap, c.clock.time()),
		fields: make([][]byte, len(kind.Fields)),
	}
	c.seat(e, m.Mount, r)
	for i, f := range kind.Fields {
		if e.owned || !f.Owner {
			e.fields[i] = bytes.Clone(f.Type.Take(r))
		}
	}
	if r.Err() != nil {
		return
	}
	for len(c.slots) <= int(m.Slot) {
		c.slots = append(c.slots, nil)
	}
	c.slots[m.Slot] = e
	c.byID[e.id] = e
	tell(c, func(h *Hooks) func(*Entity) { return h.OnEnter }, e)
}

func (c *Client) readAboutSlot(kind byte, slot protocol.Slot, r *wire.Reader) {
	e := c.at(slot)
	if e == nil {
		r.Fail(fmt.Errorf("slot %d is empty", slot))
		return
	}
	switch kind {
	case protocol.MsgLeave:
		c.slots[slot] = nil
		delete(c.byID, e.id)
		tell(c, func(h *Hooks) func(*Entity) { return h.OnLeave }, e)
	case protocol.MsgFields:
		c.readFields(e, r)
	case protocol.MsgChunk:
		if i, keyframe := protocol.ReadField(r, len(e.kind.Streams)); r.Err() == nil {
			tell(c, func(h *Hooks) func(Chunk) { return h.OnChunk }, Chunk{e, e.kind.Streams[i].Name, keyframe, bytes.Clone(r.Rest())})
		}
	case protocol.MsgGap:
		e.track.SetGap(protocol.ReadGap(r))
	case protocol.MsgSpace:
		c.readSpace(e, r)
	default:
		c.readEvent(e, r)
	}
}

func (c *Client) readSpace(e *Entity, r *wire.Reader) {
	was := pose.FrameOf(e.track.Latest().Jumps)
	mount := wire.EntityID(0)
	e.space = throng.Space(r.Text())
	e.track.Restart(protocol.ReadUpdate(r, c.tick))
	if r.Len() > 0 {
		mount = r.EntityID()
	}
	c.seat(e, mount, r)
	if p := c.prediction; p != nil && p.avatar == e && pose.FrameOf(e.track.Latest().Jumps) != was {
		p.restart()
	}
}

// seat puts an entity on a mount, which must be held, or on none.
func (c *Client) seat(e *Entity, id wire.EntityID, r *wire.Reader) {
	mount := c.byID[throng.ID(id)]
	// Until its own message comes, the mount may still ride this one.
	for m := mount; m != nil; m = m.mount {
		if m.mount == e {
			m.mount = nil
		}
	}
	e.mount = mount
	if mount == e || mount == nil && id != 0 {
		e.mount = nil
		r.Fail(fmt.Errorf("the mount %d is not held", id))
	}
}

// readFields sets them all before the first callback, which so sees the entity as the server had it.
func (c *Client) readFields(e *Entity, r *wire.Reader) {
	changed := make([]string, 0, 8)
	for r.Len() > 0 {
		i, delta := protocol.ReadField(r, len(e.fields))
		if r.Err() != nil {
			return
		}
		f := &e.kind.Fields[i]
		var value []byte
		if !delta {
			value = bytes.Clone(f.Type.Take(r))
		} else if f.Type.Sort == schema.Map {
			value = f.Type.Patch(e.fields[i], r)
		} else {
			r.Fail(fmt.Errorf("%s is no map, and has no delta", f.Name))
		}
		if r.Err() == nil && !bytes.Equal(value, e.fields[i]) {
			e.fields[i] = value
			changed = append(append(changed, f.Name), f.Was...)
		}
	}
	for _, name := range changed {
		for _, h := range c.hooks {
			if h.OnChange != nil && !c.over() {
				h.OnChange(e, name)
			}
		}
	}
}

func (c *Client) readEvent(e *Entity, r *wire.Reader) {
	events := c.welcome.Schema.Events
	number := r.Below(len(events))
	if r.Err() != nil {
		return
	}
	m := &events[number]
	if data := m.Type.Take(r); r.Err() == nil {
		tell(c, func(h *Hooks) func(Event) { return h.OnEvent }, Event{m.Name, e, int64(c.tick), Payload{c.codecs, m.Name, m.Type, bytes.Clone(data)}})
	}
}
