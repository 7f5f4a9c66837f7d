package gateway

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// workers is the gateway's side of its streams. Every worker is told of every client and every watch, so
// that nothing need be said when an entity or a cell changes hands.
type workers struct {
	view    *directory.View
	sources []*source
	// dialects has those of the workers that run another build.
	dialects map[wire.Node]*dialects
	// settled is the latest membership after which the gateway has heard of all that was restored.
	settled   uint64
	congested bool
}

type source struct {
	node   wire.Node
	latest stream.Tick
	out    []byte
}

// SetView gives the gateway the directory's latest view.
func (g *Gateway) SetView(v *directory.View) {
	if v.Version <= g.view.Version {
		return
	}
	g.view, g.sources = v, slices.DeleteFunc(g.sources, func(s *source) bool { return v.Gone(s.node) })
	for _, n := range v.Workers {
		g.meet(n)
	}
	maps.DeleteFunc(g.dialects, func(n wire.Node, _ *dialects) bool { return v.Gone(n) })
	g.updateOffers()
}

// SetCongested says whether some worker is far behind in taking its records. Meanwhile clients stay connected, but
// their inputs are dropped and no more can join.
func (g *Gateway) SetCongested(congested bool) { g.congested = congested }

func (w *workers) source(n wire.Node) *source {
	for _, s := range w.sources {
		if s.node == n {
			return s
		}
	}
	return nil
}

// meet tells a worker that is new all that the others have been told.
func (g *Gateway) meet(n wire.Node) *source {
	if s := g.source(n); s != nil {
		return s
	}
	s := &source{node: n}
	for _, id := range slices.Sorted(maps.Keys(g.byID)) {
		c := g.byID[id]
		s.out = c.join(false).Append(s.out)
		if c.adoption == nil {
			s.out = c.memo().Append(s.out)
		} else {
			c.adoption.waiting = append(c.adoption.waiting, n)
		}
	}
	s.out = stream.AppendIntroduced(s.out, g.lastClient)
	for _, key := range slices.SortedFunc(maps.Keys(g.watches.wanting), func(a, b cellKey) int {
		return cmp.Or(cmp.Compare(a.space.Value(), b.space.Value()), cmp.Compare(a.cell.Z, b.cell.Z), cmp.Compare(a.cell.X, b.cell.X))
	}) {
		s.out = stream.Watch{Space: key.space.Value(), Cell: key.cell, On: true}.Append(s.out)
	}
	for _, id := range slices.Sorted(maps.Keys(g.following)) {
		s.out = stream.AppendFollow(s.out, id, true)
	}
	g.sources = append(g.sources, s)
	return s
}

// Output returns the records made for a worker since the last call. They are valid until any other call.
func (g *Gateway) Output(worker wire.Node) (out []byte) {
	if s := g.source(worker); s != nil {
		out, s.out = s.out, s.out[:0]
	}
	return out
}

// Level reports whether every worker's records have come for the newest tick.
func (g *Gateway) Level() bool {
	return !slices.ContainsFunc(g.sources, func(s *source) bool { return s.latest.Tick < g.tick })
}

func (g *Gateway) broadcast(record []byte) {
	g.record = record
	for _, s := range g.sources {
		s.out = append(s.out, record...)
	}
}

func (c *Client) join(host bool) stream.Join {
	return stream.Join{Client: c.id, Identity: c.who, Tick: c.joinedAt, Term: c.term, Host: host, Asks: c.adoption != nil}
}

// anyWorker spreads clients over the workers that have taken part in a start or a recovery. An account's sessions go to
// one worker, so that what the leave hook of one sends is not overtaken by what the join hook of the next does.
func (g *Gateway) anyWorker(c *Client) wire.Node {
	if c.who.Account == "" {
		return g.pickWorker(uint64(c.id))
	}
	return g.pickWorker(uint64(crc32.ChecksumIEEE([]byte(c.who.Account))))
}

func (g *Gateway) pickWorker(by uint64) (n wire.Node) {
	for i := range g.sources {
		if s := g.sources[(int(by%1024)+i)%len(g.sources)]; s.latest.Settled > 0 {
			if m := g.view.Member(s.node); m == nil || !m.Leaving {
				return s.node
			}
			n = s.node
		}
	}
	return n
}

func (g *Gateway) announceJoin(c *Client) {
	c.host = g.anyWorker(c)
	c.greeted = false
	for _, s := range g.sources {
		s.out = c.join(s.node == c.host).Append(s.out)
	}
	g.remember(c)
}

func (g *Gateway) announceLeave(c *Client, why string) {
	g.noteEnd(c.id, why)
	g.broadcast(stream.Leave{Client: c.id, Why: why}.Append(g.record[:0]))
}

// chooseAvatar picks the game's choice, or the oldest of a client's entities that handles input, or else the oldest.
func (g *Gateway) chooseAvatar(c *Client) {
	var id wire.EntityID
	c.owns = slices.DeleteFunc(c.owns, func(at ref) bool { return g.news[at]&gone != 0 })
	if len(c.owns) > 0 {
		id = g.entities[c.owns[max(0, slices.IndexFunc(c.owns, func(at ref) bool { return g.entities[at].kind.Steered }))]].id
	}
	if c.chosen != 0 && slices.Contains(c.owns, g.index[c.chosen]) {
		id = c.chosen
	}
	if id != c.avatar && c.adoption == nil {
		c.avatar = id
		c.displaced = true
		c.firstKept = c.forwarded
		c.renumbered = true
		g.tell(c.id, notice{message: wire.AppendID([]byte{protocol.MsgAvatar}, id)})
		g.remember(c)
	}
}

func (g *Gateway) bereave(owner wire.ClientID) {
	if c := g.byID[owner]; c != nil {
		c.bereaved = true
	}
}

// recover acts once every worker has reported all that was restored after a change of workers. Until then a
// lost worker's entities stand still on clients. Those that have not come back now never will, and a client
// that is left with nothing joins the game again.
func (g *Gateway) recover() {
	if g.settled == g.view.Membership || len(g.sources) == 0 || slices.ContainsFunc(g.sources, func(s *source) bool { return s.latest.Settled != g.view.Membership }) {
		return
	}
	g.settled = g.view.Membership
	g.startStays()
	for at, e := range g.entities {
		if e != nil && g.orphaned(e) {
			g.mark(ref(at), gone)
			g.bereave(e.owner)
		}
	}
	for _, c := range g.clients {
		g.chooseAvatar(c)
		g.greetIfNeeded(c)
	}
}

// greetIfNeeded has the game told of a client again, if a crash has left it with nothing.
func (g *Gateway) greetIfNeeded(c *Client) {
	if c.adoption != nil || c.expectsUntil != 0 {
		return
	}
	if c.joined && (c.bereaved || !c.greeted && (c.host == 0 || g.view.Gone(c.host))) && !g.ownsOrAwaits(c) {
		g.announceJoin(c)
	}
	c.bereaved = false
}
