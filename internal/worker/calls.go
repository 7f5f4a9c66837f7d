package worker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// maxCallBytes limits the calls that are waiting, counting each as callOverhead more than its message.
const (
	maxCallBytes = 64 << 20
	callOverhead = 96
)

// The ways in which a call fails, besides its target's having no handler for it.
var (
	ErrGone    = errors.New("the entity is gone")
	ErrUnknown = errors.New("a worker was lost, and the call may or may not have run")
)

// call is a message for an entity, or with a cause, the news that its own call on target failed.
type call struct {
	from, to wire.EntityID
	message  []byte
	target   wire.EntityID
	cause    error
	// name is the key of its target, if it was made by one. job is the timer of the job that it ends.
	name store.Name
	job  uint32
	ask  *ask
}

// pair is what calls keep their order within.
type pair struct {
	from wire.EntityID
	to   Target
}

func (c *call) pair() pair {
	if c.name != (store.Name{}) {
		return pair{c.from, Target{Name: c.name}}
	}
	return pair{c.from, Target{ID: c.to}}
}

func (c *call) size() int { return len(c.message) + callOverhead }

func (c *call) append(b []byte) []byte {
	b = wire.AppendUvarints(appendCause(wire.AppendID(wire.AppendBlob(b, c.message), c.target), c.cause), uint64(c.job))
	if b = wire.AppendBool(b, c.ask != nil); c.ask != nil {
		b = wire.AppendBlob(wire.AppendUvarints(b, uint64(c.ask.gateway), c.ask.number), c.ask.key)
	}
	return b
}

func readCall(r *wire.Reader, from, to wire.EntityID) call {
	c := call{from: from, to: to, message: bytes.Clone(r.Blob()), target: r.EntityID(), cause: readCause(r), job: uint32(r.Uvarint())}
	if r.Bool() {
		c.ask = &ask{r.Node(), r.Uvarint(), r.Text()}
	}
	return c
}

func appendCause(b []byte, cause error) []byte {
	if cause == nil {
		return append(b, 0)
	}
	return wire.AppendBlob(append(b, 1), cause.Error())
}

func readCause(r *wire.Reader) error {
	if !r.Bool() {
		return nil
	}
	return causeOf(r.Text())
}

// causeOf gives back the errors that a game can tell apart.
func causeOf(text string) error {
	for _, known := range []error{ErrGone, ErrUnknown, ErrKeyTaken, ErrCycle, ErrTimedOut, ErrNoSpace, ErrNoClient, errPanicked} {
		if text == known.Error() {
			return known
		}
	}
	return errors.New(text)
}

// calls is those that are on their way.
type calls struct {
	queued, due []call // for entities here: on the next tick, and on this
	incoming    []batch
	caller      wire.EntityID
	// tickBytes is what this tick's calls take, and channelBytes what those in channels do.
	tickBytes, channelBytes int

	channels  []*channel
	byPair    map[pair]*channel
	byNumber  map[uint64]*channel
	lastBatch uint64
}

func newCalls() calls {
	return calls{byPair: map[pair]*channel{}, byNumber: map[uint64]*channel{}}
}

// Call queues a message for an entity. It runs on the next tick, if the entity is here or next door.
func (w *Worker) Call(target Target, message any) error {
	if err := w.game.CheckTarget(target); err != nil {
		return err
	}
	c, err := w.newCall(target.ID, message)
	if c.name = target.Name; err == nil {
		w.calls.queued = append(w.calls.queued, c)
	}
	return err
}

func (w *Worker) newCall(target wire.EntityID, message any) (c call, err error) {
	if c.message, err = w.encode(Call, message); err != nil {
		return c, err
	}
	if w.calls.tickBytes+w.calls.channelBytes+c.size() > maxCallBytes {
		return c, w.refuse("too many calls", fmt.Errorf("the calls that are waiting may take %d MiB", maxCallBytes>>20))
	}
	if c.to = target; w.running != nil {
		c.from = w.running.id
	}
	w.calls.tickBytes += c.size()
	return c, nil
}

// Caller returns the entity that made the call or the transaction now being handled, or 0.
func (w *Worker) Caller() wire.EntityID { return w.calls.caller }

// takeCalls is done before any game code runs, so that no call runs in the tick that made it.
func (w *Worker) takeCalls() {
	cs := &w.calls
	cs.queued, cs.due, cs.tickBytes = slices.Delete(cs.due, 0, len(cs.due)), cs.queued, 0
}

func (w *Worker) runCalls() {
	for i := 0; i < len(w.calls.due); i++ {
		c := w.calls.due[i]
		if target := w.Find(c.to); target == nil && c.cause == nil {
			w.enqueue(c) // it may be in the store
		} else if target != nil {
			if err := w.runCall(target, &c); err != nil {
				w.failCall(&w.calls.due, c, err)
			}
		}
	}
	for i := range w.calls.incoming {
		w.runBatch(&w.calls.incoming[i])
	}
	w.calls.incoming = slices.Delete(w.calls.incoming, 0, len(w.calls.incoming))
}

func (w *Worker) runCall(e *Entity, c *call) (err error) {
	if c.job != 0 && !e.Cancel(c.job) {
		return nil // it has timed out already
	}
	if w.touch(e); c.ask != nil {
		return w.runAsk(e, c)
	} else if c.cause == nil {
		w.calls.caller = c.from
		_, err = w.deliver(e, Call, c.message)
		w.calls.caller = 0
	} else if handler := w.failureHandler(e, c.message); handler != nil {
		if _, message, err := w.decode(Call, c.message); err == nil {
			w.Run(e, func() { handler(e, c.target, reflect.ValueOf(message).Elem().Interface(), c.cause) })
		}
	}
	return err
}

// failureHandler returns what an entity does when a message of its own fails, or nil.
func (w *Worker) failureHandler(e *Entity, message []byte) FailureHandler {
	number, _ := binary.Uvarint(message)
	for _, f := range e.kind.Failures {
		if uint64(w.game.tables[Call].of[f.Message].number) == number {
			return f.Handler
		}
	}
	return e.kind.CallFailed
}

// failCall counts a call that did not run, and queues the news for its sender.
func (w *Worker) failCall(queue *[]call, c call, cause error) {
	// After a crash, the gateway asks again.
	if c.ask != nil && !errors.Is(cause, ErrUnknown) {
		w.answer(c.ask, true, []byte(cause.Error()))
	}
	if c.cause != nil || c.ask != nil {
		return
	}
	sender := w.Find(c.from)
	if errors.Is(cause, ErrGone) || errors.Is(cause, ErrUnknown) || sender != nil && w.failureHandler(sender, c.message) != nil {
		w.stats.Faults["call refused"]++
	} else {
		_ = w.refuse("call refused", cause)
	}
	if sender != nil {
		*queue = append(*queue, call{to: c.from, message: c.message, target: c.to, cause: cause})
	}
}
