package gateway

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Lose is for a client whose transport has failed. Its session waits for it to resume.
func (c *Client) Lose() { c.lose("lost its connection") }

func (c *Client) lose(reason string) {
	if c.closing == nil && !c.away {
		c.closing = &closing{reason: reason}
	}
}

// resumable reports whether the connection is ending only because it failed.
func (c *closing) resumable() bool { return c.words == "" }

const signatureBytes = 16

// Ticket is what a session is resumed with, through any gateway.
type Ticket struct {
	Client wire.ClientID
	Who    stream.Identity
	// JoinedAt orders an account's sessions, so every worker must hear the same from any gateway.
	JoinedAt wire.Tick
}

// ticket returns a session's, signed.
func (g *Gateway) ticket(s *session) string {
	b := s.who.Append(binary.LittleEndian.AppendUint64(nil, uint64(s.id)))
	b = wire.AppendVarints(b, s.joinedAt)
	return base64.RawURLEncoding.EncodeToString(append(b, g.sign(b)...))
}

func (g *Gateway) sign(b []byte) []byte {
	mac := hmac.New(sha256.New, g.config.Secret)
	_, _ = mac.Write(b)
	return mac.Sum(nil)[:signatureBytes]
}

// ReadTicket returns what a ticket says, if it is one of this world's. Its session may have ended.
func (g *Gateway) ReadTicket(ticket string) (_ Ticket, genuine bool) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(ticket)
	end := len(raw) - signatureBytes
	if err != nil || end < 0 || !hmac.Equal(raw[end:], g.sign(raw[:end])) {
		return Ticket{}, false
	}
	r := wire.NewReader(raw[:end])
	return Ticket{wire.ClientID(r.Uint64()), stream.ReadIdentity(&r), r.Tick()}, true
}

// suspend keeps a session with no connection. Its cells stay watched, so that it comes back to a live world.
func (g *Gateway) suspend(c *Client) {
	c.peer = nil
	c.closing = nil
	c.away = true
	c.since = g.now
	c.view = view{}
	c.waiting = nil
}

func (l *lane) serveAway(c *Client) {
	c.notices = c.notices[:0]
	c.gained = c.gained[:0]
	c.reowned = nil
	if c.kicked != nil {
		c.close(c.kicked.reason, c.kicked.words)
	} else if l.now-c.since > l.settings.ResumeWindow {
		c.close("did not resume", "it did not resume")
	}
}

// limitAway ends the oldest waiting sessions, if there are more of those than there may be clients.
func (g *Gateway) limitAway() {
	if len(g.clients) <= g.settings.MaxClients {
		return
	}
	for i, extra := 0, g.countAway()-g.settings.MaxClients; extra > 0; i++ {
		if c := g.clients[i]; c.away {
			c.close("did not resume", "too many sessions were waiting")
			extra--
		}
	}
}

func (g *Gateway) countAway() (n int) {
	for _, c := range g.clients {
		if c.away {
			n++
		}
	}
	return n
}

// ending is a session that has ended lately. why is the reason that it was kicked for, if it was: its client, which may not have
// heard, must not log in again by itself.
type ending struct {
	why   string
	until time.Duration
}

// Ended reports whether this gateway knows a session to be over, and the reason if it was kicked.
func (g *Gateway) Ended(id wire.ClientID) (why string, ended bool) {
	e, ended := g.endings[id]
	return e.why, ended
}

func (g *Gateway) noteEnd(id wire.ClientID, why string) {
	g.endings[id] = ending{cmp.Or(why, g.endings[id].why), g.now + g.settings.ResumeWindow + 2*g.settings.ClientTimeout}
}

func (g *Gateway) forgetEndings() {
	if g.steps%64 == 0 {
		maps.DeleteFunc(g.endings, func(_ wire.ClientID, e ending) bool { return e.until < g.now })
	}
}

// resume moves the session that a ticket names to a new connection, and reports whether there may be one.
func (g *Gateway) resume(c *Client, ticket string) bool {
	t, genuine := g.ReadTicket(ticket)
	id := t.Client
	old := g.byID[id]
	switch {
	case !genuine || t.Who.Account != c.login.Account:
		return false
	case g.endings[id].why != "":
		c.joined = false
		c.closing = &closing{"had been kicked", g.endings[id].why}
		return true
	case old == nil:
		c.who = t.Who
		c.joinedAt = t.JoinedAt
		g.adopt(c, id)
		return true
	case old.kicked != nil:
		c.joined = false
		c.closing = old.kicked
		return true
	case old.closing != nil && !old.closing.resumable():
		return false
	}
	c.session, c.inbound, g.byID[old.id] = old.session, old.inbound, c
	c.sight = sight{avatar: old.avatar, points: old.points, watched: old.watched, displaced: true, gained: append([]ref(nil), old.owns...)}
	// Its inputs and commands count from 0 again. The commands that are under way still run, unheard.
	c.nextInput = 0
	c.firstCommand = c.nextCommand
	c.advice = [2][]byte{}
	g.tell(c.id, notice{message: wire.AppendID([]byte{protocol.MsgAvatar}, c.avatar)})
	old.session = session{}
	old.inbound = inbound{}
	old.sight = sight{}
	old.joined = false
	old.closing = &closing{"resumed", "the session has resumed on another connection"}
	g.claim(c)
	if c.adoption == nil {
		g.welcome(c, true)
	}
	return true
}
