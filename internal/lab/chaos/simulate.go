// Package chaos is the fault simulator. It runs the real workers, gateways, store and clients on one seed,
// through crashes, stalls, slow ticks, partitions, failing writes and a bad network, often in the middle of a deploy, and checks what must never go wrong.
package chaos

import (
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker"
)

// The invariants, as violations name them.
const (
	Convergence = "convergence"
	Order       = "order"
	Secrecy     = "secrecy"
	Authority   = "one authority"
	Once        = "once"
	Durability  = "durability"
	Bounds      = "bounds"
	WholeRuns   = "whole runs"
	Causes      = "causes"
	OneWorld    = "one world"
	Gold        = "gold"
	Together    = "riding together"
	Builds      = "builds"
	// Engine is an error, a panic or a refusal where none should be.
	Engine = "engine"
)

// Violation is the first breach of one invariant in one run.
type Violation struct {
	Seed              uint64
	Tick              int64
	Invariant, Detail string
}

// Result sums up some runs.
type Result struct {
	Runs       int `json:"runs"`
	Violations int `json:"violations"`
	Handovers  int `json:"handovers"`
	Crashes    int `json:"crashes"`
	Trades     int `json:"trades"`
	Hits       int `json:"hits"`
	Rides      int `json:"rides"`
	// Surveys are wide queries. Panics are on purpose. Panics and Postponed leave out the runs on workers that were lost.
	Panics    int `json:"panics"`
	Surveys   int `json:"surveys"`
	Postponed int `json:"postponed"`
	// OutsideCalls counts the calls from outside that were answered.
	OutsideCalls int `json:"outside_calls"`
	// Deploys counts the changes of build, and Wishes the commands that only the newer build has.
	Deploys int `json:"deploys"`
	Wishes  int `json:"wishes"`
	// Digest covers every packet that any client was sent, and every trade.
	Digest string `json:"digest"`
}

// Sabotage breaks the product on purpose, to show that the checks can fail.
type Sabotage struct {
	Game    func(*worker.Definition)
	Records func(from, to *sim.Node, records []byte) []byte
	Request func(*store.Request)
}

// Run runs one simulation for each of some consecutive seeds, on all cores.
func Run(first uint64, runs int, sabotage Sabotage) (r Result, violations []Violation) {
	outcomes := make([]outcome, runs)
	var next atomic.Int64
	var cores sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		cores.Go(func() {
			for {
				i := next.Add(1) - 1
				if i >= int64(runs) {
					return
				}
				outcomes[i] = runOne(first+uint64(i), sabotage)
			}
		})
	}
	cores.Wait()
	digest := fnv.New64a()
	for _, o := range outcomes {
		r.Hits += o.hits
		r.Rides += o.rides
		r.OutsideCalls += o.outsideCalls
		r.Handovers += o.handovers
		r.Crashes += o.crashes
		r.Trades += o.trades
		violations = append(violations, o.violations...)
		r.Deploys += o.deploys
		r.Wishes += o.wishes
		r.Panics += o.panics
		r.Surveys += o.surveys
		r.Postponed += o.postponed
		_, _ = digest.Write(o.digest.Sum(nil))
	}
	r.Runs = runs
	r.Violations = len(violations)
	r.Digest = fmt.Sprintf("%016x", digest.Sum64())
	return r, violations
}

type outcome struct {
	handovers, crashes, trades, hits int
	rides, outsideCalls              int
	panics, surveys, postponed       int
	deploys, wishes                  int
	violations                       []Violation
	digest                           hash.Hash64
}

const (
	tickRate = 20
	// A run is stormy, then calm while the game goes on, and then still.
	stormTicks = 20 * tickRate
	calmTicks  = 12 * tickRate
	stillTicks = 10 * tickRate
	// A worker whose drain runs out of patience leaves entities and transactions to be restored, so the stillness
	// is counted from when the last node has left. That may make a run longer by up to overtimeTicks.
	overtimeTicks = 30 * tickRate
)

// run is one simulation.
type run struct {
	rules *ability.Rules
	outcome
	seed      uint64
	random    *rand.Rand
	sabotage  Sabotage
	game      *worker.Definition
	config    sim.Config
	world     *sim.World
	tick      int64
	crashedAt int64
	// drainingAt is the last tick on which some node was draining.
	drainingAt int64

	weather
	deployment
	ledger
	players []*player
}

func runOne(seed uint64, sabotage Sabotage) (o outcome) {
	r := &run{
		seed:      seed,
		random:    rand.New(rand.NewPCG(seed, 0)),
		sabotage:  sabotage,
		ledger:    newLedger(),
		weather:   newWeather(),
		crashedAt: -1 << 30,
	}
	r.digest = fnv.New64a()
	defer func() {
		if cause := recover(); cause != nil {
			r.violate(Engine, "%v\n%s", cause, debug.Stack())
		}
		o = r.outcome
	}()
	r.config = sim.Config{
		Seed:     seed,
		Workers:  2 + r.random.IntN(4),
		Gateways: 1 + r.random.IntN(2),
		Churn:    r.random.IntN(12) == 0,
		Database: &store.Memory{},
		Faults:   r,
		Checks:   true,
		Report:   r.report,
	}
	r.makeBuilds()
	for _, account := range []string{"ada", "bob", "cyd", ""} {
		r.players = append(r.players, &player{run: r, account: account})
	}
	r.boot()
	for ; !r.over(); r.tick++ {
		r.changeWeather()
		r.deploy()
		r.step()
		for _, p := range r.players {
			p.play()
		}
		r.checkTick()
	}
	r.checkEnd()
	r.world.Stop()
	for range 5 * tickRate {
		r.step()
	}
	if !r.world.Stopped() || !r.world.Saved() {
		r.violate(Bounds, "a worker still has calls, transactions or changes waiting, long after it was stopped")
	}
	r.collectCounts()
	return r.outcome
}

func (r *run) makeBuilds() {
	build := func(add func(*throng.Game) func(*throng.World)) *worker.Definition {
		game := worker.DefinitionOf(r.newGame(add))
		if r.sabotage.Game != nil {
			r.sabotage.Game(game)
		}
		return game
	}
	// With churn, no worker can be drained.
	if !r.config.Churn {
		r.rollout = rolloutOf(r.seed)
	}
	if r.rollout == oneBuild {
		r.game = build(func(*throng.Game) func(*throng.World) { return func(*throng.World) {} })
		return
	}
	r.old = build(func(game *throng.Game) func(*throng.World) { return r.addOld(game, r.rollout == backAndForth) })
	r.patch = build(r.addPatch)
	r.game = r.old
}

func (r *run) stormy() bool { return r.tick < stormTicks }

func (r *run) still() bool { return r.tick >= stormTicks+calmTicks }

// over reports whether the time has come for the last checks.
func (r *run) over() bool {
	const end = stormTicks + calmTicks + stillTicks
	return r.tick >= min(max(end, r.drainingAt+stillTicks), end+overtimeTicks)
}

func (r *run) draining() bool {
	return slices.ContainsFunc(slices.Concat(r.world.Workers, r.world.Gateways), (*sim.Node).Draining)
}

func (r *run) boot() {
	world, err := sim.New(r.game, r.config)
	if err != nil {
		panic(err)
	}
	r.world = world
}

// collectCounts adds the world's counts to the outcome, before the world ends.
func (r *run) collectCounts() {
	r.handovers += r.world.Handovers()
	r.crashes += r.world.Crashes
	for _, n := range r.world.Workers {
		stats := n.Worker.Stats()
		r.panics += int(stats.Faults["panic"])
		r.postponed += int(stats.Postponed)
	}
}

// crashAll is the loss of the whole process, and its start again from the store.
func (r *run) crashAll() {
	r.collectCounts()
	r.crashes++
	r.crashedAt = r.tick
	r.weather = newWeather()
	r.config.Start = r.world.Now().Add(time.Second)
	for _, p := range r.players {
		p.client = nil
	}
	r.boot()
}

func (r *run) step() {
	if err := r.world.Step(); err != nil {
		panic(err)
	}
	r.lastCrash()
	if r.draining() {
		r.drainingAt = r.tick
	}
}

// lastCrash notes any new crash, and returns the tick of the latest crash, which may have undone things.
// Within a step, a handler can be the first to see what a crash has done.
func (r *run) lastCrash() int64 {
	if r.world.Crashes != r.seenCrashes {
		r.seenCrashes = r.world.Crashes
		r.crashedAt = r.tick
	}
	return r.crashedAt
}

func (r *run) violate(invariant, format string, args ...any) {
	for _, v := range r.violations {
		if v.Invariant == invariant {
			return
		}
	}
	r.violations = append(r.violations, Violation{Seed: r.seed, Tick: r.tick, Invariant: invariant, Detail: fmt.Sprintf(format, args...)})
}
