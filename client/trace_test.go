package client_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
)

var update = flag.Bool("update", false, "record the conformance traces again")

const traces = "../sdk/traces/"

type trace struct {
	About  string  `json:"about"`
	Frames []frame `json:"frames"`
}

type frame struct {
	// At is in microseconds. Only this client's own clock needs it.
	At      int64              `json:"at"`
	Clock   int64              `json:"clock"`
	Packets []string           `json:"packets"`
	Heard   []string           `json:"heard"`
	Drawn   map[string][]int64 `json:"drawn"`
	Riders  map[string]rider   `json:"riders,omitempty"`
}

// rider has poses in the world's terms, each as x, y, z and yaw.
type rider struct {
	Mount  throng.ID  `json:"mount,string"`
	Pose   [4]float64 `json:"pose"`
	Latest [4]float64 `json:"latest"`
}

// updateWhole reads all of a frame's packets, even those behind the welcome.
func updateWhole(t *testing.T, c *client.Client, now time.Time) {
	joined := c.Joined()
	must(t, c.Update(now))
	if c.Joined() != joined {
		must(t, c.Update(now))
	}
}

func riderOf(e *client.Entity) rider {
	numbers := func(p client.Pose) [4]float64 { return [4]float64{p.Position.X, p.Position.Y, p.Position.Z, p.Yaw} }
	latest, _ := e.Latest()
	return rider{e.Mount().ID(), numbers(e.Pose()), numbers(latest)}
}

// near allows for the last bits of sines and cosines, which differ from one machine to another.
func (r rider) near(other rider) bool {
	near := func(a, b [4]float64) bool {
		return max(math.Abs(a[0]-b[0]), math.Abs(a[1]-b[1]), math.Abs(a[2]-b[2]), math.Abs(math.Remainder(a[3]-b[3], 2*math.Pi))) < 1e-9
	}
	return r.Mount == other.Mount && near(r.Pose, other.Pose) && near(r.Latest, other.Latest)
}

func (f frame) matches(want frame) bool {
	riders := maps.EqualFunc(f.Riders, want.Riders, rider.near)
	f.Riders = nil
	want.Riders = nil
	return riders && reflect.DeepEqual(f, want)
}

// Kite does a little of everything that a client must follow.
type Kite struct {
	throng.Entity
	Name   string                  `net:"all"`
	Turns  int                     `net:"all,rated"`
	Marks  throng.Map[string, int] `net:"all"`
	Essay  []byte                  `net:"all"`
	Purse  float32                 `net:"owner"`
	Ribbon Ribbon                  `net:"all,stream=keyframes"`
	Pace   throng.Vec3
}

type (
	Hawk   struct{ Kite }
	Ribbon struct{ Length, Sent byte }
	Cry    struct {
		Words string
		From  throng.ID
	}
)

func (r *Ribbon) AppendKeyframe(b []byte) []byte { return append(b, r.Length) }

func (r *Ribbon) AppendChange(b []byte) []byte {
	if r.Sent != r.Length {
		b = append(b, r.Length-r.Sent)
		r.Sent = r.Length
	}
	return b
}

func (k *Kite) Tick(t *throng.Tick) {
	r := k.Rand()
	k.Move(k.Pace.Scale(t.Delta))
	if k.Pace != (throng.Vec3{}) {
		k.SetRotation(geom.AxisAngle(k.Pace, float64(t.TickNumber())/9).Mul(geom.Facing(k.Pace)))
	}
	if r.Float64() > 2*t.Delta {
		return
	}
	k.Turns = k.Turns + 1
	k.Ribbon.Length = k.Ribbon.Length + 3
	k.Purse = k.Purse + 0.1
	switch roll := r.IntN(14); roll {
	case 0, 1:
		k.Pace = throng.Vec3{}
	case 2:
		_ = k.TeleportTo([]throng.Space{throng.Overworld, "sky"}[r.IntN(2)], r.InDisc(60))
	case 3:
		k.SetPriority(throng.Priority(r.IntN(4)))
		k.SetUpdateInterval(1 + r.IntN(8))
	case 4:
		k.Marks.Set(string(rune('a'+r.IntN(9))), r.IntN(999)-500)
		k.Marks.Delete(string(rune('a' + r.IntN(30))))
	case 5:
		_ = k.Emit(Cry{"höi", k.ID()})
		_ = t.Send(k.Owner(), Cry{Words: "you"})
	case 6:
		if k.Owner() == 0 {
			throng.Spawn(t, r.InDisc(40), Kite{Name: "young", Pace: r.InDisc(9), Essay: bytes.Repeat([]byte{7}, r.IntN(1500))})
			k.Despawn()
		}
	default:
		k.Pace = r.InDisc(25).Add(throng.Vec3{Y: float64(roll%2) * r.Between(-3, 3)})
	}
}

func kites(rate int) *throng.Game {
	game := throng.NewGame("kites")
	game.Settings().TickRate = rate
	game.Settings().Interest.NearRadius = 15
	game.Settings().Interest.FarRadius = 35
	throng.Register[Kite](game, throng.Kind{Velocity: true})
	throng.Register[Hawk](game, throng.Kind{Rotation: throng.WholeRotation, Precision: 0.001})
	throng.RegisterEvent[Cry](game)
	game.OnStart(func(w *throng.World) {
		w.OpenSpace("sky")
		for range 4 {
			kite := Kite{Name: "kite"}
			for _, key := range []string{"b", "d", "f"} {
				kite.Marks.Set(key, 1000)
			}
			throng.Spawn(w, w.Rand().InDisc(40), kite)
		}
		throng.Spawn(w, throng.Vec3{X: -9}, Hawk{Kite{Pace: throng.Vec3{X: 3}}})
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, Kite{Name: "mine"})
		_ = w.SetFocus(s.Client, throng.Overworld, throng.Vec3{})
	})
	return game
}

// Raft goes round in a circle, and rolls if its kind can.
type (
	Raft struct{ throng.Entity }
	Tub  struct{ Raft }
)

func (r *Raft) Tick(t *throng.Tick) {
	way := geom.FromYaw(float64(t.TickNumber()) / 20).Rotate(throng.Vec3{Z: 4})
	r.Move(way.Scale(t.Delta))
	r.SetRotation(geom.AxisAngle(way, 0.3).Mul(geom.Facing(way)))
}

// Sailor boards, walks aboard, goes straight to its second mount, and gets off. One with no second stays on its first.
type Sailor struct {
	throng.Entity
	First, Second throng.ID
	Age           int
}

type Board struct{ Sailor, Mount throng.ID }

func (s *Sailor) Tick(t *throng.Tick) {
	s.Age++
	switch {
	case s.Second == 0 && s.Age == 1, s.Second != 0 && s.Age == 40:
		_ = t.Transact(Board{s.ID(), s.First}, s.ID(), s.First)
	case s.Second != 0 && s.Age == 110:
		_ = t.Transact(Board{s.ID(), s.Second}, s.ID(), s.Second)
	case s.Second != 0 && s.Age == 170:
		s.Detach()
	case s.Age > 60 && s.Age%40 < 30:
		s.Body().Move(geom.FromYaw(float64(s.Age / 40)).Rotate(throng.Vec3{Z: 2 * t.Delta}))
	}
}

func sailorGame(name string, rate int) *throng.Game {
	game := throng.NewGame(name)
	game.Settings().TickRate = rate
	throng.Register[Sailor](game, throng.Kind{Velocity: true})
	throng.OnTransaction(game, func(t *throng.Transaction, b Board) error {
		s, err := throng.Member[Sailor](t, b.Sailor)
		if err != nil {
			return err
		}
		return s.Attach(b.Mount)
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		_ = w.SetFocus(s.Client, throng.Overworld, throng.Vec3{X: 9, Z: 9})
	})
	return game
}

func rafts(rate int) *throng.Game {
	game := sailorGame("rafts", rate)
	throng.Register[Raft](game, throng.Kind{})
	throng.Register[Tub](game, throng.Kind{Rotation: throng.WholeRotation})
	game.OnStart(func(w *throng.World) {
		raft := throng.Spawn(w, throng.Vec3{X: 9, Z: 9}, Raft{})
		tub := throng.Spawn(w, throng.Vec3{X: 14, Z: 9}, Tub{})
		aboard := throng.Spawn(w, throng.Vec3{X: 10, Y: 1, Z: 9}, Sailor{First: raft})
		for i, mounts := range [][2]throng.ID{{raft, tub}, {tub, aboard}, {aboard, raft}} {
			throng.Spawn(w, throng.Vec3{X: float64(8 + i), Z: 12}, Sailor{First: mounts[0], Second: mounts[1], Age: -7 * i})
		}
	})
	return game
}

// Glider loops the loop, at a roll.
type Glider struct {
	throng.Entity
	Roll float64
}

func (g *Glider) Tick(t *throng.Tick) {
	pitch := geom.AxisAngle(throng.Vec3{X: 1}, -float64(t.TickNumber())/15)
	g.SetRotation(geom.FromYaw(1).Mul(pitch).Mul(geom.AxisAngle(throng.Vec3{Z: 1}, g.Roll)))
	g.SetPosition(g.Position().Add(g.Rotation().Forward().Scale(9 * t.Delta)))
}

func gliders(rate int) *throng.Game {
	game := sailorGame("gliders", rate)
	throng.Register[Glider](game, throng.Kind{Rotation: throng.WholeRotation})
	game.OnStart(func(w *throng.World) {
		for _, roll := range []float64{0, 1.3, math.Pi} {
			glider := throng.Spawn(w, throng.Vec3{X: 9, Z: 9}, Glider{Roll: roll})
			throng.Spawn(w, throng.Vec3{X: 11, Y: 1, Z: 10}, Sailor{First: glider})
		}
	})
	return game
}

// recorder notes the packets of each frame. It leaves out their acknowledgements, which are of packets that
// another client would not have sent.
type recorder struct {
	*sim.End
	packets []string
}

func (r *recorder) Receive() ([]byte, error) {
	data, err := r.End.Receive()
	if len(data) > 0 && data[0]&1 != 0 {
		r.packets = append(r.packets, hex.EncodeToString(slices.Concat([]byte{data[0] &^ 1}, data[1:3], data[9:])))
	} else if len(data) > 0 {
		r.packets = append(r.packets, hex.EncodeToString(data))
	}
	return data, err
}

func record(t *testing.T, game *throng.Game, count int, config sim.Config, link sim.Link) (frames []frame) {
	config.Report = func(_ string, err error) { t.Error(err) }
	w, err := sim.New(worker.DefinitionOf(game), config)
	for must(t, err); !w.Ready(); {
		must(t, w.Step())
	}
	end, err := w.Connect(stream.Identity{}, link)
	must(t, err)
	r := &recorder{End: end}
	start := w.Now()
	c := client.New(r)
	for i := range count {
		updateWhole(t, c, w.Now())
		frames = append(frames, frame{At: w.Now().Sub(start).Microseconds(), Packets: append([]string{}, r.packets...)})
		r.packets = nil
		// The frames are uneven, and now and then one is very long.
		must(t, w.Advance(time.Duration(7+i%5*11+i%150/149*700)*time.Millisecond))
	}
	return frames
}

// player is a transport that gives a frame's packets.
type player struct{ packets []string }

func (*player) Send([]byte) error { return nil }
func (*player) Close() error      { return nil }

func (p *player) Receive() (data []byte, err error) {
	if len(p.packets) > 0 {
		data, err = hex.DecodeString(p.packets[0])
		p.packets = p.packets[1:]
	}
	return data, err
}

func replay(t *testing.T, frames []frame) (seen []frame) {
	var p player
	var f frame
	c := client.New(&p)
	hear := func(format string, args ...any) { f.Heard = append(f.Heard, fmt.Sprintf(format, args...)) }
	c.OnChange = func(e *client.Entity, field string) {
		for name, value := range e.FieldBytes {
			if name == field || field == "" {
				hear("field %d %s %x", e.ID(), name, value)
			}
		}
	}
	c.OnEnter = func(e *client.Entity) {
		hear("enter %d %s", e.ID(), e.Kind())
		c.OnChange(e, "")
	}
	c.OnChunk = func(k client.Chunk) { hear("chunk %d %s %v %x", k.Entity.ID(), k.Stream, k.Keyframe, k.Data) }
	c.OnLeave = func(e *client.Entity) { hear("leave %d", e.ID()) }
	c.OnEvent = func(e client.Event) {
		var id throng.ID
		if e.Entity != nil {
			id = e.Entity.ID()
		}
		hear("event %d %s %x", id, e.Name, e.Bytes())
	}
	for _, given := range frames {
		f = frame{At: given.At, Packets: given.Packets, Heard: []string{}, Drawn: map[string][]int64{}, Riders: map[string]rider{}}
		p.packets = given.Packets
		updateWhole(t, c, time.UnixMicro(given.At))
		for e := range c.Entities() {
			f.Drawn[fmt.Sprint(e.ID())] = e.DrawnNumbers()
			if e.Mount() != nil {
				f.Riders[fmt.Sprint(e.ID())] = riderOf(e)
			}
		}
		f.Clock = c.ClockTime()
		seen = append(seen, f)
	}
	return seen
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// golden returns a committed file, after writing it afresh if that is asked for.
func golden(t *testing.T, name string, fresh func() any, breakBefore string) []byte {
	if *update {
		text, err := json.Marshal(fresh())
		must(t, err)
		must(t, os.WriteFile(traces+name, []byte(strings.ReplaceAll(string(text), breakBefore, "\n"+breakBefore)+"\n"), 0o600))
	}
	text, err := os.ReadFile(traces + name)
	must(t, err)
	return text
}

// The traces are kept as they were recorded, so they also show that this client still reads what servers have sent.
func TestConformanceTraces(t *testing.T) {
	const everything = "chunk enter event field leave"
	rough := sim.Link{Delay: 40 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.15}
	for name, c := range map[string]struct {
		about  string
		game   *throng.Game
		frames int
		// sorts is of what it must have.
		sorts  string
		config sim.Config
		link   sim.Link
	}{
		"clean": {"Every sort of state and of movement, on a clean link", kites(60), 450, everything, sim.Config{Seed: 1}, sim.Link{Delay: 20 * time.Millisecond}},
		"rough": {
			"The same at 30 Hz, with loss, duplication and reordering, as the ticks pass 2^32", kites(30), 450, everything,
			sim.Config{Seed: 2, FirstTick: 1<<32 - 200, Workers: 2}, rough,
		},
		"riding":  {"Boarding mounts that turn, tilt and ride, walking aboard and getting off, on the rough link", rafts(30), 230, "enter rider", sim.Config{Seed: 3}, rough},
		"looping": {"Riders of mounts that loop the loop at three rolls, on the rough link", gliders(30), 130, "enter rider", sim.Config{Seed: 4}, rough},
		"deltas": {
			"Each sort of delta, alone and nested, with lists that grow and shrink and a field that falls behind, on the rough link", pantries(30), 120,
			"enter field", sim.Config{Seed: 5}, rough,
		},
	} {
		var want trace
		must(t, json.Unmarshal(golden(t, name+".trace.json", func() any { return trace{c.about, replay(t, record(t, c.game, c.frames, c.config, c.link))} }, `{"at"`), &want))
		sorts := map[string]bool{}
		for i, got := range replay(t, want.Frames) {
			if !got.matches(want.Frames[i]) {
				t.Fatalf("%s, frame %d: got %v, want %v", name, i, got, want.Frames[i])
			}
			for _, line := range got.Heard {
				sorts[strings.Fields(line)[0]] = true
			}
			if len(got.Riders) > 0 {
				sorts["rider"] = true
			}
		}
		if strings.Join(slices.Sorted(maps.Keys(sorts)), " ") != c.sorts {
			t.Errorf("%s has only %v", name, sorts)
		}
		if name == "deltas" {
			expectEachSortOfDelta(t, want.Frames)
		}
	}
}
