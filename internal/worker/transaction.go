package worker

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

const (
	maxMembers, maxTransactions = record.MaxMembers, 1 << 16
	// transactionPatience is how long a transaction tries to gather its entities.
	transactionPatience = 10 * time.Second
	// borrowAgain is the ticks between two requests for one entity.
	borrowAgain = 8
)

var errTransactionTimedOut = errors.New("the transaction's entities could not be gathered in time")

// transaction gathers its entities on this worker by ordinary handover, in the order of their ids so that
// two cannot wait for each other. It is one run, and its members are saved together.
type transaction struct {
	*call
	held              []*Entity
	asked             bool
	nextTry, deadline wire.Tick
	// yieldAt is when it lets go of any riders or mounts that it holds, and starts again.
	yieldAt wire.Tick
	// missing is why a member that no worker has is not there, once the store has said. peeking says that it has been asked.
	missing error
	peeking bool
}

// AddTransaction registers a type of message as a transaction.
func (d *Definition) AddTransaction(t reflect.Type, handler func(w *Worker, message any) error) {
	d.AddMessage(Call, t, nil, nil, nil)
	if m := d.tables[Call].of[t]; m != nil {
		if m.transaction != nil {
			d.Fail(fmt.Errorf("the transaction %s has two handlers; remove one", t.Name()))
		}
		m.transaction = handler
	}
}

// Transact starts a transaction, which runs on a later tick.
func (w *Worker) Transact(message any, ids []wire.EntityID) error {
	c, err := w.newCall(w.current.entity, message)
	switch {
	case err != nil:
		return err
	case w.messageOf(c.message).transaction == nil:
		return w.refuse("unregistered message", fmt.Errorf("%T is not a transaction; pass its handler to throng.OnTransaction", message))
	case len(ids) > maxMembers || len(w.transactions)+w.journal.transactions >= maxTransactions:
		return w.refuse("too many transactions", fmt.Errorf("a transaction may name %d entities, and %d may be waiting", maxMembers, maxTransactions))
	}
	slices.Sort(ids)
	c.members = slices.Compact(ids)
	c.transaction = true
	w.write().transactions++
	w.send(c, func() { w.beginTransaction(c) })
	return nil
}

func (w *Worker) beginTransaction(c *call) {
	w.transactions = append(w.transactions, &transaction{call: c, nextTry: w.tick + 1, deadline: w.tick + w.ticks(transactionPatience)})
}

// resumeTransaction takes up one that another worker began, or passes it to a build that has its handler.
func (w *Worker) resumeTransaction(c *call) {
	if m := w.messageOf(c.message); m != nil && m.transaction != nil {
		w.beginTransaction(c)
		return
	}
	to := w.pickBuild(c.from, w.transactedBy(c))
	if to == nil {
		w.reportCarried(need{message: c.message})
	}
	w.divertUnreadable(to, c)
}

func (w *Worker) transactedBy(c *call) func(*otherBuild) bool {
	return func(b *otherBuild) bool { return b.call(w.toStored(c.message)).Takes("") }
}

// followMember passes on the transactions that want an entity which this build cannot read, to the worker that has that.
func (w *Worker) followMember(holder *link, id wire.EntityID) {
	w.transactions = slices.DeleteFunc(w.transactions, func(t *transaction) bool {
		if !t.asked || t.members[len(t.held)] != id {
			return false
		}
		t.release()
		t.to = id
		if holder.other != nil && w.transactedBy(t.call)(holder.other) {
			w.divertUnreadable(holder, t.call)
		} else {
			w.divertUnreadable(nil, t.call)
		}
		return true
	})
}

// Member returns one of the running transaction's entities, or nil.
func (w *Worker) Member(id wire.EntityID) *Entity {
	for _, e := range w.current.members {
		if e.id == id {
			return e
		}
	}
	return nil
}

// runTransactions gives this worker's own the first chance at entities that have just come for them.
func (w *Worker) runTransactions() {
	waiting := w.transactions
	w.transactions = nil
	waiting = slices.DeleteFunc(waiting, w.advance)
	w.transactions = append(waiting, w.transactions...)
	for _, q := range w.borrows {
		if e := w.Find(q.id); e != nil {
			w.lend(e, q.from)
		}
	}
	w.borrows = w.borrows[:0]
}

// advance takes a transaction as far as it can go in this tick, and reports whether it is over.
func (w *Worker) advance(t *transaction) (over bool) {
	ready, err := w.gather(t)
	switch {
	case errors.Is(err, ErrUnreadable):
		w.divertUnreadable(nil, t.call)
	case err != nil:
		// The world's group has the end of any member that is gone.
		w.linkToWorld(w.linkCall(t.call, nil))
		w.failCall(t.call, failureOf(err))
	case !ready || !w.runTransaction(t):
		return false
	}
	t.release()
	return true
}

func (t *transaction) release() {
	for _, e := range t.held {
		e.rare.lock = nil
	}
	t.held = nil
}

func (w *Worker) gather(t *transaction) (ready bool, err error) {
	for _, e := range t.held {
		if e.life > alive {
			t.to = e.id
			return false, ErrGone
		}
	}
	if w.tick > t.deadline {
		return false, errTransactionTimedOut
	}
	// A crew moves as one, whatever the order of its ids, so two transactions that hold parts of crews can wait for each other.
	if w.tick >= t.yieldAt && len(t.held) < len(t.members) && slices.ContainsFunc(t.held, func(e *Entity) bool { return e.crewed }) {
		t.release()
		t.asked = false
		t.nextTry = w.tick + borrowAgain
	}
	if w.tick < t.nextTry && !t.asked {
		return false, nil
	}
	for len(t.held) < len(t.members) {
		id := t.members[len(t.held)]
		e := w.Find(id)
		if e == nil {
			return false, w.borrow(t, id)
		}
		if !t.mayHold(e) {
			return false, nil
		}
		w.hold(t, e)
	}
	unready := func(e *Entity) bool { return !w.runHooks(e, 0) || e.life != alive }
	return !slices.ContainsFunc(t.held, unready), nil
}

func (t *transaction) mayHold(e *Entity) bool {
	// One that is to be lent cannot go while this holds another of its crew.
	crewmate := func(held *Entity) bool { return e.crewed && held.rare.crew == e.rare.crew }
	promised := e.more().lendTo != 0 && !slices.ContainsFunc(t.held, crewmate)
	return e.life == alive && e.rare.lock == nil && !promised
}

func (w *Worker) hold(t *transaction, e *Entity) {
	e.rare.lock = t
	t.held = append(t.held, e)
	t.asked = false
	t.nextTry = 0
	t.yieldAt = w.tick + 2*borrowAgain + wire.Tick(uint64(w.config.ID)*5+uint64(w.tick))%(2*borrowAgain)
}

func (w *Worker) borrow(t *transaction, id wire.EntityID) error {
	if t.asked && w.tick >= t.nextTry {
		t.asked = false
		w.search(id)
	}
	switch at, gone := w.locate(id); {
	case gone:
		t.to = id
		return w.whyMissing(t, id)
	case at != 0 && !t.asked:
		p := w.links[at]
		p.out = wire.AppendID(w.begin(p, opBorrow), id)
		t.asked = true
		t.nextTry = w.tick + borrowAgain
	}
	return nil
}

// whyMissing returns the error for a member that no worker has, or nil while it asks the store whether that one is set aside.
func (w *Worker) whyMissing(t *transaction, id wire.EntityID) error {
	if !w.builds.hasHistory() {
		return ErrGone
	}
	if !t.peeking {
		t.peeking = true
		w.lookUp(lookup{store.Lookup{ID: id, Peek: true}, w.tick, nil, func(found store.Found) {
			t.missing = ErrGone
			if found.Aside {
				t.missing = ErrUnreadable
			}
		}})
	}
	return t.missing
}

// runTransaction runs the handler of one that has all its entities. It reports false if that is postponed.
func (w *Worker) runTransaction(t *transaction) (done bool) {
	m, message, err := w.decode(Call, t.message)
	if err != nil {
		w.failCall(t.call, failureOf(err))
		return true
	}
	var refused *failure
	result := w.enter(&run{logic: m.name, members: t.held, leadMember: t.lead(), caller: t.from, call: t.call}, func() {
		if err := m.transaction(w, message); err != nil {
			refused = failureOf(err)
			w.current.fail()
		}
	})
	switch result {
	case postponed:
		return false
	case kept:
		w.endCall(t.call, t.held...)
		for _, e := range t.held {
			w.hurry(e)
		}
	case failed:
		w.failCall(t.call, refused)
	default:
		w.failCall(t.call, failureOf(ErrPanicked))
	}
	return true
}

// lead returns the member whose space the transaction spawns in: its caller, or else the first that has a place.
func (t *transaction) lead() (lead *Entity) {
	for _, e := range slices.Backward(t.held) {
		switch placed := e.space.Name != Nowhere; {
		case placed && e.id == t.from:
			return e
		case placed || lead == nil:
			lead = e
		}
	}
	return lead
}

// transactionOwner returns the entity that hears if a call of the running transaction fails.
func (w *Worker) transactionOwner() wire.EntityID {
	return cmp.Or(w.current.caller, w.current.leadMember.id)
}
