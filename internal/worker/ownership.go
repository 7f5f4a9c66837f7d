package worker

import (
	"fmt"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/roster"
)

// This file is the part of players that gives entities to clients, and puts them away when their clients leave.

// nextOwner is a change of owner that an entity has asked for.
type nextOwner struct {
	asked  bool
	client wire.ClientID
	// account is noted when the entity asks, since the client may have left by the end of the tick.
	account string
}

func (e *Entity) changesOwner() bool { return e.rare != nil && e.rare.nextOwner.asked }

// SetOwner gives the entity to a client, or with 0 to the server, at the end of the tick.
func (e *Entity) SetOwner(client wire.ClientID) error { return e.worker.players.setOwner(e, client) }

func (p *players) setOwner(e *Entity, client wire.ClientID) error {
	rare := e.edit()
	next := nextOwner{asked: client != e.owner, client: client}
	if client != 0 {
		if err := p.checkOwnable(e.kind); err != nil {
			return err
		}
		s, err := p.session(client)
		if err != nil {
			return err
		}
		if !e.kind.Transient {
			next.account = s.Account
		}
	}
	rare.nextOwner = next
	p.lifecycle.noteEffect(e)
	return nil
}

func (p *players) checkOwnable(k *Kind) error {
	if k.Unseen {
		return p.faults.Refuse("bad owner", fmt.Errorf("a %s is unseen, so no client can own one", k.Name))
	}
	return nil
}

// giveSpawned follows the keeping of a run that has spawned an entity for a client.
func (p *players) giveSpawned(e *Entity, s *roster.Session) {
	s.OfferAvatar(e.id)
	if s.Account != "" && !e.kind.Transient {
		e.more().Account = s.Account
		p.groups.ChangeAccount(store.Bind, s.Account, e.id)
		p.archive.hurry(e)
	}
}

// changeOwnerIfAsked carries out SetOwner. The store hears of the change together with the entity's state.
func (p *players) changeOwnerIfAsked(e *Entity) {
	if !e.changesOwner() {
		return
	}
	rare := e.rare
	next := rare.nextOwner
	rare.nextOwner = nextOwner{}
	if rare.Account != "" {
		p.groups.ChangeAccount(store.Unbind, rare.Account, e.id)
	}
	if next.account != "" {
		p.groups.ChangeAccount(store.Bind, next.account, e.id)
	}
	p.population.touch(e)
	p.archive.hurry(e)
	p.audiences.change([]*Entity{e}, true, func() { p.population.setOwner(e, next.client) })

	rare.Account = next.account
	rare.leavesAt = 0
	rare.ghosting.tellAllAgain()
	p.inputs.dropQueue(e)
	e.choices &^= record.ChoseSleep
	if e.owner == 0 {
		e.observedAt = p.clock.Tick
		e.sleepAfter = sleepTicks(e.kind.SleepWhenUnobserved, &p.clock.Settings)
	} else {
		e.sleepAfter = 0
		e.Wake()
	}
}

// putAwayIfOwnerIsAway ends a visit from the store, or deals with an entity that has come to this worker after its client has left.
func (p *players) putAwayIfOwnerIsAway(e *Entity) {
	if e.visiting {
		// The entity may have been given to another owner, or its player may have come back.
		e.visiting = e.more().Account != "" && p.roster.Session(e.owner) == nil
	}
	switch {
	case e.visiting:
		p.lifecycle.park(e)
	case e.owner != 0 && p.roster.HasLeft(e.owner):
		p.roster.Dismiss(e.owner)
	}
}

// Abandon implements roster.World.
func (p *players) Abandon(client wire.ClientID) {
	for _, e := range p.population.ownedBy(client) {
		if !p.mayStay(e) && !e.changesOwner() {
			p.lifecycle.park(e)
		}
	}
}

// mayStay reports whether an entity whose client has left stays in the world for now. It stays for as long as its
// OnAbandoned says, unless its account comes back first.
func (p *players) mayStay(e *Entity) bool {
	if e.kind.Abandoned == nil || !e.life.isLive() || e.visiting || p.clock.Stopping() {
		return false
	}
	rare := e.more()
	if rare.leavesAt == 0 {
		var stay time.Duration
		result := p.lifecycle.run(run{logic: "OnAbandoned", entity: e}, func() { stay = e.kind.Abandoned(e) })
		if result == postponed {
			return true
		}
		rare.leavesAt = p.clock.After(max(0, stay))
	}
	return p.clock.Tick < rare.leavesAt && !p.roster.IsOnline(rare.Account)
}
