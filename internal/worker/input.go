package worker

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxInputs limits an avatar's queued inputs. Beyond it the oldest is dropped.
	maxInputs = 2 * protocol.MaxInputs
	// maxCredit is the most ticks without input that a client may make up for later.
	maxCredit = 8
)

// inputQueue is an avatar's inputs. It goes wherever the avatar does.
type inputQueue struct {
	waiting [][]byte // oldest first; the buffers beyond its length are reused
	next    uint64   // the number that is wanted
	credit  int      // how many inputs the time passed has paid for
	last    wire.Tick
	// shortest is the least that it has held since its client was last paced.
	shortest int
	expected expectation
}

func (q *inputQueue) push(input []byte) {
	n := len(q.waiting)
	q.waiting = slices.Grow(q.waiting, 1)[:n+1]
	q.waiting[n] = append(q.waiting[n][:0], input...)
}

// pop returns the oldest input, which is valid until the next push.
func (q *inputQueue) pop() []byte {
	input, last := q.waiting[0], len(q.waiting)-1
	copy(q.waiting, q.waiting[1:])
	q.waiting[last], q.waiting = input, q.waiting[:last]
	return input
}

func (w *Worker) steer(e *Entity, q *inputQueue) {
	e.more().inputs, w.steered = q, append(w.steered, e)
}

// queueInput ignores one that missed the avatar or follows one that did: the gateway sends those again, unless
// they are older than it keeps.
func (w *Worker) queueInput(m stream.Input) {
	e := w.Find(m.ID)
	if e == nil || e.owner != m.From {
		return
	}
	if e.more().inputs == nil {
		w.steer(e, &inputQueue{next: m.Number, last: w.tick - inputGrace - 1})
	}
	q := e.rare.inputs
	if awaited := !m.Resent && m.Number-q.next <= maxInputs; m.Number < q.next || m.Number > q.next && awaited {
		return
	}
	if q.next = m.Number + 1; len(q.waiting) == maxInputs {
		w.stats.Faults["input queue full"]++
		q.pop()
	}
	q.push(m.Message)
}

// runInputs runs one input for each avatar, and a second while its queue is long and it has time in hand.
func (w *Worker) runInputs() {
	w.steered = slices.DeleteFunc(w.steered, func(e *Entity) bool { return e.life > alive })
	for _, e := range w.steered {
		q := e.rare.inputs
		if q.credit = min(q.credit+1, maxCredit); len(q.waiting) > 0 {
			w.runInput(e, q)
		}
		if len(q.waiting) > w.settings.InputQueueTicks && q.credit > 0 {
			w.runInput(e, q)
		}
		// With no time in hand a long queue would never shorten, and would be felt as lag for ever.
		if len(q.waiting) > w.settings.InputQueueTicks+maxCredit {
			w.stats.Faults["input queue full"]++
			q.pop()
		}
		w.pace(e, q)
	}
}

func (w *Worker) runInput(e *Entity, q *inputQueue) {
	q.credit, q.last, e.steered = q.credit-1, w.tick, true
	f, r := &w.frame, wire.NewReader(q.pop())
	f.Read(&r, len(w.game.kinds))
	w.touch(e)
	// The action goes first, so that it starts from where the client saw itself.
	w.input, w.clampCounted = f, false
	for _, message := range [...][]byte{f.Action, f.Message} {
		if len(message) == 0 || e.life > alive {
			continue
		}
		if _, err := w.deliver(e, Input, message); err != nil {
			w.stats.Faults["input refused"]++
		}
	}
	w.input, q.expected = nil, expectation{f.Predicted, f.Number, f.Check, f.Mask, q.expected.correctedAt}
}

func (w *Worker) runCommand(l *link, m stream.Command) {
	result, e := stream.Result{Client: m.Client, Number: m.Number, Outcome: stream.Missed}, w.Find(m.Target)
	// The client has gone on through another gateway, and later commands may have run.
	if s := w.sessions[m.Client]; s != nil && s.link != l || s == nil && m.Target == 0 {
		result.Outcome, result.Data = stream.Refused, []byte("the session has moved")
	} else if w.missing = w.missing && !m.First || e == nil && m.Target != 0; !w.missing {
		var err error
		w.sender = m.Client
		switch {
		case e == nil:
			result.Data, err = w.deliverToSession(s, m.Message)
		case e.owner == m.Client || e.kind.IsOpen(m.Message):
			result.Data, err = w.deliver(e, Command, m.Message)
		default:
			err = errors.New("the entity is not yours") // it was when the command was sent
		}
		if w.sender = 0; err == nil {
			result.Outcome = stream.Ran
		} else {
			w.stats.Faults["command refused"]++
			reason := err.Error()
			result.Outcome, result.Data = stream.Refused, []byte(reason[:min(len(reason), protocol.MaxValue)])
		}
	}
	w.notices = append(w.notices, notice{link: l, record: result.Append(nil)})
}
