package client

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// canRead reports whether the client may read another message or packet. Any callback can change the answer.
func (c *Client) canRead() bool {
	return c.state != closed && c.state != justJoined && c.transport != nil
}

// receive reads every packet that is waiting.

func (c *Client) receive() error {
	newest := c.clock.newest
	err := c.readMessages() // Some may have come with the first welcome, and been left unread.
	for err == nil && c.canRead() {
		data, failure := c.transport.Receive()
		if failure != nil {
			return failure
		}
		if data == nil {
			break
		}
		c.stats.BytesIn += uint64(len(data))
		c.stats.PacketsIn++
		err = c.readPacket(data)
	}
	if err != nil {
		if goodbye, ok := errors.AsType[*connection.ClosedError](err); ok {
			return &DroppedError{protocol.ExplainGoodbye(goodbye.Reason)}
		}
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	// Only the newest packet sets the clock. After a long frame, the others would look late.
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
	if !c.state.awaitsWelcome() {
		r := wire.NewReader(packet.Payload)
		header := protocol.ReadHeader(&r, c.clock.newest)
		c.updates, err = protocol.ReadUpdates(c.updates[:0], r.Rest())
		if err != nil || r.Err() != nil {
			return errors.Join(err, r.Err())
		}
		c.clock.newest = max(c.clock.newest, header.Tick)
		if header.HasInputAck {
			c.ackInputs(header.InputAck)
		}
		for i := range c.updates {
			applied := c.applyUpdate(header.Tick, &c.updates[i])
			usable = usable && applied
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
	e := c.inSlot(u.Slot)
	if e == nil || tick < e.entered || c.state == closed {
		return true // The entity has left, or its enter message is still on the way.
	}
	tick -= wire.Tick(u.Lag)
	baselineTick := tick - wire.Tick(u.Age)
	baseline := &pose.Pose{}
	if u.Age > 0 {
		found := e.track.Find(baselineTick)
		if found == nil {
			return false
		}
		baseline = &found.Pose
	}
	update := pose.Update{Tick: tick, Pose: u.Code.Apply(baseline, int(u.Age))}
	added := e.track.Add(update, baselineTick)
	if added {
		c.stats.Updates++
		if e.track.Latest().Tick == tick {
			callHooks(c, func(h *Hooks) func(*Entity) { return h.OnMove }, e)
		}
	}
	return true
}
