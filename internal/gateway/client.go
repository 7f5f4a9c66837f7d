package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Peer is a transport's end of one client. Its methods must not block, or call the gateway.
// Send is called from the lanes, for different peers at once, and must not keep the packet.
type Peer interface {
	Send(packet []byte)
	// Close is the last call. resumable says that the connection has only failed, so that the client has not been told.
	Close(reason string, resumable bool)
}

// session is what outlasts a connection, besides the inputs and commands under way.
type session struct {
	id       wire.ClientID
	who      stream.Identity
	joinedAt wire.Tick
	term     uint64
	adoption *adoption
	// expectsUntil is how long an adopted session waits for its avatar; 0 once it does not.
	expectsUntil time.Duration
	// host is the worker that is to tell the game of it, until greeted.
	host              wire.Node
	greeted, bereaved bool  // bereaved says that a crash has taken one of its entities
	owns              []ref // oldest first
	// chosen is the one of those that the game wants to have its input.
	chosen        wire.EntityID
	subscriptions []wire.EntityID // in order
}

// Client is one connection, and all that the gateway knows of it.
type Client struct {
	session
	// login is who the connection has shown itself to be. A session that it resumes stays as it began.
	login stream.Identity
	peer  Peer
	conn  *connection.Conn

	since    time.Duration // when it connected, or went away
	joined   bool          // it has said hello, and the worker has been told
	welcomed bool
	away     bool // it has no peer, and may yet resume
	closing  *closing
	// A kicked client has kickGrace to get what the game last told it, and is not obeyed meanwhile.
	kicked   *closing
	kickedAt time.Duration

	byteAllowance allowance
	inbound
	sight
	view
	sender
	notices []notice
	probes  []*Probe
	// toldTick is the tick that the client takes reliable messages to belong to.
	toldTick wire.Tick
	// toldClock is a tick and its time, from which the client works out the time of others.
	toldClock stream.Tick
}

// closing is why a connection is ending: a reason to count it under, and words for the client, unless it has only failed.
type closing struct{ reason, words string }

const kickGrace = time.Second

// The refusals of Connect.
var (
	ErrFull     = errors.New("the server is full")
	ErrNotReady = errors.New("the server is not ready")
	ErrDraining = errors.New("the gateway is closing")
)

// Open returns why no client at all can connect now, or nil.
func (g *Gateway) Open() error {
	switch {
	case g.draining:
		return ErrDraining
	case !g.Ready() || g.congested:
		return ErrNotReady
	}
	return nil
}

// Admits is Open, and also needs there to be room. One that resumes may have a seat already, so there is more for those.
func (g *Gateway) Admits(resuming bool) error {
	limit := g.settings.MaxClients
	if resuming {
		limit *= 2
	}
	if len(g.clients) >= limit && len(g.clients)-g.countAway() >= limit {
		g.stats.Faults["server full"]++
		return ErrFull
	}
	return g.Open()
}

// Connect adds a client. It joins the world once it has said hello.
func (g *Gateway) Connect(now time.Duration, who stream.Identity, peer Peer) (*Client, error) {
	if err := g.Admits(who.ResumeOnly); err != nil {
		return nil, err
	}
	s := g.settings
	c := &Client{
		login: who, peer: peer, since: now,
		conn: connection.New(connection.Config{
			Bandwidth: s.ClientBandwidth * 1000 / 8, Period: time.Second / time.Duration(g.sendRate()), MaxMessage: protocol.MaxClientMessage,
		}, now),
	}
	g.clients = append(g.clients, c)
	return c, nil
}

// Close ends the connection at the next Step, and tells the client why.
func (c *Client) Close(why string) { c.close("closed", why) }

// Left is the reason that a peer is given when the client itself ended the connection.
const Left = "the client left"

// Leave is Close for a client that has ended the connection itself.
func (c *Client) Leave() { c.close("left", Left) }

// CloseAll closes every client.
func (g *Gateway) CloseAll(why string) {
	for _, c := range g.clients {
		c.Close(why)
	}
}

func (c *Client) close(reason, words string) {
	if c.closing == nil || c.closing.resumable() {
		c.closing = &closing{reason, cmp.Or(words, reason)}
	}
}

// reap ends a connection that is closing, and reports whether it did.
func (g *Gateway) reap(c *Client) bool {
	if c.closing == nil {
		return false
	}
	if c.peer != nil {
		const repeats = 3
		for n := 0; n < repeats && !c.closing.resumable(); n++ {
			c.peer.Send(connection.AppendClose(nil, c.closing.words))
		}
		c.peer.Close(cmp.Or(c.closing.words, c.closing.reason), c.closing.resumable())
	}
	g.stats.Faults["client "+c.closing.reason]++
	if c.closing.resumable() && c.joined && c.kicked == nil && g.settings.ResumeWindow > 0 {
		g.suspend(c)
		return false
	}
	if c.joined {
		var why string
		if c.kicked != nil {
			why = c.kicked.words
		}
		g.announceLeave(c, why)
	}
	g.rewatch(c, nil)
	g.subscribe(c, nil)
	delete(g.byID, c.id)
	return true
}

// Receive takes a packet from a client. A malformed one ends that client's connection.
func (g *Gateway) Receive(now time.Duration, c *Client, data []byte) {
	if c.Closing() || !c.charge(now, max(len(data), packetCost)) {
		return
	}
	err := g.read(now, c, data)
	if _, closed := errors.AsType[*connection.ClosedError](err); closed {
		c.Leave()
	} else if err != nil {
		c.close("broke the protocol", "bad packet: "+err.Error())
	}
	g.sendCommands(c)
}

func (g *Gateway) read(now time.Duration, c *Client, data []byte) error {
	packet, fresh, err := c.conn.Open(now, data)
	if !fresh {
		return err
	}
	c.conn.Accept(packet)
	for {
		message, err := c.conn.Read()
		if err != nil {
			return err
		}
		switch {
		case c.kicked != nil || c.closing != nil:
		case message == nil:
			err = g.readInputs(now, c, packet.Payload)
		default:
			err = g.readMessage(now, c, message)
		}
		if message == nil || err != nil {
			return err
		}
	}
}

func (g *Gateway) readMessage(now time.Duration, c *Client, message []byte) error {
	r := wire.NewReader(message)
	switch kind := r.Byte(); {
	case kind == protocol.MsgHello && !c.joined:
		ticket, err := protocol.ReadHello(&r)
		if err != nil {
			return err
		}
		c.joined = true
		if !g.resume(c, ticket) {
			g.begin(c)
		}
		return nil
	case kind == protocol.MsgCommand && c.welcomed:
		return g.readCommand(now, c, &r)
	default:
		return fmt.Errorf("message %d is not expected", kind)
	}
}

// ErrSpent refuses a token that has begun a session already.
var ErrSpent = errors.New(stream.SpentReason)

// Spent reports whether a token has begun a session here. Workers know of those that have elsewhere.
func (g *Gateway) Spent(once string) bool { return g.spent.Has(once) }

// Closing reports whether nothing more will be read from the client.
func (c *Client) Closing() bool { return c.closing != nil || c.away }

// begin starts a new session.
func (g *Gateway) begin(c *Client) {
	c.who = c.login
	if c.who.ResumeOnly {
		c.joined = false
		c.closing = &closing{"had no session to resume", "the session has ended, and a new one needs a new login"}
		return
	}
	if !g.spent.Spend(&c.who, g.lastClient+1, g.utc) {
		c.joined = false
		c.closing = &closing{"had a used token", stream.SpentReason}
		return
	}
	g.lastClient++
	c.id, c.joinedAt, g.byID[g.lastClient] = g.lastClient, g.tick, c
	g.announceJoin(c)
	g.welcome(c, false)
}

func (g *Gateway) welcome(c *Client, resumed bool) {
	s := g.settings
	welcome := protocol.Welcome{
		Version: protocol.Version, Client: c.id, Tick: g.tick, UTC: g.utc.UnixMicro(),
		TickRate: s.TickRate, InterpolationTicks: s.InterpolationTicks(), SlowUpdateMaxDelayTicks: s.SlowUpdateMaxDelayTicks,
		TimeoutMillis: int(s.ClientTimeout.Milliseconds()), Schema: g.config.Schema,
		Resume: g.ticket(&c.session), ResumeMillis: int(s.ResumeWindow.Milliseconds()), Resumed: resumed,
	}
	message, err := welcome.Append(nil)
	if err != nil {
		c.Close(err.Error())
		return
	}
	c.conn.Write(message)
	c.welcomed = true
	c.toldTick = g.tick
	c.toldClock = stream.Tick{Tick: g.tick, UTC: g.utc}
	g.offer(c)
}
