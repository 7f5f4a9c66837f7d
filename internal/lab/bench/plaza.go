package bench

import (
	"fmt"
	"runtime"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/bench/floor"
	"github.com/throng/throng/internal/lab/figure"
)

// Runner crosses the plaza for ever.
type Runner struct {
	throng.Entity
	Target throng.Vec3
}

func inPlaza(r *throng.Rand) throng.Vec3 {
	return throng.Vec3{X: r.Between(-100, 100), Z: r.Between(-100, 100)}
}

// Tick runs.
func (r *Runner) Tick(t *throng.Tick) {
	arrived := r.MoveTowards(r.Target, 5*t.Delta)
	if arrived {
		r.Target = inPlaza(r.Rand())
	}
}

// PlazaOptions sizes the plaza benchmark.
type PlazaOptions struct{ Players, Repeats int }

// PlazaResult is what it costs when everyone sees everyone, beside the floor in the same run.
type PlazaResult struct {
	CPUMillisPerTick float64 `json:"cpu_ms_per_tick"`
	NanosPerPair     float64 `json:"ns_per_pair"`
	KbitPerClient    float64 `json:"kbit_per_client"`
	MeanInView       float64 `json:"mean_in_view"`
	AllocsPerTick    float64 `json:"allocs_per_tick"`
	MaxErrorCm       float64 `json:"max_error_cm"`

	FloorNanosPerPair  float64 `json:"floor_ns_per_pair"`
	FloorKbitPerClient float64 `json:"floor_kbit_per_client"`
	CPUOverFloor       float64 `json:"cpu_over_floor"`
	BytesOverFloor     float64 `json:"bytes_over_floor"`
	Repeats            int     `json:"repeats"`
}

// Plaza runs Throng and the floor by turns, and gives the median times.
func Plaza(options PlazaOptions) (r PlazaResult, err error) {
	var least floor.Result
	var millis, nanos, floorNanos []float64
	for range figure.Repeats(time.Now(), options.Repeats) {
		runtime.GC()
		least, err = floor.Plaza(options.Players)
		if err != nil {
			return r, err
		}
		runtime.GC()
		r, err = plazaOnce(options.Players)
		if err != nil {
			return r, err
		}
		millis = append(millis, r.CPUMillisPerTick)
		nanos = append(nanos, r.NanosPerPair)
		floorNanos = append(floorNanos, least.NanosPerPair)
	}
	r.CPUMillisPerTick = figure.RoundedMedian(millis)
	r.NanosPerPair = figure.RoundedMedian(nanos)
	r.Repeats = len(nanos)
	r.FloorNanosPerPair = figure.RoundedMedian(floorNanos)
	r.FloorKbitPerClient = figure.Round(least.KbitPerClient)
	r.CPUOverFloor = figure.Round(r.NanosPerPair / r.FloorNanosPerPair)
	r.BytesOverFloor = figure.Round(r.KbitPerClient / r.FloorKbitPerClient)
	return r, nil
}

const (
	plazaRate   = 30
	plazaWarmUp = 2 * plazaRate
	plazaTicks  = 5 * plazaRate
	halfTick    = time.Second / plazaRate / 2
)

func plazaGame(spawned func(throng.ID)) *throng.Game {
	game := throng.NewGame("plaza")
	settings := game.Settings()
	settings.TickRate = plazaRate
	settings.MaxClients = 1_000_000
	interest := &settings.Interest
	interest.Range = 100
	interest.ExitMargin = 0
	interest.Linger = 0
	interest.MidDivisor = 1
	interest.FarDivisor = 1
	// There is no budget in this scene, of bytes or of anything else.
	settings.ClientBandwidth = 10_000
	throng.Register[Runner](game, throng.Kind{Axes: throng.X | throng.Z})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		at := inPlaza(w.Rand())
		runner := Runner{Target: inPlaza(w.Rand())}
		spawned(throng.SpawnFor(w, s.Client, at, runner))
	})
	return game
}

func plazaOnce(players int) (r PlazaResult, err error) {
	var s *scene
	game := plazaGame(func(id throng.ID) { s.track(id) })
	s, err = newScene(game)
	if err != nil {
		return r, err
	}
	s.start()
	for i := range players {
		link := usualLink()
		link.Delay = time.Duration(2+i%4)*halfTick - time.Millisecond
		if i < 2 {
			s.join(link)
		} else {
			s.joinDeaf(link)
		}
	}
	pairs := 0
	var m meter
	before := s.Gateway.Stats()
	for tick := range plazaWarmUp + plazaTicks {
		if tick == plazaWarmUp {
			m = meter{}
			pairs = 0
			before = s.Gateway.Stats()
		}
		m.measure(func() { s.fail(s.Step()) })
		pairs += s.Gateway.Stats().Held
		// Clients answer twice a tick, so that a round trip can be an odd number of ticks.
		s.observe()
		s.fail(s.Advance(halfTick))
		s.observe()
	}
	after := s.Gateway.Stats()
	// An entity's first update comes with its enter, and is not counted.
	sent := after.Updates - before.Updates
	if after.Clients != players || float64(sent) < 0.99*float64(pairs) {
		s.fail(fmt.Errorf("%d of %d clients were sent %d of %d updates", after.Clients, players, sent, pairs))
	}
	r = PlazaResult{
		CPUMillisPerTick: m.cpu.Seconds() * 1000 / plazaTicks,
		NanosPerPair:     float64(m.cpu) / float64(pairs),
		KbitPerClient:    kbit(after.Bytes-before.Bytes, float64(players)*plazaTicks/plazaRate),
		MeanInView:       figure.Round(float64(pairs) / float64(players) / plazaTicks),
		AllocsPerTick:    figure.Round(float64(m.allocs) / plazaTicks),
	}
	r.MaxErrorCm, err = s.verdict()
	return r, err
}
