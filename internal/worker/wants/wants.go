// Package wants keeps the list of what a worker's queries need from other workers, beyond the ghost band, and
// finds out when all of it has come.
//
// The worker tells every other of each new want, and then starts a round. A worker answers a round once it has sent a ghost
// of each entity that is wanted. An entity that is between two workers could be missed by both. So an answer also names the
// workers that have yet to accept a handover from its sender, and each of those sends an echo once it has.
//
// The package knows only numbers. It knows nothing of entities, and sends nothing itself.
package wants

import (
	"maps"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Subject is what is wanted: one entity, or with no ID, all that are in a cell.
type Subject struct {
	ID    wire.EntityID
	Space string
	Cell  stream.Cell
}

// Append writes the subject.
func (s Subject) Append(b []byte) []byte {
	b = wire.AppendID(b, s.ID)
	b = wire.AppendBlob(b, s.Space)
	return wire.AppendVarints(b, s.Cell.X, s.Cell.Z)
}

// ReadSubject reads what Append wrote.
func ReadSubject(r *wire.Reader) Subject {
	return Subject{r.EntityID(), r.Text(), stream.Cell{X: int32(r.Varint()), Z: int32(r.Varint())}}
}

type want struct {
	subject Subject
	round   uint64 // the first that covers it
	usedAt  wire.Tick
}

// List is one worker's wants and rounds. The zero value is empty.
type List struct {
	wants     []*want // oldest first
	bySubject map[Subject]*want

	// started is the last round that was started, and complete the last that every worker has answered.
	started, complete uint64
	due               bool
	answers           map[wire.Node]*answers
}

// answers is what one other worker has said.
type answers struct {
	// whole is the last round for which its answer, and every echo that this names, has come.
	whole   uint64
	waiting []answer
	// echoed has the last round that each worker has echoed on its behalf.
	echoed map[wire.Node]uint64
}

type answer struct {
	round  uint64
	echoes []wire.Node
}

// Len returns the number of wants.
func (l *List) Len() int { return len(l.wants) }

// Use notes that a subject is needed now. It reports whether the want is new, and whether its ghosts have all come.
func (l *List) Use(s Subject, now wire.Tick) (added, met bool) {
	if w := l.bySubject[s]; w != nil {
		w.usedAt = now
		return false, l.Complete(w.round)
	}
	if l.bySubject == nil {
		l.bySubject = map[Subject]*want{}
	}
	w := &want{subject: s, round: l.Next(), usedAt: now}
	l.wants = append(l.wants, w)
	l.bySubject[s] = w
	return true, false
}

// Subjects returns all that is wanted, oldest first.
func (l *List) Subjects() (all []Subject) {
	for _, w := range l.wants {
		all = append(all, w.subject)
	}
	return all
}

// Expire drops the wants that were last used before a tick, and returns their subjects.
func (l *List) Expire(before wire.Tick) (dropped []Subject) {
	l.wants = slices.DeleteFunc(l.wants, func(w *want) bool {
		if w.usedAt >= before {
			return false
		}
		delete(l.bySubject, w.subject)
		dropped = append(dropped, w.subject)
		return true
	})
	return dropped
}

// Next asks for another round, and returns its number.
func (l *List) Next() uint64 {
	l.due = true
	return l.started + 1
}

// Start returns the round to send to every other worker, if one has been asked for.
func (l *List) Start() (round uint64, due bool) {
	if !l.due {
		return 0, false
	}
	l.due = false
	l.started++
	return l.started, true
}

// Complete reports whether every worker had answered a round, as of the last Tally.
func (l *List) Complete(round uint64) bool { return round <= l.complete }

// Waiting reports whether any round that has been started is not complete.
func (l *List) Waiting() bool { return l.complete < l.started }

func (l *List) answersOf(worker wire.Node) *answers {
	if l.answers == nil {
		l.answers = map[wire.Node]*answers{}
	}
	if l.answers[worker] == nil {
		l.answers[worker] = &answers{echoed: map[wire.Node]uint64{}}
	}
	return l.answers[worker]
}

// Answer takes a worker's answer to a round, with the workers that are to echo it.
func (l *List) Answer(from wire.Node, round uint64, echoes []wire.Node) {
	a := l.answersOf(from)
	a.waiting = append(a.waiting, answer{round, echoes})
}

// Echo takes a worker's word that it has all that another had handed it, when that one answered a round.
func (l *List) Echo(from, onBehalfOf wire.Node, round uint64) {
	a := l.answersOf(onBehalfOf)
	a.echoed[from] = max(a.echoed[from], round)
}

// Tally works out which rounds are complete, given the workers that must answer and those that will never echo.
func (l *List) Tally(workers []wire.Node, gone func(wire.Node) bool) {
	complete := l.started
	for _, worker := range workers {
		a := l.answersOf(worker)
		a.advance(gone)
		complete = min(complete, a.whole)
	}
	l.complete = max(l.complete, complete)
	maps.DeleteFunc(l.answers, func(worker wire.Node, _ *answers) bool { return gone(worker) })
}

func (a *answers) advance(gone func(wire.Node) bool) {
	for len(a.waiting) > 0 {
		next := a.waiting[0]
		missing := func(worker wire.Node) bool { return a.echoed[worker] < next.round && !gone(worker) }
		if slices.ContainsFunc(next.echoes, missing) {
			return
		}
		a.whole = next.round
		a.waiting = a.waiting[1:]
	}
}
