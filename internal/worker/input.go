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
	// actionRan says that the oldest input's action has run, and the rest of it was postponed.
	actionRan bool
}

// append works on nil too.
func (q *inputQueue) append(b []byte) []byte {
	b = wire.AppendBool(b, q != nil)
	if q == nil {
		return b
	}
	b = wire.AppendVarints(b, q.last)
	b = wire.AppendBool(b, q.actionRan)
	b = wire.AppendUvarints(b, q.next, uint64(q.credit), uint64(q.shortest), uint64(len(q.waiting)))
	for _, input := range q.waiting {
		b = wire.AppendBlob(b, input)
	}
	return b
}

func readInputQueue(r *wire.Reader) *inputQueue {
	if !r.Bool() {
		return nil
	}
	q := &inputQueue{last: r.Tick(), actionRan: r.Bool(), next: r.Uvarint(), credit: int(r.Uvarint()), shortest: int(r.Uvarint())}
	for range r.Items() {
		q.push(r.Blob())
	}
	return q
}

func (q *inputQueue) push(input []byte) {
	n := len(q.waiting)
	q.waiting = slices.Grow(q.waiting, 1)[:n+1]
	q.waiting[n] = append(q.waiting[n][:0], input...)
}

// pop drops the oldest input, and keeps its buffer.
func (q *inputQueue) pop() {
	input := q.waiting[0]
	last := len(q.waiting) - 1
	copy(q.waiting, q.waiting[1:])
	q.waiting[last] = input
	q.waiting = q.waiting[:last]
	q.actionRan = false
}

func (w *Worker) steer(e *Entity, q *inputQueue) {
	e.more().inputs, w.steered = q, append(w.steered, e)
}

// queueInput ignores one that missed the avatar or follows one that did: the gateway sends those again, unless
// they are older than it keeps.
func (w *Worker) queueInput(l *link, m stream.Input) {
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
	if l.other != nil {
		m.Message = w.translateInput(l.other, e, m.Message)
		if m.Message == nil {
			return
		}
	}
	q.next = m.Number + 1
	if len(q.waiting) == maxInputs {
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
		q.credit = min(q.credit+1, maxCredit)
		if len(q.waiting) > 0 {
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

// runInput leaves the input in its queue if it is postponed.
func (w *Worker) runInput(e *Entity, q *inputQueue) {
	f := &w.frame
	r := wire.NewReader(q.waiting[0])
	f.Read(&r, len(w.game.kinds))
	w.touch(e)
	w.past.clampCounted = false
	// The action goes first, so that it starts from where the client saw itself.
	if !q.actionRan && !w.runPartOfInput(e, f, f.Action) {
		return
	}
	q.actionRan = true
	if !w.runPartOfInput(e, f, f.Message) {
		return
	}
	q.expected = expectation{f.Predicted, f.Number, f.Check, f.Mask, q.expected.correctedAt}
	q.credit--
	q.last = w.tick
	q.pop()
	e.steered = true
}

func (w *Worker) runPartOfInput(e *Entity, f *stream.Frame, message []byte) (done bool) {
	if len(message) == 0 || e.life > alive {
		return true
	}
	result, _, err := w.deliver(run{entity: e, input: f}, Input, message)
	if err != nil {
		w.Count("input refused")
	}
	return result != postponed
}

// runCommand answers that a command has missed if its target is not here, or if it is postponed. The gateway then sends it again.
func (w *Worker) runCommand(l *link, m stream.Command) {
	result := stream.Result{Client: m.Client, Number: m.Number, Outcome: stream.Missed}
	e := w.Find(m.Target)
	s := w.sessions[m.Client]
	w.missing = w.missing && !m.First || e == nil && m.Target != 0
	switch {
	case s != nil && s.link != l || s == nil && m.Target == 0:
		// The client has gone on through another gateway, and later commands may have run.
		result.Outcome = stream.Refused
		result.Data = []byte("the session has moved")
	case w.missing:
	case l.other != nil:
		result.Outcome, result.Data = w.deliverTranslated(l.other, e, s, m)
	default:
		result.Outcome, result.Data = w.deliverCommand(e, s, m)
	}
	w.missing = w.missing || result.Outcome == stream.Missed
	w.notices = append(w.notices, notice{link: l, record: result.Append(nil)})
}

func (w *Worker) deliverCommand(e *Entity, s *session, m stream.Command) (_ stream.Outcome, data []byte) {
	var result outcome
	var err error
	switch {
	case e == nil:
		result, data, err = w.deliverToSession(s, m.Message)
	case e.owner == m.Client || e.kind.IsOpen(m.Message):
		result, data, err = w.deliver(run{entity: e, sender: m.Client}, Command, m.Message)
	default:
		err = errors.New("the entity is not yours") // it was when the command was sent
	}
	switch {
	case result == postponed:
		return stream.Missed, nil
	case err != nil:
		w.Count("command refused")
		return stream.Refused, []byte(err.Error())
	}
	return stream.Ran, data
}
