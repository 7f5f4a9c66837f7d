package worker

import (
	"slices"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
)

// inputQueue is an avatar's inputs. It goes wherever the avatar does.
type inputQueue struct {
	// waiting are encoded stream.Frames, oldest first. The buffers beyond its length are reused.
	waiting [][]byte `travels:"handed"`
	// next is the number of the input that is wanted.
	next uint64 `travels:"handed"`
	// credit is how many inputs the time that has passed has paid for.
	credit    int       `travels:"handed"`
	lastRanAt wire.Tick `travels:"handed"`
	// shortest is the least that the queue has held since its client was last paced.
	shortest int `travels:"handed"`
	// actionRan says that the oldest input's action has run, and that the rest of that input was postponed.
	actionRan bool `travels:"handed"`

	prediction  prediction `travels:"no"`
	correctedAt wire.Tick  `travels:"no"`
}

// prediction is what a client predicted of the last input that ran.
type prediction struct {
	unchecked     bool
	number, check uint16
	mask          uint64
}

func (q *inputQueue) push(input []byte) {
	n := len(q.waiting)
	q.waiting = slices.Grow(q.waiting, 1)[:n+1]
	q.waiting[n] = append(q.waiting[n][:0], input...)
}

// pop drops the oldest input, and keeps its buffer.
func (q *inputQueue) pop() {
	oldest := q.waiting[0]
	last := len(q.waiting) - 1
	copy(q.waiting, q.waiting[1:])
	q.waiting[last] = oldest
	q.waiting = q.waiting[:last]
	q.actionRan = false
}

func (q *inputQueue) pack() *peer.Inputs {
	return &peer.Inputs{LastRanAt: q.lastRanAt, ActionRan: q.actionRan, Next: q.next, Credit: q.credit, Shortest: q.shortest, Waiting: q.waiting}
}

func unpackInputs(m *peer.Inputs) *inputQueue {
	q := &inputQueue{lastRanAt: m.LastRanAt, actionRan: m.ActionRan, next: m.Next, credit: m.Credit, shortest: m.Shortest}
	for _, input := range m.Waiting {
		q.push(input)
	}
	return q
}

// awaitsInput reports whether the entity has stood still only because its client's input is late.
func (e *Entity) awaitsInput(now wire.Tick) bool {
	if e.rare == nil || e.rare.inputs == nil {
		return false
	}
	since := now - e.rare.inputs.lastRanAt
	return since > 0 && since <= inputGrace
}

// inputsTranslate reports whether another build could run all the inputs that wait for the entity.
func (e *Entity) inputsTranslate(d *build.Dialect) bool {
	if e.rare == nil || e.rare.inputs == nil {
		return true
	}
	for _, input := range e.rare.inputs.waiting {
		if _, whole := translateInput(d, input, e.kind.Name); !whole {
			return false
		}
	}
	return true
}

// translateInput turns an input for a kind into another build's form. It leaves out any message that this build could not run,
// and then reports false.
func translateInput(d *build.Dialect, input []byte, kind string) (_ []byte, whole bool) {
	var f stream.Frame
	r := wire.NewReader(input)
	f.Read(&r, len(d.Kinds))
	whole = true
	for _, message := range [...]*[]byte{&f.Action, &f.Message} {
		switch {
		case len(*message) == 0:
		case d.Inputs.Takes(*message, kind):
			*message, _ = d.Inputs.Of(*message).Order(*message) // Takes has tried this
		default:
			*message = nil
			whole = false
		}
	}
	for i := range f.Sightings {
		f.Sightings[i].Kind = d.Kinds[f.Sightings[i].Kind].Number
	}
	f.Sightings = slices.DeleteFunc(f.Sightings, func(s stream.Sighting) bool { return s.Kind < 0 })
	return f.Append(nil), whole
}
