package session

import (
	"errors"
	"hash/crc32"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// ErrSpent refuses a token that has begun a session already.
var ErrSpent = errors.New(stream.SpentReason)

// Spent reports whether a token has begun a session here. Workers know of those that have elsewhere.
func (t *Table) Spent(once string) bool { return t.spent.Has(once) }

// hello gives a client the session that its ticket names if it can, and otherwise a new one.
func (t *Table) hello(c *Client, signed string) {
	ticket, genuine := t.ReadTicket(signed)
	if !genuine || ticket.Who.Account != c.login.Account {
		t.begin(c)
		return
	}
	kickedFor := t.endings[ticket.Client].why
	old := t.byID[ticket.Client]
	switch {
	case kickedFor != "":
		c.deny("had been kicked", kickedFor)
	case old == nil:
		t.adopt(c, &ticket)
	case old.kick != nil:
		c.deny("kicked", old.kick.words)
	case old.link.isClosed():
		t.begin(c)
	default:
		t.resume(c, old)
	}
}

// begin starts a new session.
func (t *Table) begin(c *Client) {
	if c.login.ResumeOnly {
		c.deny("had no session to resume", "the session has ended, and a new one needs a new login")
		return
	}
	tick, utc := t.world.Clock()
	id := t.lastID + 1
	if unused := t.spent.Spend(&c.login, id, utc); !unused {
		c.deny("had a used token", stream.SpentReason)
		return
	}
	t.lastID = id
	c.phase = c.phase.next(sessionGiven)
	c.who = c.login
	c.joinedAt = tick
	t.register(c, id)
	t.announceJoin(c)
	t.welcome(c, false)
}

// register gives a client its session's id.
func (t *Table) register(c *Client, id wire.ClientID) {
	c.id = id
	c.feed.SetClient(id)
	t.byID[id] = c
}

func (t *Table) welcome(c *Client, resumed bool) {
	s := t.settings
	tick, utc := t.world.Clock()
	welcome := protocol.Welcome{
		Version: protocol.Version, Client: c.id, Tick: tick, UTC: utc.UnixMicro(),
		TickRate: s.TickRate, InterpolationTicks: s.InterpolationTicks(), SlowUpdateMaxDelayTicks: s.SlowUpdateMaxDelayTicks,
		TimeoutMillis: int(s.ClientTimeout.Milliseconds()), Schema: t.config.Schema,
		Resume: t.signTicket(&c.session), ResumeMillis: int(s.ResumeWindow.Milliseconds()), Resumed: resumed,
	}
	message, err := welcome.Append(nil)
	if err != nil {
		c.Close(err.Error())
		return
	}
	c.conn.Write(message)
	c.phase = c.phase.next(welcomeSent)
	c.feed.Welcomed()
	t.offer(c)
}

// announceJoin tells every worker of a session, and asks one of them to run the game's join hook.
func (t *Table) announceJoin(c *Client) {
	c.host = t.workers.Pick(c.workerSeed())
	c.greeting = c.greeting.next(joinAnnounced)
	join := c.joinRecord()
	for _, to := range t.workers.All() {
		join.Host = to.Worker == c.host
		to.Records = join.Append(to.Records)
	}
	t.remember(c)
}

// workerSeed picks the worker for what a session does. An account's sessions go to one worker, so that what the leave hook
// of one sends is not overtaken by what the join hook of the next does.
func (s *session) workerSeed() uint64 {
	if s.who.Account == "" {
		return uint64(s.id)
	}
	return uint64(crc32.ChecksumIEEE([]byte(s.who.Account)))
}

func (c *Client) joinRecord() stream.Join {
	return stream.Join{Client: c.id, Identity: c.who, Tick: c.joinedAt, Term: c.term, Asks: c.phase == adopting}
}

// remember leaves with the workers what another gateway would need of a session.
func (t *Table) remember(c *Client) {
	if c.phase != adopting {
		t.workers.Broadcast(c.appendMemo(t.workers.Scratch()))
	}
}

func (s *session) appendMemo(b []byte) []byte {
	memo := stream.Memo{Client: s.id, Avatar: s.avatar, Host: s.host, Greeted: s.greeting.isGreeted(), Subscriptions: s.subscriptions}
	if len(s.focusPoints) > 0 {
		memo.Space = s.focusSpace
		memo.Points = s.focusPoints
	}
	return memo.Append(b)
}

// LostInCrash notes that a crash has taken one of a session's entities.
func (t *Table) LostInCrash(owner wire.ClientID) {
	if c := t.byID[owner]; c != nil {
		c.greeting = c.greeting.next(entityLost)
	}
}

// Recover ends a recovery, once the entities that will never come back have been dropped. A session that is left with
// nothing joins the game again.
func (t *Table) Recover() {
	for _, c := range t.clients {
		t.chooseAvatar(c)
		t.greetIfNeeded(c)
	}
}

// greetIfNeeded has the game told of a session again, if a crash has taken its entities or its host and it has nothing.
func (t *Table) greetIfNeeded(c *Client) {
	if c.phase == adopting || c.avatarDeadline != 0 {
		return
	}
	if t.needsGreeting(c) {
		t.announceJoin(c)
	}
	c.greeting = c.greeting.next(lossReviewed)
}

func (t *Table) needsGreeting(c *Client) bool {
	if !c.phase.hasSession() {
		return false
	}
	hostLost := !c.greeting.isGreeted() && (c.host == 0 || t.workers.View().Gone(c.host))
	if !hostLost && !c.greeting.hasLostEntity() {
		return false
	}
	return !c.feed.OwnsAny() && !t.world.AwaitsEntity(c.id)
}
