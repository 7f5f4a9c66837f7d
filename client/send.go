package client

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxCommands limits the commands that await their results.
	maxCommands = 4096
	// pingEvery is how often a packet asks for an acknowledgement, to keep the round trip measured.
	pingEvery = time.Second
)

// ErrUnknown is wrapped by the result of a command whose connection ended first, or whose worker crashed. It may or may not have run.
var ErrUnknown = errors.New("the command's outcome is unknown")

// RefusedError is the result of a command that did not run, or whose handler refused it.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return "refused: " + e.Reason }

type outbound struct {
	nextCommand uint64
	results     map[uint64]pendingResult

	nextPing time.Duration
	packet   [connection.MaxPacket]byte
}

type pendingResult struct {
	command *schema.Message
	done    func(Payload, error)
}

// Command sends a command to an entity. It is matched to the game's as an input is.
// done, which may be nil, gets the reply, or a [*RefusedError], or an error that wraps [ErrUnknown].
func (c *Client) Command(target throng.ID, command any, done func(reply Payload, err error)) error {
	switch {
	case c.err != nil:
		return c.err
	case !c.Joined():
		return ErrNotJoined
	case c.Reconnecting() && !c.moving:
		return ErrReconnecting
	case len(c.results)+len(c.held) >= maxCommands:
		return fmt.Errorf("%d commands are waiting for their results already", maxCommands)
	}
	data, described, err := c.encode("command", c.welcome.Schema.Commands, command, protocol.MaxCommand)
	if err != nil {
		return err
	}
	h := heldCommand{target, data, pendingResult{described, done}}
	if c.moving {
		c.held = append(c.held, h)
	} else {
		c.write(h)
	}
	return nil
}

// SessionCommand is [Client.Command] for a command to the session, which needs no entity.
func (c *Client) SessionCommand(command any, done func(reply Payload, err error)) error {
	return c.Command(0, command, done)
}

type heldCommand struct {
	target throng.ID
	// message begins with its number.
	message []byte
	pendingResult
}

func (c *Client) write(h heldCommand) {
	c.conn.Write(append(wire.AppendID([]byte{protocol.MsgCommand}, wire.EntityID(h.target)), h.message...))
	c.results[c.nextCommand] = h.pendingResult
	c.nextCommand++
}

// releaseCommands ends a move. The commands that it held are sent, or else refused.
func (c *Client) releaseCommands(refusal error) {
	held := c.held
	c.moving = false
	c.held = nil
	for _, h := range held {
		err := refusal
		if err == nil {
			err = h.translate(c.welcome.Schema.Commands)
		}
		if err == nil {
			c.write(h)
		} else if h.done != nil {
			h.done(Payload{}, err)
		}
	}
}

// translate makes a command fit the schema of the gateway that the client has moved to, which may run another build.
func (h *heldCommand) translate(commands []schema.Message) error {
	number := slices.IndexFunc(commands, func(m schema.Message) bool { return m.Name == h.command.Name })
	if number < 0 {
		return &RefusedError{"the game no longer has the command " + h.command.Name}
	}
	_, skip := binary.Uvarint(h.message)
	conversion, err := schema.Convert(h.command.Type, commands[number].Type, h.command.Name)
	var value []byte
	if err == nil {
		value, err = conversion.ApplyWhole(h.message[skip:])
	}
	if err != nil {
		return &RefusedError{err.Error()}
	}
	h.command = &commands[number]
	h.message = append(binary.AppendUvarint(nil, uint64(number)), value...)
	return nil
}

func (c *Client) encode(noun string, messages []schema.Message, value any, limit int) ([]byte, *schema.Message, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	number := slices.IndexFunc(messages, func(m schema.Message) bool { return v.IsValid() && m.Name == v.Type().Name() })
	if number < 0 {
		return nil, nil, fmt.Errorf("the game has no %s with the name of %T", noun, value)
	}
	m := &messages[number]
	codec, err := c.codecs.bindMessage(m, v.Type())
	if err != nil {
		return nil, nil, err
	}
	data := codec.Append(binary.AppendUvarint(nil, uint64(number)), v)
	if len(data) > limit {
		return nil, nil, fmt.Errorf("this %s takes %d bytes, and the limit is %d", m.Name, len(data), limit)
	}
	return data, m, nil
}

func (c *Client) readResult(r *wire.Reader) {
	const refused, unknown = 1, 2
	number := r.Uvarint()
	outcome := r.Below(unknown + 1)
	pending, found := c.results[number]
	if !found {
		r.Fail(fmt.Errorf("command %d awaits no result", number))
		return
	}
	var reply Payload
	var err error
	if outcome == unknown {
		err = fmt.Errorf("%w: %s", ErrUnknown, r.Rest())
	} else if outcome == refused {
		err = &RefusedError{string(r.Rest())}
	} else if m := pending.command; m.Reply != nil {
		reply = Payload{c.codecs, "the reply to " + m.Name, m.Reply, bytes.Clone(m.Reply.Take(r))}
	}
	if r.Err() == nil {
		delete(c.results, number)
		if pending.done != nil {
			pending.done(reply, err)
		}
	}
}

func (c *Client) abandonCommands(err error) {
	for _, number := range slices.Sorted(maps.Keys(c.results)) {
		if done := c.results[number].done; done != nil {
			done(Payload{}, err)
		}
	}
	clear(c.results)
}

func (c *Client) send() error {
	c.conn.Update(c.now)
	c.conn.Verdicts() // the reliable channel has acted on them, and nothing else is sent again
	for c.conn.Room() > 0 && (c.inputDue || c.conn.AckDue() || c.conn.ReliableDue() || c.conn.KeepAliveDue(c.now)) {
		ping := c.now >= c.nextPing
		if ping {
			c.nextPing = c.now + pingEvery
		}
		packet, _ := c.conn.Begin(c.packet[:0], min(c.conn.Room(), connection.MaxPacket/2), ping)
		// The oldest repeats give way if they do not all fit.
		for skip := 0; skip < len(c.unacked); skip++ {
			if full := protocol.AppendInputs(packet, c.firstInput+protocol.InputNumber(skip), c.unacked[skip:]); len(full) <= connection.MaxPacket {
				packet = full
				break
			}
		}
		c.inputDue = false
		c.conn.Finish(c.now, packet)
		c.stats.BytesOut = c.stats.BytesOut + uint64(len(packet))
		c.stats.PacketsOut = c.stats.PacketsOut + 1
		if err := c.transport.Send(packet); err != nil {
			return err
		}
	}
	return nil
}
