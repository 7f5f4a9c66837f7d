package worker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
)

// This file keeps what entities have said to idempotency keys. An answer is saved and handed over with its entity's state,
// so neither is ever without the other.

const (
	// An entity keeps its answers for a day, or if they take too many bytes, for at least a minute. A panic is kept for the minute.
	answerLife, leastAnswerLife = 24 * time.Hour, time.Minute
	answerBytes                 = 256 << 10
)

var (
	errTooManyAsks = errors.New("the entity has been asked too much in the last minute")
	errKeyReused   = errors.New("the idempotency key has been used for a different message; give each request a key of its own")
)

// earlierAnswer returns what an entity has said to a call's key before, or else an answer to fill in.
func (w *Worker) earlierAnswer(e *Entity, c *call) (_ record.Answer, known bool, _ error) {
	if e.kind.Transient {
		return record.Answer{}, false, fmt.Errorf("a %s is transient, so it can give no durable answer", e.kind.Name)
	}
	rare := e.more()
	// Until then, a copy of the request that was told of the failure may still be on its way.
	rare.answers = slices.DeleteFunc(rare.answers, func(a record.Answer) bool { return a.Undone && w.ageOf(&a) >= leastAnswerLife })
	a, known, err := w.findAnswer(rare.answers, c)
	if !known && !w.makeRoomForAnswer(rare) {
		return a, false, errTooManyAsks
	}
	return a, known, err
}

// findAnswer returns the answer that has a call's key, or else one to fill in.
func (w *Worker) findAnswer(answers []record.Answer, c *call) (_ record.Answer, known bool, _ error) {
	question := w.toStored(c.message)
	fresh := record.Answer{Key: c.ask.key, At: w.utc.Unix(), Question: question.Layout, Digest: evolve.Hash(question.Data)}
	switch i := slices.IndexFunc(answers, func(a record.Answer) bool { return a.Key == c.ask.key }); {
	case i < 0:
		return fresh, false, nil
	case !w.sameQuestion(&answers[i], question):
		return fresh, true, errKeyReused
	default:
		return answers[i], true, nil
	}
}

// sameQuestion compares a message as the build that answered would have had it. If a deploy has since removed or changed
// one of its fields, only the name of its type can be compared.
func (w *Worker) sameQuestion(earlier *record.Answer, now record.Value) bool {
	catalog := w.builds.catalog
	switch layout, err := catalog.Layout(earlier.Question); {
	case earlier.Question == now.Layout:
		return earlier.Digest == evolve.Hash(now.Data)
	case err != nil:
		return true
	case layout.Name != catalog.Name(now.Layout):
		return false
	}
	forth, errForth := catalog.Conversion(earlier.Question, now.Layout)
	back, errBack := catalog.Conversion(now.Layout, earlier.Question)
	if errForth != nil || errBack != nil || len(forth.Unknown) > 0 || catalog.MovesDiffer(earlier.Question, now.Layout) {
		return true
	}
	data, err := back.Apply(now.Data)
	return err == nil && earlier.Digest == evolve.Hash(data)
}

func (w *Worker) ageOf(a *record.Answer) time.Duration { return w.utc.Sub(time.Unix(a.At, 0)) }

func (w *Worker) makeRoomForAnswer(rare *rare) bool {
	size := 0
	for _, a := range rare.answers {
		size += len(a.Key) + len(a.Reply.Data)
	}
	for len(rare.answers) > 0 {
		oldest := &rare.answers[0]
		if age := w.ageOf(oldest); age < leastAnswerLife || age < answerLife && size < answerBytes {
			break
		}
		size -= len(oldest.Key) + len(oldest.Reply.Data)
		rare.answers = rare.answers[1:]
	}
	return size < answerBytes
}

// bequeath returns what the store is to keep of an entity that has despawned: its answers, until they expire.
func (w *Worker) bequeath(e *Entity) store.Record {
	bequest := store.Record{ID: e.id, Tick: w.tick + w.ticks(answerLife)}
	given := slices.DeleteFunc(e.rare.answers, func(a record.Answer) bool { return a.Undone })
	if len(given) > 0 {
		bequest.Data = record.AppendAnswers(nil, given)
	}
	return bequest
}

// answerForTheDead takes out of a channel the calls from outside that its target answered before it despawned.
func (w *Worker) answerForTheDead(ch *channel, answers []record.Answer) {
	if len(answers) == 0 {
		return
	}
	for _, c := range w.take(&ch.queued) {
		var a record.Answer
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
			w.giveAnswer(c, &a)
		}
	}
}
