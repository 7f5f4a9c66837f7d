package worker

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/faults"
)

// handlers turns the game's messages into bytes, and runs the game's handler for a message that has come as bytes.
// It keeps no message, and does not care where one has come from.
type handlers struct {
	builds    *builds.Builds
	faults    *faults.Log
	game      *Definition
	lifecycle *lifecycle

	decoder *game.Decoder
}

func (h *handlers) setUp() { h.decoder = h.game.NewDecoder() }

// encode returns a message as bytes, or refuses it.
func (h *handlers) encode(sort game.Sort, value any) ([]byte, error) {
	m := h.game.Message(sort, reflect.TypeOf(value))
	if m == nil {
		return nil, h.faults.Refuse("unregistered message", game.Unregistered(sort, value))
	}
	data, err := m.Encode(value)
	if err != nil {
		return nil, h.faults.Refuse("message too large", err)
	}
	return data, nil
}

// encodeOwn encodes a call that an entity is to handle itself.
func (h *handlers) encodeOwn(e *Entity, message any) ([]byte, error) {
	data, err := h.encode(game.Call, message)
	if err != nil {
		return nil, err
	}
	if !h.builds.TypeOf(data).HandledBy(e.kind.Type) {
		return nil, h.faults.Refuse("unregistered message", fmt.Errorf("a %s does not handle %T; pass its handler to throng.OnCall", e.kind.Name, message))
	}
	return data, nil
}

// decode undoes encode. The value is a pointer, and is valid until the next message of its type.
func (h *handlers) decode(sort game.Sort, data []byte) (*game.Message, any, error) {
	return h.decoder.Decode(sort, data)
}

// handled is what has come of giving a message to its handler.
type handled struct {
	outcome outcome
	// reply and err are for the message's sender.
	reply []byte
	err   error
}

// handle runs a message on a run's entity.
func (h *handlers) handle(r run, sort game.Sort, data []byte) handled {
	e := r.entity
	m, value, err := h.decode(sort, data)
	if err != nil {
		return handled{outcome: skipped, err: err}
	}
	handler := h.game.codeOf(m).byKind[e.kind.Type]
	if handler == nil {
		return handled{outcome: skipped, err: fmt.Errorf("a %s does not handle %s", e.kind.Name, m.Name)}
	}
	var reply []byte
	r.logic = m.Name
	result := h.lifecycle.run(r, func() {
		answer, refusal := handler(e, value)
		reply, err = h.encodeReply(m, answer, refusal)
	})
	return result.with(reply, err)
}

// with returns what has come of a message, given what its handler returned, if it did return.
func (o outcome) with(reply []byte, err error) handled {
	switch o {
	case panicked:
		return handled{outcome: o, err: game.ErrPanicked}
	case skipped:
		return handled{outcome: o, err: game.ErrGone}
	default:
		return handled{outcome: o, reply: reply, err: err}
	}
}

// encodeReply must be the last step within a handler's run, since the methods of the handler's error are game code too.
func (h *handlers) encodeReply(m *game.Message, answer any, refusal error) (reply []byte, _ error) {
	if refusal != nil {
		return nil, errors.New(wire.CutText(refusal.Error(), protocol.MaxValue))
	}
	if m.Reply != nil {
		reply = m.Reply.Append(nil, reflect.ValueOf(answer))
	}
	if len(reply) > protocol.MaxValue {
		err := fmt.Errorf("%s ran, but its reply takes %d bytes, and the limit is %d", m.Name, len(reply), protocol.MaxValue)
		return nil, h.faults.Refuse("message too large", err)
	}
	return reply, nil
}

// handleCall runs the handler of a call, or of the call's failure.
func (h *handlers) handleCall(e *Entity, c *calls.Call, behind wire.Tick) handled {
	if c.Failure == nil {
		return h.handle(run{entity: e, caller: c.From, call: c, behind: behind}, game.Call, c.Message)
	}
	handler := h.failureHandler(e, c.Message)
	m, value, err := h.decode(game.Call, c.Message)
	if err != nil {
		return handled{outcome: skipped, err: err}
	}
	if handler == nil {
		_ = h.faults.Decline("failure unhandled", e.blame(calls.Unhandled(m.Name, c.Failure)))
		return handled{outcome: skipped}
	}
	message := reflect.ValueOf(value).Elem().Interface()
	r := run{logic: "the failure of " + m.Name, entity: e, call: c, behind: behind}
	result := h.lifecycle.run(r, func() { handler(e, c.Target, message, c.Failure.Err()) })
	return handled{outcome: result}
}

// failureHandler returns what an entity does when a message of its own fails, or nil.
func (h *handlers) failureHandler(e *Entity, message []byte) FailureHandler {
	m := h.builds.TypeOf(message)
	for _, f := range e.kind.Failures {
		if m != nil && m.GoType == f.Message {
			return f.Handler
		}
	}
	return e.kind.CallFailed
}
