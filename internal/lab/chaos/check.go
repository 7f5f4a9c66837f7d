package chaos

import (
	"maps"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// census is every entity that some worker has.
type census struct {
	entities []*worker.Entity // by id
	// whole says that no entity is between workers or waiting to be restored.
	whole bool
}

func (r *run) census() (c census) {
	byID := map[wire.EntityID]*worker.Entity{}
	stats := map[wire.Node]worker.Stats{}
	view := r.world.Directory.View()
	c.whole = len(r.world.Workers) > 0 && len(view.Workers) == len(r.world.Workers)
	for _, n := range r.world.Workers {
		for e := range n.Worker.Entities() {
			if other := byID[e.ID()]; other != nil {
				r.violate(Authority, "workers %d and %d both have an entity", other.Worker().ID(), n.ID)
			}
			byID[e.ID()] = e
		}
		stats[n.ID] = n.Worker.Stats()
		c.whole = c.whole && n.Worker.Settled() == view.Membership
	}
	for n, s := range stats {
		c.whole = c.whole && worker.Population(n, stats) == s.Entities
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		c.entities = append(c.entities, byID[id])
	}
	return c
}

func (r *run) checkTick() {
	c := r.census()
	r.checkKeys(&c)
	r.checkCrews(&c)
	r.checkGifts(&c)
	r.giveGifts(&c)
	r.checkUnspoilt(&c)
	r.checkCarried(&c)
	var purse purse
	unowned := 0
	accounts := map[string]bool{}
	deer := map[throng.Vec3]bool{}
	writers := map[throng.ID]*Trader{}
	for _, e := range c.entities {
		switch state := e.State().(type) {
		case *Coins:
			purse.add(state.Gold, state.Posted)
		case *Deer:
			if deer[e.Position()] {
				r.violate(Authority, "there are two deer at %v", e.Position())
			}
			deer[e.Position()] = true
		case *Trader:
			purse.add(state.Gold, state.Posted)
			writers[throng.ID(e.ID())] = state
			if e.Owner() == 0 {
				unowned++
			} else if state.Account != "" {
				if accounts[state.Account] {
					r.violate(Authority, "the account %s has two avatars", state.Account)
				}
				accounts[state.Account] = true
			}
			if !state.Diary.addsUpTo(state.Age) {
				r.violate(Durability, "entity %d is %d, and has the diary %v", e.ID(), state.Age, &state.Diary)
			}
			if saved := r.saved[throng.ID(e.ID())]; state.Age < saved {
				r.violate(Durability, "entity %d was reported saved at age %d, and is now %d", e.ID(), saved, state.Age)
			}
		}
	}
	if c.whole && unowned != traders {
		r.violate(Authority, "there are %d traders, not %d", unowned, traders)
	}
	if c.whole && len(accounts) == len(r.players)-1 {
		r.audits++
		r.checkPurse(purse)
	}
	r.checkLetters(writers, false)
	for _, n := range r.world.Gateways {
		if queued := n.Gateway.Stats().Queued; queued > 64<<10 {
			r.violate(Bounds, "gateway %d has %d bytes queued", n.ID, queued)
		}
	}
}

// stateOf returns a copy of an entity's struct. It works on a ghost too.
func stateOf[T any](e *worker.Entity) *T {
	state := new(T)
	e.CopyState(state)
	return state
}

// checkEnd is for what must be so once everything has been still for a while.
func (r *run) checkEnd() {
	if r.draining() {
		r.violate(Bounds, "a node has not left, long after it was drained")
	}
	if r.audits == 0 && !r.config.Churn {
		r.violate(Gold, "there was never a tick on which all of it could be counted")
	}
	for token, m := range r.messages {
		// A crash may have undone the message's sending.
		if !m.ran && !m.excused && m.sent > r.lastCrash()+recoveryTicks {
			r.violate(Once, "message %d neither ran nor failed: %+v", token, m)
		}
	}
	if i := slices.IndexFunc(r.gifts, func(g *gift) bool { return !g.answered }); i >= 0 {
		r.violate(Once, "gift %d to entity %d was never answered", i, r.gifts[i].to)
	}
	all := map[wire.EntityID]*worker.Entity{}
	for _, n := range r.world.Workers {
		for e := range n.Worker.EntitiesAndGhosts() {
			live := r.world.See(e.ID())
			if live == nil {
				r.violate(Bounds, "worker %d has a ghost of entity %d, which is gone", n.ID, e.ID())
				continue
			}
			all[e.ID()] = live
			if e.Position() != live.Position() {
				r.violate(Convergence, "worker %d has a ghost of entity %d in the wrong place", n.ID, e.ID())
			}
		}
	}
	unowned := 0
	for _, e := range all {
		if e.Kind().Name == "Trader" && e.Owner() == 0 {
			unowned++
		}
	}
	if unowned != traders {
		r.violate(Authority, "at the end there are %d traders, not %d", unowned, traders)
	}
	r.checkPostEnd(all)
	r.checkDeployEnd(all)
	for _, p := range r.players {
		p.checkEnd(all)
	}
}

// recoveryTicks is how long after a crash a message can still be sent towards the worker that is gone, and
// be lost with a sender that does not outlive it.
const recoveryTicks = 3 * tickRate
