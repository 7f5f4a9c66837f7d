package session

import (
	"cmp"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// kickGrace is how long a kicked client has to get what the game last told it.
const kickGrace = time.Second

// Left is the reason that a peer is given when the client itself ended the connection.
const Left = "the client left"

// Client is one connection, and the session that is on it. Its methods touch no other client, so lanes may call them for
// different clients at once.
type Client struct {
	link  link
	phase phase
	peer  Peer // nil once it is away
	conn  *connection.Conn
	feed  Feed
	// since is when it connected, or went away.
	since time.Duration
	// kick is nil unless the game has kicked it, which can happen in any state.
	kick *kick
	// cause is why its link is ending.
	cause cause

	session
	commands commands
	inputs   inputs

	// login is who the connection has shown itself to be. A session that it resumes stays as it began.
	login         stream.Identity
	byteAllowance allowance
}

// session is what outlasts a connection, besides the commands and inputs that are under way.
type session struct {
	id wire.ClientID
	// avatar is the entity that has the client's input, and chosen the one that the game wants to have it.
	avatar, chosen wire.EntityID
	// avatarDeadline is until when an adopted session waits for its avatar. It is 0 once the session does not.
	avatarDeadline time.Duration
	// adoption is set in the phase adopting, and only then.
	adoption *adoption
	greeting greeting
	// host is the worker that is to run the game's join hook.
	host wire.Node

	who      stream.Identity
	joinedAt wire.Tick
	// term rises with each resume. The gateway with the highest has the session.
	term          uint64
	subscriptions []wire.EntityID // in order
	focusSpace    string
	focusPoints   []geom.Vec3
}

// cause is why a link is ending: a reason to count it under, and words for the client if the link is closed.
type cause struct{ reason, words string }

// kick is the game's order to end a session. The client is not obeyed from then on.
type kick struct {
	words string
	at    time.Duration
}

// ID returns the id of the client's session, or 0 if it has none.
func (c *Client) ID() wire.ClientID { return c.id }

// Who returns the identity with which the session began.
func (c *Client) Who() stream.Identity { return c.who }

// Avatar returns the entity that has the client's input, or 0.
func (c *Client) Avatar() wire.EntityID { return c.avatar }

// Subscriptions returns the entities that the client holds wherever they are. The caller must not change the slice.
func (c *Client) Subscriptions() []wire.EntityID { return c.subscriptions }

// Feed returns the feed that the client connected with.
func (c *Client) Feed() Feed { return c.feed }

// Peer returns the transport's end of the client, or nil if the client is away.
func (c *Client) Peer() Peer { return c.peer }

// Queued returns the reliable bytes that the client is not yet known to have.
func (c *Client) Queued() int { return c.conn.Undelivered() }

// Away reports whether the client has lost its connection, and its session has been kept.
func (c *Client) Away() bool { return c.link.isAway() }

// Welcomed reports whether the client has been sent its welcome.
func (c *Client) Welcomed() bool { return c.phase.wasWelcomed() }

// Closing reports whether nothing more will be read from the client, or sent to it but a goodbye.
func (c *Client) Closing() bool { return c.link != connected }

// Close ends the connection at the next Step, and tells the client why.
func (c *Client) Close(why string) { c.close("closed", why) }

// Leave is Close for a client that has ended the connection itself.
func (c *Client) Leave() { c.close("left", Left) }

// Lose is for a client whose transport has failed. Its session waits for it to resume.
func (c *Client) Lose() { c.endLink(transportFailed, cause{reason: "lost its connection"}) }

// FellBehind is Close for a client whose feed has had to drop a message.
func (c *Client) FellBehind() {
	c.close("too far behind", "too far behind: events come faster than this connection carries them")
}

// endLink notes the cause only if the event changes the link. So the first cause stands, unless a close follows a failure.
func (c *Client) endLink(event linkEvent, why cause) {
	if next := c.link.next(event); next != c.link {
		c.link = next
		c.cause = why
	}
}

func (c *Client) close(reason, words string) {
	c.endLink(closeAsked, cause{reason: reason, words: cmp.Or(words, reason)})
}

// deny closes a client that has no session and will get none. Its cause replaces any earlier one.
func (c *Client) deny(reason, words string) {
	c.phase = c.phase.next(sessionDenied)
	c.link = c.link.next(closeAsked)
	c.cause = cause{reason: reason, words: words}
}

// drop ends the link of a client whose session has been taken, without a word to the client.
func (c *Client) drop(reason string) {
	c.phase = c.phase.next(sessionDenied)
	c.endLink(sessionTaken, cause{reason: reason})
}

// Poll moves the client's time on, before it is served in a Step. It ends a link that has been silent or away for too long.
func (c *Client) Poll(now time.Duration, s *settings.Settings) {
	if c.Away() {
		if c.kick != nil {
			c.close("kicked", c.kick.words)
		} else if now-c.since > s.ResumeWindow {
			c.close("did not resume", "it did not resume")
		}
		return
	}
	c.conn.Update(now)
	silent := c.conn.Silence(now) > s.ClientTimeout
	neverWelcomed := !c.Welcomed() && now-c.since > s.ClientTimeout
	if silent || neverWelcomed {
		c.endLink(transportFailed, cause{reason: "timed out"})
	}
}

// FinishKick closes a kicked client once it has all that it was sent, or its grace is over. Call it after the client has been served.
func (c *Client) FinishKick(now time.Duration) {
	if c.kick == nil {
		return
	}
	if c.conn.Undelivered() == 0 || now > c.kick.at+kickGrace {
		c.close("kicked", c.kick.words)
	}
}

// tell queues a reliable message, in order with the game's events.
func (c *Client) tell(message []byte) {
	if queued := c.feed.Tell(message); !queued {
		c.FellBehind()
	}
}
