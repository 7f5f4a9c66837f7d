package worker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

const (
	maxTransactions = 1 << 16
	// transactionPatience is how long a transaction tries to gather its entities.
	transactionPatience = 10 * time.Second
	// borrowAgain is the ticks between two requests for one entity.
	borrowAgain = 8
)

var errTransactionTimedOut = errors.New("the transaction's entities could not be gathered in time")

// transactions gathers the members of each transaction on this worker, and then runs the transaction as one run. Members come
// by ordinary handover, in the order of their ids, so that two transactions cannot wait for each other. The part owns each entity's
// lock. It moves no entity itself: it asks the member's worker, whose leavers do that.
type transactions struct {
	archive    *archive
	builds     *builds.Builds
	clock      *clock.Clock
	delivery   *delivery
	faults     *faults.Log
	finder     *search.Finder
	game       *Definition
	groups     *saving.Groups
	handlers   *handlers
	leavers    *leavers
	lifecycle  *lifecycle
	mesh       *mesh.Mesh
	population *population
	router     *calls.Router
	runner     *runner
	saver      *saving.Saver
	world      *World

	waiting []*transaction
	// borrows are other workers' requests for entities, which are answered after this worker's own transactions have had their chance.
	borrows []borrow
}

type borrow struct {
	from *mesh.Link
	id   wire.EntityID
}

// transaction is one that is gathering its members.
type transaction struct {
	call *calls.Call
	// held are the members that it has locked so far.
	held []*Entity
	// asked says that the next member's worker has been asked for that member.
	asked             bool
	nextTry, deadline wire.Tick
	// yieldAt is when it lets go of any riders or mounts that it holds, and starts again.
	yieldAt wire.Tick
	// peeked says that the store has been asked about a member that no worker has. missing is then why the member is not there, once the store has said.
	peeked  bool
	missing error
}

func (t *transaction) hasAllMembers() bool { return len(t.held) == len(t.call.Members) }

func (t *transaction) nextMember() wire.EntityID { return t.call.Members[len(t.held)] }

func (t *transaction) release() {
	for _, e := range t.held {
		e.rare.lock = nil
	}
	t.held = nil
}

func (t *transaction) mayHold(e *Entity) bool {
	rare := e.more()
	// An entity that is promised to another worker cannot go while this transaction holds another of its crew.
	isCrewmate := func(held *Entity) bool { return e.crewed && held.rare.seat.crew == rare.seat.crew }
	isLeaving := rare.placing.promisedTo != 0 && !slices.ContainsFunc(t.held, isCrewmate)
	return e.life == alive && rare.lock == nil && !isLeaving
}

// lead returns the member whose space the transaction spawns in: its caller, or else the first member that has a place.
func (t *transaction) lead() (lead *Entity) {
	for _, e := range slices.Backward(t.held) {
		placed := e.space.Name != game.Nowhere
		if placed && e.id == t.call.From {
			return e
		}
		if placed || lead == nil {
			lead = e
		}
	}
	return lead
}

func (ts *transactions) count() int { return len(ts.waiting) }

func (ts *transactions) transact(message any, members []wire.EntityID) error {
	c, err := ts.delivery.newCall(ts.runner.running().entity, message)
	switch {
	case err != nil:
		return err
	case !ts.builds.TypeOf(c.Message).Unbound:
		return ts.faults.Refuse("unregistered message", fmt.Errorf("%T is not a transaction; pass its handler to throng.OnTransaction", message))
	case len(members) > record.MaxMembers || len(ts.waiting)+ts.runner.written().transactions >= maxTransactions:
		err := fmt.Errorf("a transaction may name %d entities, and %d may be waiting", record.MaxMembers, maxTransactions)
		return ts.faults.Refuse("too many transactions", err)
	}
	slices.Sort(members)
	c.Members = slices.Compact(members)
	c.Transaction = true
	ts.runner.write().transactions++
	ts.delivery.send(c, func() { ts.begin(c) })
	return nil
}

func (ts *transactions) begin(c *calls.Call) {
	ts.waiting = append(ts.waiting, &transaction{call: c, nextTry: ts.clock.Tick + 1, deadline: ts.clock.After(transactionPatience)})
}

func (ts *transactions) takeBorrow(from *mesh.Link, m peer.Borrow) {
	ts.borrows = append(ts.borrows, borrow{from: from, id: m.ID})
}

// takeCannotLend passes on the transactions that want an entity which this build cannot read, to the worker that has the entity.
func (ts *transactions) takeCannotLend(holder *mesh.Link, m peer.CannotLend) {
	wantsIt := func(t *transaction) bool { return t.asked && t.nextMember() == m.ID }
	for _, t := range ts.waiting {
		if !wantsIt(t) {
			continue
		}
		t.release()
		t.call.To = m.ID
		if holder.Other != nil && ts.builds.Transacting(t.call.Message)(holder.Other) {
			ts.router.Divert(holder, t.call)
		} else {
			ts.router.Divert(nil, t.call)
		}
		t.call = nil
	}
	ts.waiting = slices.DeleteFunc(ts.waiting, func(t *transaction) bool { return t.call == nil })
}

// runAll gives this worker's own transactions the first chance at entities that have just come for them.
func (ts *transactions) runAll() {
	// A handler may begin more transactions, which go after those that are left.
	older := ts.waiting
	ts.waiting = nil
	older = slices.DeleteFunc(older, ts.advance)
	ts.waiting = append(older, ts.waiting...)

	for _, b := range ts.borrows {
		if e := ts.population.live(b.id); e != nil {
			ts.leavers.lend(e, b.from)
		}
	}
	ts.borrows = ts.borrows[:0]
}

// advance takes a transaction as far as it can go in this tick, and reports whether it is over.
func (ts *transactions) advance(t *transaction) (over bool) {
	ready, err := ts.gather(t)
	switch {
	case errors.Is(err, game.ErrUnreadable):
		ts.router.Divert(nil, t.call)
	case err != nil:
		// The world's group has the end of any member that is gone.
		ts.groups.LinkToWorld(ts.router.Link(t.call, nil))
		ts.router.Fail(t.call, err)
	case !ready:
		return false
	case ts.run(t) == postponed:
		return false
	}
	t.release()
	return true
}

// gather locks as many members as it can, and reports whether the transaction has them all.
func (ts *transactions) gather(t *transaction) (ready bool, err error) {
	now := ts.clock.Tick
	for _, e := range t.held {
		if !e.life.isLive() {
			t.call.To = e.id
			return false, game.ErrGone
		}
	}
	if now > t.deadline {
		return false, errTransactionTimedOut
	}
	// A crew moves as one, whatever the order of its ids, so two transactions that hold parts of crews can wait for each other.
	if now >= t.yieldAt && !t.hasAllMembers() && slices.ContainsFunc(t.held, func(e *Entity) bool { return e.crewed }) {
		t.release()
		t.asked = false
		t.nextTry = now + borrowAgain
	}
	if now < t.nextTry && !t.asked {
		return false, nil
	}

	for !t.hasAllMembers() {
		e := ts.population.live(t.nextMember())
		if e == nil {
			return false, ts.borrow(t)
		}
		if !t.mayHold(e) {
			return false, nil
		}
		ts.hold(t, e)
	}
	for _, e := range t.held {
		if !ts.lifecycle.isReady(e) {
			return false, nil
		}
	}
	return true, nil
}

func (ts *transactions) hold(t *transaction, e *Entity) {
	e.rare.lock = t
	t.held = append(t.held, e)
	t.asked = false
	t.nextTry = 0
	// Two transactions that wait for each other must not yield on the same tick.
	now := ts.clock.Tick
	stagger := wire.Tick(uint64(ts.mesh.Self)*5+uint64(now)) % (2 * borrowAgain)
	t.yieldAt = now + 2*borrowAgain + stagger
}

// borrow asks for a transaction's next member. It returns an error if the member is nowhere.
func (ts *transactions) borrow(t *transaction) error {
	id := t.nextMember()
	if t.asked && ts.clock.Tick >= t.nextTry {
		t.asked = false
		ts.finder.Search(id)
	}
	at, gone := ts.finder.Locate(id)
	if gone {
		t.call.To = id
		return ts.whyMissing(t, id)
	}
	if at != 0 && !t.asked {
		ts.mesh.Peer(at).Send(peer.Borrow{ID: id})
		t.asked = true
		t.nextTry = ts.clock.Tick + borrowAgain
	}
	return nil
}

// whyMissing returns the error for a member that no worker has, or nil while it asks the store whether the member is set aside.
func (ts *transactions) whyMissing(t *transaction, id wire.EntityID) error {
	if !ts.builds.HasHistory() {
		return game.ErrGone
	}
	if t.peeked {
		return t.missing
	}
	t.peeked = true
	ts.saver.LookUp(saving.Lookup{Lookup: store.Lookup{ID: id, Peek: true}, At: ts.clock.Tick, Then: func(found store.Found) {
		t.missing = game.ErrGone
		if found.Aside {
			t.missing = game.ErrUnreadable
		}
	}})
	return nil
}

// run runs the handler of a transaction that has all its members. Unless that is postponed, it ends or fails the transaction's call.
func (ts *transactions) run(t *transaction) outcome {
	m, message, err := ts.handlers.decode(game.Call, t.call.Message)
	if err != nil {
		ts.router.Fail(t.call, err)
		return skipped
	}
	var refusal *game.Failure
	r := run{logic: m.Name, members: t.held, leadMember: t.lead(), caller: t.call.From, call: t.call}
	result := ts.runner.enter(&r, func() {
		if err := ts.game.codeOf(m).transaction(ts.world, message); err != nil {
			refusal = game.FailureOf(err)
			ts.runner.fail()
		}
	})
	switch result {
	case postponed:
	case kept:
		ts.delivery.end(t.call, t.held...)
		for _, e := range t.held {
			ts.archive.hurry(e)
		}
	case failed:
		ts.router.FailWith(t.call, refusal)
	default:
		ts.router.Fail(t.call, game.ErrPanicked)
	}
	return result
}

// check requires that each lock belongs to a transaction that is waiting, and that a locked entity has stayed here.
func (ts *transactions) check() error {
	locks := 0
	for _, t := range ts.waiting {
		for _, e := range t.held {
			if e.rare.lock != t || e.life == handedOver {
				return e.blame(errors.New("a transaction holds it, and it is not locked here"))
			}
			if !e.life.isOver() {
				locks++
			}
		}
	}
	for e := range ts.population.all() {
		if e.rare != nil && e.rare.lock != nil {
			locks--
		}
	}
	if locks != 0 {
		return errors.New("an entity is locked by a transaction that is over")
	}
	return nil
}
