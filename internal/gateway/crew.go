package gateway

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/relevance"
)

// crews is who rides what, as of this Step. A crew is an entity that rides nothing, and then all that it carries, each
// after its own mount. A client holds all of one or none of it, but for those that are hidden.
type crews struct {
	riders []rider
	crews  [][]ref
	crewed bitset
}

// rider has the entity itself, since one that is dropped can come back at once with the same id and the same ref.
type rider struct {
	at     ref
	entity *entity
}

// seat is an entity's place in a crew.
type seat struct {
	mount       ref
	crew, depth int
	// stranded is for a rider whose mount this gateway has not heard of, or has lost.
	stranded bool
}

// carry works out the crews, and where each rider is in the world.
func (g *Gateway) carry() {
	for at := range g.crewed.all() {
		if e := g.entities[at]; e != nil {
			if e.stranded {
				g.mark(ref(at), respaced|stirred)
			}
			e.seat = seat{}
		}
	}
	clear(g.crewed)
	g.crews.crews = g.crews.crews[:0]
	g.riders = slices.DeleteFunc(g.riders, func(k rider) bool {
		e := g.entities[k.at]
		if e != k.entity {
			return true
		}
		e.listed = e.rides != 0
		return !e.listed
	})
	for _, k := range g.riders {
		e := g.entities[k.at]
		for m := e; m.rides != 0 && !e.stranded; e.depth++ {
			at := g.index[m.rides]
			m = g.entities[at]
			e.stranded = at == 0 || g.news[at]&gone != 0 && g.news[k.at]&gone == 0 || e.depth == pose.MaxDepth
			if e.stranded {
				break
			}
		}
	}
	slices.SortStableFunc(g.riders, func(a, b rider) int { return cmp.Compare(g.entities[a.at].depth, g.entities[b.at].depth) })
	for _, k := range g.riders {
		g.board(k.at)
	}
}

func (g *Gateway) board(at ref) {
	e := g.entities[at]
	if e.stranded {
		g.enlist(at, g.newCrew())
		return
	}
	e.mount = g.index[e.rides]
	if !g.crewed.has(int(e.mount)) {
		g.enlist(e.mount, g.newCrew())
	}
	g.enlist(at, g.entities[e.mount].crew)
	g.locate(at, g.frameOf(e.mount).Place(pose.Vector(e.raw.Position, e.kind.Step)))
}

// frameOf returns the frame that an entity gives its riders now.
func (g *Gateway) frameOf(at ref) pose.Frame {
	e := g.entities[at]
	drawn := e.raw.Carried(0)
	if e.mount == 0 {
		return drawn.Frame(e.kind.Step)
	}
	return g.frameOf(e.mount).Carry(drawn.Frame(e.kind.Step))
}

func (cs *crews) newCrew() int {
	n := len(cs.crews)
	cs.crews = slices.Grow(cs.crews, 1)[:n+1]
	cs.crews[n] = cs.crews[n][:0]
	return n
}

func (g *Gateway) enlist(at ref, crew int) {
	g.entities[at].crew, g.crews.crews[crew] = crew, append(g.crews.crews[crew], at)
	g.crewed.set(int(at))
}

func (g *Gateway) crewOf(at ref) []ref {
	if g.crewed.has(int(at)) {
		return g.crews.crews[g.entities[at].crew]
	}
	return []ref{at}
}

// bears reports whether an entity is another, or is under it.
func (g *Gateway) bears(at, rider ref) bool {
	for rider != 0 && rider != at {
		rider = g.entities[rider].mount
	}
	return rider == at
}

// bearsOwn reports whether one of a client's own rides an entity, which then cannot be hidden from it.
func (l *lane) bearsOwn(c *Client, at ref) bool {
	return l.crewed.has(int(at)) && slices.ContainsFunc(c.owns, func(own ref) bool { return l.bears(at, own) })
}

// enterMount lets in what an entity rides, and reports whether the client can then draw the entity.
func (l *lane) enterMount(c *Client, rider ref) bool {
	if !l.crewed.has(int(rider)) {
		return true
	}
	e := l.entities[rider]
	if e.mount != 0 {
		l.enterWithCrew(c, e.mount)
	}
	return !e.stranded && (e.mount == 0 || c.held.has(int(e.mount)) && c.slots[c.slotOf(e.mount)].flags&hidden == 0)
}

// enterWithCrew lets in an entity that the client may want only for its crew's sake.
func (l *lane) enterWithCrew(c *Client, at ref) {
	if c.held.has(int(at)) || l.news[at]&gone != 0 {
		return
	}
	if decision := l.eligible(c, at); decision.Holding != ranking.Hidden {
		l.enter(c, at, &decision)
		if !decision.Holding.Holds() && c.held.has(int(at)) {
			c.slots[c.slotOf(at)].flags |= unwanted
		}
	}
}

// keepCrews applies to each crew what has been decided of its members one by one.
func (l *lane) keepCrews(c *Client) {
	l.heldCrews = l.heldCrews[:0]
	for word := range min(len(c.held), len(l.crewed)) {
		for todo := c.held[word] & l.crewed[word]; todo != 0; todo &= todo - 1 {
			l.heldCrews = append(l.heldCrews, l.entities[word<<6|bits.TrailingZeros64(todo)].crew)
		}
	}
	slices.Sort(l.heldCrews)
	for _, crew := range slices.Compact(l.heldCrews) {
		l.keepCrew(c, l.crews.crews[crew])
	}
}

func (l *lane) keepCrew(c *Client, members []ref) {
	slotOf := func(at ref) *slot {
		if c.held.has(int(at)) {
			return &c.slots[c.slotOf(at)]
		}
		return &slot{flags: leaving}
	}
	wanted := slices.ContainsFunc(members, func(at ref) bool { return slotOf(at).flags&(unwanted|leaving) == 0 })
	for _, at := range members {
		e := l.entities[at]
		switch upheld := wanted && !e.stranded && (e.mount == 0 || slotOf(e.mount).flags&leaving == 0); {
		case upheld:
			l.enterWithCrew(c, at)
		case c.held.has(int(at)) && e.owner != c.id:
			l.letGo(c, c.slotOf(at))
		}
	}
	// A rider moves no more smoothly than its mount does.
	for _, at := range slices.Backward(members) {
		if mount := l.entities[at].mount; mount != 0 && c.held.has(int(at)) && c.held.has(int(mount)) {
			if own, under := slotOf(at).interval, slotOf(mount).interval; own != 0 && (under == 0 || own < under) {
				l.setInterval(c, c.slotOf(mount), relevance.Interval(own))
			}
		}
	}
}

// leaveAll has riders leave before their mounts. One that is leaving is not told to have got off, so this goes by what the client knows.
func (l *lane) leaveAll(c *Client) {
	if slices.ContainsFunc(l.leaving, func(slot int) bool { return c.details[slot].mount != 0 }) {
		slices.SortStableFunc(l.leaving, func(a, b int) int { return cmp.Compare(c.toldDepth(b), c.toldDepth(a)) })
	}
	for _, i := range l.leaving {
		l.leave(c, i)
	}
}

// toldDepth returns how many mounts the client has under one of its entities.
func (c *Client) toldDepth(slot int) (depth int) {
	for ; depth <= pose.MaxDepth; depth++ {
		mount := c.details[slot].mount
		if mount == 0 || !c.held.has(int(mount)) {
			break
		}
		slot = c.slotOf(mount)
	}
	return depth
}
