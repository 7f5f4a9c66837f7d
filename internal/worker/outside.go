package worker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// ask is where a call from outside came from.
type ask struct {
	gateway wire.Node
	number  uint64
	key     string
	// reply is the hash of the layout that the gateway's build has for the reply.
	reply uint64
}

// append works on nil too.
func (a *ask) append(b []byte) []byte {
	b = wire.AppendBool(b, a != nil)
	if a == nil {
		return b
	}
	b = wire.AppendUvarints(b, uint64(a.gateway), a.number, a.reply)
	return wire.AppendBlob(b, a.key)
}

func readAsk(r *wire.Reader) *ask {
	if !r.Bool() {
		return nil
	}
	return &ask{gateway: r.Node(), number: r.Uvarint(), reply: r.Uvarint(), key: r.Text()}
}

// NewAsk encodes a call from outside, on any goroutine. read turns its answer into a reply, which may be nil, or an error.
func (d *Definition) NewAsk(target any, key string, message, reply any) (_ stream.Ask, read func(stream.Answer) error, _ error) {
	m, to := d.tables[Call].of[reflect.TypeOf(message)], d.TargetOf(target)
	if m == nil || m.reply == nil {
		return stream.Ask{}, nil, fmt.Errorf("%T cannot be asked; pass its handler to throng.OnAsk", message)
	}
	if reply != nil && (reflect.TypeOf(reply) != reflect.PointerTo(m.replyType) || reflect.ValueOf(reply).IsNil()) {
		return stream.Ask{}, nil, fmt.Errorf("the reply to %T needs a *%v, not %T", message, m.replyType, reply)
	}
	data, err := m.encode(message)
	read = func(a stream.Answer) error {
		if a.Failed {
			return errorOf(string(a.Data))
		} else if reply == nil {
			return nil
		}
		return m.reply.Decode(a.Data, reflect.ValueOf(reply).Elem())
	}
	return stream.Ask{ID: to.ID, Kind: to.Name.Kind, Name: to.Name.Text, Key: key, Message: data}, read, errors.Join(err, d.CheckTarget(to), CheckKey(key))
}

func (w *Worker) takeAsk(l *link, m *stream.Ask) {
	message, reply, err := w.readQuestion(l, m.Message)
	c := w.plainCall(message)
	c.to = m.ID
	c.name = store.Name{Kind: m.Kind, Text: m.Name}
	c.ask = &ask{l.node, m.Number, m.Key, reply}
	if err != nil {
		w.failCall(c, failureOf(err))
		return
	}
	// Its gateway will ask again.
	if w.calls.channelBytes+c.size() <= maxCallBytes && !w.stopping {
		w.enqueue(c)
	}
}

var errNotAsked = errors.New("the message is not one that can be asked")

// readQuestion returns a message from a gateway in this worker's form, and the layout that its reply must have.
func (w *Worker) readQuestion(l *link, data []byte) (message []byte, reply uint64, err error) {
	if l.other == nil {
		m, _, err := w.decode(Call, data)
		if err != nil || m.reply == nil {
			return nil, 0, cmp.Or(err, errNotAsked)
		}
		return bytes.Clone(data), m.replyForm.Hash(), nil
	}
	r := wire.NewReader(data)
	forms := l.other.Forms
	number := r.Below(len(l.other.Calls))
	if r.Err() != nil || forms.Replies[l.other.Calls[number].Name] == nil {
		return nil, 0, errNotAsked
	}
	name := l.other.Calls[number].Name
	message, err = w.fromStored(record.Value{Layout: forms.Calls[name].Hash(), Data: r.Rest()})
	if message == nil {
		err = errNotAsked
	}
	return message, forms.Replies[name].Hash(), err
}

// runAsk answers once the entity, as it is at the end of this tick, is durable. It reports false if the handler is postponed.
func (w *Worker) runAsk(e *Entity, c *call) (done bool) {
	a, known, err := w.earlierAnswer(e, c)
	if err != nil {
		w.failCall(c, failureOf(w.Decline("ask refused", err)))
		return true
	}
	if !known {
		result, reply, err := w.deliver(run{entity: e}, Call, c.message)
		if result == postponed {
			return false
		}
		a.Undone = result != kept
		a.Failed = err != nil
		if a.Failed {
			a.Reply.Data = []byte(err.Error())
		} else if form := w.messageOf(c.message).replyForm; form != nil {
			a.Reply = record.Value{Layout: form.Hash(), Data: reply}
		}
		e.rare.answers = append(e.rare.answers, a)
	}
	w.touch(e)
	w.hurry(e)
	w.whenDurable(func() { w.giveAnswer(c, &a) })
	return true
}

// giveAnswer sends one that an entity has given, perhaps in another build.
func (w *Worker) giveAnswer(c *call, a *record.Answer) {
	reply, err := w.convertReply(c, a.Reply)
	if err != nil {
		_ = w.refuse("unreadable record", fmt.Errorf("the answer to %q cannot be read: %w", a.Key, evolve.ProblemOf(w.builds.catalog.Name(a.Reply.Layout), err)))
		w.answer(c.ask, true, []byte(ErrUnreadable.Error()))
		return
	}
	w.answer(c.ask, a.Failed, reply)
}

// convertReply returns a reply as the asker's build has it. An error's text has no layout, and nor has a reply of format 1.
func (w *Worker) convertReply(c *call, reply record.Value) ([]byte, error) {
	if reply.Layout == 0 || reply.Layout == c.ask.reply {
		return reply.Data, nil
	}
	if m := w.messageOf(c.message); m != nil && m.replyForm != nil {
		reading, err := w.builds.reader.Reply(m.name, reply, false)
		if err != nil {
			return nil, err
		}
		reply.Layout = m.replyForm.Hash()
		if reply.Data, err = reading.Finish(); err != nil {
			return nil, err
		}
	}
	conversion, err := w.builds.catalog.Conversion(reply.Layout, c.ask.reply)
	if err != nil {
		return nil, err
	}
	return conversion.Apply(reply.Data)
}

func (w *Worker) answer(to *ask, failed bool, data []byte) {
	if l := find(w.gateways, to.gateway); l != nil {
		l.out = stream.Answer{Number: to.number, Failed: failed, Data: data}.Append(l.out)
	}
}
