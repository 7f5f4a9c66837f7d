package worker

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

const (
	maxMembers, maxTransactions = 64, 1 << 16
	// transactionPatience is how long a transaction tries to gather its entities.
	transactionPatience = 10 * time.Second
	// borrowAgain is the ticks between two requests for one entity.
	borrowAgain = 8
)

var errTransactionTimedOut = errors.New("the transaction's entities could not be gathered in time")

// transaction gathers its entities on this worker by ordinary handover, in the order of their ids so that
// two cannot wait for each other. It runs within one tick, and they are then pinned until that is durable.
type transaction struct {
	call
	ids               []wire.EntityID
	held              []*Entity
	asked             bool
	nextTry, deadline wire.Tick
	// yieldAt is when it lets go of any riders or mounts that it holds, and starts again.
	yieldAt wire.Tick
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
	c, err := w.newCall(0, message)
	switch {
	case err != nil:
		return err
	case w.game.tables[Call].of[reflect.TypeOf(message)].transaction == nil:
		return w.refuse("unregistered message", fmt.Errorf("%T is not a transaction; pass its handler to throng.OnTransaction", message))
	case len(ids) > maxMembers || len(w.transactions) >= maxTransactions:
		return w.refuse("too many transactions", fmt.Errorf("a transaction may name %d entities, and %d may be waiting", maxMembers, maxTransactions))
	}
	slices.Sort(ids)
	w.transactions = append(w.transactions, &transaction{
		call: c, ids: slices.Compact(ids), nextTry: w.tick + 1, deadline: w.tick + wire.Tick(w.settings.Ticks(transactionPatience)),
	})
	return nil
}

// Member returns one of the running transaction's entities, or nil.
func (w *Worker) Member(id wire.EntityID) *Entity {
	if e := w.entities[id]; e != nil && w.transacting != nil && e.Writable() {
		return e
	}
	return nil
}

// runTransactions gives this worker's own the first chance at entities that have just come for them.
func (w *Worker) runTransactions() {
	waiting := w.transactions
	w.transactions = nil
	waiting = slices.DeleteFunc(waiting, func(t *transaction) bool {
		ready, err := w.gather(t)
		if ready {
			err = w.commit(t)
		} else if err == nil {
			return false
		}
		if t.release(); err != nil {
			w.stats.Faults["transaction failed"]++
		}
		if err != nil && t.from != 0 {
			w.calls.queued = append(w.calls.queued, call{to: t.from, message: t.message, target: t.to, cause: err})
		}
		return true
	})
	w.transactions = append(waiting, w.transactions...)
	for _, q := range w.borrows {
		if e := w.Find(q.id); e != nil && e.more().lendTo == 0 {
			e.rare.lendTo = q.from.node
			w.unsettle(e)
		}
	}
	w.borrows = w.borrows[:0]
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
	if w.tick >= t.yieldAt && slices.ContainsFunc(t.held, func(e *Entity) bool { return e.crewed }) {
		t.release()
		t.asked, t.nextTry = false, w.tick+borrowAgain
	}
	if w.tick < t.nextTry && !t.asked {
		return false, nil
	}
	for len(t.held) < len(t.ids) {
		id := t.ids[len(t.held)]
		e := w.Find(id)
		if e == nil {
			return false, w.borrow(t, id)
		}
		// One that is to be lent cannot go while this holds another of its crew.
		promised := e.more().lendTo != 0 && !slices.ContainsFunc(t.held, func(held *Entity) bool { return e.crewed && held.rare.crew == e.rare.crew })
		if e.life != alive || e.rare.lock != nil || promised {
			return false, nil
		}
		e.rare.lock, t.held, t.asked, t.nextTry = t, append(t.held, e), false, 0
		t.yieldAt = w.tick + 2*borrowAgain + wire.Tick(uint64(w.config.ID)*5+uint64(w.tick))%(2*borrowAgain)
	}
	return true, nil
}

func (w *Worker) borrow(t *transaction, id wire.EntityID) error {
	if t.asked && w.tick >= t.nextTry {
		t.asked = false
		w.search(id)
	}
	switch at, gone := w.locate(id); {
	case gone:
		t.to = id
		return ErrGone
	case at != 0 && !t.asked:
		p := w.links[at]
		p.out, t.asked, t.nextTry = wire.AppendID(w.begin(p, opBorrow), id), true, w.tick+borrowAgain
	}
	return nil
}

// commit runs the handler. If that fails or panics, the entities are as they were, and nothing that it
// spawned, sent or asked for happens.
func (w *Worker) commit(t *transaction) error {
	m, message, err := w.decode(Call, t.message)
	if err != nil {
		return err
	}
	var undo []func()
	for _, e := range t.held {
		w.touch(e)
		undo = append(undo, w.remember(e))
	}
	touched, notices, calls, others, saves := len(w.touched), len(w.notices), len(w.calls.queued), len(w.transactions), len(w.saver.saved)
	w.transacting, w.calls.caller, err = t, t.from, errPanicked
	w.atomically(func() { err = m.transaction(w, message) })
	if w.transacting, w.calls.caller = nil, 0; err == nil {
		for _, e := range t.held {
			w.pin(e)
		}
		return nil
	}
	for _, restore := range undo {
		restore()
	}
	for _, e := range w.touched[touched:] {
		if e.life == unborn {
			e.life = undone
		}
	}
	unsaved := w.saver.saved[saves:]
	w.take(&unsaved)
	w.notices, w.calls.queued, w.transactions, w.saver.saved = w.notices[:notices], w.calls.queued[:calls], w.transactions[:others], w.saver.saved[:saves]
	return err
}

// remember returns what puts an entity back as it is now.
func (w *Worker) remember(e *Entity) (restore func()) {
	core, more, timers, fields := *e, *e.rare, slices.Clone(e.rare.timers), e.kind.appendCarried(nil, e.State)
	if more.ride != nil {
		more.ride = new(*more.ride)
	}
	return func() {
		for len(e.rare.timers) > 0 {
			w.timers.remove(e.rare.timers[0])
		}
		*e, *core.rare = core, more
		e.rare.timers = timers
		w.resumeTimers(e)
		_ = e.kind.readCarried(fields, e.State) // it was encoded just now
	}
}
