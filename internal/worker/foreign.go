package worker

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// This file is about the timers and calls that this build cannot run. Each goes to a worker that can, or else is carried for a later build.
//
// In memory a message is its number and then its value. One that this build cannot read is foreign: it has the number after
// the last, and then its record.Value just as it came.

// ErrUnreadable says that an entity or a message is kept in the store, and that no running build can read it.
var ErrUnreadable = errors.New("this build of the game cannot read it, and it is kept for one that can")

// messageOf returns the type of a call, or nil if it is foreign.
func (w *Worker) messageOf(message []byte) *message {
	list := w.game.tables[Call].list
	if number, _ := binary.Uvarint(message); number < uint64(len(list)) {
		return list[number]
	}
	return nil
}

func (w *Worker) nameOf(message []byte) string {
	return w.builds.catalog.Name(w.toStored(message).Layout)
}

// toStored names a message's type by its layout, since its number may be another's in a later build.
func (w *Worker) toStored(message []byte) record.Value {
	_, skip := binary.Uvarint(message)
	if m := w.messageOf(message); m != nil {
		return record.Value{Layout: m.form.Hash(), Data: message[skip:]}
	}
	r := wire.NewReader(message[skip:])
	return record.ReadValue(&r)
}

// fromStored undoes toStored, for a message of any build's. It returns nil for one that the game has dropped, and an error for one that is damaged.
func (w *Worker) fromStored(stored record.Value) ([]byte, error) {
	table := &w.game.tables[Call]
	form, data, err := w.convertMessage(stored)
	switch {
	case err == nil:
		m := table.of[form.GoType()]
		return append(binary.AppendUvarint(nil, uint64(m.number)), data...), m.codec.Type.Whole(data)
	case errors.Is(err, evolve.ErrDropped):
		return nil, nil
	default:
		return stored.Append(binary.AppendUvarint(nil, uint64(len(table.list)))), nil
	}
}

func (w *Worker) convertMessage(stored record.Value) (*evolve.Form, []byte, error) {
	reading, err := w.builds.reader.Message(stored)
	if err != nil {
		return nil, nil, err
	}
	w.reportReading(&reading)
	data, err := reading.Finish()
	return reading.Form, data, err
}

// need is what a build must have to run a message.
type need struct {
	message []byte
	// kind is the one that must handle it. It is nil for the news of a failure, which only has to be read.
	kind  *Kind
	reply bool
}

func (c *call) need(e *Entity) need {
	if c.failure != nil {
		return need{message: c.message}
	}
	return need{c.message, e.kind, c.ask != nil}
}

func (w *Worker) meets(n need) bool {
	m := w.messageOf(n.message)
	return m != nil && (n.kind == nil || m.handlers[n.kind.Type] != nil) && (!n.reply || m.reply != nil)
}

// metBy returns a test of other builds.
func (w *Worker) metBy(n need) func(*otherBuild) bool {
	return func(b *otherBuild) bool {
		m := b.call(w.toStored(n.message))
		return m != nil && (n.kind == nil || m.Takes(n.kind.Name)) && (!n.reply || m.Reply != nil)
	}
}

// divertTimer deals with one that is due, and that this build cannot run. It reports false if its entity is on its way to a build that can.
func (w *Worker) divertTimer(t *timer) (done bool) {
	n := t.need()
	if w.moveForBuild(t.entity, w.metBy(n)) {
		t.entity.rare.timerAwaitsBuild = w.tick
		return false
	}
	w.timers.remove(t)
	t.carried = true
	w.timers.add(t)
	w.reportCarried(n)
	return true
}

// divertCall deals with a call that this build cannot run on an entity. It reports whether it has, and if so whether the call is done with.
// Otherwise the call is just the game's mistake.
func (w *Worker) divertCall(e *Entity, c *call) (diverted, done bool) {
	n := c.need(e)
	if w.moveForBuild(e, w.metBy(n)) {
		return true, false
	}
	// The entity goes back to the store in this tick, and the other worker finds it there.
	if to := w.pickBuild(e.id, w.metBy(n)); to != nil && e.visiting && !c.forwarded {
		w.forward(to, c)
		return true, true
	}
	switch {
	case w.messageOf(c.message) != nil && !c.restored:
		return false, false
	case c.kept:
		w.carryCall(c)
		w.reportCarried(n)
	default:
		w.failCall(c, failureOf(ErrUnreadable))
	}
	return true, true
}

// forward gives calls to a worker of another build. Each is forwarded only once, so that none goes round for ever.
func (w *Worker) forward(to *link, calls ...*call) {
	for _, c := range calls {
		c.forwarded = true
	}
	w.giveCalls(to, 0, calls)
}

// divertUnreadable deals with calls whose target this build cannot read, given a worker that can, or nil.
func (w *Worker) divertUnreadable(reader *link, calls ...*call) {
	var fresh []*call
	for _, c := range calls {
		switch {
		case reader != nil && w.links[reader.node] == reader && !c.forwarded:
			fresh = append(fresh, c)
		case c.kept && (c.restored || c.failure != nil):
			w.carryCall(c)
		default:
			w.failCall(c, failureOf(ErrUnreadable))
		}
	}
	if fresh != nil {
		w.forward(reader, fresh...)
	}
}

// carryCall leaves a call's entry in the store. Whichever worker takes over from this one finds it there.
func (w *Worker) carryCall(c *call) {
	w.moveCall(c, 0, 0, nil)
	w.calls.carried = append(w.calls.carried, c)
	w.Count("call carried")
}

// retryCarried gives the carried calls another chance, when the workers have changed and some run another build.
func (w *Worker) retryCarried() {
	if !slices.ContainsFunc(w.peers, func(p *link) bool { return p.other != nil }) {
		return
	}
	carried := w.calls.carried
	w.calls.carried = nil
	for _, c := range carried {
		c.forwarded = false
	}
	w.restoreCalls(carried)
}

// reportCarried says why a message is carried. That this build lacks it is no mistake, since that is so after any rollback.
func (w *Worker) reportCarried(n need) {
	const reason = "message carried"
	name := w.nameOf(n.message)
	_, _, err := w.convertMessage(w.toStored(n.message))
	switch {
	case err == nil && n.kind != nil:
		_ = w.Decline(reason, evolve.UnhandledProblem(name, n.kind.Name))
	case err == nil:
		_ = w.Decline(reason, evolve.UnhandledProblem(name, "a transaction"))
	case evolve.IsUnknown(err) || w.pickBuild(0, w.metBy(n)) != nil:
		_ = w.Decline(reason, evolve.ProblemOf(name, err))
	default:
		_ = w.refuse(reason, evolve.ProblemOf(name, err))
	}
}
