package worker

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/wire"
)

// maxCallBytes limits the calls made in one tick, counting each as callOverhead more than its message.
const (
	maxCallBytes = 64 << 20
	callOverhead = 48
)

// ErrGone says that the target of a call or a command no longer exists.
var ErrGone = errors.New("the entity is gone")

type call struct {
	from, to wire.EntityID
	message  []byte
}

// calls are those made this tick, for the next.
type calls struct {
	queued, spare []call
	bytes         int
	caller        wire.EntityID
}

// Call queues a message for an entity. It runs on the next tick.
func (w *Worker) Call(target wire.EntityID, message any) error {
	data, err := w.encode(Call, message)
	if err != nil {
		return err
	}
	if w.calls.bytes+len(data) > maxCallBytes {
		return w.refuse("too many calls", fmt.Errorf("the calls of one tick may take %d MiB", maxCallBytes>>20))
	}
	c := call{to: target, message: data}
	if w.running != nil {
		c.from = w.running.id
	}
	w.calls.queued = append(w.calls.queued, c)
	w.calls.bytes += len(data) + callOverhead
	return nil
}

// Caller returns the entity that made the call now being handled, or 0.
func (w *Worker) Caller() wire.EntityID { return w.calls.caller }

// takeCalls is done before any game code runs, so that no call runs in the tick that made it.
func (w *Worker) takeCalls() {
	cs := &w.calls
	clear(cs.spare)
	cs.queued, cs.spare, cs.bytes = cs.spare[:0], cs.queued, 0
}

func (w *Worker) runCalls() {
	for _, c := range w.calls.spare {
		err := ErrGone
		if target := w.Find(c.to); target != nil {
			w.calls.caller = c.from
			_, err = w.deliver(target, Call, c.message)
			w.calls.caller = 0
		}
		if err != nil {
			w.failCall(c, err)
		}
	}
}

func (w *Worker) failCall(c call, cause error) {
	sender := w.Find(c.from)
	told := sender != nil && sender.kind.CallFailed != nil
	if told || errors.Is(cause, ErrGone) {
		w.stats.Faults["call refused"]++
	} else {
		_ = w.refuse("call refused", cause)
	}
	if told {
		_, message, _ := w.decode(Call, c.message) // this worker encoded it
		w.Run(sender, func() { sender.kind.CallFailed(sender, c.to, reflect.ValueOf(message).Elem().Interface(), cause) })
	}
}
