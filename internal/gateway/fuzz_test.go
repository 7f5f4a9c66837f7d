package gateway_test

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/throngtest"
)

// duel is an honest client, Ada, and a stranger who wraps any bytes in a sound connection.
type duel struct {
	*throngtest.World
	ada, stranger *throngtest.Client
	conn          *connection.Conn
}

func newDuel(t testing.TB, game *throng.Game, hello []byte) *duel {
	d := &duel{World: throngtest.New(t, game), conn: connection.New(connection.Config{MaxMessage: protocol.MaxServerMessage}, 0)}
	d.ada = d.Join("Ada", throngtest.Link{})
	must(t, d.ada.SetInput(town.Steer{Z: 1}))
	d.stranger = d.Connect("stranger", throngtest.Link{})
	d.stranger.Frozen = true
	d.stranger.Tap(func(packet []byte) bool {
		if p, fresh, _ := d.conn.Open(0, packet); fresh {
			d.conn.Accept(p)
		}
		return false
	})
	d.conn.Write(hello)
	for range 8 {
		d.send(nil)
	}
	return d
}

// send sends the messages that wait and then a payload, and runs a tick.
func (d *duel) send(payload []byte) {
	for more := true; more; {
		more = d.conn.ReliableDue()
		packet, _ := d.conn.Begin(nil, connection.MaxPacket, false)
		if !more {
			packet = append(packet, payload...)
		}
		d.conn.Finish(0, packet)
		d.stranger.SendRaw(packet)
	}
	d.Step(1)
}

// find returns an entity that Ada holds: her own, or the stranger's.
func (d *duel) find(kind string, hers bool) throng.ID {
	for e := range d.ada.Entities() {
		if e.Kind() == kind && e.Owned() == hers {
			return e.ID()
		}
	}
	return 0
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, messages []schema.Message, value any) []byte {
	v := reflect.ValueOf(value)
	codec, err := schema.For(v.Type())
	must(t, err)
	number := slices.IndexFunc(messages, func(m schema.Message) bool { return m.Name == v.Type().Name() })
	return codec.Append(binary.AppendUvarint(nil, uint64(number)), v)
}

func fullChest() Stow {
	var purse throng.Map[uint64, float64]
	purse.Set(1<<60, 0.5)
	s := Stow{Label: "tøys", Until: time.Unix(1e9, 5), Bags: []Bag{{Weight: 2, Note: []byte{0xff}, Names: []string{"a", ""}}, {}}}
	s.Bags[0].Coins.Set(-3, purse)
	s.Bags[0].Coins.Set(300, purse)
	s.Shelves.Set("low", [][]int16{{1, -200}, nil})
	s.Shelves.Set("top", nil)
	return s
}

// addSeeds plays the opening once, to learn its ids and ticks, which are the same every time.
func addSeeds(f *testing.F, game *throng.Game) {
	hello := protocol.AppendHello(nil, "")
	messages := &worker.DefinitionOf(game).Schema
	d := newDuel(f, game, hello)
	none := []byte{}
	command := func(target throng.ID, value any) []byte {
		return append(wire.AppendID([]byte{protocol.MsgCommand}, wire.EntityID(target)), encode(f, messages.Commands, value)...)
	}
	now := wire.Tick(d.Tick())
	ada := d.find("Player", true)
	act := func(action any) []byte {
		in := protocol.Input{Message: encode(f, messages.Inputs, town.Steer{X: 1}), View: pose.At(now - 2), HasView: true, Predicted: true, Mask: 5}
		next := in
		in.Action = encode(f, messages.Inputs, action)
		next.View = in.View + pose.Fine
		for slot := range protocol.Slot(protocol.MaxSightings - 1) {
			sight := pose.Sight{Time: in.View, From: now - 3, To: now - 3 + wire.Tick(slot%2)*2, Span: pose.Fine, Offset: [4]int64{9, 0, -9, 1}}
			in.Sightings = append(in.Sightings, protocol.Sighting{Slot: slot, Sight: sight})
		}
		return protocol.AppendInputs(nil, 0, []protocol.Input{in, next})
	}
	chest := d.find("Chest", false)
	player := d.find("Player", false)
	stow := command(chest, fullChest())
	swing := Swing{Direction: throng.Vec3{Z: 1}, Length: 3, Angle: 1, Target: ada}
	f.Add(hello, stow, command(chest, Stow{}), act(swing), none)
	f.Add(hello, command(chest, Stow{Label: "\xff"}), command(d.find("Chest", true), fullChest()), none, none)
	for _, id := range []uint64{town.Shot, town.Fireball, town.Beam} {
		cast := ability.CastRequest{Ability: id, Target: ada, Direction: [3]float32{0, 0, 1}}
		f.Add(hello, command(player, town.Select{Target: ada}), command(player, town.JoinParty{Party: 1}), act(cast), none)
	}
	f.Add(protocol.AppendHello(nil, "a ticket"), command(player, town.Wave{}), hello, none, connection.AppendClose(nil, "bye"))
	// A query that reaches into the last cell that has a number.
	far := Swing{From: throng.Vec3{X: math.MaxInt32 * stream.CellSize}, Direction: throng.Vec3{Z: 1}, Length: 1}
	f.Add(hello, none, none, act(far), none)

	sound := act(swing)
	d.send(sound)
	if d.Stats().Faults["struck"] == 0 || d.Stats().Faults["sighting refused"] >= protocol.MaxSightings-1 {
		f.Errorf("the seeds do not reach a sighting and a hit: %v", d.Stats().Faults)
	}
	d.conn.Write(stow)
	packet, _ := d.conn.Begin(nil, connection.MaxPacket, true)
	f.Add(hello, none, none, none, append(packet, sound...))
}

// Whatever a client sends, the game makes no mistake, the cost is in proportion, and another client plays on.
func FuzzClientPackets(f *testing.F) {
	game := arena()
	addSeeds(f, game)
	f.Fuzz(func(t *testing.T, hello, first, second, inputs, packet []byte) {
		size := len(hello) + len(first) + len(second) + len(inputs) + len(packet)
		if size > 4*protocol.MaxClientMessage {
			t.Skip("it would not fit in the connection's window")
		}
		d := newDuel(t, game, hello)
		start := d.ada.Avatar().Pose().Position
		allocs.Limit(t, 1<<20+1000*size, func() {
			d.send(inputs)
			for _, message := range [][]byte{first, second} {
				if len(message) > 0 {
					d.conn.Write(message)
				}
				d.send(nil)
			}
			if len(packet) > 0 {
				d.stranger.SendRaw(packet)
			}
			d.Step(3)
		})

		answered := false
		must(t, d.ada.Command(d.find("Chest", true), Stow{}, func(_ client.Payload, err error) { answered = err == nil }))
		d.Until("Ada is answered, has walked on, and sees the stranger's chest as it is", func() bool {
			must(t, d.ada.Err)
			return answered && d.ada.Avatar().Pose().Position != start && d.seesAsItIs(t, d.find("Chest", false))
		})
	})
}

func (d *duel) seesAsItIs(t *testing.T, id throng.ID) bool {
	chest, found := throngtest.Find[Chest](d.World, id)
	if !found {
		return id == 0
	}
	var seen Chest
	must(t, d.ada.Entity(id).Decode(&seen))
	state := chest.State()
	return reflect.DeepEqual(seen.Contents, state.Contents) && reflect.DeepEqual(seen.Shelves, state.Shelves)
}
