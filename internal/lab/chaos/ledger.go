package chaos

import (
	"maps"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// ledger is what the game has been promised. No crash undoes it.
type ledger struct {
	messages  []message         // by token
	lastRan   map[[2]uint64]int // by sender and target
	saved     map[throng.ID]int // the age at which each was last reported saved
	gifts     []*gift           // by token
	landmarks []landmark
	// audits counts the ticks on which all the gold was in sight.
	audits int
}

// message is a transient's call or a command.
type message struct {
	pair               [2]uint64
	sent               int64
	ran, told, refused bool
}

func newLedger() ledger {
	return ledger{lastRan: map[[2]uint64]int{}, saved: map[throng.ID]int{}}
}

func (r *run) send(from uint64, to throng.ID) (token int) {
	r.messages = append(r.messages, message{pair: [2]uint64{from, uint64(to)}, sent: r.tick})
	return len(r.messages) - 1
}

func (r *run) ran(token int) {
	m := &r.messages[token]
	if last, some := r.lastRan[m.pair]; m.ran || m.refused || some && last > token {
		r.violate(Once, "message %d ran twice, after it was refused, or after the later %d: %+v", token, last, *m)
	}
	m.ran = true
	r.lastRan[m.pair] = token
}

// census is every entity that some worker has.
type census struct {
	entities []*worker.Entity // by id
	// whole says that none is between workers or waiting to be restored.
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
		stats[n.ID], c.whole = n.Worker.Stats(), c.whole && n.Worker.Settled() == view.Membership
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
	r.checkRest(&c)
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

// purse adds up all the gold that entities have, and that is on its way between them.
type purse struct{ held, posted int }

func (p *purse) add(held, posted int) {
	p.held += held
	p.posted += posted
}

func (r *run) checkPurse(p purse) {
	if p.held+p.posted != traders*goldEach {
		r.violate(Gold, "there is %d gold, not %d", p.held+p.posted, traders*goldEach)
	}
	if p.posted < 0 {
		r.violate(Causes, "%d more gold has come by post than was sent", -p.posted)
	}
}

// checkPostEnd requires that every call has run or failed.
func (r *run) checkPostEnd(all map[wire.EntityID]*worker.Entity) {
	var purse purse
	writers := map[throng.ID]*Trader{}
	for id, e := range all {
		switch e.Kind().Name {
		case "Trader":
			x := stateOf[Trader](e)
			writers[throng.ID(id)] = x
			purse.add(x.Gold, x.Posted)
		case "Coins":
			coins := stateOf[Coins](e)
			purse.add(coins.Gold, coins.Posted)
		case "Roll":
			r.checkRoll(stateOf[Roll](e))
		}
	}
	r.checkPurse(purse)
	if purse.posted > 0 {
		r.violate(Causes, "%d gold was sent, and has neither arrived nor come back", purse.posted)
	}
	r.checkLetters(writers, true)
}

// stateOf works on a ghost too.
func stateOf[T any](e *worker.Entity) *T {
	state := new(T)
	e.CopyState(state)
	return state
}

// checkEnd is for what must be so once everything has been still for a while.
func (r *run) checkEnd() {
	if r.audits == 0 && !r.config.Churn {
		r.violate(Gold, "there was never a tick on which all of it could be counted")
	}
	for token, m := range r.messages {
		// A crash may have undone its sending.
		if !m.ran && !m.told && m.sent > r.lastCrash()+recoveryTicks {
			r.violate(Once, "message %d neither ran nor failed: %+v", token, m)
		}
	}
	if i := slices.IndexFunc(r.gifts, func(g *gift) bool { return !g.answered }); i >= 0 {
		r.violate(Once, "gift %d to entity %d was never answered", i, r.gifts[i].to)
	}
	all := map[wire.EntityID]*worker.Entity{}
	for _, n := range r.world.Workers {
		for e := range n.Worker.EntitiesAndGhosts() {
			if live := r.world.See(e.ID()); live == nil {
				r.violate(Bounds, "worker %d has a ghost of entity %d, which is gone", n.ID, e.ID())
			} else if all[e.ID()] = live; e.Position() != live.Position() {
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
