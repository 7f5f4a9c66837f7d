package gateway

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Config sets up a gateway.
type Config struct {
	ID       wire.Node
	Schema   *schema.Schema
	Build    *build.Build
	Settings settings.Settings
	// Secret signs the tickets with which sessions resume.
	Secret []byte
	// Spent are the one-use tokens that the store had when the gateway started. The gateway adds to them.
	Spent stream.Spent
	// Filter may be nil. Report hears of its panics.
	Filter *filter.Filter
	Report func(reason string, err error)
	// Lanes is how many shares a Step's clients are cut into, and Parallel runs work once for each,
	// at the same time if it can. With no Parallel there is one lane. The packets are the same either way.
	Lanes    int
	Parallel func(work func(lane int))
}

// Stats counts what a gateway has and has done.
type Stats struct {
	Clients, Entities int
	// Held is the number of pairs of a client and an entity that it holds.
	Held int
	// Queued is the reliable bytes that clients are not yet known to have.
	Queued int
	// Bytes and Packets are all that was handed to transports, Updates the poses in them, and Lost the packets that never arrived.
	Bytes, Packets, Updates, Lost uint64
	// Thinning is the present level; 0 unless the gateway is overloaded.
	Thinning int
	// Ranked counts the candidates that have been ranked.
	Ranked uint64
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64
}

// Gateway serves clients. Its methods must not be called at the same time.
type Gateway struct {
	config Config
	// policy is the operator's settings, and settings those as thinned. strain counts the loads in a row that were high, or below 0, low.
	policy, settings *settings.Settings
	strain           int
	// A kind with a range above wideBeyond comes with the whole space. Workers fix that when they start, so the
	// others may be seen from as far as reach, though the world's range has since been cut.
	wideBeyond, reach float64
	uncounted         []ref   // those whose density is not known
	unsettled         []known // those with rated state that has changed lately
	cells             []stream.Cell

	replica
	crews
	watches   watches
	following map[wire.EntityID]int // how many clients subscribe to each
	asks      []pendingAsk
	lastAsk   uint64
	workers
	// stays holds, for each entity, those of its stays that have come before their turn.
	stays   map[wire.EntityID][]*stay
	awaited []awaited
	record  []byte

	clients    []*Client // in order of connecting
	byID       map[wire.ClientID]*Client
	lastClient wire.ClientID
	spent      stream.Spent
	endings    map[wire.ClientID]ending
	// offers are the other gateways that a client can resume at.
	offers   []string
	draining bool

	now    time.Duration
	steps  uint64
	lanes  []*lane
	serve  func(lane int)
	inputs []protocol.Input
	frame  stream.Frame
	stats  Stats
}

// New returns a gateway with no clients. The settings must be valid.
func New(config Config) *Gateway {
	if config.Parallel == nil {
		config.Lanes, config.Parallel = 1, func(work func(int)) { work(0) }
	}
	g := &Gateway{
		config: config, replica: newReplica(), watches: newWatches(), workers: workers{view: &directory.View{}, dialects: map[wire.Node]*dialects{}}, stays: map[wire.EntityID][]*stay{},
		following: map[wire.EntityID]int{}, byID: map[wire.ClientID]*Client{}, lastClient: wire.ClientID(config.ID) << wire.CountBits,
		endings: map[wire.ClientID]ending{}, stats: Stats{Faults: map[string]uint64{}},
	}
	g.policy, g.settings, g.wideBeyond = new(config.Settings.Clone()), new(config.Settings.Clone()), config.Settings.Interest.Range
	for range config.Lanes {
		g.lanes = append(g.lanes, &lane{Gateway: g, traffic: newTraffic(config.Schema), faults: map[string]uint64{}})
	}
	g.spent = config.Spent
	g.serve = g.serveLane
	g.adoptPolicy()
	return g
}

// Ready reports whether the world has started, and so can take clients.
func (g *Gateway) Ready() bool { return g.settled > 0 }

// Tick returns the newest that any worker has told of.
func (g *Gateway) Tick() wire.Tick { return g.tick }

// Stats returns the counts. Its map stays the gateway's.
func (g *Gateway) Stats() Stats {
	s := g.stats
	s.Clients = len(g.clients) - g.countAway()
	s.Entities = len(g.index)
	for _, c := range g.clients {
		if !c.away {
			s.Held, s.Queued = s.Held+c.count, s.Queued+c.conn.Undelivered()
		}
	}
	return s
}

// Step brings every client up to date with what has been applied. Call it after each tick's records,
// and also, if those stop, often enough to keep connections alive.
func (g *Gateway) Step(now time.Duration) {
	g.now = now
	g.steps++
	g.recover()
	g.dropAbandoned()
	g.finishAdoptions()
	for _, c := range g.clients {
		g.chooseAvatar(c)
		if c.expectsUntil != 0 {
			g.awaitAvatar(c)
		}
		g.sendCommands(c)
	}
	g.sendAsks()
	g.carry()
	g.thin()
	g.settleRated()
	g.sortNews()
	g.config.Parallel(g.serve)
	for _, l := range g.lanes {
		l.report(&g.stats)
		l.askForKeyframes()
	}
	g.clients = slices.DeleteFunc(g.clients, g.reap)
	g.limitAway()
	g.forgetEndings()
	g.updateWatches()
	g.forgetNews()
	g.startStays()
}

// lane is one share of a Step. It reads the gateway, and writes only to itself and to its own clients.
type lane struct {
	*Gateway
	desk
	codes   codes
	packet  [connection.MaxPacket + 64]byte
	message []byte
	cells   []stream.Cell
	keys    []cellKey
	leaving []int
	// reframed are the slots whose space or mount has changed.
	reframed, heldCrews []int
	// Room to work on one client's sets.
	brisk, todo, odd bitset
	verdicts         []verdicts
	unkeyed          []ref  // those whose streams a client is waiting for
	allowedParts     []byte // what the present client may have of a stream's change
	room             int64  // the present client's, for reliable messages that can wait

	bytes, packets, updates, ranked, lost uint64
	mistake                               error
	traffic                               traffic
	weight                                int // how many clients the present one's poses stand for
	faults                                map[string]uint64
}

func (g *Gateway) serveLane(n int) {
	l := g.lanes[n]
	all := len(g.clients)
	l.codes.reset(g.steps, len(g.entities))
	l.codes.prepare(&g.replica)
	clients := g.clients[all*n/len(g.lanes) : all*(n+1)/len(g.lanes)]
	sampled := g.sampled(len(clients))
	for i, c := range clients {
		l.weight = 0
		if i == sampled {
			l.weight = len(clients)
		}
		l.serveClient(c)
	}
}

// serveClient keeps each entity's order: it enters, its changes and events follow, and then it leaves.
func (l *lane) serveClient(c *Client) {
	if c.away {
		l.serveAway(c)
		return
	}
	c.conn.Update(l.now)
	if c.conn.Silence(l.now) > l.settings.ClientTimeout || !c.welcomed && l.now-c.since > l.settings.ClientTimeout {
		c.lose("timed out")
	}
	if !c.welcomed {
		c.notices = c.notices[:0]
		c.reowned = nil
	} else if c.closing == nil {
		l.settle(c)
		l.leaving, l.room = l.leaving[:0], c.room()
		l.dropReowned(c)
		l.face(c)
		l.admitOwn(c)
		l.reconsider(c)
		l.readNews(c)
		l.reframe(c)
		if len(l.riders) > 0 {
			l.keepCrews(c) // before the gaps are sent
		}
		l.catchUp(c)
		l.admit(c)
		l.notify(c)
		if len(l.riders) > 0 {
			l.keepCrews(c)
		}
		l.leaveAll(c)
	}
	if c.closing == nil {
		l.send(c)
	}
	if c.kicked != nil && (c.conn.Undelivered() == 0 || l.now > c.kickedAt+kickGrace) {
		c.close(c.kicked.reason, c.kicked.words)
	}
}

func (l *lane) report(s *Stats) {
	s.Bytes = s.Bytes + l.bytes
	s.Packets = s.Packets + l.packets
	s.Updates = s.Updates + l.updates
	s.Ranked = s.Ranked + l.ranked
	s.Lost = s.Lost + l.lost
	l.lost = 0
	l.bytes = 0
	l.packets = 0
	l.updates = 0
	l.ranked = 0
	if l.mistake != nil {
		l.config.Report("filter panicked", l.mistake)
		l.mistake = nil
	}
	for reason, n := range l.faults {
		s.Faults[reason] += n
	}
	clear(l.faults)
}
