package client

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

func (c *Client) paused() bool { return c.over() || c.transport == nil || c.pausing && c.Joined() }

func (c *Client) receive() error {
	newest := c.clock.newest
	err := c.readMessages() // any that a pause left
	for err == nil && !c.paused() {
		data, failure := c.transport.Receive()
		if failure != nil {
			return failure
		}
		if data == nil {
			break
		}
		c.stats.BytesIn = c.stats.BytesIn + uint64(len(data))
		c.stats.PacketsIn = c.stats.PacketsIn + 1
		err = c.readPacket(data)
	}
	if err != nil {
		if closed, ok := errors.AsType[*connection.ClosedError](err); ok {
			return &DroppedError{closed.Reason}
		}
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	// Only the newest counts: after a stall of ours, the others would look late.
	if c.clock.newest > newest {
		c.clock.observe(c.now)
	}
	return nil
}

func (c *Client) readPacket(data []byte) error {
	packet, fresh, err := c.conn.Open(c.now, data)
	if !fresh {
		return err
	}
	if err := c.readMessages(); err != nil {
		return err
	}
	usable := true
	if c.welcomed {
		r := wire.NewReader(packet.Payload)
		header := protocol.ReadHeader(&r, c.clock.newest)
		if c.updates, err = protocol.ReadUpdates(c.updates[:0], r.Rest()); err != nil || r.Err() != nil {
			return errors.Join(err, r.Err())
		}
		c.clock.newest = max(c.clock.newest, header.Tick)
		if header.HasInputAck {
			c.ackInputs(header.InputAck)
		}
		for i := range c.updates {
			usable = c.applyUpdate(header.Tick, &c.updates[i]) && usable
		}
	}
	if usable {
		c.conn.Accept(packet)
	}
	return nil
}

// applyUpdate returns false if the baseline is gone, which only a very late packet meets. Acknowledging
// that packet would have the server build on an update that the client lacks.
func (c *Client) applyUpdate(tick wire.Tick, u *protocol.Update) bool {
	e := c.at(u.Slot)
	if e == nil || tick < e.entered || c.over() {
		return true // it has left, or its enter is still on the way
	}
	tick -= wire.Tick(u.Lag)
	from := tick - wire.Tick(u.Age)
	baseline := &pose.Pose{}
	if u.Age > 0 {
		found := e.track.Find(from)
		if found == nil {
			return false
		}
		baseline = &found.Pose
	}
	if e.track.Add(pose.Update{Tick: tick, Pose: u.Code.Apply(baseline, int(u.Age))}, from) {
		c.stats.Updates++
		if e.track.Latest().Tick == tick {
			tell(c, func(h *Hooks) func(*Entity) { return h.OnMove }, e)
		}
	}
	return true
}

func (c *Client) at(slot protocol.Slot) *Entity {
	if int(slot) < len(c.slots) {
		return c.slots[slot]
	}
	return nil
}
