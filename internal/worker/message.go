package worker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Sort is the use that a type of message has. Each sort numbers its messages from 0.
type Sort uint8

// The sorts. A timer is a call that an entity makes on its later self.
const (
	Input Sort = iota
	Command
	Event
	Call
	sorts
)

var sortWords = [sorts]struct{ noun, cure string }{
	{"an input", "throng.OnInput"}, {"a command", "throng.OnCommand"},
	{"an event", "throng.RegisterEvent"}, {"a call, a timer or a transaction", "throng.OnCall or throng.OnTransaction"},
}

// Handler runs a message, given as a pointer, on an entity. Only a command has a reply or an error.
type Handler func(e *Entity, message any) (reply any, err error)

type message struct {
	name              string
	goType, replyType reflect.Type
	codec, reply      *schema.Codec
	number            int          // within its sort
	place             int          // among all messages
	form, replyForm   *evolve.Form // of a call
	transaction       func(w *Worker, message any) error
	work              *work
	session           func(w *Worker, s Session, command any) (reply any, err error)
	handlers          map[reflect.Type]Handler
	handled           []reflect.Type // the keys of handlers, in order
	open              []reflect.Type // the kinds that take it from any holder
}

type table struct {
	list []*message
	of   map[reflect.Type]*message
}

// AddMessage registers a type of message, and the type of its reply, which may be nil.
// With a handler, it also says what one kind does with it.
func (d *Definition) AddMessage(sort Sort, t, reply, kind reflect.Type, handler Handler) {
	m := d.tables[sort].of[t]
	if m == nil {
		var err error
		if m, err = d.newMessage(sort, t, reply); err != nil {
			d.Fail(err)
			return
		}
	}
	switch {
	case m.replyType != reply:
		d.Fail(fmt.Errorf("%s has two different replies; give each a command of its own", t.Name()))
	case m.handlers[kind] != nil:
		d.Fail(fmt.Errorf("%s has two handlers for %s; remove one", kind.Name(), t.Name()))
	case handler != nil:
		m.handlers[kind] = handler
		m.handled = append(m.handled, kind)
		d.relate()
	}
}

func (d *Definition) newMessage(sort Sort, t, reply reflect.Type) (m *message, err error) {
	table := &d.tables[sort]
	if t.Name() == "" || slices.ContainsFunc(table.list, func(m *message) bool { return m.goType.Name() == t.Name() }) {
		return nil, fmt.Errorf("%v cannot be %s: it must be a named type, and no other may share its name", t, sortWords[sort].noun)
	}
	m = &message{name: t.Name(), goType: t, replyType: reply, number: len(table.list), place: d.messages, handlers: map[reflect.Type]Handler{}}
	if m.codec, err = schema.For(t); err != nil {
		return nil, err
	}
	described := schema.Message{Name: t.Name(), Type: m.codec.Type}
	if reply != nil {
		if m.reply, err = schema.For(reply); err != nil {
			return nil, err
		}
		described.Reply = m.reply.Type
	}
	if sort == Call {
		m.codec = m.codec.WithZones()
		m.reply = m.reply.WithZones()
		d.addCallForms(m)
	} else {
		list := [...]*[]schema.Message{&d.Schema.Inputs, &d.Schema.Commands, &d.Schema.Events}[sort]
		*list = append(*list, described)
	}
	if table.of == nil {
		table.of = map[reflect.Type]*message{}
	}
	table.list = append(table.list, m)
	table.of[t] = m
	d.messages++
	return m, nil
}

// encode returns a message's number and value as bytes.
func (w *Worker) encode(sort Sort, value any) ([]byte, error) {
	m := w.game.tables[sort].of[reflect.TypeOf(value)]
	if m == nil {
		words := sortWords[sort]
		return nil, w.refuse("unregistered message", fmt.Errorf("%T is not %s; pass it to %s", value, words.noun, words.cure))
	}
	data, err := m.encode(value)
	if err != nil {
		return nil, w.refuse("message too large", err)
	}
	return data, nil
}

func (m *message) encode(value any) ([]byte, error) {
	data := m.codec.Append(binary.AppendUvarint(nil, uint64(m.number)), reflect.ValueOf(value))
	if len(data) > protocol.MaxValue {
		return nil, fmt.Errorf("this %T takes %d bytes, and the limit is %d", value, len(data), protocol.MaxValue)
	}
	return data, nil
}

// encodeOwn encodes a call that an entity is to handle itself.
func (e *Entity) encodeOwn(message any) ([]byte, error) {
	w := e.worker
	data, err := w.encode(Call, message)
	if err == nil && w.game.tables[Call].of[reflect.TypeOf(message)].handlers[e.kind.Type] == nil {
		return nil, w.refuse("unregistered message", fmt.Errorf("a %s does not handle %T; pass its handler to throng.OnCall", e.kind.Name, message))
	}
	return data, err
}

// decode undoes encode. The value is a pointer, valid until the next message of its type.
func (w *Worker) decode(sort Sort, data []byte) (*message, any, error) {
	r := wire.NewReader(data)
	list := w.game.tables[sort].list
	number := r.Below(len(list))
	if r.Err() != nil {
		return nil, nil, r.Err()
	}
	m := list[number]
	value := &w.decoded[m.place]
	if *value == nil {
		*value = reflect.New(m.goType).Interface()
	}
	return m, *value, m.codec.Decode(r.Rest(), reflect.ValueOf(*value).Elem())
}

// deliver runs a message on a run's entity, and returns its encoded reply.
func (w *Worker) deliver(r run, sort Sort, data []byte) (_ outcome, reply []byte, _ error) {
	e := r.entity
	m, value, err := w.decode(sort, data)
	if err != nil {
		return skipped, nil, err
	}
	handler := m.handlers[e.kind.Type]
	if handler == nil {
		return skipped, nil, fmt.Errorf("a %s does not handle %s", e.kind.Name, m.name)
	}
	r.logic = m.name
	result := w.runEntity(r, func() {
		answer, refusal := handler(e, value)
		reply, err = w.encodeReply(m, answer, refusal)
	})
	return result.with(reply, err)
}

// with returns what the sender of a message gets, given what its handler returned if it did.
func (o outcome) with(reply []byte, err error) (outcome, []byte, error) {
	switch o {
	case panicked:
		return o, nil, ErrPanicked
	case skipped:
		return o, nil, ErrGone
	default:
		return o, reply, err
	}
}

// deliverToSession runs a command that is for no entity.
func (w *Worker) deliverToSession(s *session, data []byte) (_ outcome, reply []byte, _ error) {
	m, value, err := w.decode(Command, data)
	if err != nil {
		return skipped, nil, err
	}
	if m.session == nil {
		return skipped, nil, fmt.Errorf("%s is for an entity, and not for the session", m.name)
	}
	result := w.enter(&run{logic: m.name, sender: s.Client}, func() {
		answer, refusal := m.session(w, s.Session, value)
		if w.takeUnspawned(s.Client) && refusal == nil {
			refusal = errCannotSpawn
		}
		reply, err = w.encodeReply(m, answer, refusal)
	})
	return result.with(reply, err)
}

// encodeReply is the last step of a handler's run, since the methods of its error are game code too.
func (w *Worker) encodeReply(m *message, answer any, refusal error) (reply []byte, _ error) {
	if refusal != nil {
		return nil, errors.New(wire.CutText(refusal.Error(), protocol.MaxValue))
	}
	if m.reply != nil {
		reply = m.reply.Append(nil, reflect.ValueOf(answer))
	}
	if len(reply) > protocol.MaxValue {
		return nil, w.refuse("message too large", fmt.Errorf("%s ran, but its reply takes %d bytes, and the limit is %d", m.name, len(reply), protocol.MaxValue))
	}
	return reply, nil
}

// SetAction says whether a registered input is an action. All its handlers must agree.
func (d *Definition) SetAction(t reflect.Type, action bool) {
	m := d.tables[Input].of[t]
	if m == nil {
		return
	}
	if described := &d.Schema.Inputs[m.number]; len(m.handled) <= 1 {
		described.Action = action
	} else if described.Action != action {
		d.Fail(fmt.Errorf("%s is both an input and an action; give each a type of its own", t.Name()))
	}
}

// OpenCommand lets any client that holds a kind send it a registered command.
func (d *Definition) OpenCommand(command, kind reflect.Type) {
	if m := d.tables[Command].of[command]; m != nil {
		m.open = append(m.open, kind)
		d.relate()
	}
}

// AddSessionCommand registers a command that is for no entity.
func (d *Definition) AddSessionCommand(t, reply reflect.Type, handler func(*Worker, Session, any) (any, error)) {
	d.AddMessage(Command, t, reply, nil, nil)
	if m := d.tables[Command].of[t]; m != nil {
		if m.session != nil {
			d.Fail(fmt.Errorf("the session has two handlers for %s; remove one", t.Name()))
		}
		m.session = handler
	}
}
