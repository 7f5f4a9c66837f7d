package gateway

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

const (
	// eagerSteps is how long a displaced client looks on every Step, for its new cells to arrive.
	eagerSteps = 4
	// manyStirred is the number of spawns, teleports and the like beyond which a whole look is cheaper.
	manyStirred = 512
	// usualCells is more than one focus watches at the usual range.
	usualCells = 48
)

type focus struct {
	space space
	at    geom.Vec3
}

// sight is where a client looks from, and what it is about to hold.
type sight struct {
	avatar wire.EntityID
	points []focus // the game's
	foci   []focus // those and its avatar, as of this Step
	// stood is its standing when it was last decided on.
	standing, stood stream.Standing

	// displaced says that it has jumped, so that what it left behind need not linger.
	displaced bool
	eager     int
	nextLook  wire.Tick

	gained    []ref     // its own entities that are new
	reowned   []ref     // those that it has been given, or has lost
	waiting   []entrant // the next to enter is last
	unsorted  bool
	shortlist []known
	reserve   int       // how many more may drop off that before it could be too short
	bars      []float64 // by class: the score that it takes to get on the short list

	watched, wanted []cellKey
	rewatch         bool
}

// setPoints counts as a jump only if the camera has gone further than things linger beyond.
func (c *Client) setPoints(in space, points []geom.Vec3, interest *relevance.Interest) {
	c.displaced = c.displaced || len(points) != len(c.points)
	for i, p := range points {
		c.displaced = c.displaced || c.points[i].space != in || c.points[i].at.Distance(p) > interest.ExitMargin
	}
	c.points = c.points[:0]
	for _, p := range points {
		c.points = append(c.points, focus{in, p})
	}
}

// distance returns how far a place is from the client's nearest focus; infinity if none is in its space.
func (c *Client) distance(p *place) float64 {
	nearest := math.Inf(1)
	for i := range c.foci {
		if f := &c.foci[i]; f.space == p.space {
			if d := p.position.Sub(f.at); d.Dot(d) < nearest {
				nearest = d.Dot(d)
			}
		}
	}
	return math.Sqrt(nearest)
}

// face readies the lane to decide for a client.
func (l *lane) face(c *Client) {
	avatar := l.index[c.avatar]
	c.foci = append(c.foci[:0], c.points...)
	c.standing = (stream.Standing{})
	if avatar != 0 {
		p := &l.places[avatar]
		c.foci = append(c.foci, focus{p.space, p.position})
		if p.standing != nil {
			c.standing = *p.standing
		}
	}
	l.avatar = avatar
	l.viewer = ranking.Viewer{
		Party: c.standing.Party, Guild: c.standing.Guild, Target: c.standing.Target,
		Attackers: c.standing.AttackerIDs(), AbilityRange: c.standing.AbilityRange,
	}
	l.radius = l.reach
	if v := &l.viewer; v.Party != 0 || v.Target != 0 || len(v.Attackers) > 0 {
		l.radius = max(l.reach, l.settings.Observer.EngagementRangeCeiling)
	}
	switch {
	case l.config.Filter == nil:
	case avatar != 0:
		l.seer = l.subject(avatar, l.entities[avatar].traits)
	case len(c.points) > 0:
		l.seer = filter.Subject{Owner: c.id, Space: c.points[0].space.Value(), Position: c.points[0].at}
	default:
		l.seer = filter.Subject{Owner: c.id}
	}
}

// reconsider decides what a client should hold: wholly when that is due, and otherwise for what has just stirred.
func (l *lane) reconsider(c *Client) {
	avatar := l.avatar
	restood := c.standing != c.stood
	c.stood = c.standing
	c.displaced = c.displaced || l.news[avatar]&sudden != 0
	if c.displaced {
		c.eager = eagerSteps
	}
	reserve := c.reserve
	for i := 0; i < len(l.stirred) && c.reserve >= 0; i++ {
		if at := l.stirred[i]; c.held.has(int(at)) && l.decider.Ranks(int(l.places[at].class)) {
			c.reserve--
		}
	}
	if c.eager > 0 || c.reserve < 0 || l.tick >= c.nextLook || l.news[avatar]&stirred != 0 || len(l.stirred) > manyStirred {
		c.nextLook = l.nextLook(c)
		c.eager = max(0, c.eager-1)
		l.look(c)
	} else if restood || len(l.stirred) > 0 {
		l.glance(c, restood, c.reserve < reserve)
	}
	c.displaced = false
	if c.unsorted {
		c.unsorted = false
		slices.SortFunc(c.waiting, func(a, b entrant) int { return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), cmp.Compare(b.id, a.id)) })
	}
}

// urgency puts pinned entities first, and then the nearest.
func (e *entrant) urgency() float64 {
	if e.Holding.Pinned() {
		return -1
	}
	return e.distance
}

// weighHeld has a short way through the commonest decision: an entity that nothing ranks or filters is still in range,
// and in the same tier.
func (l *lane) weighHeld(c *Client) {
	var from focus
	if len(c.foci) == 1 && l.config.Filter == nil {
		from = c.foci[0]
	}
	for i, s := range c.slots {
		if p := &l.places[s.entity]; p.space == from.space && s.flags&(beyond|unwanted) == 0 && !l.decider.Ranks(int(p.class)) {
			if distance := p.position.Distance(from.at); distance <= p.sight && l.decider.Tier(p.priority, distance) == relevance.Interval(s.interval) {
				continue
			}
		}
		if s.entity != 0 {
			l.weigh(c, pair{s.entity, i})
		}
	}
}

// weighOthers passes quickly over those that are far from a client's only focus.
func (l *lane) weighOthers(c *Client, members []ref) {
	for _, at := range members {
		if c.held.has(int(at)) {
			continue
		}
		p := &l.places[at]
		if c.subscribes(p.id) {
			continue
		}
		if d := p.position.Sub(c.foci[0].at); len(c.foci) > 1 || p.sight > l.radius || l.config.Filter != nil || d.Dot(d) <= (l.radius+1)*(l.radius+1) {
			l.weigh(c, pair{at, -1})
		}
	}
}

func (l *lane) look(c *Client) {
	c.waiting = c.waiting[:0]
	l.weighHeld(c)
	l.keys = l.appendCells(l.keys[:0], c, l.radius)
	for _, key := range l.keys {
		l.weighOthers(c, l.members[key])
	}
	for _, id := range c.subscriptions {
		if at := l.index[id]; at != 0 && !c.held.has(int(at)) {
			l.weigh(c, pair{at, -1})
		}
	}
	c.reserve = math.MaxInt
	c.bars = c.bars[:0]
	if l.rank(c) {
		c.reserve = ranking.RunnersUp
	}
	for class := range l.config.Schema.Classes {
		c.bars = append(c.bars, l.decider.Bar(class))
	}

	interest := &l.settings.Interest
	observer := &l.settings.Observer
	margin := interest.SubscribeMargin
	if observer.Thins() {
		margin = max(margin, observer.DensityRadius)
	}
	radius := l.reach + interest.ExitMargin
	if l.places[l.index[c.avatar]].standing != nil {
		radius = max(radius, observer.EngagementRangeCeiling) // it could have a pin at any moment
	}
	c.wanted = l.appendCells(slices.Grow(c.wanted[:0], usualCells), c, radius+margin)
	c.rewatch = !slices.Equal(c.wanted, c.watched)
}

// glance decides on the entities that have stirred, and on a client's new pins. Any that are ranked are ranked
// against its short list alone, so that one spawn or death in a crowd does not make every client look at once.
func (l *lane) glance(c *Client, restood, heldStirred bool) {
	again := restood || heldStirred
	for _, at := range l.stirred {
		l.weighOnce(c, at)
	}
	if restood {
		l.weighOnce(c, l.index[wire.EntityID(l.viewer.Target)])
		for _, id := range l.viewer.Attackers {
			l.weighOnce(c, l.index[wire.EntityID(id)])
		}
	}
	for i := range l.candidates {
		next := &l.candidates[i]
		again = again || next.Holding.Pinned() || len(c.bars) == 0 || next.Score >= c.bars[next.Class]
	}
	if again {
		c.waiting = slices.DeleteFunc(c.waiting, func(e entrant) bool { return l.decider.Ranks(int(l.places[e.at].class)) })
		for _, k := range c.shortlist {
			if l.places[k.at].id == k.id {
				l.weighOnce(c, k.at)
			}
		}
		l.rank(c)
	}
	for _, at := range l.weighed {
		l.listed.clear(int(at))
	}
	l.weighed = l.weighed[:0]
	l.candidates = l.candidates[:0]
	l.pairs = l.pairs[:0]
}

func (l *lane) weighOnce(c *Client, at ref) {
	if at != 0 && !l.listed.has(int(at)) {
		l.listed.set(int(at))
		l.weighed = append(l.weighed, at)
		l.weigh(c, c.pair(at))
	}
}

// appendCells appends, once each, the cells within radius of any of a client's foci.
func (l *lane) appendCells(keys []cellKey, c *Client, radius float64) []cellKey {
	for _, f := range c.foci {
		earlier := keys
		l.cells = append(stream.AppendCells(l.cells[:0], f.at, radius), stream.Wide)
		for _, cell := range l.cells {
			if key := (cellKey{f.space, cell}); !slices.Contains(earlier, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
