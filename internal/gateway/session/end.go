package session

import (
	"cmp"
	"maps"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// forgetEndingsEvery is the number of Steps between two passes over the endings.
const forgetEndingsEvery = 64

// ending is a session that has ended lately.
type ending struct {
	// why is the reason that it was kicked for, if it was. Its client may not have heard, and must not log in again by itself.
	why   string
	until time.Duration
}

// Ended reports whether this gateway knows a session to be over, and the reason if it was kicked.
func (t *Table) Ended(id wire.ClientID) (why string, ended bool) {
	e, ended := t.endings[id]
	return e.why, ended
}

func (t *Table) forgetEndings() {
	maps.DeleteFunc(t.endings, func(_ wire.ClientID, e ending) bool { return e.until < t.now })
}

// announceLeave ends a session for every worker. why is the reason that it was kicked for, if it was.
func (t *Table) announceLeave(c *Client, why string) {
	t.endings[c.id] = ending{
		why:   cmp.Or(why, t.endings[c.id].why),
		until: t.now + t.settings.ResumeWindow + 2*t.settings.ClientTimeout,
	}
	t.workers.Broadcast(stream.Leave{Client: c.id, Why: why}.Append(t.workers.Scratch()))
}

func (t *Table) takeKick(m stream.Kick) {
	if c := t.byID[m.Client]; c != nil && c.kick == nil {
		c.kick = &kick{words: cmp.Or(m.Reason, "kicked"), at: t.now}
	}
}

// takeMoved lets go of a session that another gateway has claimed, unless this gateway has a later claim.
func (t *Table) takeMoved(m stream.Moved) {
	c := t.byID[m.Client]
	if c == nil || c.term > m.Term {
		return
	}
	t.workers.Broadcast(stream.Leave{Client: c.id, Moved: true}.Append(t.workers.Scratch()))
	t.forgetSession(c)
	c.drop("moved to another gateway")
}

// takeEnded hears that a session is over for some worker, and so must be for all. A client that was waiting to resume it
// gets a new one, unless the session was kicked.
func (t *Table) takeEnded(id wire.ClientID, why string) {
	c := t.byID[id]
	if c == nil {
		return
	}
	t.announceLeave(c, why)
	t.forgetSession(c)
	switch {
	case why != "":
		c.deny("had been kicked", why)
	case c.Welcomed() || c.Away():
		c.drop("session ended")
	default:
		c.phase = c.phase.next(startedOver)
		t.begin(c)
	}
}

// forgetSession takes a session from its client. The caller must then change the client's phase.
func (t *Table) forgetSession(c *Client) {
	delete(t.byID, c.id)
	t.subscribe(c, nil)
	c.session = session{}
	c.commands.queue = nil
	c.commands.unanswered = 0
	c.feed.ForgetSession()
}

// reap closes the peer of each client whose link is ending, and then suspends the client or removes it.
func (t *Table) reap() {
	staying := t.clients[:0]
	for _, c := range t.clients {
		if c.link.isEnding() {
			c.closePeer()
			t.config.Faults["client "+c.cause.reason]++
			if !t.mayResume(c) {
				t.remove(c)
				continue
			}
			c.suspend(t.now)
		}
		staying = append(staying, c)
	}
	clear(t.clients[len(staying):])
	t.clients = staying
}

func (c *Client) closePeer() {
	if c.Away() {
		return
	}
	if c.link == failed {
		c.peer.Close(c.cause.reason, true)
		return
	}
	// A goodbye is not acknowledged, so it is sent a few times.
	const goodbyes = 3
	for range goodbyes {
		c.peer.Send(connection.AppendClose(nil, c.cause.words))
	}
	c.peer.Close(c.cause.words, false)
}

// mayResume reports whether a client whose link is ending leaves a session that should wait for it.
func (t *Table) mayResume(c *Client) bool {
	if t.settings.ResumeWindow <= 0 || c.kick != nil {
		return false
	}
	return c.link == failed && c.phase.hasSession()
}

func (c *Client) suspend(now time.Duration) {
	c.link = c.link.next(suspended)
	c.cause = cause{}
	c.peer = nil
	c.since = now
	c.feed.Suspend()
}

// remove ends any session that a client has, and gives up what was kept for the client.
func (t *Table) remove(c *Client) {
	if c.phase.hasSession() {
		var why string
		if c.kick != nil {
			why = c.kick.words
		}
		t.announceLeave(c, why)
	}
	t.world.Release(c.feed)
	t.subscribe(c, nil)
	delete(t.byID, c.id)
}

// limitAway closes the oldest clients that are away, if there are more of those than there may be clients.
func (t *Table) limitAway() {
	if len(t.clients) <= t.settings.MaxClients {
		return
	}
	extra := len(t.clients) - t.Present() - t.settings.MaxClients
	for i := 0; extra > 0; i++ {
		if c := t.clients[i]; c.Away() {
			c.close("did not resume", "too many sessions were waiting")
			extra--
		}
	}
}
