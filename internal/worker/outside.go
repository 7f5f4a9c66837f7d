package worker

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// An entity keeps its answers for a day, or if they take too many bytes, for at least a minute.
	answerLife, leastAnswerLife = 24 * time.Hour, time.Minute
	answerBytes                 = 256 << 10
)

var errTooManyAsks = errors.New("the entity has been asked too much in the last minute")

// ask is where a call from outside came from.
type ask struct {
	gateway wire.Node
	number  uint64
	key     string
}

// answer is what an entity has said to an idempotency key. It is saved and handed over with the entity's state, so neither is ever without the other.
type answer struct {
	key    string
	at     int64 // in Unix time
	failed bool
	data   []byte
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
			return causeOf(string(a.Data))
		} else if reply == nil {
			return nil
		}
		return m.reply.Decode(a.Data, reflect.ValueOf(reply).Elem())
	}
	return stream.Ask{ID: to.ID, Kind: to.Name.Kind, Name: to.Name.Text, Key: key, Message: data}, read, errors.Join(err, d.CheckTarget(to), CheckKey(key))
}

func (w *Worker) takeAsk(l *link, m *stream.Ask) {
	c := call{to: m.ID, name: store.Name{Kind: m.Kind, Text: m.Name}, message: bytes.Clone(m.Message), ask: &ask{l.node, m.Number, m.Key}}
	// Its gateway will ask again.
	if w.calls.channelBytes+c.size() <= maxCallBytes && !w.stopping {
		w.enqueue(c)
	}
}

// runAsk answers once the entity, as it is at the end of this tick, is durable.
func (w *Worker) runAsk(e *Entity, c *call) error {
	if e.kind.Transient {
		return fmt.Errorf("a %s is transient, so it can give no durable answer", e.kind.Name)
	}
	rare := e.more()
	i := slices.IndexFunc(rare.answers, func(a answer) bool { return a.key == c.ask.key })
	if i < 0 {
		if !w.makeRoomForAnswer(rare) {
			return errTooManyAsks
		}
		reply, err := w.deliver(e, Call, c.message)
		if err != nil {
			reply = []byte(err.Error())
		}
		i, rare.answers = len(rare.answers), append(rare.answers, answer{c.ask.key, w.utc.Unix(), err != nil, reply})
	}
	a, from := rare.answers[i], c.ask
	w.touch(e)
	w.pin(e)
	w.whenDurable(func() { w.answer(from, a.failed, a.data) })
	return nil
}

func (w *Worker) makeRoomForAnswer(rare *rare) bool {
	size := 0
	for _, a := range rare.answers {
		size += len(a.key) + len(a.data)
	}
	for len(rare.answers) > 0 {
		oldest := &rare.answers[0]
		if age := w.utc.Sub(time.Unix(oldest.at, 0)); age < leastAnswerLife || age < answerLife && size < answerBytes {
			break
		}
		size, rare.answers = size-len(oldest.key)-len(oldest.data), rare.answers[1:]
	}
	return size < answerBytes
}

func (w *Worker) answer(to *ask, failed bool, data []byte) {
	if l := find(w.gateways, to.gateway); l != nil {
		l.out = stream.Answer{Number: to.number, Failed: failed, Data: data}.Append(l.out)
	}
}

func appendAnswers(b []byte, answers []answer) []byte {
	b = wire.AppendUvarints(b, uint64(len(answers)))
	for _, a := range answers {
		b = wire.AppendBlob(wire.AppendBool(wire.AppendVarints(wire.AppendBlob(b, a.key), a.at), a.failed), a.data)
	}
	return b
}

func readAnswers(r *wire.Reader) (answers []answer) {
	for range r.Items() {
		answers = append(answers, answer{r.Text(), r.Varint(), r.Bool(), bytes.Clone(r.Blob())})
	}
	return answers
}
