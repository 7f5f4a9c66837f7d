package bench

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
)

// OperationCost is what one thing that game code does costs its worker.
type OperationCost struct {
	Name  string  `json:"name"`
	Nanos float64 `json:"ns"`
	// OverEmptyTick is that over the cost of a Tick that does nothing, in the same run.
	OverEmptyTick float64 `json:"over_empty_tick"`
}

// OperationsResult has the cost of each operation, with the Tick that does it.
type OperationsResult struct {
	Operations []OperationCost `json:"operations"`
}

// Actor does one operation on each tick.
type Actor struct {
	throng.Entity
	Count     int                      `net:"all"`
	Bag       []Slot                   `net:"all"`
	Recipes   throng.Map[int32, int32] `net:"all"`
	Neighbour throng.ID
}

// Spark despawns at once.
type Spark struct{ throng.Entity }

// OnSpawn ends the spark.
func (s *Spark) OnSpawn(*throng.Tick) { s.Despawn() }

// Poke is a call, and Shake a transaction.
type (
	Poke  struct{}
	Shake struct{ With throng.ID }
)

type operation struct {
	name        string
	slots, keys int
	// do reports whether the operation has worked.
	do func(a *Actor, t *throng.Tick) bool
}

// actorsAcross is the side of the square that the actors stand in, a metre apart.
const actorsAcross = 20

func countOf(a *Actor) *int { return &a.Count }

var operations = []operation{
	{name: "A Tick that does nothing", do: func(*Actor, *throng.Tick) bool { return true }},
	{name: "Moving", do: func(a *Actor, t *throng.Tick) bool {
		a.Move(throng.Vec3{X: float64(t.TickNumber()%2*2-1) / 10})
		return true
	}},
	{name: "Changing a number", do: func(a *Actor, _ *throng.Tick) bool {
		a.Count++
		return true
	}},
	{name: "Having a slice of 1,000 slots", slots: 1000, do: func(*Actor, *throng.Tick) bool { return true }},
	{name: "Changing one of those slots", slots: 1000, do: func(a *Actor, _ *throng.Tick) bool {
		a.Bag[a.Rand().IntN(len(a.Bag))].Count++
		return true
	}},
	{name: "Having a Map of 1,000 keys", keys: 1000, do: func(*Actor, *throng.Tick) bool { return true }},
	{name: "Changing one of those keys", keys: 1000, do: func(a *Actor, t *throng.Tick) bool {
		a.Recipes.Set(int32(a.Rand().IntN(a.Recipes.Len())), int32(t.TickNumber()))
		return true
	}},
	{name: "Find, and Read of a number", keys: 1000, do: func(a *Actor, t *throng.Tick) bool {
		view, found := throng.Find[Actor](t, a.Neighbour)
		return found && throng.Read(view, countOf) == 0
	}},
	{name: "Find, and State with 1,000 keys", keys: 1000, do: func(a *Actor, t *throng.Tick) bool {
		view, found := throng.Find[Actor](t, a.Neighbour)
		return found && view.State().Recipes.Len() > 0
	}},
	{name: "Near that finds about 20", do: func(a *Actor, t *throng.Tick) (found bool) {
		for range throng.Near[Actor](t, a.Position(), 2.5) {
			found = true
		}
		return found
	}},
	{name: "Nearest 4", do: func(a *Actor, t *throng.Tick) (found bool) {
		for range throng.Nearest[Actor](t, a.Position(), 100, 4) {
			found = true
		}
		return found
	}},
	{name: "A ray of 4 m", do: func(a *Actor, t *throng.Tick) bool {
		_, met := t.Hit(geom.Ray(a.Position(), throng.Vec3{X: actorsAcross/2 + 0.5 - a.Position().X}, 4))
		return met
	}},
	{name: "Emitting an event", do: func(a *Actor, _ *throng.Tick) bool { return a.Emit(Remark{}) == nil }},
	{name: "Setting a timer, and its handler", do: func(a *Actor, _ *throng.Tick) bool { return a.After(0, Poke{}) != 0 }},
	{name: "A call, and its handler", do: func(a *Actor, t *throng.Tick) bool { return t.Call(a.Neighbour, Poke{}) == nil }},
	{name: "A transaction of two, and saving it", do: func(a *Actor, t *throng.Tick) bool {
		return t.Transact(Shake{With: a.Neighbour}, a.ID(), a.Neighbour) == nil
	}},
	{name: "Spawning and despawning", do: func(a *Actor, t *throng.Tick) bool { return throng.Spawn(t, a.Position(), Spark{}) != 0 }},
}

// operationScene is one worker with checkpoints, whose actors a gateway watches.
type operationScene struct {
	*scene
	meter meter
}

func newOperationScene(op operation) (*operationScene, error) {
	s := &operationScene{}
	game := throng.NewGame("operations")
	throng.Register[Actor](game, throng.Kind{Range: 1, Shape: geom.Sphere(0.4)})
	throng.Register[Spark](game, throng.Kind{Range: 1})
	throng.RegisterEvent[Remark](game)
	throng.OnCall(game, func(*Actor, *throng.Tick, Poke) {})
	throng.OnTransaction(game, func(t *throng.Transaction, m Shake) error {
		_, err := throng.Member[Actor](t, m.With)
		return err
	})
	started := false
	throng.OnTick(game, func(a *Actor, t *throng.Tick) {
		if started && a.Neighbour != 0 && !op.do(a, t) {
			s.fail(errors.New("it has not worked"))
		}
	})
	game.OnStart(func(w *throng.World) {
		a := Actor{Bag: make([]Slot, op.slots)}
		for key := range int32(op.keys) {
			a.Recipes.Set(key, key)
		}
		for n := range actorsAcross * actorsAcross {
			a.Neighbour = throng.Spawn(w, throng.Vec3{X: float64(n%actorsAcross + 1), Z: float64(n/actorsAcross + 5)}, a)
		}
	})
	var err error
	if s.scene, err = newSceneWith(game, sim.Config{Measure: func(_ *sim.Node, step func()) { s.meter.processor(step) }}); err != nil {
		return nil, err
	}
	s.start()
	s.joinDeaf(sim.Link{})
	s.run(s.Settings.TickRate + 10)
	started = true
	s.run(10)
	return s, s.err
}

// turn returns the worker's time for a second, which has one checkpoint.
func (s *operationScene) turn() time.Duration {
	s.meter = meter{}
	s.run(s.Settings.TickRate)
	return s.meter.cpu
}

// Operations times each operation by turns with a Tick that does nothing, and gives the medians.
func Operations(repeats int) (r OperationsResult, _ error) {
	empty, err := newOperationScene(operations[0])
	if err != nil {
		return r, err
	}
	for _, op := range operations {
		s, err := newOperationScene(op)
		if err != nil {
			return r, fmt.Errorf("%s: %w", op.name, err)
		}
		var costs, baselines []float64
		runtime.GC()
		runs := float64(actorsAcross * actorsAcross * s.Settings.TickRate)
		for range repeats {
			baselines = append(baselines, float64(empty.turn())/runs)
			costs = append(costs, float64(s.turn())/runs)
		}
		if s.err != nil {
			return r, fmt.Errorf("%s: %w", op.name, s.err)
		}
		r.Operations = append(r.Operations, OperationCost{Name: op.name, Nanos: figure.RoundedMedian(costs), OverEmptyTick: figure.Ratio(costs, baselines)})
	}
	return r, empty.err
}
