package ranking

import (
	"slices"

	"github.com/throng/throng/relevance"
)

// RunnersUp is how many more than can be held are given a Rank, so that a caller knows who is next in line.
const RunnersUp = 8

// Decider applies a policy to the entities round one client after another. It keeps nothing between calls
// but buffers, so that it need not allocate, and is for one goroutine.
type Decider struct {
	interest relevance.Interest
	observer relevance.Observer
	tiers    [relevance.Background + 1]relevance.Tiers
	classes  []class
	pools    []pool

	fullRate, engaged leaders
}

type class struct {
	character, ranked bool
	pool              int
}

// pool is the classes that share a budget.
type pool struct {
	name         string
	budget, stay int
	leaders      leaders
	// lastDistance is that of the last of the leaders.
	lastDistance float64
}

// NewDecider returns the decider for a game's classes under a policy.
func NewDecider(interest relevance.Interest, observer relevance.Observer, classes []relevance.Class) *Decider {
	d := &Decider{interest: interest, observer: observer}
	for priority := range d.tiers {
		d.tiers[priority] = interest.Tiers(relevance.Priority(priority))
	}
	for _, c := range classes {
		p := pool{name: "the class " + c.Name, budget: c.Budget}
		if budget, overridden := observer.VisibilityBudgets[c.Name]; overridden {
			p.budget = budget
		} else if c.Character && !c.Budgeted {
			p = pool{name: "characters", budget: observer.VisibilityBudget}
		}
		at := slices.IndexFunc(d.pools, func(other pool) bool { return other.name == p.name })
		p.stay = observer.StayRank(p.budget)
		if at < 0 {
			at = len(d.pools)
			d.pools = append(d.pools, p)
		}
		d.classes = append(d.classes, class{c.Character, c.Character || p.budget > 0, at})
	}
	return d
}

// Decide fills in each candidate's Decision. It is [Decider.Admit] for each, and then [Decider.Rank].
func (d *Decider) Decide(v *Viewer, candidates []Candidate) {
	for i := range candidates {
		d.Admit(v, &candidates[i])
	}
	d.Rank(v, candidates)
}

// Ranks reports whether the decision on a class depends on other entities. If not, Admit's is final.
func (d *Decider) Ranks(class int) bool { return d.classes[class].ranked }

// Tier returns the interval of an entity that is paced by its priority's tiers.
func (d *Decider) Tier(p relevance.Priority, distance float64) relevance.Interval {
	return d.tiers[p].At(distance)
}

// Admit decides all that depends on this entity alone: range, the filter's verdict, pins, tiers and its score.
func (d *Decider) Admit(v *Viewer, c *Candidate) {
	c.Decision = Decision{Rank: relevance.Unranked, Interval: d.Tier(c.Priority, c.Distance)}
	switch {
	case c.Own:
		c.Holding = Own
		c.Pace = ByOwner
		c.Interval = relevance.EveryUpdate
	case c.Verdict == relevance.Hide:
		c.Holding = Hidden
	default:
		if c.Distance <= d.observer.EngagementRangeCeiling {
			c.Holding = v.pin(c)
		}
		if !c.Holding.Pinned() {
			d.reach(c)
		}
	}
	sameParty := v.Party != 0 && c.Party == v.Party
	sameGuild := v.Guild != 0 && c.Guild == v.Guild
	c.Score = d.score(c.InCombat, sameParty, sameGuild, c.Distance)
}

// Pins reports whether a candidate is in the viewer's party, is its target or has attacked it.
func (v *Viewer) Pins(c *Candidate) bool { return v.pin(c).Pinned() }

func (v *Viewer) pin(c *Candidate) Holding {
	switch {
	case v.Party != 0 && c.Party == v.Party:
		return PinnedParty
	case v.Target != 0 && c.ID == v.Target:
		return PinnedTarget
	case slices.Contains(v.Attackers, c.ID):
		return PinnedAttacker
	}
	return OutOfRange
}

func (d *Decider) reach(c *Candidate) {
	sight := c.Range
	if c.Verdict == relevance.Pin {
		sight = max(sight, c.OwnRange, d.interest.Range)
	}
	c.Beyond = c.Distance > sight+d.interest.ExitMargin
	if c.Distance <= sight {
		c.Holding = InRange
	} else if c.Held && (!c.Beyond || c.BeyondFor < d.interest.Linger) {
		c.Holding = Lingering
	}
	if c.Verdict == relevance.Pin && c.Holding.Holds() {
		c.Holding = PinnedByGame
	}
}

// score never rises with distance, nor falls with a bonus, since no weight is negative. CouldLead relies on that.
func (d *Decider) score(inCombat, sameParty, sameGuild bool, distance float64) (score float64) {
	o := &d.observer
	if inCombat {
		score += o.CombatWeight
	}
	if sameParty {
		score += o.PartyWeight
	}
	if sameGuild {
		score += o.GuildWeight
	}
	if distance < d.interest.Range {
		// The conversion keeps some processors from fusing this with the sum, and so from ordering differently.
		score += float64(o.DistanceWeight * (1 - distance/d.interest.Range))
	}
	return score
}

// Rank applies budgets and the characters' rates to candidates that have been through Admit. Only those that
// could be held are put in order, so it takes time linear in the candidates.
func (d *Decider) Rank(v *Viewer, candidates []Candidate) {
	d.Begin()
	for i := range candidates {
		d.Offer(candidates, i)
	}
	d.Finish(v, candidates)
}

// Begin starts a Rank that is given its candidates one at a time, so that the caller can stop looking for more.
func (d *Decider) Begin() {
	for i := range d.pools {
		d.pools[i].leaders.reset(d.pools[i].stay + RunnersUp)
	}
}

// Offer has a candidate that has been through Admit compete for its budget. Those offered earlier must keep their indexes.
func (d *Decider) Offer(candidates []Candidate, i int) {
	c := &candidates[i]
	p := d.pool(c)
	if !c.Holding.Holds() || c.Own || p.budget == 0 {
		return
	}
	p.leaders.offer(candidates, i)
	last := p.leaders.list[len(p.leaders.list)-1]
	p.lastDistance = candidates[last.at].Distance
}

// CouldLead reports whether an entity outside the viewer's party, at some distance or further, could be held or be a
// runner-up, given those that have been offered. If not, leaving it out changes no decision, unless it is held or pinned.
func (d *Decider) CouldLead(class int, inCombat, sameGuild bool, distance float64) bool {
	p := &d.pools[d.classes[class].pool]
	if len(p.leaders.list) < p.leaders.size {
		return true
	}
	best := d.score(inCombat, false, sameGuild, distance)
	last := p.leaders.list[p.leaders.size-1].score
	return best > last || best == last && distance <= p.lastDistance
}

// Finish ends a Rank, once each of the candidates has been offered.
func (d *Decider) Finish(v *Viewer, candidates []Candidate) {
	for i := range d.pools {
		for rank, first := range d.pools[i].leaders.list {
			candidates[first.at].Rank = rank
		}
	}

	radius := d.observer.EngagementRadius(v.AbilityRange)
	d.fullRate.reset(d.observer.FullRateCap)
	d.engaged.reset(d.observer.EngagedFullRateBudget)
	for i := range candidates {
		c := &candidates[i]
		d.pool(c).limit(c)
		if c.Holding.Holds() && !c.Own && d.classes[c.Class].character {
			d.pace(candidates, i, radius)
		}
	}
	for _, first := range d.engaged.list {
		candidates[first.at].Pace = Engaged
		candidates[first.at].Interval = relevance.EveryUpdate
	}
	for _, first := range d.fullRate.list {
		if c := &candidates[first.at]; c.Pace == ByBands {
			c.Pace = ByFullRateCap
			c.Interval = relevance.EveryUpdate
		}
	}
}

// Bar returns a score below which an entity of a class would have been far down the order in the last Rank.
func (d *Decider) Bar(class int) float64 {
	if l := &d.pools[d.classes[class].pool].leaders; len(l.list) == l.size {
		return l.list[l.size-1].score
	}
	return 0
}

func (d *Decider) pool(c *Candidate) *pool { return &d.pools[d.classes[c.Class].pool] }

func (p *pool) limit(c *Candidate) {
	switch {
	case p.budget == 0 || c.Holding != InRange && c.Holding != Lingering:
	case c.Rank == relevance.Unranked || c.Rank >= p.stay || c.Rank >= p.budget && !c.Held:
		c.Holding = OverBudget
	case c.Rank >= p.budget:
		c.Holding = WithinHysteresis
	}
}

// pace gives a held character the interval that it has unless it proves to be among the first.
func (d *Decider) pace(candidates []Candidate, i int, radius float64) {
	d.fullRate.offer(candidates, i)
	if c, o := &candidates[i], &d.observer; c.Distance <= radius {
		c.Pace = EngagedOverflow
		c.Interval = o.OverflowInterval()
		d.engaged.offer(candidates, i)
	} else if c.Priority == relevance.Normal || c.Priority == relevance.High {
		c.Pace, c.Interval = ByBands, o.BandInterval(c.Distance)
	}
}
