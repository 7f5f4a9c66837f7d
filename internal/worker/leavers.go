package worker

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// maxHandovers limits one tick's handovers, so that moving a crowded cell is spread over several ticks.
const maxHandovers = 2048

// leavers decides which entities leave this worker in a tick, and for which worker. It owns each entity's placing.
// It encodes nothing; handovers does that. placing.go has its rules for where an entity belongs.
type leavers struct {
	clock      *clock.Clock
	config     *Config
	crews      *crews
	finder     *search.Finder
	grid       *grid
	groups     *saving.Groups
	handovers  *handovers
	lifecycle  *lifecycle
	mesh       *mesh.Mesh
	population *population
	router     *calls.Router
	upgrades   *upgrades

	// candidates are the entities that may belong on another worker.
	candidates []*Entity
	// chosen are the entities that are to be handed over in this tick.
	chosen []leaver
}

type leaver struct {
	entity *Entity
	to     *mesh.Link
	// with is the place in the list of the first of the entity's crew, or else the entity's own place.
	with int
	// released says that the entity's OnAuthorityLost has run.
	released bool
}

// isAbroad reports whether an entity stands in a cell that is another worker's.
func (ls *leavers) isAbroad(e *Entity) bool {
	return ls.config.Churn || ls.grid.ownerAt(e) != ls.mesh.Self
}

// consider has choose look at an entity, on each tick until the entity has left or belongs here.
func (ls *leavers) consider(e *Entity) {
	if !e.handoverCandidate {
		e.handoverCandidate = true
		ls.candidates = append(ls.candidates, e)
	}
}

// isHeldBack reports whether an entity must stay for now, wherever it belongs and whatever its calls are doing.
func (ls *leavers) isHeldBack(e *Entity) bool {
	if e.waiting || e.visiting || ls.groups.NewsHeld() || ls.upgrades.needsWholeWorld() {
		return true
	}
	if e.rare == nil {
		return false
	}
	awaitsCall := e.rare.placing.promisedTo == 0 && ls.clock.Tick < e.rare.placing.stayUntil
	return awaitsCall || ls.isClaimed(e) || e.awaitsKey()
}

func (ls *leavers) isFreeToLeave(e *Entity) bool {
	if e.life != alive || ls.clock.Stopping() || ls.isHeldBack(e) {
		return false
	}
	awaitsAnswer := e.rare != nil && e.rare.sender.AwaitsAnswer()
	return !awaitsAnswer && !ls.router.AwaitsRecall(e.id)
}

// waitsOnlyForCalls reports whether an entity would leave if it had no calls out.
func (ls *leavers) waitsOnlyForCalls(e *Entity) bool {
	if !e.handoverCandidate || ls.isHeldBack(e) || ls.clock.Stopping() {
		return false
	}
	var to *mesh.Link
	if c := e.crew(); c != nil {
		to = c.to
	} else {
		to = ls.destination(e)
	}
	return to != nil && to.IsOpen()
}

// choose picks the entities that belong elsewhere and are free to go.
func (ls *leavers) choose() {
	ls.lifecycle.releaseMovers()
	for _, c := range ls.crews.all() {
		ls.decideOnCrew(c)
	}
	for _, c := range ls.crews.all() {
		c.ready = c.ready && len(ls.chosen) < maxHandovers
		if !c.ready {
			continue
		}
		first := len(ls.chosen)
		for _, e := range c.members {
			ls.chosen = append(ls.chosen, leaver{entity: e, to: c.to, with: first})
		}
	}
	ls.candidates = slices.DeleteFunc(ls.candidates, ls.decide)
}

// decideOnCrew says where a crew belongs: with the earliest transaction that wants any of it, or else where its first member does.
func (ls *leavers) decideOnCrew(c *crew) {
	c.to = ls.destination(c.members[0])
	c.promisedTurn = peer.Turn{}
	for _, e := range c.members {
		if to := ls.promisee(e); to != nil && e.rare.placing.promisedTurn.Precedes(c.promisedTurn) {
			c.to = to
			c.promisedTurn = e.rare.placing.promisedTurn
		}
	}
	c.ready = c.to != nil && c.to.IsOpen()
	if c.to == nil {
		return
	}
	for _, e := range c.members {
		c.ready = c.ready && ls.isFreeToLeave(e) && ls.groups.MayShip(c.to, e.cause)
		ls.consider(e)
	}
}

// decide chooses a candidate if it can go, and reports whether it is done with being a candidate.
// An entity that is chosen keeps its flag, which the router reads.
func (ls *leavers) decide(e *Entity) (decided bool) {
	if e.life != alive {
		e.handoverCandidate = false
		return true
	}
	if c := e.crew(); c != nil {
		e.handoverCandidate = c.to != nil
		return c.to == nil || c.ready
	}
	if len(ls.chosen) >= maxHandovers || !ls.isFreeToLeave(e) {
		return false
	}
	to := ls.destination(e)
	if to == nil {
		e.handoverCandidate = false
		return true
	}
	if !to.IsOpen() || !ls.groups.MayShip(to, e.cause) {
		return false
	}
	ls.chosen = append(ls.chosen, leaver{entity: e, to: to, with: len(ls.chosen)})
	return true
}

// runLostHooks runs OnAuthorityLost on each entity that is chosen, and reports whether any has that hook.
func (ls *leavers) runLostHooks() (ran bool) {
	for i := range ls.chosen {
		l := &ls.chosen[i]
		e := l.entity
		if e.kind.Lost == nil {
			continue
		}
		result := ls.lifecycle.run(run{logic: "OnAuthorityLost", entity: e}, func() { e.kind.Lost(e) })
		l.released = result != postponed
		ran = true
	}
	return ran
}

// confirm keeps back each chosen entity that has a hook still to run, with the rest of its crew.
func (ls *leavers) confirm() {
	var staying []int
	for _, l := range ls.chosen {
		if l.entity.waiting {
			staying = append(staying, l.with)
		}
	}
	stays := func(l leaver) bool {
		_, found := slices.BinarySearch(staying, l.with)
		return found
	}
	for _, l := range ls.chosen {
		if !stays(l) {
			continue
		}
		ls.candidates = append(ls.candidates, l.entity)
		if l.released {
			l.entity.dueHooks |= gainedDue
			ls.lifecycle.wait(l.entity)
		}
	}
	ls.chosen = slices.DeleteFunc(ls.chosen, stays)
}

func (ls *leavers) sendAll() {
	for _, l := range ls.chosen {
		if l.entity.life == alive {
			ls.handovers.depart(l.entity, l.to)
		}
	}
	ls.chosen = emptied(ls.chosen)
}

func (ls *leavers) check() error {
	if len(ls.chosen) > 0 {
		return errors.New("a handover has been left unsent")
	}
	return nil
}
