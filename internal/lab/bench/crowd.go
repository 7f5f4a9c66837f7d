package bench

import (
	"fmt"

	"github.com/throng/throng"
	"github.com/throng/throng/bench/floor"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/relevance"
)

// Walker goes between random points near its home.
type Walker struct {
	throng.Entity
	Home, Target throng.Vec3
	Speed        float64
	Plan         Plan
}

// Plan is how a Walker starts.
type Plan struct {
	Interval uint8
	Priority throng.Priority
	Asleep   bool
}

const (
	crowdRadius = 110
	roamRadius  = 5
	walkSpeed   = 1.4
)

// OnSpawn follows the plan.
func (w *Walker) OnSpawn(*throng.Tick) {
	w.SetUpdateInterval(int(w.Plan.Interval))
	w.SetPriority(w.Plan.Priority)
	w.Target = w.Home.Add(w.Rand().InDisc(roamRadius))
	if w.Plan.Asleep {
		_ = w.Sleep() // the walker is the server's, so it may sleep
	}
}

// Tick walks.
func (w *Walker) Tick(t *throng.Tick) {
	arrived := w.MoveTowards(w.Target, w.Speed*t.Delta)
	if arrived {
		w.Target = w.Home.Add(w.Rand().InDisc(roamRadius))
	}
}

func spawnWalker(w *throng.World, plan Plan) throng.ID {
	home := w.Rand().InDisc(crowdRadius)
	return throng.Spawn(w, home, Walker{Home: home, Speed: walkSpeed, Plan: plan})
}

func useCrowdTiers(interest *relevance.Interest) {
	interest.LowTiers = &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 1, MidDivisor: 30, FarDivisor: 120}
	interest.BackgroundTiers = &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 30}
}

// CrowdOptions sizes the crowd benchmark.
type CrowdOptions struct {
	Seconds              int
	DefaultTiers, Swarms bool
	// Configure changes the game's settings.
	Configure func(*throng.Game) error
}

// CrowdResult is what one client in a town costs in bandwidth.
type CrowdResult struct {
	KbitPerClient float64 `json:"kbit_per_client"`
	// FloorKbit is for the scene with the town's tiers and no swarms, whatever the options.
	FloorKbit        float64 `json:"floor_kbit_per_client"`
	UpdatesPerSecond float64 `json:"updates_per_second"`
	Held             int     `json:"held"`
	JoinKbytes       float64 `json:"join_kbytes,omitzero"`
	MaxErrorCm       float64 `json:"max_error_cm"`
}

// Crowd stands one client among 1,201 walkers.
func Crowd(options CrowdOptions) (r CrowdResult, err error) {
	const warmUp = 5
	var s *scene
	var swarms []throng.ID
	game := throng.NewGame("crowd")
	if !options.DefaultTiers {
		useCrowdTiers(&game.Settings().Interest)
	}
	throng.Register[Walker](game, throng.Kind{Axes: throng.X | throng.Z})
	throng.Register[Swarm](game, throng.Kind{Axes: throng.X | throng.Z, Priority: throng.Low, UpdateInterval: 6})
	throng.OnCall(game, (*Swarm).Settle)
	game.OnStart(func(w *throng.World) {
		for range 200 {
			s.track(spawnWalker(w, Plan{Interval: 6, Priority: throng.Low}))
		}
		for range 1000 {
			s.track(spawnWalker(w, Plan{Interval: 60, Priority: throng.Background}))
		}
		home := throng.Vec3{X: 40}
		s.track(throng.Spawn(w, home, Walker{Home: home, Speed: 5, Plan: Plan{Interval: 1}}))
		if options.Swarms {
			swarms = spawnSwarms(w)
		}
	})
	if err := options.Configure(game); err != nil {
		return r, err
	}
	s, err = newScene(game)
	if err != nil {
		return r, err
	}
	s.start()
	rate := game.Settings().TickRate
	c := s.join(usualLink())
	visible := len(s.tracked) + len(swarms)
	// Other settings may rightly leave some entities out.
	settings := game.Settings()
	if settings.Interest.Range < crowdRadius+roamRadius || len(settings.Observer.VisibilityBudgets) > 0 {
		visible = 0
	}
	for range warmUp * rate {
		s.run(1)
		if r.JoinKbytes == 0 && visible > 0 && c.Len() == visible {
			r.JoinKbytes = figure.Round(float64(s.Gateway.Stats().Bytes) / 1000)
		}
	}
	before := s.Gateway.Stats()
	s.run(options.Seconds * rate)
	after := s.Gateway.Stats()
	seconds := float64(options.Seconds)

	r.KbitPerClient = kbit(after.Bytes-before.Bytes, seconds)
	r.UpdatesPerSecond = figure.Round(float64(after.Updates-before.Updates) / seconds)
	r.Held = c.Len()
	if r.Held < visible {
		s.fail(fmt.Errorf("the client holds %d of %d entities", r.Held, visible))
	}
	s.checkSwarms(c, swarms)
	r.MaxErrorCm, err = s.verdict()
	if err != nil {
		return r, err
	}
	least, err := floor.Crowd()
	r.FloorKbit = figure.Round(least.KbitPerClient)
	return r, err
}
