package calls

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// This file has the calls from outside the world. Each comes with an idempotency key, and a gateway repeats it until it is answered.
// An entity's answers are saved and handed over with its state, so neither is ever without the other.

const (
	// AnswerLife is how long an entity keeps an answer.
	AnswerLife = 24 * time.Hour
	// If the answers take more than maxAnswerBytes, each is kept only for leastAnswerLife. So is the answer to a handler that panicked.
	maxAnswerBytes  = 256 << 10
	leastAnswerLife = time.Minute
)

var (
	errNotAsked    = errors.New("the message is not one that can be asked")
	errTooManyAsks = errors.New("the entity has been asked too much in the last minute")
	errKeyReused   = errors.New("the idempotency key has been used for a different message; give each request a key of its own")
)

// TakeAsk takes a call from outside.
func (r *Router) TakeAsk(gateway *mesh.Link, m *stream.Ask) {
	message, replyLayout, err := r.readQuestion(gateway.Other, m.Message)
	c := r.Make(message)
	c.To = m.ID
	c.Name = store.Name{Kind: m.Kind, Text: m.Name}
	c.Ask = &peer.Ask{Gateway: gateway.Node, Number: m.Number, Key: m.Key, Reply: replyLayout}
	switch {
	case err != nil:
		r.Fail(c, err)
	case r.waitingBytes+c.Size() > MaxBytes || r.clock.Stopping():
		// The gateway will ask again.
	default:
		r.Enqueue(c)
	}
}

// readQuestion returns a message from a gateway in this build's form, and the layout that its reply must have.
func (r *Router) readQuestion(other *builds.Other, data []byte) (message []byte, replyLayout uint64, err error) {
	if other == nil {
		m, _, err := r.decoder.Decode(game.Call, data)
		if err != nil || m.Reply == nil {
			return nil, 0, cmp.Or(err, errNotAsked)
		}
		return bytes.Clone(data), m.ReplyForm.Hash(), nil
	}

	reader := wire.NewReader(data)
	number := reader.Below(len(other.Calls))
	if reader.Err() != nil {
		return nil, 0, errNotAsked
	}
	name := other.Calls[number].Name
	replyForm := other.Forms.Replies[name]
	if replyForm == nil {
		return nil, 0, errNotAsked
	}
	message, err = r.builds.FromStored(record.Value{Layout: other.Forms.Calls[name].Hash(), Data: reader.Rest()})
	if message == nil {
		err = errNotAsked
	}
	return message, replyForm.Hash(), err
}

// EarlierAnswer returns what an entity has said before to a call's idempotency key, or else a new answer to fill in.
// It drops those of the entity's answers that have expired.
func (r *Router) EarlierAnswer(answers *[]record.Answer, c *Call) (_ record.Answer, known bool, _ error) {
	// Even the answer to a handler that panicked is kept for a while, since a copy of its request may still be on its way.
	*answers = slices.DeleteFunc(*answers, func(a record.Answer) bool { return a.Undone && r.ageOf(&a) >= leastAnswerLife })
	a, known, err := r.findAnswer(*answers, c)
	if !known && !r.makeRoom(answers) {
		return a, false, errTooManyAsks
	}
	return a, known, err
}

// findAnswer returns the answer that has a call's key, or else a new answer to fill in.
func (r *Router) findAnswer(answers []record.Answer, c *Call) (_ record.Answer, known bool, _ error) {
	question := r.builds.ToStored(c.Message)
	fresh := record.Answer{Key: c.Ask.Key, At: r.clock.UTC.Unix(), Question: question.Layout, Digest: evolve.Hash(question.Data)}
	i := slices.IndexFunc(answers, func(a record.Answer) bool { return a.Key == c.Ask.Key })
	switch {
	case i < 0:
		return fresh, false, nil
	case !r.builds.SameQuestion(&answers[i], question):
		return fresh, true, errKeyReused
	}
	return answers[i], true, nil
}

func (r *Router) ageOf(a *record.Answer) time.Duration { return r.clock.UTC.Sub(time.Unix(a.At, 0)) }

// makeRoom drops the oldest answers that may go, and reports whether there is then room for another.
func (r *Router) makeRoom(answers *[]record.Answer) bool {
	size := 0
	for _, a := range *answers {
		size += len(a.Key) + len(a.Reply.Data)
	}
	for len(*answers) > 0 {
		oldest := &(*answers)[0]
		life := AnswerLife
		if size >= maxAnswerBytes {
			life = leastAnswerLife
		}
		if r.ageOf(oldest) < life {
			break
		}
		size -= len(oldest.Key) + len(oldest.Reply.Data)
		*answers = (*answers)[1:]
	}
	return size < maxAnswerBytes
}

// RefuseAsk answers a call from outside with an error, and runs no handler.
func (r *Router) RefuseAsk(c *Call, cause error) { r.Fail(c, r.faults.Decline("ask refused", cause)) }

// answerFromBequest takes out of a channel the calls from outside that its target answered before it despawned.
func (r *Router) answerFromBequest(ch *channel, answers []record.Answer) {
	if len(answers) == 0 {
		return
	}
	for _, c := range r.takeQueued(ch) {
		if c.Ask == nil {
			r.Enqueue(c)
			continue
		}
		a, known, err := r.findAnswer(answers, c)
		switch {
		case !known:
			r.Enqueue(c)
		case err != nil:
			r.RefuseAsk(c, err)
		default:
			r.GiveAnswer(c, &a)
		}
	}
}

// GiveAnswer sends an answer that an entity has given, perhaps in another build.
func (r *Router) GiveAnswer(c *Call, a *record.Answer) {
	reply, err := r.builds.ConvertReply(c.Message, a.Reply, c.Ask.Reply)
	if err != nil {
		problem := evolve.ProblemOf(r.builds.Name(a.Reply.Layout), err)
		_ = r.faults.Refuse("unreadable record", fmt.Errorf("the answer to %q cannot be read: %w", a.Key, problem))
		r.sendAnswer(c.Ask, true, []byte(game.ErrUnreadable.Error()))
		return
	}
	r.sendAnswer(c.Ask, a.Failed, reply)
}

func (r *Router) sendAnswer(to *peer.Ask, failed bool, data []byte) {
	if gateway := r.mesh.Gateway(to.Gateway); gateway != nil {
		gateway.Out = stream.Answer{Number: to.Number, Failed: failed, Data: data}.Append(gateway.Out)
	}
}
