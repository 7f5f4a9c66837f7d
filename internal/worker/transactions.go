package worker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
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
	// turnPatience is how long a transaction that lacks a member keeps later ones from running on the members that it has.
	turnPatience = 250 * time.Millisecond
)

var errTransactionTimedOut = errors.New("the transaction's entities could not be gathered in time")

// transactions runs each transaction, as one run, once all its members are on this worker. Transactions take turns in the
// order in which they began. One that is waiting claims the members that it has, and an entity goes to the earliest transaction
// that wants it, on any worker. So no two can wait for each other.
//
// The part owns each entity's claim. It moves no entity itself; leavers does that. gathering.go brings members and transactions together.
type transactions struct {
	archive    *archive
	builds     *builds.Builds
	clock      *clock.Clock
	config     *Config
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

	// waiting are in the order of their turns. begun are those that have come since the last runAll.
	waiting, begun []*transaction
	// claimed are the entities that have a claim.
	claimed []*Entity
	// members is a buffer for those of one transaction.
	members []*Entity

	// borrows are other workers' requests for entities, which are answered after this worker's own transactions have had their chance.
	borrows []borrow
	// invitations has the entities that transactions should go to. answers has what else has been said in this tick of entities that were asked for.
	invitations map[wire.EntityID]invitation
	answers     map[wire.EntityID]answer
}

// transaction is one that is gathering its members.
type transaction struct {
	call *calls.Call
	turn peer.Turn
	// holdsTurnUntil is when later transactions stop waiting for it.
	holdsTurnUntil, deadline wire.Tick
	// askedAt has, for each member that is elsewhere, when its worker was asked for it, or 0. It is nil until any is.
	askedAt []wire.Tick
	// peeked says that the store has been asked about a member that no worker has. missing is then why the member is not there, once the store has said.
	peeked  bool
	missing error
}

// claim is the hold that waiting transactions have on an entity.
type claim struct {
	// turn is the earliest of theirs, and until the latest tick up to which any of them holds its turn.
	turn  peer.Turn
	until wire.Tick
}

func (ts *transactions) setUp() {
	ts.invitations = map[wire.EntityID]invitation{}
	ts.answers = map[wire.EntityID]answer{}
}

func (ts *transactions) count() int { return len(ts.waiting) + len(ts.begun) }

func (ts *transactions) transact(message any, members []wire.EntityID) error {
	c, err := ts.delivery.newCall(ts.runner.running().entity, message)
	switch {
	case err != nil:
		return err
	case !ts.builds.TypeOf(c.Message).Unbound:
		return ts.faults.Refuse("unregistered message", fmt.Errorf("%T is not a transaction; pass its handler to throng.OnTransaction", message))
	case len(members) > record.MaxMembers || ts.count()+ts.runner.written().transactions >= maxTransactions:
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
	ts.begun = append(ts.begun, &transaction{
		call:           c,
		turn:           c.Turn(ts.mesh.Self),
		holdsTurnUntil: ts.clock.After(turnPatience),
		deadline:       ts.clock.After(transactionPatience),
	})
}

// runAll runs every transaction that can run, in turn, and then answers the other workers.
func (ts *transactions) runAll() {
	if len(ts.begun) > 0 {
		ts.waiting = append(ts.waiting, ts.begun...)
		ts.begun = emptied(ts.begun)
		slices.SortStableFunc(ts.waiting, func(a, b *transaction) int { return a.turn.Compare(b.turn) })
	}
	ts.dropClaims()
	ts.waiting = slices.DeleteFunc(ts.waiting, ts.advance)
	clear(ts.answers)
	ts.answerBorrows()
}

// advance takes a transaction as far as it can go in this tick, and reports whether this worker is done with it.
func (ts *transactions) advance(t *transaction) (done bool) {
	now := ts.clock.Tick
	switch {
	case t.turn.Tick >= now:
		return false // like a call, it never runs in the tick that began it
	case now > t.deadline:
		ts.fail(t, errTransactionTimedOut)
		return true
	}

	here := ts.membersHere(t)
	if len(here) < len(t.call.Members) {
		done = ts.gather(t, here)
	} else if ts.hasTurn(t, here) {
		done = ts.run(t, here) != postponed
	}
	if !done {
		ts.claim(t, here)
	}
	return done
}

func (ts *transactions) fail(t *transaction, cause error) {
	if errors.Is(cause, game.ErrUnreadable) {
		ts.router.Divert(nil, t.call)
		return
	}
	// The world's group has the end of any member that is gone.
	ts.groups.LinkToWorld(ts.router.Link(t.call, nil))
	ts.router.Fail(t.call, cause)
}

// membersHere returns those of a transaction's members that this worker has. The result is valid until the next call.
func (ts *transactions) membersHere(t *transaction) []*Entity {
	ts.members = emptied(ts.members)
	for i, id := range t.call.Members {
		e := ts.population.live(id)
		if e == nil {
			continue
		}
		ts.members = append(ts.members, e)
		if t.askedAt != nil {
			t.askedAt[i] = 0
		}
	}
	return ts.members
}

// hasTurn reports whether a transaction may run now on all its members. It runs any hooks that are due on them.
func (ts *transactions) hasTurn(t *transaction, members []*Entity) bool {
	isTaken := func(e *Entity) bool {
		waitsHere := e.rare != nil && ts.clock.Tick < e.rare.claim.until
		return waitsHere || ts.leavers.promisedTurn(e).Precedes(t.turn)
	}
	isBusy := func(e *Entity) bool { return !ts.lifecycle.isReady(e) }
	// One member's hook may have ended another.
	hasEnded := func(e *Entity) bool { return e.life != alive }
	return !slices.ContainsFunc(members, isTaken) && !slices.ContainsFunc(members, isBusy) && !slices.ContainsFunc(members, hasEnded)
}

// claim keeps a waiting transaction's members here until the next tick, unless an earlier transaction wants them elsewhere.
func (ts *transactions) claim(t *transaction, members []*Entity) {
	for _, e := range members {
		c := &e.more().claim
		if c.turn == (peer.Turn{}) {
			c.turn = t.turn
			ts.claimed = append(ts.claimed, e)
		}
		c.until = max(c.until, t.holdsTurnUntil)
	}
}

func (ts *transactions) dropClaims() {
	for _, e := range ts.claimed {
		e.rare.claim = claim{}
	}
	ts.claimed = emptied(ts.claimed)
}

// leadOf returns the member whose space a transaction spawns in: its caller, or else the first member that has a place.
func leadOf(members []*Entity, caller wire.EntityID) (lead *Entity) {
	for _, e := range slices.Backward(members) {
		placed := e.space.Name != game.Nowhere
		if placed && e.id == caller {
			return e
		}
		if placed || lead == nil {
			lead = e
		}
	}
	return lead
}

// run runs the handler of a transaction that has all its members. Unless that is postponed, it ends or fails the transaction's call.
func (ts *transactions) run(t *transaction, members []*Entity) outcome {
	m, message, err := ts.handlers.decode(game.Call, t.call.Message)
	if err != nil {
		ts.router.Fail(t.call, err)
		return skipped
	}
	var refusal *game.Failure
	r := run{logic: m.Name, members: members, leadMember: leadOf(members, t.call.From), caller: t.call.From, call: t.call}
	result := ts.runner.enter(&r, func() {
		if err := ts.game.codeOf(m).transaction(ts.world, message); err != nil {
			refusal = game.FailureOf(err)
			ts.runner.fail()
		}
	})
	switch result {
	case postponed:
	case kept:
		ts.delivery.end(t.call, members...)
		for _, e := range members {
			ts.archive.hurry(e)
		}
	case failed:
		ts.router.FailWith(t.call, refusal)
	default:
		ts.router.Fail(t.call, game.ErrPanicked)
	}
	if result != postponed && len(ts.mesh.Peers) > 0 {
		for _, e := range members {
			ts.noteUse(e)
		}
	}
	return result
}

// check requires that no claim can outlast the next tick.
func (ts *transactions) check() error {
	claims := 0
	for e := range ts.population.all() {
		if e.rare != nil && e.rare.claim.turn != (peer.Turn{}) {
			claims++
		}
	}
	if claims > len(ts.claimed) {
		return errors.New("an entity is claimed by a transaction that is over")
	}
	if !slices.IsSortedFunc(ts.waiting, func(a, b *transaction) int { return a.turn.Compare(b.turn) }) {
		return errors.New("the transactions are out of turn")
	}
	return nil
}
