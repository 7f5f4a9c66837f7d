package session

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// The tests are transcripts. A test gives a table what clients and workers say, and each step lists all that has gone out
// since the step before: first to the clients, and then to the workers.

const (
	// here is the gateway under test, and elsewhere is another.
	here      = 9
	elsewhere = 8

	stepTime       = 10 * time.Millisecond
	avatarPatience = 5 * time.Second
)

// script is a table with its workers' outboxes. It is the table's World too.
type script struct {
	Transcript
	t       *testing.T
	table   *Table
	workers *outbox.Workers
	now     time.Duration
	steps   uint64

	tick     wire.Tick
	entities map[wire.EntityID]Entity
	// awaited is a session with an entity that is waiting to be added.
	awaited wire.ClientID
}

// newScript returns a gateway in a world that has started.
func newScript(t *testing.T, gateway wire.Node, workers ...wire.Node) *script {
	s := &script{t: t, workers: outbox.New(), tick: 100, entities: map[wire.EntityID]Entity{}}
	s.workers.SetView(View(1, workers...))
	for _, worker := range workers {
		s.workers.Add(worker).Latest.Settled = 1
	}
	s.workers.FinishRecovery()
	game := Schema()
	s.table = New(Config{
		ID: gateway, Schema: game, Policy: policy.New(new(settings.Default()), game, nil), Secret: []byte("secret"),
		Workers: s.workers, World: s, AvatarPatience: avatarPatience, Faults: map[string]uint64{},
	})
	return s
}

// step runs a Step, and compares all that has gone out since the last one.
func (s *script) step(want ...string) {
	s.t.Helper()
	s.run()
	s.Expect(s.t, want...)
}

// skipStep runs a Step, and ignores what has gone out.
func (s *script) skipStep() {
	s.t.Helper()
	s.run()
	s.Skip()
}

// run calls the table as a gateway's Step does.
func (s *script) run() {
	s.t.Helper()
	s.now += stepTime
	s.steps++
	s.table.BeginStep(s.now)
	s.table.Advance()
	for _, c := range s.table.Clients() {
		c.Poll(s.now, s.table.settings)
		if !c.Closing() {
			packet, _ := c.conn.Begin(nil, connection.MaxPacket, true)
			c.conn.Finish(s.now, packet)
			c.Peer().Send(packet)
		}
		c.FinishKick(s.now)
	}
	s.table.EndStep(s.steps)
	for _, box := range s.workers.All() {
		s.AddRecords(box.Worker, s.workers.Take(box.Worker))
	}
	Must(s.t, s.table.Check())
}

// from gives the table one record from a worker.
func (s *script) from(worker wire.Node, record []byte) {
	s.t.Helper()
	in := wire.NewReader(record)
	s.table.Apply(worker, stream.Op(in.Byte()), &in)
	Must(s.t, in.Err())
	Equal(s.t, "the bytes left unread", in.Len(), 0)
}

// crash leaves only some workers, and ends the recovery.
func (s *script) crash(survivors ...wire.Node) {
	membership := s.workers.View().Membership + 1
	view := View(membership, survivors...)
	view.Newest = s.workers.View().Newest
	s.workers.SetView(view)
	for _, box := range s.workers.All() {
		box.Latest.Settled = membership
	}
	s.workers.FinishRecovery()
	s.table.Recover()
}

// spawn adds an entity to the world.
func (s *script) spawn(id wire.EntityID, kind int, worker wire.Node, owner wire.ClientID) {
	s.entities[id] = Entity{Worker: worker, Owner: owner, Kind: &s.table.config.Schema.Kinds[kind]}
}

func (s *script) Clock() (wire.Tick, time.Time) { return s.tick, time.Unix(1e9, 0) }

func (s *script) Entity(id wire.EntityID) (Entity, bool) {
	e, known := s.entities[id]
	return e, known
}

func (s *script) AwaitsEntity(owner wire.ClientID) bool { return owner == s.awaited }

func (s *script) Refollow(before, after []wire.EntityID) {
	if !slices.Equal(before, after) {
		s.Addf("follow %v in place of %v", after, before)
	}
}

func (s *script) Reclaim(adopted []Adopted) {
	for _, a := range adopted {
		if _, known := s.entities[a.Avatar]; known {
			a.Feed.(*fakeFeed).owns = a.Avatar
		}
	}
}

func (s *script) Transfer(from, to Feed) {
	to.(*fakeFeed).owns = from.(*fakeFeed).owns
	from.ForgetSession()
}

func (s *script) Release(f Feed) { f.(*fakeFeed).released = true }

// fakeFeed owns one entity at most, and sends each message at once.
type fakeFeed struct {
	conn     *connection.Conn
	owns     wire.EntityID
	holds    []wire.EntityID
	full     bool
	released bool
}

func (f *fakeFeed) Tell(message []byte) bool {
	if !f.full {
		f.conn.Write(message)
	}
	return !f.full
}

func (f *fakeFeed) Holds(id wire.EntityID) bool                { return slices.Contains(f.holds, id) }
func (f *fakeFeed) OwnsAny() bool                              { return f.owns != 0 }
func (f *fakeFeed) PickAvatar(wire.EntityID) wire.EntityID     { return f.owns }
func (f *fakeFeed) ForgetSession()                             { f.owns = 0 }
func (f *fakeFeed) BoundClaims(*stream.Frame, *protocol.Input) {}
func (f *fakeFeed) SetClient(wire.ClientID)                    {}
func (f *fakeFeed) SetAvatar(wire.EntityID)                    {}
func (f *fakeFeed) SetFocus(string, []geom.Vec3)               {}
func (f *fakeFeed) SetSubscriptions([]wire.EntityID)           {}
func (f *fakeFeed) Welcomed()                                  {}
func (f *fakeFeed) Suspend()                                   {}

// player is the far end of one connection, and that connection's Peer.
type player struct {
	s      *script
	name   string
	client *Client
	feed   fakeFeed
	conn   *connection.Conn
	// id and ticket are from its welcome.
	id     wire.ClientID
	ticket string
	// goodbye is the last that it was told.
	goodbye string
}

// connect adds a client that has yet to say hello.
func (s *script) connect(who stream.Identity) *player {
	s.t.Helper()
	p := &player{s: s, name: who.Name, conn: connection.New(connection.Config{MaxMessage: protocol.MaxServerMessage}, s.now)}
	var err error
	p.client, err = s.table.Connect(s.now, who, p, func(conn *connection.Conn) Feed {
		p.feed.conn = conn
		return &p.feed
	})
	Must(s.t, err)
	return p
}

// hello connects a client, which shows a ticket unless that is "".
func (s *script) hello(name, ticket string) *player {
	s.t.Helper()
	return s.helloAs(stream.Identity{Name: name}, ticket)
}

func (s *script) helloAs(who stream.Identity, ticket string) *player {
	s.t.Helper()
	p := s.connect(who)
	p.say(protocol.AppendHello(nil, ticket))
	return p
}

// playing returns a client that has been greeted, and has a Walker on worker 1 as its avatar.
func (s *script) playing(name string, avatar wire.EntityID) *player {
	s.t.Helper()
	p := s.hello(name, "")
	s.skipStep()
	s.from(p.client.host, stream.AppendJoined(nil, p.id))
	s.spawn(avatar, Walker, 1, p.id)
	p.feed.owns = avatar
	s.skipStep()
	return p
}

// send sends a packet, which also acknowledges what the player has been sent.
func (p *player) send(payload []byte) {
	packet, _ := p.conn.Begin(nil, connection.MaxPacket, false)
	packet = append(packet, payload...)
	p.conn.Finish(p.s.now, packet)
	p.s.table.Receive(p.s.now, p.client, packet)
}

func (p *player) say(message []byte) {
	p.conn.Write(message)
	p.send(nil)
}

func (p *player) Send(data []byte) {
	packet, fresh, err := p.conn.Open(p.s.now, data)
	if goodbye, ok := errors.AsType[*connection.ClosedError](err); ok {
		p.goodbye = goodbye.Reason
		return
	}
	Must(p.s.t, err)
	Equal(p.s.t, "the packet is fresh", fresh, true)
	p.conn.Accept(packet)
	for {
		message, err := p.conn.Read()
		Must(p.s.t, err)
		if message == nil {
			return
		}
		p.hear(message)
	}
}

func (p *player) Close(reason string, resumable bool) {
	if resumable {
		Equal(p.s.t, "the goodbye on a failed connection", p.goodbye, "")
		p.s.Addf("%s is cut off: %s", p.name, reason)
		return
	}
	Equal(p.s.t, "the goodbye", p.goodbye, reason)
	p.s.Addf("%s <- goodbye: %s", p.name, reason)
}

func (p *player) hear(message []byte) {
	in := wire.NewReader(message)
	switch kind := in.Byte(); kind {
	case protocol.MsgWelcome:
		var m protocol.Welcome
		Must(p.s.t, m.Read(&in))
		p.id = m.Client
		p.ticket = m.Resume
		if m.Resumed {
			p.s.Addf("%s <- welcome back %s", p.name, Session(m.Client))
		} else {
			p.s.Addf("%s <- welcome %s", p.name, Session(m.Client))
		}
	case protocol.MsgAvatar:
		p.s.Addf("%s <- avatar %d", p.name, in.EntityID())
	case protocol.MsgResult:
		number := in.Uvarint()
		outcome := [...]string{stream.Ran: "ran", stream.Refused: "refused", stream.Unknown: "unknown"}[in.Uvarint()]
		p.s.Addf("%s <- result %d %s: %s", p.name, number, outcome, in.Rest())
	case protocol.MsgGateways:
		verb := "resume at"
		if move := in.Bool(); move {
			verb = "move to"
		}
		var addresses []string
		for in.Len() > 0 {
			addresses = append(addresses, in.Text())
		}
		p.s.Addf("%s <- %s %v", p.name, verb, addresses)
	default:
		p.s.Addf("%s <- message %d", p.name, kind)
	}
}
