package client

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// maxCommands limits the commands that await their results.
const maxCommands = 4096

// commands has the commands that have no result yet.
type commands struct {
	nextCommand uint64                   // The number of the next command on this connection.
	results     map[uint64]pendingResult // The commands that have been sent, by number.
	held        []encodedCommand         // The commands that wait for a move to end.
}

type pendingResult struct {
	command *schema.Message
	done    func(Payload, error)
}

// Command sends a command to an entity. Its type is matched to one of the game's commands by name, as in [Client.SetInput].
// done, which may be nil, gets the reply, or a [*RefusedError], or an error that wraps [ErrUnknown].
func (c *Client) Command(target throng.ID, command any, done func(reply Payload, err error)) error {
	switch {
	case c.state == closed:
		return c.err
	case c.state == joining:
		return ErrNotJoined
	case c.state == reconnecting:
		return ErrReconnecting
	case len(c.results)+len(c.held) >= maxCommands:
		return fmt.Errorf("%d commands are waiting for their results already", maxCommands)
	}
	data, described, err := c.encode("command", c.welcome.Schema.Commands, command, protocol.MaxCommand)
	if err != nil {
		return err
	}
	encoded := encodedCommand{target: target, message: data, pendingResult: pendingResult{command: described, done: done}}
	if c.state.holdsCommands() {
		c.held = append(c.held, encoded)
	} else {
		c.writeCommand(encoded)
	}
	return nil
}

// SessionCommand is [Client.Command] for a command to the session, which needs no entity.
func (c *Client) SessionCommand(command any, done func(reply Payload, err error)) error {
	return c.Command(0, command, done)
}

// encodedCommand is a command that is ready to be sent.
type encodedCommand struct {
	target throng.ID
	// message is the command's index in the schema, and then its value.
	message []byte
	pendingResult
}

func (c *Client) writeCommand(command encodedCommand) {
	header := wire.AppendID([]byte{protocol.MsgCommand}, wire.EntityID(command.target))
	c.conn.Write(append(header, command.message...))
	c.results[c.nextCommand] = command.pendingResult
	c.nextCommand++
}

// releaseCommands ends a move. It sends the held commands if refusal is nil, and otherwise fails them with it.
func (c *Client) releaseCommands(refusal error) {
	held := c.held
	c.held = nil
	c.transition(moveEnded)
	for _, command := range held {
		err := refusal
		if err == nil {
			err = command.translate(c.welcome.Schema.Commands)
		}
		if err == nil {
			c.writeCommand(command)
		} else if command.done != nil {
			command.done(Payload{}, err)
		}
	}
}

// translate makes a command fit the schema of the gateway that the client has moved to, which may run another build.
func (e *encodedCommand) translate(offered []schema.Message) error {
	index := slices.IndexFunc(offered, func(m schema.Message) bool { return m.Name == e.command.Name })
	if index < 0 {
		return &RefusedError{"the game no longer has the command " + e.command.Name}
	}
	conversion, err := schema.Convert(e.command.Type, offered[index].Type, e.command.Name)
	if err != nil {
		return &RefusedError{err.Error()}
	}
	_, indexSize := binary.Uvarint(e.message)
	value, err := conversion.ApplyWhole(e.message[indexSize:])
	if err != nil {
		return &RefusedError{err.Error()}
	}
	e.command = &offered[index]
	e.message = append(binary.AppendUvarint(nil, uint64(index)), value...)
	return nil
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
	m := pending.command
	switch {
	case outcome == unknown:
		err = fmt.Errorf("%w: %s", ErrUnknown, r.Rest())
	case outcome == refused:
		err = &RefusedError{string(r.Rest())}
	case m.Reply != nil:
		data := bytes.Clone(m.Reply.Take(r))
		reply = Payload{codecs: c.codecs, name: "the reply to " + m.Name, layout: m.Reply, data: data}
	}
	if r.Err() == nil {
		delete(c.results, number)
		if pending.done != nil {
			pending.done(reply, err)
		}
	}
}

// abandonCommands fails every command that has been sent and has no result, in the order of their sending.
func (c *Client) abandonCommands(err error) {
	for _, number := range slices.Sorted(maps.Keys(c.results)) {
		if done := c.results[number].done; done != nil {
			done(Payload{}, err)
		}
	}
	clear(c.results)
}
