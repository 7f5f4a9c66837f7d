// Package throngtest runs a whole world and its clients inside a test: the real server and client code,
// on a fake clock and a simulated network. Nothing sleeps, and one seed decides everything.
//
//	world := throngtest.New(t, game)
//	ada := world.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.2})
//	world.Run(time.Second)
//	if ada.Len() != 100 { … }
//
// Whatever the server would log as the game's mistake, such as a panic or a refused pose, fails the test.
package throngtest

import (
	"errors"
	"maps"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// T is the part of a *testing.T that this package uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Options changes how a world starts.
type Options struct {
	// Seed decides the world's random numbers and the network's.
	Seed uint64
	// FirstTick is where the count of ticks begins.
	FirstTick int64
	// OnMistake, if set, gets the game's mistakes, which then do not fail the test.
	OnMistake func(error)
}

// World is a running game.
type World struct {
	t       T
	sim     *sim.World
	clients []*Client
}

// New starts a game with the default options, and runs its first tick.
func New(t T, game *throng.Game) *World {
	t.Helper()
	return NewWith(t, game, Options{})
}

// NewWith is [New] with options.
func NewWith(t T, game *throng.Game, options Options) *World {
	t.Helper()
	if options.OnMistake == nil {
		options.OnMistake = func(err error) { t.Errorf("a mistake in the game: %v", err) }
	}
	s, err := sim.New(worker.DefinitionOf(game), sim.Config{
		Seed: options.Seed, FirstTick: wire.Tick(options.FirstTick),
		Report: func(_ string, err error) { options.OnMistake(err) },
	})
	if err != nil {
		t.Fatalf("the game cannot start: %v", err)
	}
	w := &World{t: t, sim: s}
	w.Step(1)
	return w
}

// Now returns the time on the fake clock.
func (w *World) Now() time.Time { return w.sim.Now() }

// Tick returns the number of the last tick.
func (w *World) Tick() int64 { return int64(w.sim.Worker.Tick()) }

// Step runs some ticks, and updates the clients after each.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.finish(w.sim.Step())
	}
}

// Run is [World.Step] for the ticks that a duration takes.
func (w *World) Run(d time.Duration) {
	w.t.Helper()
	w.Step(int(w.sim.Worker.Settings().Ticks(d)))
}

// Frame moves the clock on by any time, runs the ticks that fall due, and updates the clients once.
func (w *World) Frame(d time.Duration) {
	w.t.Helper()
	w.finish(w.sim.Advance(d))
}

// Until runs ticks until a condition holds, and fails the test if that takes a simulated minute.
func (w *World) Until(what string, condition func() bool) {
	w.t.Helper()
	for deadline := w.Now().Add(time.Minute); !condition(); w.Step(1) {
		if w.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Do runs one tick, with a hook in it that may spawn, call and search.
func (w *World) Do(hook func(*throng.World)) {
	w.t.Helper()
	w.finish(w.sim.Step(func() { hook(&w.tick().World) }))
}

// With runs one tick, with a hook in it that may read and change an entity as its own code would.
func With[K any, P throng.Embeds[K]](w *World, id throng.ID, hook func(P, *throng.Tick)) {
	w.t.Helper()
	found := false
	w.Do(func(*throng.World) {
		if e := w.sim.Worker.Find(wire.EntityID(id)); e != nil {
			var state *K
			if state, found = e.State.(*K); found {
				w.sim.Worker.Run(e, func() { hook(state, w.tick()) })
			}
		}
	})
	if !found {
		w.t.Fatalf("there is no %T with id %d", P(nil), id)
	}
}

// Find returns a view of an entity between ticks, if it lives and is a K.
func Find[K any, P throng.Embeds[K]](w *World, id throng.ID) (throng.View[K], bool) {
	return throng.Find[K, P](w.tick(), id)
}

func (w *World) tick() *throng.Tick {
	t := w.sim.Worker.Context.(*throng.Tick)
	t.Delta = 0
	return t
}

func (w *World) finish(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	for _, c := range w.clients {
		if c.Frozen || c.Err != nil {
			continue
		}
		if c.Err = c.Update(w.Now()); errors.Is(c.Err, client.ErrProtocol) {
			w.t.Fatalf("%v", c.Err)
		}
	}
}

// Stats is what the server has and has done.
type Stats struct {
	Entities, Asleep, Clients int
	// Queued is the reliable bytes that clients are not yet known to have.
	Queued int
	// Runs counts the runs of entities' Tick methods.
	Runs uint64
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64
}

// Stats returns the server's counts.
func (w *World) Stats() Stats {
	ws, gs := w.sim.Worker.Stats(), w.sim.Gateway.Stats()
	s := Stats{Entities: ws.Entities, Asleep: ws.Asleep, Clients: gs.Clients, Queued: gs.Queued, Runs: ws.Runs, Faults: maps.Clone(ws.Faults)}
	for reason, n := range gs.Faults {
		s.Faults[reason] += n
	}
	return s
}
