package gateway

import (
	"cmp"
	"slices"
	"unique"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// adoption is a session on its way here from another gateway. It is done when every worker has agreed, since
// each sends the session's entities first.
type adoption struct {
	waiting []wire.Node
	memo    stream.Memo
}

// claim tells the workers that a session is now on this connection, under a term that beats any earlier claim.
func (g *Gateway) claim(c *Client) {
	const nodeBits, inputBits = 16, 20
	c.term = max(c.term+1, uint64(g.tick)<<nodeBits|uint64(uint16(g.config.ID)))
	// Its avatar may have had inputs from another gateway, numbered that one's way.
	c.forwarded = max(c.forwarded, uint64(g.tick)<<inputBits)
	c.firstKept = c.forwarded
	c.renumbered = true
	g.broadcast(c.join(false).Append(g.record[:0]))
}

// adopt asks the workers for a session that another gateway has, or had.
func (g *Gateway) adopt(c *Client, id wire.ClientID) {
	c.id, c.adoption, g.byID[id] = id, &adoption{}, c
	for _, s := range g.sources {
		c.adoption.waiting = append(c.adoption.waiting, s.node)
	}
	g.claim(c)
}

func (g *Gateway) takeAdopted(worker wire.Node, id wire.ClientID, memo *stream.Memo) {
	if c := g.byID[id]; c != nil && c.adoption != nil {
		a := c.adoption
		a.waiting = slices.DeleteFunc(a.waiting, func(n wire.Node) bool { return n == worker })
		if memo.Client != 0 && a.memo.Avatar == 0 {
			a.memo = *memo
		}
	}
}

// finishAdoptions welcomes the clients whose sessions have come. One pass over the replica finds the entities of them all.
func (g *Gateway) finishAdoptions() {
	var come []*Client
	for _, c := range g.clients {
		if a := c.adoption; a != nil && !slices.ContainsFunc(a.waiting, func(n wire.Node) bool { return !g.view.Gone(n) }) {
			if a.memo.Client == 0 {
				g.takeEnded(c.id, "") // no worker knew it
			} else {
				come = append(come, c)
			}
		}
	}
	if len(come) == 0 {
		return
	}
	owned := map[wire.ClientID][]ref{}
	for at, e := range g.entities {
		if e != nil && e.owner != 0 && g.news[at]&gone == 0 {
			owned[e.owner] = append(owned[e.owner], ref(at))
		}
	}
	for _, c := range come {
		memo := &c.adoption.memo
		age := func(at ref) wire.EntityID {
			if id := g.entities[at].id; id != memo.Avatar {
				return id
			}
			return 0
		}
		c.owns = slices.SortedFunc(slices.Values(owned[c.id]), func(a, b ref) int { return cmp.Compare(age(a), age(b)) })
		c.adoption = nil
		c.gained = slices.Clone(c.owns)
		c.host = memo.Host
		c.greeted = c.greeted || memo.Greeted
		c.chosen = memo.Avatar
		g.subscribe(c, memo.Subscriptions)
		c.setPoints(unique.Make(memo.Space), memo.Points, &g.settings.Interest)
		if memo.Avatar != 0 {
			c.expectsUntil = g.now + stayPatience
		}
		if !c.away {
			g.welcome(c, true)
		}
		if !c.greeted {
			g.remember(c) // its host may not have heard from its last gateway
		}
		g.greetIfNeeded(c)
	}
}

// awaitAvatar is for an adopted session whose avatar is between two workers, or was lost with one.
func (g *Gateway) awaitAvatar(c *Client) {
	if c.avatar != 0 || g.now > c.expectsUntil && g.settled == g.view.Membership {
		c.expectsUntil = 0
		if c.avatar == 0 {
			c.bereaved = true
			g.greetIfNeeded(c)
		}
	}
}

// remember leaves with the workers what another gateway would need of a session.
func (g *Gateway) remember(c *Client) {
	if c.adoption == nil {
		g.broadcast(c.memo().Append(g.record[:0]))
	}
}

func (c *Client) memo() *stream.Memo {
	m := &stream.Memo{Client: c.id, Avatar: c.avatar, Host: c.host, Greeted: c.greeted, Subscriptions: c.subscriptions}
	for _, f := range c.points {
		m.Space = f.space.Value()
		m.Points = append(m.Points, f.at)
	}
	return m
}

// takeMoved lets go of a session that another gateway has claimed.
func (g *Gateway) takeMoved(m stream.Moved) {
	if c := g.byID[m.Client]; c != nil && c.term <= m.Term {
		g.broadcast(stream.Leave{Client: c.id, Moved: true}.Append(g.record[:0]))
		g.disown(c)
		c.joined = false
		c.closing = cmp.Or(c.closing, &closing{reason: "moved to another gateway"})
	}
}

// takeEnded hears that a session is over for some worker, and so must be for all. Its client gets a new one, unless it was kicked.
func (g *Gateway) takeEnded(id wire.ClientID, why string) {
	c := g.byID[id]
	if c == nil {
		return
	}
	g.announceLeave(c, why)
	g.disown(c)
	if why != "" {
		c.joined = false
		c.closing = &closing{"had been kicked", why}
	} else if c.welcomed || c.away {
		c.joined = false
		c.closing = cmp.Or(c.closing, &closing{reason: "session ended"})
	} else {
		g.begin(c)
	}
}

func (g *Gateway) disown(c *Client) {
	delete(g.byID, c.id)
	g.subscribe(c, nil)
	c.session = session{}
	c.commands = nil
	c.unanswered = 0
	c.avatar = 0
	c.points = nil
}

// Drain refuses new clients, and asks those that are here to move to another gateway.
func (g *Gateway) Drain() {
	g.draining = true
	g.offerAll()
}

// LoseAll ends every connection, and leaves the sessions to be resumed elsewhere.
func (g *Gateway) LoseAll() {
	for _, c := range g.clients {
		c.Lose()
	}
}

func (g *Gateway) offerAll() {
	for _, c := range g.clients {
		if c.welcomed && !c.away {
			g.offer(c)
		}
	}
}

// offer tells a client where it can resume: at a few other gateways, and then here.
func (g *Gateway) offer(c *Client) {
	const most = 3
	var addresses []string
	for i := range g.offers {
		if len(addresses) < most {
			addresses = append(addresses, g.offers[(int(c.id%1024)+i)%len(g.offers)])
		}
	}
	if own := g.view.Member(g.config.ID); own != nil && own.Public != "" && !g.draining {
		addresses = append(addresses, own.Public)
	}
	if len(addresses) > 0 || g.draining {
		c.conn.Write(protocol.AppendGateways(nil, g.draining, addresses))
	}
}

func (g *Gateway) updateOffers() {
	var offers []string
	for _, m := range g.view.Members {
		if m.Public != "" && !m.Leaving && m.Node != g.config.ID {
			offers = append(offers, m.Public)
		}
	}
	if !slices.Equal(offers, g.offers) {
		g.offers = offers
		g.offerAll()
	}
}
