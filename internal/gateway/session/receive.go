package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Receive takes a packet from a client. A malformed one ends that client's connection.
func (t *Table) Receive(now time.Duration, c *Client, data []byte) {
	if c.Closing() {
		return
	}
	c.charge(now, max(len(data), packetCost))
	if c.Closing() {
		return
	}
	err := t.readPacket(now, c, data)
	if _, saidGoodbye := errors.AsType[*connection.ClosedError](err); saidGoodbye {
		c.Leave()
	} else if mismatch, is := errors.AsType[*protocol.VersionError](err); is {
		c.close("speaks another protocol version", mismatch.Error())
	} else if err != nil {
		c.close("broke the protocol", "bad packet: "+err.Error())
	}
	t.sendCommands(c)
}

// readPacket reads the reliable messages that a packet completes, and then its inputs.
func (t *Table) readPacket(now time.Duration, c *Client, data []byte) error {
	packet, fresh, err := c.conn.Open(now, data)
	if !fresh {
		return err
	}
	c.conn.Accept(packet)
	for {
		message, err := c.conn.Read()
		if err != nil {
			return err
		}
		if message == nil {
			break
		}
		if !c.isObeyed() {
			continue
		}
		if err := t.readMessage(now, c, message); err != nil {
			return err
		}
	}
	if !c.isObeyed() {
		return nil
	}
	return t.readInputs(now, c, packet.Payload)
}

func (c *Client) isObeyed() bool { return c.kick == nil && c.link == connected }

func (t *Table) readMessage(now time.Duration, c *Client, message []byte) error {
	in := wire.NewReader(message)
	kind := in.Byte()
	switch {
	case kind == protocol.MsgHello && c.phase == awaitingHello:
		ticket, err := protocol.ReadHello(&in)
		if err != nil {
			return err
		}
		t.hello(c, ticket)
		return nil
	case kind == protocol.MsgCommand && c.phase == playing:
		return t.readCommand(now, c, &in)
	default:
		return fmt.Errorf("message %d is not expected", kind)
	}
}

// checkMessage tests a client's input or command against the schema. A value that an honest client could send by
// mistake is refused. Bytes that none would send are malformed.
func checkMessage(messages []schema.Message, message []byte) (refusal, malformed error) {
	in := wire.NewReader(message)
	number := in.Below(len(messages))
	if in.Err() != nil {
		return nil, fmt.Errorf("unknown input or command: %w", in.Err())
	}
	err := messages[number].Type.Check(in.Rest())
	if err == nil || errors.Is(err, schema.ErrNotFinite) || errors.Is(err, schema.ErrNotText) {
		return err, nil
	}
	return nil, fmt.Errorf("%s: %w", messages[number].Name, err)
}
