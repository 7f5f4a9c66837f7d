package ranking_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/relevance"
)

const (
	player = iota
	monster
	prop
	chest
)

var classes = []relevance.Class{{Name: "player", Character: true}, {Name: "monster", Character: true}, {Name: "prop"}, {Name: "chest", Budget: 3, Budgeted: true}}

// row returns n of a class, a hundredth of a metre apart from a distance on.
func row(n, class int, from float64) (all []Candidate) {
	for i := range n {
		all = append(all, Candidate{ID: uint64(class*1000 + i + 1), Class: class, Distance: from + float64(i)/100, Range: 120})
	}
	return all
}

func decide(o relevance.Observer, v Viewer, rows ...[]Candidate) []Candidate {
	all := slices.Concat(rows...)
	NewDecider(relevance.DefaultInterest(), o, classes).Decide(&v, all)
	return all
}

// runs gives each candidate's interval, or - if it is not held, as in "12×1 28×2 5×-".
func runs(all []Candidate) string {
	var out []string
	var counts []int
	for _, c := range all {
		text := "-"
		if c.Holding.Holds() {
			text = fmt.Sprint(c.Interval)
		}
		if len(out) == 0 || out[len(out)-1] != text {
			out = append(out, text)
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	for i := range out {
		out[i] = fmt.Sprint(counts[i], "×", out[i])
	}
	return fmt.Sprint(out)
}

func each(all []Candidate, change func(*Candidate)) []Candidate {
	for i := range all {
		change(&all[i])
	}
	return all
}

func held(all []Candidate) []Candidate { return each(all, func(c *Candidate) { c.Held = true }) }

func with(change func(*relevance.Observer)) relevance.Observer {
	o := relevance.DefaultObserver()
	change(&o)
	return o
}

func TestWhoIsHeldAndHowOften(t *testing.T) {
	usual := relevance.DefaultObserver()
	as := func(p relevance.Priority, all []Candidate) []Candidate {
		return each(all, func(c *Candidate) { c.Priority = p })
	}
	judged := func(v relevance.Verdict, all []Candidate) []Candidate {
		return each(all, func(c *Candidate) { c.Verdict = v })
	}
	friend := func(at float64) []Candidate { return []Candidate{{ID: 77, Party: 5, Distance: at, Range: 30}} }
	beyond := func(at float64, d time.Duration) []Candidate {
		return []Candidate{{Class: prop, Distance: at, Range: 120, Held: true, BeyondFor: d}}
	}
	own := []Candidate{{Own: true, Distance: 500, Verdict: relevance.Hide, Priority: relevance.Background}}
	for name, c := range map[string]struct {
		got  []Candidate
		want string
	}{
		"the edge of range is inside":       {decide(usual, Viewer{}, row(2, prop, 120)), "[1×12 1×-]"},
		"the margin, and then the linger":   {decide(usual, Viewer{}, beyond(136, time.Hour), beyond(137, time.Second-1), beyond(137, time.Second)), "[2×12 1×-]"},
		"40 enter":                          {decide(usual, Viewer{}, row(60, player, 50)), "[24×1 16×2 20×-]"},
		"50 stay":                           {decide(usual, Viewer{}, held(row(60, player, 50))), "[24×1 26×2 10×-]"},
		"no hysteresis":                     {decide(with(func(o *relevance.Observer) { o.VisibilityBudgetHysteresis = 0 }), Viewer{}, held(row(60, player, 50))), "[24×1 16×2 20×-]"},
		"characters share":                  {decide(usual, Viewer{}, row(30, player, 50), row(30, monster, 60)), "[24×1 16×2 20×-]"},
		"0 is no limit":                     {decide(with(func(o *relevance.Observer) { o.VisibilityBudget = 0 }), Viewer{}, row(300, player, 50)), "[24×1 276×2]"},
		"an override leaves the shared one": {decide(with(func(o *relevance.Observer) { o.VisibilityBudgets = map[string]int{"monster": 2} }), Viewer{}, row(5, monster, 45), row(45, player, 50)), "[2×1 3×- 22×1 18×2 5×-]"},
		"an override of 0":                  {decide(with(func(o *relevance.Observer) { o.VisibilityBudgets = map[string]int{"chest": 0} }), Viewer{}, row(9, chest, 1)), "[9×1]"},
		"an override beats the game":        {decide(with(func(o *relevance.Observer) { o.VisibilityBudgets = map[string]int{"chest": 5} }), Viewer{}, row(9, chest, 1)), "[5×1 4×-]"},
		"the game's budget, rounded up":     {decide(usual, Viewer{}, held(row(9, chest, 1))), "[4×1 5×-]"},
		"others have no budget":             {decide(usual, Viewer{}, row(60, monster, 1), row(99, prop, 50)), "[12×1 28×2 20×- 99×4]"},
		"its own are not ranked":            {decide(usual, Viewer{}, own, row(41, player, 50)), "[25×1 16×2 1×-]"},

		"the edge of engagement is inside":  {decide(usual, Viewer{}, as(relevance.Background, row(2, player, 40))), "[1×1 1×0]"},
		"an ability widens it":              {decide(usual, Viewer{AbilityRange: 45}, as(relevance.Low, row(2, player, 55))), "[1×1 1×12]"},
		"up to the ceiling":                 {decide(usual, Viewer{AbilityRange: 500}, as(relevance.Low, row(2, player, 100))), "[1×1 1×12]"},
		"the engaged count against the cap": {decide(usual, Viewer{}, row(20, player, 1), row(10, monster, 50)), "[12×1 8×2 4×1 6×2]"},
		"so do the Low":                     {decide(usual, Viewer{}, as(relevance.Low, row(23, player, 50)), as(relevance.High, row(2, monster, 90))), "[23×12 1×1 1×2]"},
		"no band is full rate":              {decide(with(func(o *relevance.Observer) { o.LODBands = nil }), Viewer{}, row(40, player, 110)), "[40×1]"},
		"intervals are clamped": {decide(with(func(o *relevance.Observer) {
			o.EngagedOverflowInterval = 9
			o.LODBands = []relevance.Band{{Distance: 200}}
		}), Viewer{}, row(30, player, 1), row(5, monster, 50)), "[12×1 18×2 5×1]"},
		"bands, in any order": {decide(with(func(o *relevance.Observer) {
			o.FullRateCap = 0
			o.MaxSendInterval = 6
			o.LODBands = []relevance.Band{{Distance: 90, Interval: 8}, {Distance: 60, Interval: 3}}
		}), Viewer{}, row(2, player, 60), row(2, monster, 90)), "[1×3 2×6 1×1]"},

		"a pin's rate goes by its score":  {decide(usual, Viewer{Target: 1001, Attackers: []uint64{1002}}, row(60, player, 50), row(3, monster, 99)), "[24×1 16×2 20×- 2×2 1×-]"},
		"pins end at the ceiling":         {decide(usual, Viewer{Attackers: []uint64{1001, 1002}}, row(60, player, 50), row(2, monster, 100)), "[24×1 16×2 20×- 1×2 1×-]"},
		"the party is held past a range":  {decide(usual, Viewer{Party: 5}, friend(100), friend(100.01)), "[1×1 1×-]"},
		"party 0 is none":                 {decide(usual, Viewer{}, row(41, player, 50))[40:], "[1×-]"},
		"the game's pin passes a ceiling": {decide(usual, Viewer{}, row(60, player, 50), judged(relevance.Pin, row(2, monster, 120)))[60:], "[1×2 1×-]"},
		"hiding beats pins":               {decide(usual, Viewer{Party: 5, Target: 77}, judged(relevance.Hide, friend(1))), "[1×-]"},
		"the hidden take no rank":         {decide(usual, Viewer{}, judged(relevance.Hide, row(9, monster, 45)), row(41, player, 50)), "[9×- 24×1 16×2 1×-]"},
	} {
		if got := runs(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestScores(t *testing.T) {
	all := decide(relevance.DefaultObserver(), Viewer{Party: 1, Guild: 2}, []Candidate{
		{Distance: 0}, {Distance: 60, Range: 30}, {Distance: 130, Range: 500}, {Distance: 120, InCombat: true}, {Distance: 120, Party: 1, Guild: 1},
		{Distance: 120, Party: 2, Guild: 2}, {Distance: 0, InCombat: true, Party: 1, Guild: 2}, {Distance: math.Inf(1)},
	})
	for i, want := range []float64{50, 25, 0, 120, 60, 30, 260, 0} {
		if all[i].Score != want {
			t.Errorf("%+v: want a score of %v", all[i], want)
		}
	}
}

func TestDecidingAllocatesNothing(t *testing.T) {
	d := NewDecider(relevance.DefaultInterest(), relevance.DefaultObserver(), classes)
	all := row(500, player, 38)
	slices.Reverse(all)
	if allocs := testing.AllocsPerRun(10, func() { d.Decide(&Viewer{Party: 1}, all) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := with(func(o *relevance.Observer) {
			o.VisibilityBudget, o.VisibilityBudgetHysteresis = rapid.IntRange(1, 12).Draw(t, "budget"), rapid.Float64Range(0, 1).Draw(t, "hysteresis")
		})
		v := Viewer{Party: 1, Target: 3, Attackers: rapid.SliceOfN(rapid.Uint64Range(1, 80), 0, 16).Draw(t, "attackers")}
		all := row(rapid.IntRange(0, 80).Draw(t, "count"), player, 0)
		d := NewDecider(relevance.DefaultInterest(), o, classes)
		for range 3 {
			// Few distances, so that there are many ties.
			each(all, func(c *Candidate) {
				c.Distance = rapid.SampledFrom([]float64{5, 50, 100, 110, 125, 200}).Draw(t, "distance")
				c.Party, c.InCombat = rapid.Uint64Range(0, 9).Draw(t, "party"), rapid.Bool().Draw(t, "combat")
				c.Verdict = rapid.SampledFrom([]relevance.Verdict{relevance.Allow, relevance.Allow, relevance.Allow, relevance.Allow, relevance.Hide, relevance.Pin}).Draw(t, "verdict")
			})
			d.Decide(&v, all)
			order := slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return c.Holding == Hidden || c.Holding == OutOfRange })
			slices.SortFunc(order, func(a, b Candidate) int {
				return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID))
			})
			for rank, c := range order {
				if want := c.Holding.Pinned() || rank < o.VisibilityBudget || c.Held && rank < o.StayRank(o.VisibilityBudget); c.Holding.Holds() != want {
					t.Fatalf("only a pin passes a budget's hysteresis, and at rank %d: %+v", rank, c)
				}
			}
			for _, c := range all {
				pinned := c.Verdict == relevance.Pin && (c.Distance <= 120 || c.Held && c.Distance <= 200) ||
					c.Verdict != relevance.Hide && c.Distance <= 100 && (c.Party == 1 || c.ID == 3 || slices.Contains(v.Attackers, c.ID))
				if c.Holding.Pinned() != pinned || pinned && !c.Holding.Holds() || c.Verdict == relevance.Hide && c.Holding.Holds() {
					t.Fatalf("pinned should be %v: %+v", pinned, c)
				}
			}

			before := map[uint64]string{}
			all = rapid.Permutation(each(all, func(c *Candidate) {
				c.Held, before[c.ID] = c.Holding.Holds(), runs([]Candidate{*c})
			})).Draw(t, "order")
			d.Decide(&v, all)
			for i, c := range all {
				// One that lingered without being held has no place in the order now, which can let another in.
				if after := runs(all[i : i+1]); after != before[c.ID] && !slices.ContainsFunc(order, func(c Candidate) bool { return c.Holding == OverBudget && c.Distance > 120 }) {
					t.Fatalf("nothing changed, and %d flickered from %s to %s", c.ID, before[c.ID], after)
				}
			}
			each(all, func(c *Candidate) { c.Held = c.Holding.Holds() })
		}
	})
}
