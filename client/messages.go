package client

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// readMessages reads the reliable messages that have arrived.
func (c *Client) readMessages() error {
	for c.canRead() {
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
	isWelcome := kind == protocol.MsgWelcome
	if isWelcome != c.state.awaitsWelcome() {
		r.Fail(errors.New("there must be one welcome, before all else"))
		return
	}
	switch kind {
	case protocol.MsgWelcome:
		c.readWelcome(r)
	case protocol.MsgTick:
		c.tick += wire.Tick(r.Uvarint())
	case protocol.MsgClock:
		c.utcTick = c.tick
		c.utc = time.UnixMicro(r.Varint()).UTC()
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
		r.Rest() // A later server may send messages that this client does not need.
	}
}

func (c *Client) readWelcome(r *wire.Reader) {
	var w protocol.Welcome
	if err := w.Read(r); err != nil {
		r.Fail(err)
		return
	}
	reconnected := c.Reconnecting()
	c.welcome = w
	c.tick = w.Tick
	c.utcTick = w.Tick
	c.utc = time.UnixMicro(w.UTC).UTC()
	c.pacing = pose.Pacing{Delay: w.InterpolationTicks, MaxExtra: w.SlowUpdateMaxDelayTicks, Slide: (w.TickRate + 3) / 4}
	c.clock = newClock(c.now, w.Tick, w.TickRate, w.InterpolationTicks)
	c.inputsMadeAt = c.now
	c.transition(welcomed)
	if reconnected {
		c.startAfresh(w.Resumed)
	}
}

// readEvent reads an event of an entity's, or with a nil entity, one that was sent straight to the client.
func (c *Client) readEvent(e *Entity, r *wire.Reader) {
	events := c.welcome.Schema.Events
	number := r.Below(len(events))
	if r.Err() != nil {
		return
	}
	m := &events[number]
	data := m.Type.Take(r)
	if r.Err() != nil {
		return
	}
	payload := Payload{codecs: c.codecs, name: m.Name, layout: m.Type, data: bytes.Clone(data)}
	event := Event{Name: m.Name, Entity: e, Tick: int64(c.tick), Payload: payload}
	callHooks(c, func(h *Hooks) func(Event) { return h.OnEvent }, event)
}
