package worker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
)

// Beast has something in each part of a record.
type Beast struct {
	throng.Entity
	Name     string                      `net:"all"`
	Bag      throng.Map[string, []int16] `net:"all"`
	Trail    [][32]float64
	Born     time.Time
	Friend   throng.ID
	Standing throng.Standing
}

type (
	Nudge struct{ Words []string }
	Steer struct{ X float32 }
	Roar  struct{}
)

func (b *Beast) OnSpawn(t *throng.Tick) {
	b.Name, b.Born, b.Trail = "beast", t.Time(), make([][32]float64, 1)
	b.Bag.Set("a", []int16{1, -300})
	b.Bag.Set("b", nil)
	b.SetRotation(geom.FromYaw(1))
	b.After(100*time.Millisecond, Nudge{[]string{"wake"}})
}

func (b *Beast) Tick(t *throng.Tick) {
	b.Bag.Set("tick", []int16{int16(t.TickNumber())})
	t.Hits(geom.Ball(b.Position(), 2))
	if b.Friend != 0 {
		_ = t.Call(b.Friend, Nudge{})
	}
}

func (b *Beast) OnCallFailed(*throng.Tick, throng.CallFailure) {}

// newGame starts with two beasts, of which one calls the other, and gives each client a third.
func newGame() *worker.Definition {
	game := throng.NewGame("test")
	throng.Register[Beast](game, throng.Kind{Shape: geom.Sphere(1)})
	throng.RegisterEvent[Roar](game)
	throng.OnCall(game, func(b *Beast, _ *throng.Tick, n Nudge) {
		if len(n.Words) > 0 {
			b.After(100*time.Millisecond, n)
		}
	})
	throng.OnInput(game, func(b *Beast, _ *throng.Tick, s Steer) { b.SetYaw(float64(s.X)) })
	throng.OnCommand(game, func(b *Beast, _ *throng.Tick, r Roar) error { return b.Emit(r) })
	game.OnStart(func(w *throng.World) {
		throng.Spawn(w, throng.Vec3{X: 1}, Beast{Friend: throng.Spawn(w, throng.Vec3{X: -1}, Beast{})})
	})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Beast{}) })
	return worker.DefinitionOf(game)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play runs a world for some ticks, with a client from when it is ready, and stops at the first error of either.
func play(t testing.TB, w *sim.World, ticks int) (world, player error) {
	var c *client.Client
	for ; ticks > 0 && world == nil && player == nil; ticks-- {
		world = w.Step()
		if c == nil && w.Ready() {
			end, err := w.Connect(stream.Identity{Name: "Ada"}, sim.Link{})
			must(t, err)
			c = client.New(end)
		}
		if c == nil {
			continue
		}
		player = c.Update(w.Now())
		if player == nil && c.Avatar() != nil {
			player = errors.Join(c.SetInput(Steer{1}), c.Command(c.Avatar().ID(), Roar{}, nil))
		}
	}
	return world, player
}
