package chaos

import (
	"errors"
	"maps"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// This file moves gold by plain calls and spawns. A crash may undo a call's effect and have it run again, so what is
// checked is kept in the entities' own fields, which the crash undoes too.

// Post is a trader's record of its calls.
type Post struct {
	// Wrote has the number of the last letter to each trader, and Read has the number of the last letter from each.
	Wrote, Read throng.Map[throng.ID, int]
	// Posted is the gold that the trader has sent, less what it has been sent or got back. The sum over all entities is what is on its way.
	Posted int
}

type (
	// Letter is a numbered call, with gold.
	Letter struct{ N, Gold int }
	// Tip is gold for something that may be gone, stored or nobody. The handler of a cursed tip panics.
	Tip struct {
		Gold   int
		Cursed bool
	}
)

func (r *run) addPost(game *throng.Game) {
	throng.OnCall(game, func(x *Trader, t *throng.Tick, l Letter) {
		if l.N%7 == 0 {
			r.survey(x, t)
		}
		if last := x.Read.Get(t.Caller()); l.N != last+1 {
			alarm(x, Once, "letter %d from entity %d came after %d", l.N, t.Caller(), last)
		}
		x.Read.Set(t.Caller(), l.N)
		x.receive(l.Gold)
	})
	throng.OnFailed(game, func(x *Trader, _ *throng.Tick, l Letter, f throng.CallFailure) {
		alarm(x, Once, "letter %d to entity %d, which lives for ever, failed: %v", l.N, f.Target, f.Err)
	})
	throng.OnCall(game, func(x *Trader, t *throng.Tick, tip Tip) {
		x.receive(tip.Gold)
		if tip.Cursed {
			x.blunder(&t.World)
		}
	})
	throng.OnCall(game, func(c *Coins, _ *throng.Tick, tip Tip) {
		c.Gold += tip.Gold
		c.Posted -= tip.Gold
	})
	throng.OnFailed(game, func(x *Trader, _ *throng.Tick, tip Tip, f throng.CallFailure) {
		expected := errors.Is(f.Err, throng.ErrGone) || tip.Cursed && errors.Is(f.Err, throng.ErrPanicked)
		if !expected {
			alarm(x, Once, "a tip to entity %d failed for no good reason: %v", f.Target, f.Err)
		}
		x.receive(tip.Gold)
	})
}

// spend takes up to some gold out of a trader's purse, to go by post.
func (x *Trader) spend(most int) (gold int) {
	gold = min(x.Gold, x.Rand().IntN(most+1))
	x.Gold -= gold
	x.Posted += gold
	return gold
}

func (x *Trader) receive(gold int) {
	x.Gold += gold
	x.Posted -= gold
}

func (x *Trader) write(t *throng.Tick, to throng.ID) {
	n := x.Wrote.Get(to) + 1
	x.Wrote.Set(to, n)
	gold := x.spend(5)
	_ = t.Call(to, Letter{N: n, Gold: gold})
}

func (x *Trader) payNearby(t *throng.Tick) {
	to := throng.Key[Trader]("nobody")
	for other := range throng.Near[Trader](t, x.Position(), 60) {
		// A guest's gold would go when the guest does.
		if other.Owner() != 0 && other.State().Account != "" {
			to = other.ID()
		}
	}
	for coins := range throng.Near[Coins](t, x.Position(), 20) {
		to = coins.ID()
	}
	gold := x.spend(9)
	cursed := x.Rand().IntN(4) == 0
	_ = t.Call(to, Tip{Gold: gold, Cursed: cursed})
}

func (x *Trader) drop(t *throng.Tick) {
	if gold := min(x.Gold, x.Rand().IntN(7)); gold > 0 && x.Space() == throng.Overworld {
		x.Gold -= gold
		throng.Spawn(t, x.Rand().InDisc(fairRadius), Coins{Gold: gold})
	}
}

// checkLetters requires that no letter has been read that was not written, and with all, that each letter that was written has been read.
func (r *run) checkLetters(traders map[throng.ID]*Trader, all bool) {
	for _, id := range slices.Sorted(maps.Keys(traders)) {
		x := traders[id]
		for from, read := range x.Read.All() {
			if sender := traders[from]; sender != nil && read > sender.Wrote.Get(id) {
				r.violate(Causes, "entity %d has read letter %d from entity %d, which has written only %d", id, read, from, sender.Wrote.Get(id))
			}
		}
		for to, wrote := range x.Wrote.All() {
			if reader := traders[to]; all && reader != nil && wrote > reader.Read.Get(id) {
				r.violate(Causes, "entity %d has written %d letters to entity %d, which has read only %d", id, wrote, to, reader.Read.Get(id))
			}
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
