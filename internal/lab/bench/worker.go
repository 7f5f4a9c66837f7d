package bench

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
)

// WorkerOptions sizes the worker benchmark.
type WorkerOptions struct{ Sleepers, Repeats int }

// WorkerCase is one population's cost.
type WorkerCase struct {
	Name          string  `json:"name"`
	MillisPerTick float64 `json:"ms_per_tick"`
}

// WorkerResult is what entities cost to run, beside a bare loop in the same run.
type WorkerResult struct {
	Cases              []WorkerCase `json:"cases"`
	NanosPerUpdate     float64      `json:"ns_per_update"`
	BareNanosPerUpdate float64      `json:"bare_ns_per_update"`
	OverBareLoop       float64      `json:"over_bare_loop"`
	MillionAsleepRatio float64      `json:"million_asleep_ratio"`
	BytesPerEntity     float64      `json:"bytes_per_entity"`
	AllocsPerTick      float64      `json:"allocs_per_tick"`
	CheckpointOverhead float64      `json:"checkpoint_overhead"`
}

type group struct {
	count int
	plan  Plan
}

// population is one case: a world whose worker is timed alone, for a batch of ticks at a time. After each
// batch its gateway gets all that the worker encoded, and its client is checked.
type population struct {
	name   string
	groups []group
	batch  int
	saved  bool
	meter  meter // of its worker alone

	*scene
	bytesPerEntity float64
	millis         []float64
}

const firstCase = 1650

// Worker times six populations and the bare loop by turns, and gives the medians.
func Worker(options WorkerOptions) (r WorkerResult, err error) {
	start := time.Now()
	busy := group{count: 150, plan: Plan{Interval: 6}}
	asleep := Plan{Interval: 60, Asleep: true}
	cases := []*population{
		{name: "1650 at interval 1", groups: []group{{count: firstCase, plan: Plan{Interval: 1}}}, batch: 120},
		{name: "150 at 6, 1500 at 60", groups: []group{busy, {count: 1500, plan: Plan{Interval: 60}}}, batch: 600},
		{name: "150 at 6, 1500 asleep", groups: []group{busy, {count: 1500, plan: asleep}}, batch: 600},
		{name: fmt.Sprintf("150 at 6, %d asleep", options.Sleepers), groups: []group{busy, {count: options.Sleepers, plan: asleep}}, batch: 600},
		{name: fmt.Sprintf("%d at 60", options.Sleepers/10), groups: []group{{count: options.Sleepers / 10, plan: Plan{Interval: 60}}}, batch: 120},
		{name: "the same, with checkpoints", groups: []group{{count: options.Sleepers / 10, plan: Plan{Interval: 60}}}, batch: 120, saved: true},
	}
	for _, p := range cases {
		if err := p.populate(); err != nil {
			return r, err
		}
	}
	var allocs, ticks float64
	var bare []float64
	loop := newBareLoop()
	runtime.GC()
	for range figure.Repeats(start, options.Repeats) {
		var m meter
		m.measure(func() { loop.run(cases[0].batch) })
		bare = append(bare, float64(m.cpu)/float64(firstCase*cases[0].batch))
		// The third and the fourth cases are short, and are compared with each other, so they take many turns.
		for _, i := range []int{0, 1, 2, 3, 2, 3, 2, 3, 2, 3, 2, 3, 4, 5} {
			p := cases[i]
			m := p.runBatch()
			p.millis = append(p.millis, m.cpu.Seconds()*1000/float64(p.batch))
			if !p.saved {
				allocs += float64(m.allocs)
				ticks += float64(p.batch)
			}
		}
		// The checks come after all the timing, so that their garbage is not collected during it.
		for _, p := range cases {
			p.checkClient()
		}
		runtime.GC()
	}
	for _, p := range cases {
		if _, err := p.verdict(); err != nil {
			return r, fmt.Errorf("%s: %w", p.name, err)
		}
		r.Cases = append(r.Cases, WorkerCase{Name: p.name, MillisPerTick: figure.RoundedMedian(p.millis)})
	}
	r.NanosPerUpdate = figure.Round(figure.Median(cases[0].millis) * 1e6 / firstCase)
	r.BareNanosPerUpdate = figure.RoundedMedian(bare)
	r.OverBareLoop = figure.Round(r.NanosPerUpdate / r.BareNanosPerUpdate)
	r.MillionAsleepRatio = figure.Ratio(cases[3].millis, cases[2].millis)
	r.CheckpointOverhead = figure.Ratio(cases[5].millis, cases[4].millis)
	r.BytesPerEntity = figure.Round(cases[4].bytesPerEntity)
	r.AllocsPerTick = figure.Round(allocs / ticks)
	return r, nil
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func (p *population) populate() (err error) {
	total := 0
	for _, g := range p.groups {
		total += g.count
	}
	game := throng.NewGame("worker")
	game.Settings().ClientTimeout = 2 * time.Minute
	// The gateway watches them all, and its client holds the few hundred that are nearest.
	interest := &game.Settings().Interest
	interest.ExitMargin = 0
	interest.MidDivisor = 1
	interest.FarDivisor = 1
	seenFrom := crowdRadius * math.Sqrt(min(1, 300/float64(total)))
	throng.Register[Walker](game, throng.Kind{Axes: throng.X | throng.Z, Range: seenFrom})
	game.OnStart(func(w *throng.World) {
		for _, g := range p.groups {
			for range g.count {
				spawnWalker(w, g.plan)
			}
		}
	})
	before := heap()
	measure := func(_ *sim.Node, step func()) { p.meter.time(step) }
	p.scene, err = newSceneWith(game, sim.Config{Ephemeral: !p.saved, Measure: measure})
	if err != nil {
		return err
	}
	p.start()
	p.bytesPerEntity = (heap() - before) / float64(total)
	p.join(sim.Link{})
	p.run(30)
	p.runBatch()
	p.checkClient()
	if known := p.Gateway.Stats().Entities; known != total {
		p.fail(fmt.Errorf("the gateway watches %d of %d entities", known, total))
	}
	return p.err
}

func (p *population) runBatch() (m meter) {
	p.Gateways[0].Waiting = true
	p.meter = meter{}
	m.measure(func() {
		for range p.batch {
			p.fail(p.Step())
		}
	})
	p.Gateways[0].Waiting = false
	m.cpu = p.meter.cpu
	return m
}

// checkClient lets the client catch up. Its link has no delay, so it must then have the present.
func (p *population) checkClient() {
	p.run(8)
	for e := range p.clients[0].Entities() {
		pose, _ := e.Latest()
		p.compare(pose.Position, p.Worker.Find(wire.EntityID(e.ID())).Position())
	}
}
