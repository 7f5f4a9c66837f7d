package client

import (
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
)

// pingEvery is how often a packet asks for an acknowledgement, to keep the round trip measured.
const pingEvery = time.Second

// outbound is what the client needs to build its packets.
type outbound struct {
	nextPing time.Duration
	packet   [connection.MaxPacket]byte
}

// encode finds the message that has the name of a value's type. It returns the message's index followed by the value,
// as bytes, and the message's description. noun is for errors.

// send sends the packets that are due, as far as the bandwidth allows.
func (c *Client) send() error {
	c.conn.Update(c.now)
	c.conn.Verdicts() // They are discarded: the reliable channel has acted on them, and nothing else is sent again.
	for c.conn.Room() > 0 && c.packetDue() {
		ping := c.now >= c.nextPing
		if ping {
			c.nextPing = c.now + pingEvery
		}
		reliableRoom := min(c.conn.Room(), connection.MaxPacket/2)
		packet, _ := c.conn.Begin(c.packet[:0], reliableRoom, ping)
		packet = c.appendInputs(packet)
		c.inputDue = false
		c.conn.Finish(c.now, packet)
		c.stats.BytesOut += uint64(len(packet))
		c.stats.PacketsOut++
		if err := c.transport.Send(packet); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) packetDue() bool {
	return c.inputDue || c.conn.AckDue() || c.conn.ReliableDue() || c.conn.KeepAliveDue(c.now)
}

// appendInputs repeats every input that the server has not acknowledged. If they do not all fit, the oldest are left out.
func (c *Client) appendInputs(packet []byte) []byte {
	for skip := range c.unacked {
		full := protocol.AppendInputs(packet, c.firstInput+protocol.InputNumber(skip), c.unacked[skip:])
		if len(full) <= connection.MaxPacket {
			return full
		}
	}
	return packet
}
