package worker

import (
	"bytes"
	"encoding/binary"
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
	// An entity keeps its answers for a day, or if they take too many bytes, for at least a minute. A panic is kept for the minute.
	answerLife, leastAnswerLife = 24 * time.Hour, time.Minute
	answerBytes                 = 256 << 10
)

var (
	errTooManyAsks = errors.New("the entity has been asked too much in the last minute")
	errKeyReused   = errors.New("the idempotency key has been used for a different message; give each request a key of its own")
)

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
	// undone says that no handler has run to its end, so that there is no harm in trying again.
	undone bool
	data   []byte
	// layout and digest are the hashes of the message's layout and of its bytes. An answer of format 1 has neither.
	layout, digest uint64
}

// append works on nil too.
func (a *ask) append(b []byte) []byte {
	b = wire.AppendBool(b, a != nil)
	if a == nil {
		return b
	}
	b = wire.AppendUvarints(b, uint64(a.gateway), a.number)
	return wire.AppendBlob(b, a.key)
}

func readAsk(r *wire.Reader) *ask {
	if !r.Bool() {
		return nil
	}
	return &ask{r.Node(), r.Uvarint(), r.Text()}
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
	c := w.plainCall(bytes.Clone(m.Message))
	c.to = m.ID
	c.name = store.Name{Kind: m.Kind, Text: m.Name}
	c.ask = &ask{l.node, m.Number, m.Key}
	if _, _, err := w.decode(Call, c.message); err != nil {
		w.failCall(c, failureOf(err))
		return
	}
	// Its gateway will ask again.
	if w.calls.channelBytes+c.size() <= maxCallBytes && !w.stopping {
		w.enqueue(c)
	}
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
		a.undone = result != kept
		a.data = reply
		if err != nil {
			a.failed = true
			a.data = []byte(err.Error())
		}
		e.rare.answers = append(e.rare.answers, a)
	}
	w.touch(e)
	w.hurry(e)
	w.whenDurable(func() { w.answer(c.ask, a.failed, a.data) })
	return true
}

// earlierAnswer returns what an entity has said to a call's key before, or else an answer to fill in.
func (w *Worker) earlierAnswer(e *Entity, c *call) (_ answer, known bool, _ error) {
	if e.kind.Transient {
		return answer{}, false, fmt.Errorf("a %s is transient, so it can give no durable answer", e.kind.Name)
	}
	rare := e.more()
	// Until then, a copy of the request that was told of the failure may still be on its way.
	rare.answers = slices.DeleteFunc(rare.answers, func(a answer) bool { return a.undone && w.ageOf(&a) >= leastAnswerLife })
	a, known, err := w.findAnswer(rare.answers, c)
	if !known && !w.makeRoomForAnswer(rare) {
		return a, false, errTooManyAsks
	}
	return a, known, err
}

// findAnswer returns the answer that has a call's key, or else one to fill in.
func (w *Worker) findAnswer(answers []answer, c *call) (_ answer, known bool, _ error) {
	m := w.messageOf(c.message)
	_, skip := binary.Uvarint(c.message)
	fresh := answer{key: c.ask.key, at: w.utc.Unix(), layout: m.layout.hash, digest: hashOf(c.message[skip:])}
	switch i := slices.IndexFunc(answers, func(a answer) bool { return a.key == c.ask.key }); {
	case i < 0:
		return fresh, false, nil
	case !w.sameQuestion(&answers[i], &fresh, m):
		return fresh, true, errKeyReused
	default:
		return answers[i], true, nil
	}
}

// bequeath returns what the store is to keep of an entity that has despawned: its answers, until they expire.
func (w *Worker) bequeath(e *Entity) store.Record {
	record := store.Record{ID: e.id, Tick: w.tick + w.ticks(answerLife)}
	given := slices.DeleteFunc(e.rare.answers, func(a answer) bool { return a.undone })
	if len(given) > 0 {
		record.Data = appendAnswers(nil, given)
	}
	return record
}

func parseBequest(bequest []byte) []answer {
	r := wire.NewReader(bequest)
	return readAnswers(&r, true)
}

// answerForTheDead takes out of a channel the calls from outside that its target answered before it despawned.
func (w *Worker) answerForTheDead(ch *channel, answers []answer) {
	if len(answers) == 0 {
		return
	}
	for _, c := range w.take(&ch.queued) {
		var a answer
		var known bool
		var err error
		if c.ask != nil {
			a, known, err = w.findAnswer(answers, c)
		}
		switch {
		case !known:
			w.enqueue(c)
		case err != nil:
			w.failCall(c, failureOf(w.Decline("ask refused", err)))
		default:
			w.answer(c.ask, a.failed, a.data)
		}
	}
}

// sameQuestion can go only by the name of the message's type, if a deploy has changed its fields since.
func (w *Worker) sameQuestion(earlier, now *answer, m *message) bool {
	if earlier.layout == now.layout {
		return earlier.digest == now.digest
	}
	reader, err := w.readerOf(earlier.layout)
	return err != nil || reader.name == m.name
}

func (w *Worker) ageOf(a *answer) time.Duration { return w.utc.Sub(time.Unix(a.at, 0)) }

func (w *Worker) makeRoomForAnswer(rare *rare) bool {
	size := 0
	for _, a := range rare.answers {
		size += len(a.key) + len(a.data)
	}
	for len(rare.answers) > 0 {
		oldest := &rare.answers[0]
		if age := w.ageOf(oldest); age < leastAnswerLife || age < answerLife && size < answerBytes {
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
		b = wire.AppendBlob(b, a.key)
		b = wire.AppendVarints(b, a.at)
		b = wire.AppendBool(b, a.failed)
		b = wire.AppendBlob(b, a.data)
		b = binary.LittleEndian.AppendUint64(b, a.layout)
		b = binary.LittleEndian.AppendUint64(b, a.digest)
		b = wire.AppendBool(b, a.undone)
	}
	return b
}

func readAnswers(r *wire.Reader, withDigests bool) (answers []answer) {
	for range r.Items() {
		a := answer{key: r.Text(), at: r.Varint(), failed: r.Bool(), data: bytes.Clone(r.Blob())}
		if withDigests {
			a.layout = r.Uint64()
			a.digest = r.Uint64()
			a.undone = r.Bool()
		}
		answers = append(answers, a)
	}
	return answers
}
