package feed

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/filter"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// crowd is one client among many entities. Positions are whole metres, so ties and the edges of tiles are common.
type crowd struct {
	t       *testing.T
	random  *rand.Rand
	policy  *policy.Policy
	replica *replica.Replica
	lane    *Lane
	feed    *Feed
	tick    wire.Tick
	// The entities have the ids from 1 to size, and stand within spread metres of the origin.
	size, spread int
	// One entity in so many is in combat. parties and guilds are how many of those there are.
	combatOdds, parties, guilds int
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newCrowd(t *testing.T, r *rand.Rand, game *schema.Schema, s *settings.Settings, judge *filter.Filter) *crowd {
	c := &crowd{t: t, random: r, policy: policy.New(s, game, nil), tick: 100}
	c.replica = replica.New(replica.Config{
		Schema: game, Policy: c.policy, Listener: deaf{}, Followed: func(wire.EntityID) bool { return false },
	})
	config := &Config{Frame: c.replica.Frame(), Policy: c.policy, Schema: game, Filter: judge}
	c.lane = NewLane(config)
	c.feed = New(config, connection.New(connection.Config{Bandwidth: 1 << 24, Period: tickTime}, 0))
	c.feed.SetClient(client)
	c.feed.SetAvatar(avatar)
	return c
}

func (c *crowd) apply(records []byte) {
	in := wire.NewReader(append(stream.Tick{Tick: c.tick, UTC: time.Unix(0, 0)}.Append(nil), records...))
	c.replica.Apply(1, &stream.Tick{}, &in)
	Must(c.t, in.Err())
}

func (c *crowd) coordinate() int32 { return int32(c.random.IntN(2*c.spread+1) - c.spread) }

func (c *crowd) anyID() uint64 { return uint64(c.random.IntN(c.size + 1)) }

// place puts an entity somewhere with a new standing, whether or not it exists.
func (c *crowd) place(id wire.EntityID, space string) {
	r := c.random
	standing := stream.Standing{
		InCombat: r.IntN(c.combatOdds) == 0, Party: uint64(r.IntN(c.parties + 1)), Guild: uint64(r.IntN(c.guilds + 1)), Target: c.anyID(),
	}
	for i := range r.IntN(4) {
		standing.Attackers[i] = c.anyID()
	}
	position := [3]int32{c.coordinate(), oneOf(r, 0, 0, 0, c.coordinate()), c.coordinate()}
	m := stream.Snapshot{
		Rate: stream.Rate{ID: id, UpdateInterval: 1}, Kind: int(id) % len(c.lane.schema.Kinds), Space: space,
		Update: pose.Update{Tick: c.tick, Pose: pose.Pose{Position: position}}, Fields: wire.AppendBlob(nil, standing.Append(nil)),
	}
	c.apply(m.Append(nil))
}

// decide makes a full decision, and compares it with the decider's on every entity that there is.
func (c *crowd) decide() {
	f, l := c.feed, c.lane
	c.replica.Prepare(uint64(c.tick))
	Must(c.t, c.replica.Check())
	l.BeginStep(0, uint64(c.tick))
	l.leaving = l.leaving[:0]
	l.lookFrom(f)
	var refs []replica.Ref
	var all []ranking.Candidate
	for i := range l.frame.Places {
		if at := replica.Ref(i); l.frame.Places[at].ID != 0 {
			var candidate ranking.Candidate
			l.describe(f, f.pair(at), f.distance(&l.frame.Places[at]), &candidate)
			refs = append(refs, at)
			all = append(all, candidate)
		}
	}
	whole := c.policy.NewDecider()
	whole.Decide(&l.viewer, all)

	l.decideInFull(f)
	for i, at := range refs {
		c.compare(at, &all[i])
	}
	for class, bar := range f.bars {
		Equal(c.t, "the bar", bar, whole.Bar(class))
	}

	for _, e := range f.waiting {
		l.enter(f, e.At, &e.Decision)
	}
	l.leaveAll(f)
	f.displaced = false
	c.replica.EndStep()
	c.tick += 40
}

func (c *crowd) compare(at replica.Ref, want *ranking.Candidate) {
	f := c.feed
	holds := want.Holding.Holds()
	isIt := func(k replica.Known) bool { return k.At == at }
	listed := c.policy.Ranks(want.Class) && (holds || want.Rank != relevance.Unranked)
	if slices.ContainsFunc(f.shortlist, isIt) != listed {
		c.t.Fatalf("the short list is wrong about %+v", want)
	}
	if want.Holding == ranking.OverBudget && !listed && f.reserve == math.MaxInt {
		c.t.Fatalf("the short list is taken to be whole, and lacks %+v", want)
	}
	if f.holds(at) {
		s := f.slots[f.slotOf(at)]
		stays := s.flags&leaving == 0
		if stays != holds || stays && relevance.Interval(s.interval) != want.Interval {
			c.t.Fatalf("the slot is %+v for %+v", s, want)
		}
		return
	}
	i := slices.IndexFunc(f.waiting, func(e entrant) bool { return isIt(e.Known) })
	if waits := i >= 0; waits != holds || waits && f.waiting[i].Decision != want.Decision {
		c.t.Fatalf("it is at %d among those that wait, and should be %+v", i, want)
	}
}

// checkDensity compares each character's range with what a count over all the others gives.
func (c *crowd) checkDensity() {
	s := c.policy.InForce()
	frame := c.replica.Frame()
	isCharacter := func(p *replica.Place) bool { return p.ID != 0 && c.lane.schema.Classes[p.Class].Character }
	for at := range min(len(frame.Places), 50) {
		p := &frame.Places[at]
		if !isCharacter(p) {
			continue
		}
		others := 0
		for i := range frame.Places {
			if q := &frame.Places[i]; q != p && isCharacter(q) && q.Space == p.Space && s.Observer.Crowds(p.Position, q.Position) {
				others++
			}
		}
		own := frame.Entities[at].Kind.Sight(s.Interest.Range)
		Equal(c.t, "the range", p.Range, s.Observer.DenseRange(own, own, others))
	}
}

// checkChanges requires that the client is shown every changed entity that it holds or could hold.
func (c *crowd) checkChanges() {
	f, l := c.feed, c.lane
	l.lookFrom(f)
	l.listChanges(f)
	for _, at := range l.frame.ToRedecide {
		Equal(c.t, "it is listed as held", slices.Contains(l.changedHeld, at), f.holds(at))
		if !f.holds(at) && !l.tooManyChanges() && l.eligible(f, at).Holding.Holds() {
			Equal(c.t, "it is listed among the others", slices.Contains(l.changedOthers, at), true)
		}
	}
}

func randomGame(r *rand.Rand) *schema.Schema {
	game := &schema.Schema{}
	for _, name := range []string{"a", "b", "c"}[:1+r.IntN(3)] {
		budget := oneOf(r, 0, 0, 3, 20)
		game.Classes = append(game.Classes, relevance.Class{Name: name, Character: r.IntN(3) > 0, Budget: budget, Budgeted: budget > 0})
	}
	for range 1 + r.IntN(4) {
		game.Kinds = append(game.Kinds, schema.Kind{
			Axes: "xyz", Step: 1, Rotation: "none", HasStanding: true,
			Class: r.IntN(len(game.Classes)), Range: oneOf(r, 0, 0, 0, 10, 50, 200, math.MaxFloat64),
		})
	}
	return game
}

func randomSettings(r *rand.Rand) *settings.Settings {
	s := settings.Default()
	s.Interest.Range = oneOf(r, 30, 120, 120, 150.0)
	o := &s.Observer
	o.CombatWeight = oneOf(r, 0, 5, 120.0)
	o.PartyWeight = oneOf(r, 0, 10, 60.0)
	o.GuildWeight = oneOf(r, 0, 3, 30, 200.0)
	o.DistanceWeight = oneOf(r, 0, 50, 50, 1000.0)
	o.VisibilityBudget = oneOf(r, 0, 1, 10, 40)
	o.VisibilityBudgetHysteresis = oneOf(r, 0, 0.25, 2)
	o.VisibilityBudgets = oneOf(r, nil, map[string]int{"a": 0}, map[string]int{"a": 5, "b": 2})
	o.RangeScaleAtHighDensity = oneOf(r, 1, 1, 0.3)
	o.DensityRadius = oneOf(r, 0, 5, 40.0)
	o.EngagementRangeCeiling = oneOf(r, 40, 100.0)
	return &s
}

func hideSomeAndPinSome(_, entity *filter.Subject) relevance.Verdict {
	switch {
	case entity.ID%7 == 0:
		return relevance.Hide
	case entity.ID%31 == 0:
		return relevance.Pin
	}
	return relevance.Allow
}

// stir moves and removes some entities, and may change the client's foci, its subscriptions and the settings.
func (c *crowd) stir() {
	r := c.random
	for range c.size / 4 {
		c.place(wire.EntityID(max(1, c.anyID())), oneOf(r, "town", "town", "town", "cave"))
	}
	for range 5 {
		c.apply(stream.AppendDrop(nil, wire.EntityID(c.anyID())))
	}
	c.replica.Prepare(uint64(c.tick))
	c.checkChanges()
	c.lane.leaving = c.lane.leaving[:0]
	c.lane.readNews(c.feed)
	c.lane.leaveAll(c.feed)
	c.replica.EndStep()

	var points []geom.Vec3
	for range oneOf(r, 0, 0, 1, 3) {
		points = append(points, geom.Vec3{X: float64(c.coordinate()), Z: float64(c.coordinate()) + oneOf(r, 0, 0.5)})
	}
	c.feed.SetFocus(oneOf(r, "town", "town", "cave"), points)
	c.feed.SetSubscriptions(oneOf(r, nil, []wire.EntityID{2, 3, 40}))
	if r.IntN(4) == 0 {
		Must(c.t, c.policy.Set(randomSettings(r)))
		c.replica.AdoptSettings()
		c.lane.AdoptPolicy()
		c.feed.AdoptPolicy()
	}
}

func TestLookingOutwardsDecidesAsWeighingEveryoneWould(t *testing.T) {
	for seed := range uint64(120) {
		t.Run("", func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			c := newCrowd(t, r, randomGame(r), randomSettings(r), oneOf(r, nil, nil, nil, &filter.Filter{Judge: hideSomeAndPinSome}))
			c.size = oneOf(r, 30, 300, 700)
			c.spread = oneOf(r, 4, 30, 100, 300)
			c.combatOdds = oneOf(r, 1, 3, 20, 1000)
			c.parties = oneOf(r, 0, 10, 100)
			c.guilds = oneOf(r, 0, 1, 10)
			for id := range wire.EntityID(c.size) {
				c.place(id+1, "town")
			}
			c.decide()
			c.checkDensity()
			for range 5 {
				c.stir()
				c.decide()
			}
		})
	}
}

func TestACrowdTenTimesAsDenseIsRankedWithLittleMoreWork(t *testing.T) {
	for name, guilds := range map[string]int{"no guilds": 0, "one great guild": 1, "many guilds": 100} {
		ranked := func(size int) uint64 {
			game := &schema.Schema{
				Kinds:   []schema.Kind{{Axes: "xyz", Step: 1, Rotation: "none", HasStanding: true}},
				Classes: []relevance.Class{{Name: "player", Character: true}},
			}
			c := newCrowd(t, rand.New(rand.NewPCG(1, 0)), game, new(settings.Default()), nil)
			c.size = size
			c.spread = 60
			c.combatOdds = 20
			c.parties = size / 5
			c.guilds = guilds
			for round := range 10 {
				for id := range wire.EntityID(size) {
					if round == 0 || id+1 == avatar {
						c.place(id+1, "town")
					}
				}
				c.decide()
			}
			return c.lane.totals.Ranked
		}
		if few, many := ranked(500), ranked(5000); many > 2*few {
			t.Errorf("with %s, %d entities were ranked among 5,000, and %d among 500", name, many, few)
		}
	}
}

func TestAClientVisitsOnlyTheSpawnsAndFastEntitiesThatAreNear(t *testing.T) {
	const far = 5000
	s := newScript(t)
	s.apply(s.spawn(2, 100))
	for id := range wire.EntityID(1000) {
		s.apply(s.spawn(id+10, far))
	}
	s.run()
	Equal(t, "the spawns that were visited", s.lane.changeCount(), 1)

	s.apply(Move(2, 50))
	for id := range wire.EntityID(1000) {
		s.apply(Move(id+10, far+50))
	}
	s.run()
	focus := s.feed.foci[0]
	passing := slices.Collect(s.replica.Frame().Passing.Near(focus.Space, focus.At))
	if !slices.Equal(passing, []replica.Ref{s.ref(2)}) {
		t.Errorf("%d fast entities are filed near the client, and only one is", len(passing))
	}
}
