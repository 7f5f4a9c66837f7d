package policy

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

func newPolicy(*testing.T) *Policy {
	return New(new(settings.Default()), Schema(), map[string]uint64{})
}

// load reports the same load some times, and returns how often the settings in force changed.
func load(p *Policy, share float64, times int) (changes int) {
	for range times {
		if changed := p.SetLoad(share); changed {
			changes++
		}
	}
	return changes
}

func TestThinningFollowsALoadThatLasts(t *testing.T) {
	p := newPolicy(t)
	for _, c := range []struct {
		what                  string
		share                 float64
		times, changes, level int
	}{
		{what: "one high load", share: 0.9, times: 1},
		{what: "a middling load, which breaks the run", share: 0.7, times: 1},
		{what: "one more high load", share: 0.9, times: 1},
		{what: "a second in a row", share: 0.9, times: 1, changes: 1, level: 1},
		{what: "a long overload", share: 0.9, times: 20, changes: 2, level: 3},
		{what: "a long middling load", share: 0.7, times: 100, level: 3},
		{what: "nearly enough rest", share: 0.4, times: relaxedFor - 1, level: 3},
		{what: "enough rest", share: 0.4, times: 1, changes: 1, level: 2},
		{what: "a long rest", share: 0.4, times: 100, changes: 2},
	} {
		Equal(t, "the changes in "+c.what, load(p, c.share, c.times), c.changes)
		Equal(t, "the level after "+c.what, p.Thinning(), c.level)
		Must(t, p.Check())
	}
	Equal(t, "the count of overloads", p.faults["overloaded"], 11)
}

func TestThinningChangesTheSettingsInForceAndNotTheOperators(t *testing.T) {
	p := newPolicy(t)
	inForce := p.InForce()
	load(p, 1, 2*strainedFor)
	Equal(t, "the far divisor in force", inForce.Interest.FarDivisor, 48)
	Equal(t, "the operator's far divisor", p.Operator().Interest.FarDivisor, 12)

	next := p.Operator()
	next.Observer.RescheduleTicks = 10
	Must(t, p.Set(&next))
	Equal(t, "the ticks between decisions", inForce.Observer.RescheduleTicks, 20)
}

func TestTheOperatorCanForbidThinning(t *testing.T) {
	s := settings.Default()
	s.MaxThinning = 0
	p := New(&s, Schema(), map[string]uint64{})
	Equal(t, "the changes", load(p, 1, 10), 0)
}

func TestAChangeToAFixedKeyIsRefusedWhole(t *testing.T) {
	p := newPolicy(t)
	next := p.Operator()
	next.TickRate = 30
	next.Interest.Range = 50
	Equal(t, "refused", p.Set(&next) != nil, true)
	Equal(t, "the range", p.InForce().Interest.Range, 120)
	Equal(t, "the send rate", p.SendRate(), 60)
}

func TestCuttingTheRangeLeavesKindsPublishedAsTheyWere(t *testing.T) {
	game := Schema()
	game.Kinds[Radio].Range = 100
	p := New(new(settings.Default()), game, nil)
	Equal(t, "the reach", p.Reach(), 120)

	next := p.Operator()
	next.Interest.Range = 90
	Must(t, p.Set(&next))
	Equal(t, "a radio is wide", p.IsWide(&game.Kinds[Radio]), false)
	Equal(t, "a tower is wide", p.IsWide(&game.Kinds[Tower]), true)
	Equal(t, "the reach", p.Reach(), 100)
}

func TestOnlyAClassWithABudgetIsRanked(t *testing.T) {
	game := Schema()
	game.Classes = append(game.Classes, relevance.Class{Name: "chest", Budget: 3, Budgeted: true})
	p := New(new(settings.Default()), game, nil)
	Equal(t, "things are ranked", p.Ranks(0), false)
	Equal(t, "chests are ranked", p.Ranks(1), true)
}

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	CheckFinds(t, newPolicy, (*Policy).Check, map[string]func(*Policy){
		"the level of thinning is 4": func(p *Policy) { p.thinning = relevance.MaxThinning + 1 },
		"a strain of 2":              func(p *Policy) { p.strain = strainedFor },
		"level 2 calls for 30":       func(p *Policy) { p.thinning = 2 },
		"the reach":                  func(p *Policy) { p.inForce.Interest.Range++ },
	})
}
