package worker

import (
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// This file is the part of leavers that says where an entity belongs. That is with the owner of its cell, unless it is promised to
// another worker. While workers of two builds share the world, an entity goes only to a worker that can read it.

const (
	// pinTime is how long an entity that has needed a build stays with that build, wherever it stands.
	pinTime = 10 * time.Second
	// turnTime is how long it has there before a need for the other build can take it back.
	turnTime = 250 * time.Millisecond
)

// placing is what keeps an entity on this worker, or sends it to another, whatever cell it stands in.
type placing struct {
	// promisedTo is the worker that the entity is to go to as soon as it is free, or 0.
	promisedTo  wire.Node
	promisedFor promise
	// promisedTurn is that of the transaction which wants the entity. A move for a build takes its turn as a transaction would.
	promisedTurn peer.Turn
	// stayUntil keeps the entity here for a call that is on its way.
	stayUntil wire.Tick
	// pinnedUntil keeps the entity with this build.
	pinnedUntil wire.Tick
	// timerWaitedAt is the last tick on which a timer of the entity's had to wait for a move to another build. The later timers then wait too.
	timerWaitedAt wire.Tick
}

// promise is why an entity is promised to another worker.
type promise uint8

const (
	// forTransaction says that a transaction there wants the entity.
	forTransaction promise = iota
	// forBuild says that the entity needs something that only that worker's build has, such as a new command's handler.
	forBuild
)

func (e *Entity) movesForBuild() bool {
	return e.rare != nil && e.rare.placing.promisedTo != 0 && e.rare.placing.promisedFor == forBuild
}

// promise has an entity go to a worker, unless it is promised already for an earlier turn.
func (ls *leavers) promise(e *Entity, to *mesh.Link, reason promise, turn peer.Turn) {
	if p := &e.more().placing; p.promisedTo == 0 || turn.Precedes(p.promisedTurn) {
		p.promisedTo = to.Node
		p.promisedFor = reason
		p.promisedTurn = turn
		ls.consider(e)
	}
}

// promisedTurn returns the earliest turn for which an entity is to go to another worker, or no turn. A crew moves as one.
func (ls *leavers) promisedTurn(e *Entity) (turn peer.Turn) {
	if ls.promisee(e) != nil {
		turn = e.rare.placing.promisedTurn
	}
	if c := e.crew(); c != nil && c.promisedTurn.Precedes(turn) {
		return c.promisedTurn
	}
	return turn
}

// isClaimed reports whether a transaction here wants an entity, and has an earlier turn than any elsewhere.
func (ls *leavers) isClaimed(e *Entity) bool {
	turn := e.rare.claim.turn
	return turn != peer.Turn{} && turn.Precedes(ls.promisedTurn(e))
}

// promisee returns the worker that an entity has been promised to. If that worker can no longer have the entity, the promise ends.
func (ls *leavers) promisee(e *Entity) *mesh.Link {
	if e.rare == nil || e.rare.placing.promisedTo == 0 {
		return nil
	}
	if p := ls.mesh.Peer(e.rare.placing.promisedTo); p != nil && ls.canTake(p, e) {
		return p
	}
	e.rare.placing.promisedTo = 0
	return nil
}

// lend answers a worker whose transaction wants an entity.
func (ls *leavers) lend(e *Entity, to *mesh.Link, turn peer.Turn) {
	if ls.canTake(to, e) {
		ls.promise(e, to, forTransaction, turn)
	} else {
		to.Send(peer.CannotLend{ID: e.id})
	}
}

// moveForBuild sends an entity to a worker whose build passes a test, as soon as the entity is free to go. It reports false if there is no such worker.
func (ls *leavers) moveForBuild(e *Entity, suits func(*builds.Other) bool) bool {
	if ls.clock.Stopping() || e.visiting || e.life != alive {
		return false
	}
	to := ls.mesh.PickPeer(e.id, func(p *mesh.Link) bool { return p.Other != nil && suits(p.Other) && ls.canTake(p, e) })
	if to == nil {
		return false
	}
	if ls.clock.Tick >= e.more().placing.stayUntil {
		ls.promise(e, to, forBuild, peer.Turn{Tick: ls.clock.Tick, Worker: to.Node})
	}
	return true
}

// pin follows the arrival of an entity that has come for this build.
func (ls *leavers) pin(e *Entity) {
	p := &e.more().placing
	p.pinnedUntil = ls.clock.After(pinTime)
	p.stayUntil = ls.clock.Tick + max(stayTicks, ls.clock.Ticks(turnTime))
}

// destination returns the worker that an entity should be on, or nil if that is this one.
func (ls *leavers) destination(e *Entity) *mesh.Link {
	if p := ls.promisee(e); p != nil {
		return p
	}
	if home := ls.homeOf(e); home != nil {
		return ls.amongBuilds(e, home)
	}
	return nil
}

// homeOf returns the worker that has an entity's place, or nil if that is this one. An entity within the handover margin
// of one of this worker's cells stays here, so that it does not change workers at every step along a seam.
func (ls *leavers) homeOf(e *Entity) *mesh.Link {
	view := ls.mesh.View
	if peers := ls.mesh.Peers; ls.config.Churn && len(peers) > 0 {
		return peers[slices.Index(view.Workers, ls.mesh.Self)%len(peers)]
	}
	in := stream.CellAt(e.position)
	for _, corner := range [...]geom.Vec3{{X: 1, Z: 1}, {X: 1, Z: -1}, {X: -1, Z: 1}, {X: -1, Z: -1}} {
		at := stream.CellAt(e.position.Add(corner.Scale(ls.clock.Settings.HandoverMargin)))
		if at != in && view.Owner(e.space.Name, at) == ls.mesh.Self {
			return nil
		}
	}
	return ls.mesh.Peer(ls.grid.ownerAt(e))
}

// amongBuilds returns where an entity goes whose place is another worker's, or nil if it stays.
func (ls *leavers) amongBuilds(e *Entity, home *mesh.Link) *mesh.Link {
	if !ls.mesh.HasMet(home) {
		return nil
	}
	if home.Other == nil {
		return home
	}
	draining := !ls.mesh.IsStaying(ls.mesh.Self)
	switch {
	case !draining && ls.needsOwnBuild(e, home.Other):
		return nil
	case ls.canTake(home, e):
		return home
	case draining:
		return ls.anyTaker(e.id, e)
	}
	return nil
}

// anyTaker returns some worker that can read an entity, or nil.
func (ls *leavers) anyTaker(spread wire.EntityID, e *Entity) *mesh.Link {
	return ls.mesh.PickPeer(spread, func(p *mesh.Link) bool { return ls.canTake(p, e) })
}

// canTake reports whether a worker can read an entity, and any others of its crew.
func (ls *leavers) canTake(p *mesh.Link, e *Entity) bool {
	if p.Other == nil {
		return ls.mesh.HasMet(p)
	}
	refuses := func(e *Entity) bool {
		return !p.Other.Accepts(e.kind.Form.Hash(), e.carry(), func() []byte { return e.appendCarried(nil) })
	}
	if c := e.crew(); c != nil {
		return !slices.ContainsFunc(c.members, refuses)
	}
	return !refuses(e)
}

// needsOwnBuild reports whether an entity, or another of its crew, has lately needed this build or has inputs that another build lacks.
func (ls *leavers) needsOwnBuild(e *Entity, other *builds.Other) bool {
	needs := func(e *Entity) bool {
		pinned := e.rare != nil && ls.clock.Tick < e.rare.placing.pinnedUntil
		return pinned || !e.inputsTranslate(other.Speaks)
	}
	if c := e.crew(); c != nil {
		return slices.ContainsFunc(c.members, needs)
	}
	return needs(e)
}

// stranded reports whether this worker is being drained, and has only entities that no other worker can read.
func (ls *leavers) stranded() bool {
	anyBuild := func(*builds.Other) bool { return true }
	if ls.population.count() == 0 || ls.mesh.IsStaying(ls.mesh.Self) || ls.mesh.PickBuild(0, anyBuild) == nil {
		return false
	}
	for e := range ls.population.all() {
		if ls.anyTaker(0, e) != nil {
			return false
		}
	}
	return ls.mesh.HasMetAll() && !slices.ContainsFunc(ls.mesh.Peers, ls.finder.AwaitsAcceptance)
}
