package feed

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/connection"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// The tests are transcripts. A test changes the world, and each step lists what the client then receives.

const (
	client   = 5
	avatar   = 1
	tickTime = time.Second / 60
)

// script is one lane that serves one feed, whose client has the avatar at 0.
type script struct {
	Transcript
	t    *testing.T
	feed *Feed
	lane *Lane
	// No lane is shown the twin. It gets the same records as the replica, so the two differ only if a lane has written to the frame.
	replica, twin *replica.Replica
	tick          wire.Tick
	steps         uint64
	// now is the connection's clock. While that is stopped, no packet is given up for lost.
	now          time.Duration
	clockStopped bool

	far farEnd
	// losing drops the packets for the client, and mute those from it.
	losing, mute bool
	// lastLost is the last packet that was dropped, which a test may deliver late.
	lastLost []byte
}

func newScript(t *testing.T) *script {
	game := Schema()
	rules := policy.New(new(settings.Default()), game, nil)
	newReplica := func() *replica.Replica {
		return replica.New(replica.Config{Schema: game, Policy: rules, Listener: deaf{}, Followed: func(wire.EntityID) bool { return false }})
	}
	s := &script{t: t, replica: newReplica(), twin: newReplica(), tick: 100}
	config := &Config{Frame: s.replica.Frame(), Policy: rules, Schema: game, Faults: map[string]uint64{}}
	s.lane = NewLane(config)
	m := Snapshot(avatar, s.tick, 0)
	m.Owner = client
	s.apply(m.Append(nil))

	s.connect(config)
	s.feed.SetClient(client)
	s.feed.Gain(s.ref(avatar))
	s.feed.SetAvatar(avatar)
	s.step(`enter 1 at 0 in slot 0 ["name" "secret" "score"]`)
	s.idle(eagerSteps)
	return s
}

// connect gives the script a new feed, on a new connection.
func (s *script) connect(config *Config) {
	s.feed = New(config, connection.New(connection.Config{Bandwidth: 64_000, Period: tickTime}, s.now))
	s.feed.Welcomed()
	s.far = farEnd{
		s: s, conn: connection.New(connection.Config{MaxMessage: protocol.MaxServerMessage}, s.now),
		tick: config.Frame.Tick, slots: map[protocol.Slot]*heldEntity{},
	}
}

func (s *script) ref(id wire.EntityID) replica.Ref { return s.replica.Frame().Index[id] }

// apply gives the replica records of the present tick.
func (s *script) apply(records ...[]byte) {
	tick := stream.Tick{Tick: s.tick, UTC: time.Unix(0, 0).Add(time.Duration(s.tick) * tickTime)}
	for _, r := range []*replica.Replica{s.replica, s.twin} {
		in := wire.NewReader(append(tick.Append(nil), slices.Concat(records...)...))
		r.Apply(1, &stream.Tick{}, &in)
		Must(s.t, in.Err())
	}
}

// spawn returns the record of a Walker that has just spawned.
func (s *script) spawn(id wire.EntityID, x int32) []byte {
	m := Snapshot(id, s.tick, x)
	m.Sudden = true
	return m.Append(nil)
}

// hold spawns a Walker, and runs until the feed knows that the client has it.
func (s *script) hold(id wire.EntityID, x int32) {
	s.t.Helper()
	s.apply(s.spawn(id, x))
	s.run()
	s.Skip()
	s.idle(1)
}

// step runs a Step, and compares what the client has received since the last comparison.
func (s *script) step(want ...string) {
	s.t.Helper()
	s.run()
	s.Expect(s.t, want...)
}

// idle runs Steps in which the client must receive nothing.
func (s *script) idle(steps int) {
	s.t.Helper()
	for range steps {
		s.step()
	}
}

// eventually runs some Steps, and compares what the client has received in all of them.
func (s *script) eventually(steps int, want ...string) {
	s.t.Helper()
	for range steps {
		s.run()
	}
	s.Expect(s.t, want...)
}

func (s *script) run() {
	s.t.Helper()
	s.apply()
	s.steps++
	s.replica.Prepare(s.steps)
	s.twin.Prepare(s.steps)

	s.lane.BeginStep(s.now, s.steps)
	s.feed.conn.Update(s.now)
	s.feed.PickAvatar(0)
	Equal(s.t, "the client has fallen behind", s.lane.Update(s.feed), false)
	s.lane.Send(s.feed, &s.far, 0, false)
	if !reflect.DeepEqual(s.replica.Frame(), s.twin.Frame()) {
		s.t.Fatal("the lane has written to the frame")
	}

	s.replica.EndStep()
	s.twin.EndStep()
	Must(s.t, s.feed.Check())
	s.acknowledge()
	s.tick++
	if !s.clockStopped {
		s.now += tickTime
	}
}

// acknowledge sends the client's packet of this tick.
func (s *script) acknowledge() {
	if s.mute {
		return
	}
	data, _ := s.far.conn.Begin(nil, 0, false)
	s.far.conn.Finish(s.now, data)
	packet, _, err := s.feed.conn.Open(s.now, data)
	Must(s.t, err)
	s.feed.conn.Accept(packet)
}

// farEnd reads packets as a client does, and writes what it learns in the transcript.
type farEnd struct {
	s     *script
	conn  *connection.Conn
	tick  wire.Tick // of the reliable messages
	slots map[protocol.Slot]*heldEntity
}

type heldEntity struct {
	id      wire.EntityID
	entered wire.Tick
	poses   map[wire.Tick]pose.Pose
}

func (c *farEnd) Send(data []byte) {
	if c.s.losing {
		c.s.lastLost = slices.Clone(data)
		return
	}
	packet, _, err := c.conn.Open(c.s.now, data)
	Must(c.s.t, err)
	c.conn.Accept(packet)
	for {
		message, err := c.conn.Read()
		Must(c.s.t, err)
		if message == nil {
			break
		}
		c.readMessage(message)
	}
	in := wire.NewReader(packet.Payload)
	header := protocol.ReadHeader(&in, c.tick)
	updates, err := protocol.ReadUpdates(nil, in.Rest())
	Must(c.s.t, err)
	for _, u := range updates {
		c.readUpdate(header.Tick, &u)
	}
}

// readUpdate ends the test if an update builds on a pose that the client never got.
func (c *farEnd) readUpdate(sent wire.Tick, u *protocol.Update) {
	e := c.slots[u.Slot]
	if e == nil {
		c.s.Addf("an update for the empty slot %d", u.Slot)
		return
	}
	if sent < e.entered {
		return // it is about the last entity in the slot
	}
	tick := sent - wire.Tick(u.Lag)
	var baseline pose.Pose
	if u.Age > 0 {
		var known bool
		baseline, known = e.poses[tick-wire.Tick(u.Age)]
		Equal(c.s.t, "the client has the baseline", known, true)
	}
	e.poses[tick] = u.Code.Apply(&baseline, int(u.Age))
	c.s.Addf("move %d from %d to %d", e.id, baseline.Position[pose.X], e.poses[tick].Position[pose.X])
}

func (c *farEnd) readMessage(message []byte) {
	in := wire.NewReader(message)
	switch kind := in.Byte(); kind {
	case protocol.MsgTick:
		c.tick += wire.Tick(in.Uvarint())
	case protocol.MsgEnter:
		c.readEnter(&in)
	case protocol.MsgLeave:
		slot := protocol.ReadSlot(&in)
		c.s.Addf("leave %d", c.slots[slot].id)
		delete(c.slots, slot)
	case protocol.MsgFields:
		e := c.slots[protocol.ReadSlot(&in)]
		fields := Schema().Kinds[Walker].Fields
		for in.Len() > 0 {
			n, _ := protocol.ReadField(&in, len(fields))
			c.s.Addf("set %d %s=%s", e.id, fields[n].Name, in.Text())
		}
	case protocol.MsgEvent:
		e := c.slots[protocol.ReadSlot(&in)]
		c.s.Addf("event %d %s", e.id, Text(in.Rest()))
	case protocol.MsgNotice:
		c.s.Addf("notice %s", Text(in.Rest()))
	case protocol.MsgGap:
		e := c.slots[protocol.ReadSlot(&in)]
		c.s.Addf("gap %d %d", e.id, protocol.ReadGap(&in))
	default:
		c.s.Addf("message %d", kind)
	}
	Must(c.s.t, in.Err())
}

func (c *farEnd) readEnter(in *wire.Reader) {
	var m protocol.Enter
	m.Read(in, c.tick, len(Schema().Kinds))
	var fields []string
	for in.Len() > 0 {
		fields = append(fields, in.Text())
	}
	Equal(c.s.t, "the entity that has the slot already", c.slots[m.Slot], nil)
	c.slots[m.Slot] = &heldEntity{id: m.ID, entered: c.tick, poses: map[wire.Tick]pose.Pose{m.Update.Tick: m.Update.Pose}}
	c.s.Addf("enter %d at %d in slot %d %q", m.ID, m.Update.Position[pose.X], m.Slot, fields)
}

// deaf is a replica's listener that ignores everything.
type deaf struct{}

func (deaf) Added(wire.ClientID, replica.Ref)          {}
func (deaf) Reowned(_, _ wire.ClientID, _ replica.Ref) {}
func (deaf) LostInCrash(wire.ClientID)                 {}
func (deaf) ChangedWorker(*replica.Entity, uint64)     {}
func (deaf) Event(wire.ClientID, replica.Event)        {}
func (deaf) Notice(wire.ClientID, []byte)              {}
