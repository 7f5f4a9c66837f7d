package chaos

import (
	"errors"
	"maps"
	"slices"

	"github.com/throng/throng"
)

// This file moves gold by plain calls and spawns. A crash may undo a call's effect and have it run again, so what is
// checked is kept in the entities' own fields, which the crash undoes too.

// Post is a trader's record of its calls.
type Post struct {
	// Wrote has the number of the last letter to each trader, and Read that of the last from each.
	Wrote, Read throng.Map[throng.ID, int]
	// Posted is the gold that it has sent, less what it has been sent or got back. The sum over all is what is on its way.
	Posted int
}

type (
	// Letter is a numbered call, with gold.
	Letter struct{ N, Gold int }
	// Tip is gold for something that may be gone, stored or nobody. The handler of a cursed one panics.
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
		if !errors.Is(f.Err, throng.ErrGone) && (!tip.Cursed || !errors.Is(f.Err, throng.ErrPanicked)) {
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
	_ = t.Call(to, Letter{n, x.spend(5)})
}

func (x *Trader) payNearby(t *throng.Tick) {
	to := throng.Key[Trader]("nobody")
	for other := range throng.Near[Trader](t, x.Position(), 60) {
		// A guest's gold would go when it does.
		if other.Owner() != 0 && other.State().Account != "" {
			to = other.ID()
		}
	}
	for coins := range throng.Near[Coins](t, x.Position(), 20) {
		to = coins.ID()
	}
	_ = t.Call(to, Tip{x.spend(9), x.Rand().IntN(4) == 0})
}

func (x *Trader) drop(t *throng.Tick) {
	if gold := min(x.Gold, x.Rand().IntN(7)); gold > 0 && x.Space() == throng.Overworld {
		x.Gold -= gold
		throng.Spawn(t, x.Rand().InDisc(fairRadius), Coins{Gold: gold})
	}
}

// checkLetters requires that no letter has been read that was not written, or with all, that each that was has been read.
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
