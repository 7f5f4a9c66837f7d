// Package throngtest runs a whole world and its clients inside a test: the real server and client code,
// on a fake clock and a simulated network. Nothing sleeps, and one seed decides everything.
//
//	world := throngtest.New(t, game)
//	ada := world.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.2})
//	world.Run(time.Second)
//	if ada.Len() != 100 { … }
//
// Whatever the server would log as the game's mistake, such as a panic, a refused pose or a write through a kept pointer, fails the test.
package throngtest

import (
	"errors"
	"reflect"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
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
	// Workers and Gateways are 1 by default.
	Workers, Gateways int
	// Churn hands every entity to another worker on every tick, which finds state that a game has kept in local
	// fields, pointers or variables of the package. It needs, and by default has, at least two workers.
	Churn bool
	// OnMistake, if set, gets the game's mistakes, which then do not fail the test.
	OnMistake func(error)
}

// World is a running game.
type World struct {
	t       T
	sim     *sim.World
	config  sim.Config
	clients []*Client
}

// New starts a game with the default options, and runs it until clients can join.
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
	if options.Churn {
		options.Workers = max(2, options.Workers)
	}
	w := &World{t: t, config: sim.Config{
		Seed:      options.Seed,
		FirstTick: wire.Tick(options.FirstTick),
		Workers:   options.Workers,
		Gateways:  options.Gateways,
		Churn:     options.Churn,
		Checks:    true,
		Database:  &store.Memory{},
		Report:    func(_ string, err error) { options.OnMistake(err) },
	}}
	w.start(game)
	return w
}

func (w *World) start(game *throng.Game) {
	w.t.Helper()
	var err error
	w.sim, err = sim.New(worker.DefinitionOf(game), w.config)
	if err != nil {
		w.t.Fatalf("the game cannot start: %v", err)
	}
	w.clients = nil
	w.Until("the world has started", func() bool { return w.sim.Ready() || w.sim.Failure() != nil })
}

// Restart stops the world cleanly, and after some time starts a game from its store: the same one, or a later
// build of it. The clients are gone.
func (w *World) Restart(game *throng.Game, after time.Duration) {
	w.t.Helper()
	// The world runs on for one tick in which the clients are sent away, and one in which the workers hear of that.
	w.sim.StopGateways()
	if err := errors.Join(w.sim.Step(), w.sim.Step()); err != nil {
		w.t.Fatalf("%v", err)
	}
	w.sim.Stop()
	w.Until("everything is saved", w.sim.Saved)
	w.Crash(game, after)
}

// Crash is [World.Restart] with no warning, so that what was not yet saved is lost.
func (w *World) Crash(game *throng.Game, after time.Duration) {
	w.t.Helper()
	w.config.Start = w.Now().Add(after)
	w.start(game)
}

// CrashWorkerOf kills the worker that has an entity. The others take over its cells two seconds later.
func (w *World) CrashWorkerOf(id throng.ID) {
	for _, n := range w.sim.Workers {
		if n.Worker.Find(wire.EntityID(id)) != nil {
			w.sim.Crash(n)
			return
		}
	}
	w.t.Helper()
	w.t.Fatalf("no worker has entity %d at this moment", id)
}

// FailStore makes every write to the store fail, or work again.
func (w *World) FailStore(failing bool) { w.sim.StoreDown = failing }

// SetLoad tells the gateways, as a server does twice a second, what share of the time ticks are taking. They thin updates if it stays high.
func (w *World) SetLoad(share float64) {
	for _, n := range w.sim.Gateways {
		n.Gateway.SetLoad(share)
	}
}

// Now returns the time on the fake clock.
func (w *World) Now() time.Time { return w.sim.Now() }

// Tick returns the number of the last tick.
func (w *World) Tick() int64 { return int64(w.sim.Tick()) }

// Step runs some ticks, and updates the clients after each.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.updateClients(w.sim.Step())
	}
}

// Run is [World.Step] for the ticks that a duration takes.
func (w *World) Run(d time.Duration) {
	w.t.Helper()
	w.Step(int(w.sim.Settings.Ticks(d)))
}

// Frame moves the clock on by any time, runs the ticks that fall due, and updates the clients once.
func (w *World) Frame(d time.Duration) {
	w.t.Helper()
	w.updateClients(w.sim.Advance(d))
}

// Until runs ticks until a condition holds, and fails the test if that takes a simulated minute.
func (w *World) Until(what string, condition func() bool) {
	w.t.Helper()
	deadline := w.Now().Add(time.Minute)
	for !condition() {
		if w.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
		w.Step(1)
	}
}

// Do runs one tick, with a hook in it that may spawn, call and search. A query that must wait for other workers adds a few more.
func (w *World) Do(hook func(*throng.World)) {
	w.t.Helper()
	w.stepUntilRun(func(core *worker.Worker) (tried, done bool) {
		return true, core.RunWorld(func() { hook(&tickOf(core).World) })
	})
}

// stepUntilRun runs ticks until some worker has run a hook. It reports false if no worker would try it in the first.
func (w *World) stepUntilRun(try func(*worker.Worker) (tried, done bool)) (ran bool) {
	w.t.Helper()
	started := false
	deadline := w.Now().Add(time.Minute)
	for w.Now().Before(deadline) {
		tried := false
		w.updateClients(w.sim.Step(func(core *worker.Worker) {
			if !tried {
				tried, ran = try(core)
			}
		}))
		started = started || tried
		if ran || !started {
			return ran
		}
	}
	w.t.Fatalf("gave up waiting for the ghosts that the hook's query needs")
	return false
}

// Ask makes a call from outside, as a server's Ask does, and runs ticks until that is answered. Jobs need no such help, for each is run
// whole between two ticks.
func (w *World) Ask(target throng.Target, key string, message, reply any) error {
	w.t.Helper()
	gateway := w.sim.Gateways[0]
	ask, read, err := gateway.Game.NewAsk(target, key, message, reply)
	answered := false
	if err == nil {
		_, err = gateway.Gateway.Ask(ask, func(a stream.Answer) {
			answered = true
			err = read(a)
		})
	}
	w.Until("the call is answered", func() bool { return answered || err != nil })
	return err
}

// With runs one tick, with a hook in it that may read and change an entity as its own code would. A query that must wait
// for other workers adds a few more.
func With[K any, P throng.Embeds[K]](w *World, id throng.ID, hook func(P, *throng.Tick)) {
	w.t.Helper()
	found := w.stepUntilRun(func(core *worker.Worker) (tried, done bool) {
		e := core.Find(wire.EntityID(id))
		if e == nil || e.Kind().Type != reflect.TypeFor[K]() {
			return false, false
		}
		return true, core.RunEntity(e, func() { hook(worker.StateOf[K](e), tickOf(core)) })
	})
	if !found {
		w.t.Fatalf("there is no %T with id %d", P(nil), id)
	}
}

// Find returns a view of an entity between ticks, if it lives and is a K.
func Find[K any, P throng.Embeds[K]](w *World, id throng.ID) (view throng.View[K], found bool) {
	e := w.sim.See(wire.EntityID(id))
	if e == nil {
		return view, false
	}
	wanted := reflect.TypeFor[K]()
	if wanted == e.Kind().Type || wanted == reflect.TypeFor[throng.Entity]() {
		return throng.Find[K, P](tickOf(e.Worker()), id)
	}
	return view, false
}

func tickOf(core *worker.Worker) *throng.Tick {
	t := core.World().Context.(*throng.Tick)
	t.Delta = 0
	return t
}

// updateClients follows each advance of the server, and fails the test if that has returned an error.
func (w *World) updateClients(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	for _, c := range w.clients {
		if c.Frozen || c.Err != nil {
			continue
		}
		c.Err = c.Update(w.Now())
		if errors.Is(c.Err, client.ErrProtocol) {
			w.t.Fatalf("%v", c.Err)
		}
	}
}

// Stats is what the server has and has done.
type Stats struct {
	Entities, Asleep, Clients int
	// Paused counts the entities whose Tick keeps panicking.
	Paused int
	// PerWorker is the entities of each live worker, and Handovers how many they have sent each other.
	PerWorker []int
	Handovers int
	// Queued is the reliable bytes that clients are not yet known to have.
	Queued int
	// Runs counts the runs of entities' Tick methods.
	Runs uint64
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64
}

// Stats returns the server's counts.
func (w *World) Stats() Stats {
	s := Stats{Faults: map[string]uint64{}}
	all := map[wire.Node]worker.Stats{}
	count := func(faults map[string]uint64) {
		for reason, n := range faults {
			s.Faults[reason] += n
		}
	}
	for _, n := range w.sim.Workers {
		all[n.ID] = n.Worker.Stats()
	}
	for _, n := range w.sim.Workers {
		ws := all[n.ID]
		entities := worker.Population(n.ID, all)
		s.Entities += entities
		s.PerWorker = append(s.PerWorker, entities)
		s.Asleep += ws.Asleep
		s.Runs += ws.Runs
		s.Paused += ws.PausedCount
		count(ws.Faults)
	}
	for _, n := range w.sim.Gateways {
		gs := n.Gateway.Stats()
		s.Clients += gs.Clients
		s.Queued += gs.Queued
		count(gs.Faults)
	}
	s.Handovers = w.sim.Handovers()
	return s
}
