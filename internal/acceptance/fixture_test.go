package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// Thing has every sort of field, walks at Pace, and keeps a diary of its hooks.
type Thing struct {
	throng.Entity
	Name   string                  `net:"all"`
	Count  int                     `net:"all"`
	Items  throng.Map[string, int] `net:"all"`
	Blob   []byte                  `net:"all"`
	Purse  string                  `net:"owner"`
	Secret string
	Pace   throng.Vec3
	Runs   int
	Lived  float64
	Diary  []string

	logic func(*Thing, *throng.Tick) `net:"local"`
}

func (x *Thing) note(format string, args ...any) {
	x.Diary = append(x.Diary, fmt.Sprintf(format, args...))
}

func (x *Thing) Tick(t *throng.Tick) {
	x.Runs = x.Runs + 1
	x.Lived = x.Lived + t.Delta
	x.Move(x.Pace.Scale(t.Delta))
	if x.logic != nil {
		x.logic(x, t)
	}
}

func (x *Thing) OnSleep(*throng.Tick) { x.note("sleep") }
func (x *Thing) OnWake(_ *throng.Tick, slept time.Duration) {
	x.note("wake after %v", slept.Round(time.Millisecond))
}
func (x *Thing) OnCallFailed(_ *throng.Tick, f throng.CallFailure) {
	x.note("failed %v gone=%v", f.Message, errors.Is(f.Err, throng.ErrGone))
}

type (
	Poke  struct{ N int }
	Steer struct{ X, Z float32 }
	Add   struct{ N int }
	Ask   struct{ N float64 }
	Shout struct {
		N     int
		About throng.ID
		Data  []byte
	}
)

func (x *Thing) Poke(t *throng.Tick, p Poke) {
	x.Count++
	x.note("poke %d from %d", p.N, t.Caller())
}

func (x *Thing) Steer(t *throng.Tick, s Steer) {
	x.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Scale(t.Delta))
}

func (x *Thing) Add(_ *throng.Tick, a Add) error {
	if a.N < 0 {
		return errors.New("no debts")
	}
	x.Count += a.N
	x.note("add %d", a.N)
	return nil
}

func (x *Thing) Ask(_ *throng.Tick, a Ask) (float64, error) {
	if a.N < 0 {
		return 0, errors.New("no negatives")
	}
	return math.Sqrt(a.N), nil
}

// newGame has Things, and clients that are spectators at the origin.
func newGame(kind throng.Kind) *throng.Game {
	game := throng.NewGame("test")
	throng.Register[Thing](game, kind)
	throng.OnCall(game, (*Thing).Poke)
	throng.OnInput(game, (*Thing).Steer)
	throng.OnCommand(game, (*Thing).Add)
	throng.OnRequest(game, (*Thing).Ask)
	throng.RegisterEvent[Shout](game)
	return game
}

// playerGame gives each client a Thing at the origin.
func playerGame() *throng.Game {
	game := newGame(throng.Kind{})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, Thing{Name: s.Name, Purse: "purse of " + s.Name, Secret: "secret of " + s.Name})
	})
	return game
}

var (
	perfect = throngtest.Link{}
	slow    = throngtest.Link{Delay: 50 * time.Millisecond}
	awful   = throngtest.Link{Delay: 40 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1}
)

func at(x float64) throng.Vec3 { return throng.Vec3{X: x} }

func spawn(w *throngtest.World, p throng.Vec3, thing Thing) (id throng.ID) {
	w.Do(func(w *throng.World) { id = throng.Spawn(w, p, thing) })
	return id
}

func change(w *throngtest.World, id throng.ID, f func(*Thing)) {
	throngtest.With(w, id, func(x *Thing, _ *throng.Tick) { f(x) })
}

func view(t *testing.T, w *throngtest.World, id throng.ID) throng.View[Thing] {
	t.Helper()
	v, found := throngtest.Find[Thing](w, id)
	if !found {
		t.Fatalf("entity %d is gone", id)
	}
	return v
}

func play(w *throngtest.World, name string, link throngtest.Link) (*throngtest.Client, throng.ID) {
	c := w.Join(name, link)
	w.Until("the avatar has entered", func() bool { return c.Avatar() != nil })
	return c, c.Avatar().ID()
}

func hold(w *throngtest.World, c *throngtest.Client, id throng.ID) *client.Entity {
	w.Until("the entity is held", func() bool { return c.Entity(id) != nil })
	return c.Entity(id)
}

func decoded(t *testing.T, e *client.Entity) (thing Thing) {
	t.Helper()
	must(t, e.Decode(&thing))
	return thing
}

func latest(e *client.Entity) throng.Vec3 {
	pose, _ := e.Latest()
	return pose.Position
}

// record keeps what a client's callbacks hear, but for movement.
func record(t *testing.T, c *throngtest.Client) *[]string {
	log := &[]string{}
	c.OnEnter = func(e *client.Entity) { *log = append(*log, fmt.Sprint("enter ", e.Field("Name"))) }
	c.OnLeave = func(e *client.Entity) { *log = append(*log, fmt.Sprint("leave ", e.Field("Name"))) }
	c.OnChange = func(e *client.Entity, field string) { *log = append(*log, fmt.Sprint(field, "=", e.Field(field))) }
	c.OnEvent = func(event client.Event) {
		var shout Shout
		must(t, event.Decode(&shout))
		*log = append(*log, fmt.Sprint("shout ", shout.N))
	}
	return log
}

// lenient returns a world that collects the game's mistakes.
func lenient(t *testing.T, game *throng.Game) (*throngtest.World, *[]error) {
	mistakes := &[]error{}
	return throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(err error) { *mistakes = append(*mistakes, err) }}), mistakes
}

func must(t throngtest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// same compares printed forms, which suits diaries and logs.
func same(t throngtest.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func near(t throngtest.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %v, want %v ± %v", what, got, want, tolerance)
	}
}
