package gateway

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

const (
	// eagerSteps is how long a displaced client looks on every Step, for its new cells to arrive.
	eagerSteps = 4
	// manyArrivals is the number of spawns and teleports beyond which a whole look is cheaper.
	manyArrivals = 512
)

type focus struct {
	space space
	at    geom.Vec3
}

// candidate is an entity that is waiting to enter. Its ref may pass to another while it waits.
type candidate struct {
	at       ref
	id       wire.EntityID
	distance float64
}

// sight is where a client looks from, and what it is about to hold.
type sight struct {
	avatar wire.EntityID
	points []focus // the game's
	foci   []focus // those and its avatar, as of this Step

	// displaced says that it has jumped, so that what it left behind need not linger.
	displaced bool
	eager     int
	nextLook  wire.Tick

	gained  []ref       // its own entities that are new
	waiting []candidate // furthest first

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

// reconsider decides what a client should hold: wholly when that is due, and otherwise for what has
// just spawned or teleported.
func (l *lane) reconsider(c *Client) {
	c.foci = append(c.foci[:0], c.points...)
	if at := l.index[c.avatar]; at != 0 {
		c.foci = append(c.foci, focus{l.places[at].space, l.places[at].position})
		c.displaced = c.displaced || l.news[at]&sudden != 0
	}
	if c.displaced {
		c.eager = eagerSteps
	}
	before := len(c.waiting)
	if c.eager > 0 || l.tick >= c.nextLook || len(l.arrivals) > manyArrivals {
		every := wire.Tick(l.settings.RescheduleTicks)
		c.nextLook = l.tick + every - (l.tick+wire.Tick(c.id%(1<<wire.CountBits)))%every
		c.eager, before = max(0, c.eager-1), 0
		l.look(c)
	} else {
		l.consider(c, l.arrivals)
	}
	if len(c.waiting) > before {
		slices.SortFunc(c.waiting, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.distance, a.distance), cmp.Compare(b.id, a.id))
		})
	}
}

func (l *lane) look(c *Client) {
	for i := range c.slots {
		if c.slots[i].entity != 0 {
			l.review(c, i, c.displaced)
		}
	}
	c.waiting, l.keys = c.waiting[:0], l.keys[:0]
	l.keys = l.appendCells(l.keys, c, l.settings.Interest.Range)
	for _, key := range l.keys {
		l.consider(c, l.members[key])
	}
	c.wanted = l.appendCells(c.wanted[:0], c, l.settings.Interest.WatchRadius())
	c.rewatch = !slices.Equal(c.wanted, c.watched)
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

// consider lines up those of some entities that should enter.
func (l *lane) consider(c *Client, entities []ref) {
	for _, at := range entities {
		if c.held.has(int(at)) {
			continue
		}
		p := &l.places[at]
		if distance := c.distance(p); l.settings.Interest.Enters(distance, p.sight) {
			c.waiting = append(c.waiting, candidate{at, l.entities[at].id, distance})
		}
	}
}

// review decides whether a held entity stays, and at what interval. After a jump, nothing lingers.
func (l *lane) review(c *Client, i int, jumped bool) {
	s := &c.slots[i]
	p, interest := &l.places[s.entity], &l.settings.Interest
	if s.flags&owned != 0 {
		return
	}
	distance := c.distance(p)
	if !interest.Beyond(distance, p.sight) {
		s.flags &^= beyond
	} else {
		if s.flags&beyond == 0 {
			s.flags, c.details[i].beyondSince = s.flags|beyond, l.tick
		}
		if jumped || interest.Leaves(distance, p.sight, l.settings.Duration(int64(l.tick-c.details[i].beyondSince))) {
			l.letGo(c, i)
			return
		}
	}
	if interval := l.tiers[p.priority].At(distance); interval != relevance.Interval(s.interval) {
		// What it missed while quiet would otherwise wait for a window that may be long in coming.
		if relevance.Interval(s.interval) == relevance.Quiet {
			c.pending.set(i)
		}
		s.interval = uint16(interval)
		c.dirty.set(i)
	}
}
