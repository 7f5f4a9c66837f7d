package worker

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// maxCallBytes limits the calls that are waiting.
const maxCallBytes = 64 << 20

// The ways in which a call fails, besides a panic and its target's having no handler for it.
var (
	ErrGone    = errors.New("the entity is gone")
	ErrUnknown = errors.New("a worker was lost, and the call may or may not have run")
)

// calls is those that are on their way.
type calls struct {
	// queued are for entities here on the next tick, and due on this one. taking says that this tick's have yet to be run.
	queued, due []*call
	taking      bool
	incoming    []batch
	// tickBytes is what this tick's calls take, and channelBytes what those in channels do.
	tickBytes, channelBytes int
	lastOrder               uint64

	channels  []*channel
	byPair    map[pair]*channel
	byNumber  map[uint64]*channel
	lastBatch uint64
	recalls   recalls
	// carried are those that no running build can run.
	carried []*call
}

func newCalls() calls {
	return calls{byPair: map[pair]*channel{}, byNumber: map[uint64]*channel{}, recalls: recalls{awaited: map[wire.EntityID]wire.Node{}}}
}

// take is done before any game code runs, so that no call runs in the tick that made it.
func (cs *calls) take() {
	cs.queued, cs.due = slices.Delete(cs.due, 0, len(cs.due)), cs.queued
	cs.tickBytes = 0
	cs.taking = true
}

// soon has calls that no run has just made delivered on this tick, or on the next if it is too late for that.
func (cs *calls) soon(calls ...*call) {
	if cs.taking {
		cs.due = append(cs.due, calls...)
	} else {
		cs.queued = append(cs.queued, calls...)
	}
}

// Call queues a message for an entity. It runs on the next tick, if the entity is here or next door.
func (w *Worker) Call(target Target, message any) error {
	if err := w.game.CheckTarget(target); err != nil {
		return w.Decline("bad key", err)
	}
	c, err := w.newCall(w.current.entity, message)
	if err != nil {
		return err
	}
	c.to = target.ID
	c.name = target.Name
	w.send(c, func() {
		w.recall(w.current.entity)
		w.calls.queued = append(w.calls.queued, c)
	})
	return nil
}

// newCall returns a call of the running code's. Its sender may be nil.
func (w *Worker) newCall(sender *Entity, message any) (*call, error) {
	data, err := w.encode(Call, message)
	if err != nil {
		return nil, err
	}
	c := w.callFrom(sender, data)
	if sender == nil && len(w.current.members) > 0 {
		c.tell = w.transactionOwner()
	}
	if w.calls.tickBytes+w.calls.channelBytes+w.journal.callBytes+c.size() > maxCallBytes {
		return nil, w.refuse("too many calls", fmt.Errorf("the calls that are waiting may take %d MiB", maxCallBytes>>20))
	}
	return c, nil
}

// plainCall returns a call that has no sender and no entry.
func (w *Worker) plainCall(message []byte) *call {
	w.calls.lastOrder++
	return &call{message: message, madeAt: w.tick, order: w.calls.lastOrder}
}

func (w *Worker) callFrom(sender *Entity, message []byte) *call {
	c := w.plainCall(message)
	c.kept = true
	if sender == nil {
		return c
	}
	c.from = sender.id
	c.kept = !sender.kind.Transient
	if w.failureHandler(sender, message) != nil {
		c.tell = sender.id
	}
	return c
}

// callToSelf returns a message that an entity has had the worker keep for it. Its handler sees no caller.
func (w *Worker) callToSelf(e *Entity, message []byte) *call {
	c := w.callFrom(e, message)
	c.from = 0
	c.to = e.id
	return c
}

// send puts a new call in the journal. queue says where it goes if the run is kept.
func (w *Worker) send(c *call, queue func()) {
	w.write().callBytes += c.size()
	w.later(func() {
		w.calls.tickBytes += c.size()
		w.journal.cause = w.linkCall(c, w.runCause())
		queue()
	})
}

func (w *Worker) runCalls() {
	cs := &w.calls
	var held []*call
	var heldPairs map[pair]bool
	// The list grows as calls fail.
	for i := 0; i < len(cs.due); i++ {
		c := cs.due[i]
		switch target := w.Find(c.to); {
		case target != nil && (held == nil || !heldPairs[c.pair()]) && w.runCall(target, c):
		case target != nil && target.life <= alive:
			if held == nil {
				heldPairs = map[pair]bool{}
			}
			held = append(held, c)
			heldPairs[c.pair()] = true
		default:
			w.enqueue(c) // it may be in the store
		}
	}
	cs.taking = false
	if held != nil {
		cs.queued = append(held, cs.queued...)
	}
	for i := range cs.incoming {
		w.runBatch(&cs.incoming[i])
	}
	cs.incoming = slices.Delete(cs.incoming, 0, len(cs.incoming))
}

// runCall delivers a call, or turns it into its failure. It reports false if the entity is waiting, has just ended or
// is going to another build, or if the worker has halted.
func (w *Worker) runCall(e *Entity, c *call) (done bool) {
	if w.halted() || !w.runHooks(e, 0) || e.life != alive {
		return false
	}
	if w.endIfDropped(c) {
		return true
	}
	if !w.meets(c.need(e)) {
		if diverted, done := w.divertCall(e, c); diverted {
			return done
		}
	}
	switch {
	case c.ask != nil:
		return w.runAsk(e, c)
	case c.job != 0:
		return w.endJob(e, c)
	}
	result, err := w.handleCall(e, c, 0)
	switch {
	case result == postponed:
		return false
	case err != nil:
		// Otherwise a crash could keep a later call, and have this one tried again after it.
		w.linkEntity(e, w.linkCall(c, nil))
		w.failCall(c, failureOf(err))
	default:
		w.endCall(c, e)
	}
	return true
}

// handleCall runs the handler of a call, or of its failure.
func (w *Worker) handleCall(e *Entity, c *call, behind wire.Tick) (outcome, error) {
	if c.failure == nil {
		result, _, err := w.deliver(run{entity: e, caller: c.from, call: c, behind: behind}, Call, c.message)
		return result, err
	}
	handler := w.failureHandler(e, c.message)
	m, value, err := w.decode(Call, c.message)
	if err != nil {
		return skipped, err
	}
	if handler == nil {
		_ = w.Decline("failure unhandled", e.blame(unhandled(m.name, c.failure)))
		return skipped, nil
	}
	message := reflect.ValueOf(value).Elem().Interface()
	r := run{logic: "the failure of " + m.name, entity: e, call: c, behind: behind}
	return w.runEntity(r, func() { handler(e, c.target, message, c.failure.err()) }), nil
}

// failureHandler returns what an entity does when a message of its own fails, or nil.
func (w *Worker) failureHandler(e *Entity, message []byte) FailureHandler {
	m := w.messageOf(message)
	for _, f := range e.kind.Failures {
		if m != nil && m.goType == f.Message {
			return f.Handler
		}
	}
	return e.kind.CallFailed
}

// failCall counts a call that did not run, and turns it into the news for its sender.
func (w *Worker) failCall(c *call, f *failure) {
	switch {
	case c.ask != nil:
		// After a crash, the gateway asks again.
		if !f.Is(ErrUnknown) {
			w.answer(c.ask, true, []byte(f.Error()))
		}
		return
	case c.failure != nil:
		_ = w.Decline("failure unhandled", fmt.Errorf("%s failed, and its sender is gone: %w", w.nameOf(c.message), c.failure))
		w.endCall(c)
		return
	}
	w.countFailure(c, f)
	if c.tell == 0 {
		w.endCall(c)
		return
	}
	*c = call{entry: c.entry, kept: c.kept, to: c.tell, target: c.to, message: c.message, failure: f, madeAt: c.madeAt, order: c.order}
	w.moveCall(c, 0, 0, nil)
	w.calls.soon(c)
}

func (w *Worker) countFailure(c *call, f *failure) {
	reason := "call refused"
	if c.transaction {
		reason = "transaction failed"
	}
	if c.tell != 0 || f.Is(ErrPanicked) {
		w.Count(reason) // the game has been told
		return
	}
	err := unhandled(w.nameOf(c.message), f)
	if c.transaction || f.Is(ErrGone) || f.Is(ErrUnknown) || f.Is(ErrKeyTaken) || f.Is(ErrUnreadable) {
		_ = w.Decline(reason, err)
	} else {
		_ = w.refuse(reason, err)
	}
}

func unhandled(name string, f *failure) error {
	return fmt.Errorf("%s failed, and its sender has no handler for that: %w", name, f)
}

// failOwn tells an entity that the handler of its own timer or job has panicked, or is missing.
func (w *Worker) failOwn(e *Entity, message []byte, err error) {
	c := w.callToSelf(e, message)
	w.linkCall(c, w.linkEntity(e, nil))
	w.failCall(c, failureOf(err))
}

// restoreCalls takes up the calls of lost workers, after their entities.
func (w *Worker) restoreCalls(calls []*call) {
	slices.SortFunc(calls, compareCalls)
	for _, c := range calls {
		sender := find(w.peers, c.sentBy)
		switch {
		case c.transaction:
			w.takeOver(c)
		case w.messageOf(c.message) == nil && w.pickBuild(0, w.metBy(need{message: c.message})) == nil:
			w.carryCall(c)
			w.reportCarried(need{message: c.message})
		case w.Find(c.to) != nil:
			w.calls.soon(c)
		case sender != nil && !sender.retired:
			// That worker has later calls for the same target, and is waiting to put this one before them.
			w.giveCalls(sender, sender.node, []*call{c})
		default:
			w.takeOver(c)
		}
	}
}

// giveCalls has another worker answer for some calls.
func (w *Worker) giveCalls(to *link, sentBy wire.Node, calls []*call) {
	for _, c := range calls {
		if c.kept && !w.config.Ephemeral {
			w.number(&c.entry)
		}
		w.linkToWorld(w.moveCall(c, to.node, sentBy, nil))
	}
	w.announce(to, opReturned, w.appendCalls(nil, calls))
}

// Save has the entity handle a message once its state at the end of this tick, or a later one, is durable.
func (e *Entity) Save(message any) error {
	w := e.worker
	if e.kind.Transient {
		return w.refuse("transient entity cannot be saved", errors.New("an entity of a transient kind is never saved"))
	}
	c, err := w.newCall(e, message)
	if err != nil {
		return err
	}
	c.from = 0
	c.to = e.id
	w.send(c, func() {
		w.hurry(e)
		w.calls.channelBytes += c.size()
		w.whenDurable(func() {
			w.calls.channelBytes -= c.size()
			w.enqueue(c)
		})
	})
	return nil
}
