package gateway

import (
	"time"

	"github.com/throng/throng/internal/gateway/session"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file is the gateway's face to the transports.

type (
	// Client is one connection. A transport needs only its methods Close, Leave, Lose and Closing.
	Client = session.Client
	// Peer is a transport's end of one client.
	Peer = session.Peer
	// Ticket is what a session is resumed with, through any gateway.
	Ticket = session.Ticket
)

// Left is the reason that a peer is given when the client itself ended the connection.
const Left = session.Left

// The refusals of Connect, and of a token that has begun a session already.
var (
	ErrFull     = session.ErrFull
	ErrNotReady = session.ErrNotReady
	ErrDraining = session.ErrDraining
	ErrSpent    = session.ErrSpent
)

// Open returns why no client at all can connect now, or nil.
func (g *Gateway) Open() error { return g.sessions.Open() }

// Admits is Open, and also needs there to be room. There is more room for a client that is resuming.
func (g *Gateway) Admits(resuming bool) error { return g.sessions.Admits(resuming) }

// Spent reports whether a token has begun a session here. Workers know of those that have elsewhere.
func (g *Gateway) Spent(once string) bool { return g.sessions.Spent(once) }

// ReadTicket returns what a ticket says, if it is one of this world's. Its session may have ended.
func (g *Gateway) ReadTicket(ticket string) (_ Ticket, genuine bool) {
	return g.sessions.ReadTicket(ticket)
}

// Ended reports whether this gateway knows a session to be over, and the reason if it was kicked.
func (g *Gateway) Ended(id wire.ClientID) (why string, ended bool) { return g.sessions.Ended(id) }

// Connect adds a client. It joins the world once it has said hello.
func (g *Gateway) Connect(now time.Duration, who stream.Identity, peer Peer) (*Client, error) {
	return g.sessions.Connect(now, who, peer, g.lanes.newFeed)
}

// Receive takes a packet from a client. A malformed one ends that client's connection.
func (g *Gateway) Receive(now time.Duration, c *Client, data []byte) {
	g.sessions.Receive(now, c, data)
}

// Drain refuses new clients, and asks those that are here to move to another gateway.
func (g *Gateway) Drain() { g.sessions.Drain() }

// CloseAll closes every client.
func (g *Gateway) CloseAll(why string) {
	for _, c := range g.sessions.Clients() {
		c.Close(why)
	}
}

// LoseAll ends every connection, and leaves the sessions to be resumed elsewhere.
func (g *Gateway) LoseAll() {
	for _, c := range g.sessions.Clients() {
		c.Lose()
	}
}
