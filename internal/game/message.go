package game

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/schema"
)

// Sort is the use that a type of message has. Each sort numbers its messages from 0.
type Sort uint8

// The sorts. A timer, a job and a transaction are calls too.
const (
	Input Sort = iota
	Command
	Event
	Call
	sorts
)

// sortWords has the words that errors use for each sort.
var sortWords = [sorts]struct{ noun, cure string }{
	Input:   {"an input", "throng.OnInput"},
	Command: {"a command", "throng.OnCommand"},
	Event:   {"an event", "throng.RegisterEvent"},
	Call:    {"a call, a timer or a transaction", "throng.OnCall or throng.OnTransaction"},
}

// Message describes a type of message. As bytes, a message is its Number and then its value.
type Message struct {
	Name   string
	GoType reflect.Type
	Codec  *schema.Codec
	// ReplyType and Reply are nil for a message that has no reply.
	ReplyType reflect.Type
	Reply     *schema.Codec
	// Number is the message's place within its sort, and Index its place among all messages.
	Number, Index int
	// Only a call has forms, since no other sort is stored.
	Form, ReplyForm *evolve.Form
	// Unbound marks a transaction or a command to a session. Their handlers belong to no kind.
	Unbound bool
	// Range is how far a cosmetic event is sent, in metres. It is 0 for any other message.
	Range float64

	// handlingKinds have handlers for the message, and openKinds take it from any client that holds them.
	handlingKinds, openKinds []reflect.Type
}

// table is the messages of one sort.
type table struct {
	list   []*Message
	byType map[reflect.Type]*Message
}

// HandledBy reports whether a kind has a handler for the message.
func (m *Message) HandledBy(kind reflect.Type) bool { return slices.Contains(m.handlingKinds, kind) }

// Messages returns the messages of a sort, by number.
func (s *Spec) Messages(sort Sort) []*Message { return s.tables[sort].list }

// Message returns the message of a Go type, or nil.
func (s *Spec) Message(sort Sort, t reflect.Type) *Message { return s.tables[sort].byType[t] }

// Register returns the message of a Go type, and adds it if it is new. The type of its reply may be nil.
// If it returns nil, it has recorded a mistake.
func (s *Spec) Register(sort Sort, t, reply reflect.Type) *Message {
	m := s.Message(sort, t)
	if m == nil {
		added, err := s.addMessage(sort, t, reply)
		s.Fail(err)
		return added
	}
	if m.ReplyType != reply {
		s.Fail(fmt.Errorf("%s has two different replies; give each a command of its own", t.Name()))
		return nil
	}
	return m
}

func (s *Spec) addMessage(sort Sort, t, reply reflect.Type) (m *Message, err error) {
	table := &s.tables[sort]
	if t.Name() == "" || slices.ContainsFunc(table.list, func(other *Message) bool { return other.Name == t.Name() }) {
		return nil, fmt.Errorf("%v cannot be %s: it must be a named type, and no other may share its name", t, sortWords[sort].noun)
	}
	m = &Message{Name: t.Name(), GoType: t, ReplyType: reply, Number: len(table.list), Index: s.messageCount}
	if m.Codec, err = schema.For(t); err != nil {
		return nil, err
	}
	if reply != nil {
		if m.Reply, err = schema.For(reply); err != nil {
			return nil, err
		}
	}

	switch sort {
	case Input:
		s.Schema.Inputs = append(s.Schema.Inputs, m.describe())
	case Command:
		s.Schema.Commands = append(s.Schema.Commands, m.describe())
	case Event:
		s.Schema.Events = append(s.Schema.Events, m.describe())
	default:
		m.Codec = m.Codec.WithZones()
		m.Reply = m.Reply.WithZones()
		s.addCallForms(m)
	}
	if table.byType == nil {
		table.byType = map[reflect.Type]*Message{}
	}
	table.list = append(table.list, m)
	table.byType[t] = m
	s.messageCount++
	return m, nil
}

func (m *Message) describe() schema.Message {
	described := schema.Message{Name: m.Name, Type: m.Codec.Type}
	if m.Reply != nil {
		described.Reply = m.Reply.Type
	}
	return described
}

// NoteHandler records that a kind handles a message. If the kind did so already, it records a mistake and reports false.
func (s *Spec) NoteHandler(m *Message, kind reflect.Type) (ok bool) {
	if m.HandledBy(kind) {
		s.Fail(fmt.Errorf("%s has two handlers for %s; remove one", kind.Name(), m.Name))
		return false
	}
	m.handlingKinds = append(m.handlingKinds, kind)
	s.relate()
	return true
}

// SetAction says whether a registered input is an action. All its handlers must agree.
func (s *Spec) SetAction(t reflect.Type, action bool) {
	m := s.Message(Input, t)
	if m == nil {
		return
	}
	described := &s.Schema.Inputs[m.Number]
	switch {
	case len(m.handlingKinds) <= 1:
		described.Action = action
	case described.Action != action:
		s.Fail(fmt.Errorf("%s is both an input and an action; give each a type of its own", t.Name()))
	}
}

// AddEvent registers an ordinary event.
func (s *Spec) AddEvent(t reflect.Type) { s.addEvent(t, 0) }

// AddCosmeticEvent registers an event that goes only to the holders within some metres, and that may be dropped.
func (s *Spec) AddCosmeticEvent(t reflect.Type, metres float64) {
	if metres <= 0 || math.IsNaN(metres) {
		s.Fail(fmt.Errorf("the cosmetic event %s has a range of %v; give it more than 0 metres, or math.Inf(1) for every holder", t.Name(), metres))
		return
	}
	s.addEvent(t, metres)
}

func (s *Spec) addEvent(t reflect.Type, metres float64) {
	if m := s.Message(Event, t); m != nil && m.Range != metres {
		s.Fail(fmt.Errorf("the event %s is registered in two different ways; keep one call of throng.RegisterEvent or throng.RegisterCosmeticEvent", t.Name()))
		return
	}
	if m := s.Register(Event, t, nil); m != nil {
		m.Range = metres
	}
}

// OpenCommand lets any client that holds an entity of a kind send it a registered command.
func (s *Spec) OpenCommand(command, kind reflect.Type) {
	if m := s.Message(Command, command); m != nil {
		m.openKinds = append(m.openKinds, kind)
		s.relate()
	}
}

func (s *Spec) checkHandlers() (errs []error) {
	for _, table := range s.tables {
		for _, m := range table.list {
			for _, t := range m.handlingKinds {
				if s.kindOf(t) == nil {
					errs = append(errs, fmt.Errorf("%s handles %s but is not a kind; pass it to throng.Register", t.Name(), m.Name))
				}
			}
		}
	}
	return errs
}
