package client

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// Entities yields the entities that the client holds.
func (c *Client) Entities() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, e := range c.slots {
			if e != nil && !yield(e) {
				return
			}
		}
	}
}

// Len returns the number of entities that the client holds.
func (c *Client) Len() int { return len(c.byID) }

// Entity returns the held entity with an id, or nil.
func (c *Client) Entity(id throng.ID) *Entity { return c.byID[id] }

// Avatar returns the entity that takes the client's input, or nil.
func (c *Client) Avatar() *Entity { return c.byID[c.avatar] }

// inSlot returns the entity that is held in a slot, or nil.
func (c *Client) inSlot(slot protocol.Slot) *Entity {
	if int(slot) < len(c.slots) {
		return c.slots[slot]
	}
	return nil
}

func (c *Client) readEnter(r *wire.Reader) {
	var m protocol.Enter
	m.Read(r, c.tick, len(c.welcome.Schema.Kinds))
	if c.inSlot(m.Slot) != nil || c.byID[throng.ID(m.ID)] != nil {
		r.Fail(fmt.Errorf("entity %d, or its slot, is held already", m.ID))
	}
	if r.Err() != nil {
		return
	}
	kind := &c.welcome.Schema.Kinds[m.Kind]
	e := &Entity{
		client:  c,
		id:      throng.ID(m.ID),
		kind:    kind,
		owned:   m.Owned,
		space:   throng.Space(m.Space),
		entered: c.tick,
		track:   pose.NewTrack(&c.pacing, m.Update, m.Gap, c.clock.time()),
		fields:  make([]delta.Value, len(kind.Fields)),
	}
	c.seat(e, m.Mount, r)
	for i, f := range kind.Fields {
		if e.gets(i) {
			e.fields[i].Set(f.Type.Take(r))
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
	callHooks(c, func(h *Hooks) func(*Entity) { return h.OnEnter }, e)
}

// readAboutSlot reads a message about an entity that the client holds.
func (c *Client) readAboutSlot(kind byte, slot protocol.Slot, r *wire.Reader) {
	e := c.inSlot(slot)
	if e == nil {
		r.Fail(fmt.Errorf("slot %d is empty", slot))
		return
	}
	switch kind {
	case protocol.MsgLeave:
		c.slots[slot] = nil
		delete(c.byID, e.id)
		callHooks(c, func(h *Hooks) func(*Entity) { return h.OnLeave }, e)
	case protocol.MsgFields:
		c.readFields(e, r)
	case protocol.MsgChunk:
		c.readChunk(e, r)
	case protocol.MsgGap:
		e.track.SetGap(protocol.ReadGap(r))
	case protocol.MsgSpace:
		c.readSpace(e, r)
	default:
		c.readEvent(e, r)
	}
}

func (c *Client) readChunk(e *Entity, r *wire.Reader) {
	i, keyframe := protocol.ReadField(r, len(e.kind.Streams))
	if r.Err() != nil {
		return
	}
	chunk := Chunk{Entity: e, Stream: e.kind.Streams[i].Name, Keyframe: keyframe, Data: bytes.Clone(r.Rest())}
	callHooks(c, func(h *Hooks) func(Chunk) { return h.OnChunk }, chunk)
}

// readSpace reads that an entity has changed its space or its mount.
func (c *Client) readSpace(e *Entity, r *wire.Reader) {
	oldFrame := pose.FrameOf(e.track.Latest().Jumps)
	e.space = throng.Space(r.Text())
	e.track.Restart(protocol.ReadUpdate(r, c.tick))
	var mount wire.EntityID
	if r.Len() > 0 {
		mount = r.EntityID()
	}
	c.seat(e, mount, r)
	if e.isPredicted() && pose.FrameOf(e.track.Latest().Jumps) != oldFrame {
		c.prediction.restart()
	}
}

// readFields sets every changed field before the first callback, so that callbacks see the entity as the server had it.
func (c *Client) readFields(e *Entity, r *wire.Reader) {
	changed := make([]string, 0, 8)
	for r.Len() > 0 {
		i, isDelta := protocol.ReadField(r, len(e.fields))
		if r.Err() != nil {
			return
		}
		f := &e.kind.Fields[i]
		form := delta.Whole
		if isDelta {
			form = delta.Partial
		}
		if differs := e.fields[i].Apply(f.Type, form, r); differs && r.Err() == nil {
			changed = append(changed, f.Name)
			changed = append(changed, f.Was...)
		}
	}
	for _, name := range changed {
		for _, h := range c.hooks {
			if h.OnChange != nil && c.state != closed {
				h.OnChange(e, name)
			}
		}
	}
}
