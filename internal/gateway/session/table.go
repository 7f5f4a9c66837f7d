package session

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Config sets up a table.
type Config struct {
	// ID is the gateway's.
	ID     wire.Node
	Schema *schema.Schema
	Policy *policy.Policy
	// Secret signs tickets.
	Secret []byte
	// Spent are the one-use tokens that have begun a session. The table adds to them.
	Spent   stream.Spent
	Workers *outbox.Workers
	World   World
	// AvatarPatience is how long an adopted session waits for an avatar that is between two workers.
	AvatarPatience time.Duration
	// Faults is where the table counts refusals and the ends of connections.
	Faults map[string]uint64
}

// Table is all of a gateway's clients.
type Table struct {
	config   Config
	settings *settings.Settings
	workers  *outbox.Workers
	world    World
	now      time.Duration // of the latest Step

	clients []*Client // in order of connecting
	// byID has the clients that have a session.
	byID    map[wire.ClientID]*Client
	lastID  wire.ClientID
	spent   stream.Spent
	endings map[wire.ClientID]ending

	// offers are the addresses of the other gateways that a client can resume at.
	offers   []string
	draining bool

	// These are buffers for reading inputs.
	inputs []protocol.Input
	input  stream.Frame
}

// The refusals of a connection.
var (
	ErrFull     = errors.New("the server is full")
	ErrNotReady = errors.New("the server is not ready")
	ErrDraining = errors.New("the gateway is closing")
)

// New returns a table with no clients.
func New(config Config) *Table {
	return &Table{
		config: config, settings: config.Policy.InForce(), workers: config.Workers, world: config.World, spent: config.Spent,
		byID: map[wire.ClientID]*Client{}, lastID: wire.ClientID(config.ID) << wire.CountBits, endings: map[wire.ClientID]ending{},
	}
}

// Clients returns every client, in order of connecting. The caller must not change the slice.
func (t *Table) Clients() []*Client { return t.clients }

// Find returns the client that has a session, or nil.
func (t *Table) Find(id wire.ClientID) *Client { return t.byID[id] }

// Present returns the number of clients that are not away.
func (t *Table) Present() (n int) {
	for _, c := range t.clients {
		if !c.Away() {
			n++
		}
	}
	return n
}

// Open returns why no client at all can connect now, or nil.
func (t *Table) Open() error {
	switch {
	case t.draining:
		return ErrDraining
	case !t.workers.Started() || t.workers.Congested():
		return ErrNotReady
	}
	return nil
}

// Admits is Open, and also needs there to be room. A client that resumes may have a seat already, so there is more room for those.
func (t *Table) Admits(resuming bool) error {
	limit := t.settings.MaxClients
	if resuming {
		limit *= 2
	}
	if len(t.clients) >= limit && t.Present() >= limit {
		t.config.Faults["server full"]++
		return ErrFull
	}
	return t.Open()
}

// Connect adds a client, if the table admits it. newFeed makes the feed for its connection.
func (t *Table) Connect(now time.Duration, who stream.Identity, peer Peer, newFeed func(*connection.Conn) Feed) (*Client, error) {
	if err := t.Admits(who.ResumeOnly); err != nil {
		return nil, err
	}
	conn := connection.New(connection.Config{
		Bandwidth:  t.settings.ClientBandwidth * 1000 / 8,
		Period:     time.Second / time.Duration(t.config.Policy.SendRate()),
		MaxMessage: protocol.MaxClientMessage,
	}, now)
	c := &Client{login: who, peer: peer, conn: conn, feed: newFeed(conn), since: now}
	t.clients = append(t.clients, c)
	return c, nil
}

// BeginStep moves the table's clock on.
func (t *Table) BeginStep(now time.Duration) { t.now = now }

// Advance does what the records since the last Step have made possible: it finishes adoptions, chooses avatars, and
// sends commands. Call it in each Step, before the clients are served.
func (t *Table) Advance() {
	t.finishAdoptions()
	for _, c := range t.clients {
		t.chooseAvatar(c)
		if c.avatarDeadline != 0 {
			t.awaitAvatar(c)
		}
		t.sendCommands(c)
	}
}

// EndStep deals with the clients whose links are ending, after the others have been served. step counts the gateway's Steps.
func (t *Table) EndStep(step uint64) {
	t.reap()
	t.limitAway()
	if step%forgetEndingsEvery == 0 {
		t.forgetEndings()
	}
}

// Introduce tells a new worker of every session, as the other workers have been told.
func (t *Table) Introduce(to *outbox.Box) {
	for _, id := range slices.Sorted(maps.Keys(t.byID)) {
		c := t.byID[id]
		to.Records = c.joinRecord().Append(to.Records)
		if c.phase == adopting {
			c.adoption.waiting = append(c.adoption.waiting, to.Worker)
		} else {
			to.Records = c.appendMemo(to.Records)
		}
	}
	to.Records = stream.AppendIntroduced(to.Records, t.lastID)
}

func (t *Table) tick() wire.Tick {
	tick, _ := t.world.Clock()
	return tick
}
