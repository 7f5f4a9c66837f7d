// Package deaf is a client that acknowledges packets and sends inputs, but decodes no entity. It costs the server what
// a real client does, and costs itself very little, so that one machine can hold both ends of a benchmark.
package deaf

import (
	"errors"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/internal/wire"
)

// Client is one such client. Its times are counted from when it was made.
type Client struct {
	// Welcome has a schema once the server has sent it.
	Welcome protocol.Welcome

	transport transport.Packets
	conn      *connection.Conn
	tick      wire.Tick
	unacked   []protocol.Input
	next      protocol.InputNumber
	inputDue  bool
	packet    [connection.MaxPacket]byte
}

// New says hello.
func New(t transport.Packets) *Client {
	config := connection.Config{Bandwidth: 1 << 20, Period: time.Second / 60, MaxMessage: protocol.MaxServerMessage}
	c := &Client{transport: t, conn: connection.New(config, 0)}
	c.conn.Write(protocol.AppendHello(nil, ""))
	return c
}

// Input queues one tick's input, already encoded.
func (c *Client) Input(message []byte) {
	view := pose.At(c.tick - wire.Tick(c.Welcome.InterpolationTicks))
	c.unacked = append(c.unacked, protocol.Input{Message: message, View: view, HasView: true})
	c.next++
	c.inputDue = true
	c.keepNewest(protocol.MaxInputs)
}

func (c *Client) keepNewest(inputs int) {
	newest := c.unacked[max(0, len(c.unacked)-inputs):]
	kept := copy(c.unacked, newest)
	c.unacked = c.unacked[:kept]
}

// Update takes what has come, and answers it.
func (c *Client) Update(now time.Duration) error {
	for {
		data, err := c.transport.Receive()
		if err != nil {
			return err
		}
		if data == nil {
			return c.send(now)
		}
		if err := c.read(now, data); err != nil {
			return err
		}
	}
}

// Close says goodbye.
func (c *Client) Close() error {
	return errors.Join(c.transport.Send(connection.AppendClose(nil, "")), c.transport.Close())
}

func (c *Client) read(now time.Duration, data []byte) error {
	packet, fresh, err := c.conn.Open(now, data)
	if !fresh {
		return err
	}
	c.conn.Accept(packet)
	err = c.readMessages()
	r := wire.NewReader(packet.Payload)
	header := protocol.ReadHeader(&r, c.tick)
	c.tick = max(c.tick, header.Tick)
	if header.HasInputAck {
		c.keepNewest(int(uint8(c.next) - header.InputAck))
	}
	return err
}

// readMessages empties the reliable channel. Only the welcome is of any interest.
func (c *Client) readMessages() error {
	for {
		message, err := c.conn.Read()
		if message == nil || err != nil {
			return err
		}
		if len(message) == 0 || message[0] != protocol.MsgWelcome {
			continue
		}
		r := wire.NewReader(message[1:])
		if err := c.Welcome.Read(&r); err != nil {
			return err
		}
		c.tick = c.Welcome.Tick
	}
}

func (c *Client) send(now time.Duration) error {
	c.conn.Update(now)
	c.conn.Verdicts()
	if !c.conn.AckDue() && !c.conn.ReliableDue() && !c.inputDue {
		return nil
	}
	packet, _ := c.conn.Begin(c.packet[:0], connection.MaxPacket/2, false)
	packet = protocol.AppendInputs(packet, c.next-protocol.InputNumber(len(c.unacked)), c.unacked)
	c.inputDue = false
	c.conn.Finish(now, packet)
	return c.transport.Send(packet)
}
