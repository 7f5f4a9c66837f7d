package worker

import (
	"maps"
	"math"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// This file is the part of transactions that brings a transaction and its members to one worker.
//
// Usually the members come to the transaction, all at once, by ordinary handover. But an entity such as an auction house is too busy
// or too large to move. Its worker answers with an invitation, and the transactions go there with the members that they have.

const (
	// borrowAgain is the ticks between two requests for one entity.
	borrowAgain = 8
	// leastWeight is the weight from which an entity stays where it is. Each recent transaction adds 1, and so do each weighedBytes of its record.
	leastWeight  = 4
	weighedBytes = 16 << 10
	// invitationLife is how long an invitation stands.
	invitationLife = time.Second
	// travelTime is the age from which a transaction takes no invitation, so that none is passed round for ever.
	travelTime = 500 * time.Millisecond
)

type borrow struct {
	from *mesh.Link
	peer.Borrow
}

type invitation struct {
	weight uint64
	until  wire.Tick
}

// answer is why a worker has not lent an entity, if that is no invitation.
type answer struct {
	from *mesh.Link
	// cannotLend says that this build could not read the entity. Otherwise the worker does not have it.
	cannotLend bool
}

// use counts the transactions that have lately wanted an entity. The count halves with each second.
type use = peer.Use

func (ts *transactions) recentUse(e *Entity) *use {
	u := &e.more().use
	second := wire.Tick(ts.clock.Settings.TickRate)
	if seconds := (ts.clock.Tick - u.Since) / second; seconds > 0 {
		u.Count >>= min(seconds, 63)
		u.Since += seconds * second
	}
	return u
}

func (ts *transactions) noteUse(e *Entity) { ts.recentUse(e).Count++ }

// weightOf returns how dear it is to move an entity.
func (ts *transactions) weightOf(e *Entity) uint64 {
	weight := ts.recentUse(e).Count
	if s := e.savedChanges(); s != nil {
		weight += uint64(s.wholeBytes / weighedBytes)
	}
	return weight
}

// outweighs reports whether a transaction should rather go to an entity than have that come to its other members.
func outweighs(entity, others uint64) bool { return entity >= leastWeight && entity/2 > others }

// mayTravel reports whether a transaction may go to another worker. One with no entry in the store could be lost there, and nobody be told.
func (ts *transactions) mayTravel(t *transaction) bool {
	return t.call.Kept && !ts.config.Churn && !ts.clock.Stopping()
}

// takesTransactions reports whether a worker is one that this worker's transactions can go to.
func (ts *transactions) takesTransactions(p *mesh.Link) bool {
	return p.Other == nil && ts.mesh.HasMet(p) && p.IsOpen() && ts.mesh.IsStaying(p.Node)
}

// gather asks for the members that a transaction lacks, or sends it to one of them. It reports whether this worker is done with the transaction.
func (ts *transactions) gather(t *transaction, here []*Entity) (done bool) {
	if t.askedAt == nil {
		t.askedAt = make([]wire.Tick, len(t.call.Members))
	}
	var weight uint64
	for _, e := range here {
		weight = max(weight, ts.weightOf(e))
	}
	if !ts.mayTravel(t) || ts.clock.Tick-t.turn.Tick > ts.clock.Ticks(travelTime) {
		weight = math.MaxUint64
	}

	if to := ts.host(t, weight); to != nil {
		ts.router.GiveTransaction(to, t.call)
		for _, e := range here {
			ts.leavers.lend(e, to, t.call.Turn(to.Node))
		}
		return true
	}
	for i, id := range t.call.Members {
		if ts.population.live(id) == nil && !ts.borrow(t, i, weight) {
			return true
		}
	}
	return false
}

// host returns the worker that a transaction should go to, or nil. A worker that is being drained keeps none that it need not.
func (ts *transactions) host(t *transaction, weightHere uint64) (to *mesh.Link) {
	draining := ts.mayTravel(t) && !ts.mesh.IsStaying(ts.mesh.Self)
	var heaviest uint64
	for _, id := range t.call.Members {
		invited := ts.invitations[id]
		accepts := ts.clock.Tick <= invited.until && invited.weight > heaviest && outweighs(invited.weight, weightHere)
		if !accepts && (!draining || to != nil) {
			continue
		}
		at, _ := ts.finder.Locate(id)
		if p := ts.mesh.Peer(at); p != nil && ts.takesTransactions(p) {
			to = p
			heaviest = invited.weight
		}
	}
	return to
}

// borrow asks for one of a transaction's members, unless it has lately. It reports false if it has had to end the transaction, or pass it on.
func (ts *transactions) borrow(t *transaction, member int, weight uint64) (goesOn bool) {
	id := t.call.Members[member]
	askedAt := &t.askedAt[member]
	if *askedAt != 0 {
		said, answered := ts.answers[id]
		if answered && said.cannotLend {
			ts.divert(t, id, said.from)
			return false
		}
		if !answered && ts.clock.Tick < *askedAt+borrowAgain {
			return true
		}
		*askedAt = 0
		ts.finder.Search(id)
	}

	at, gone := ts.finder.Locate(id)
	if at != 0 {
		ts.mesh.Peer(at).Send(peer.Borrow{ID: id, Turn: t.turn, Weight: weight})
		*askedAt = ts.clock.Tick
	}
	if !gone {
		return true
	}
	err := ts.whyMissing(t, id)
	if err != nil {
		t.call.To = id
		ts.fail(t, err)
	}
	return err == nil
}

// divert passes on a transaction that wants an entity which this build cannot read, to the worker that has the entity.
func (ts *transactions) divert(t *transaction, id wire.EntityID, holder *mesh.Link) {
	t.call.To = id
	if holder.Other == nil || !ts.builds.Transacting(t.call.Message)(holder.Other) {
		holder = nil
	}
	ts.router.Divert(holder, t.call)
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

func (ts *transactions) takeBorrow(from *mesh.Link, m peer.Borrow) {
	ts.borrows = append(ts.borrows, borrow{from: from, Borrow: m})
}

func (ts *transactions) takeCannotLend(from *mesh.Link, m peer.CannotLend) {
	ts.answers[m.ID] = answer{from: from, cannotLend: true}
}

func (ts *transactions) takeNotHere(from *mesh.Link, m peer.NotHere) {
	if _, answered := ts.answers[m.ID]; !answered {
		ts.answers[m.ID] = answer{from: from}
	}
}

func (ts *transactions) takeInvite(m peer.Invite) {
	ts.invitations[m.ID] = invitation{weight: m.Weight, until: ts.clock.After(invitationLife)}
}

func (ts *transactions) forgetInvitations() {
	maps.DeleteFunc(ts.invitations, func(_ wire.EntityID, invited invitation) bool { return invited.until < ts.clock.Tick })
}

// answerBorrows counts all of a tick's requests before it answers any, so that an entity which is suddenly in demand is not lent first.
func (ts *transactions) answerBorrows() {
	for _, b := range ts.borrows {
		if e := ts.population.live(b.ID); e != nil {
			ts.noteUse(e)
		}
	}
	for _, b := range ts.borrows {
		e := ts.population.live(b.ID)
		switch {
		case e == nil:
			b.from.Send(peer.NotHere{ID: b.ID})
		case ts.invites(e, b):
			b.from.Send(peer.Invite{ID: b.ID, Weight: ts.weightOf(e)})
		default:
			ts.leavers.lend(e, b.from, b.Turn)
		}
	}
	ts.borrows = emptied(ts.borrows)
}

func (ts *transactions) invites(e *Entity, b borrow) bool {
	mayHost := b.from.Other == nil && ts.mesh.IsStaying(ts.mesh.Self) && !ts.clock.Stopping()
	return mayHost && ts.leavers.promisedTurn(e) == peer.Turn{} && outweighs(ts.weightOf(e), b.Weight)
}
