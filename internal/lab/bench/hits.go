package bench

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
)

const (
	// The range lies over the corner of four cells.
	rangeRadius = 24
	quarries    = 12
	shotLength  = 60
)

// Quarry runs, and turns sharply about once a second.
type Quarry struct {
	throng.Entity
	Goal throng.Vec3
}

// Tick runs.
func (q *Quarry) Tick(t *throng.Tick) {
	arrived := q.MoveTowards(q.Goal, 6*t.Delta)
	if arrived {
		q.Goal = q.Position().Add(q.Rand().InDisc(9)).Limit(rangeRadius)
	}
}

// Marksman is the client's avatar.
type Marksman struct{ throng.Entity }

// Fire is a shot, with the number under which the benchmark has what the client drew.
type Fire struct {
	Number    int
	Direction throng.Vec3
}

// HitsOptions sizes the hits benchmark.
type HitsOptions struct{ Shots int }

// HitsResult is how far from where the client drew its targets the server tested them.
type HitsResult struct {
	Shots                int     `json:"shots"`
	P99ErrorCm           float64 `json:"p99_error_cm"`
	MaxErrorCm           float64 `json:"max_error_cm"`
	HitRate              float64 `json:"hit_rate"`
	UncompensatedHitRate float64 `json:"uncompensated_hit_rate"`
	// These say how many of the shots were of each hard sort.
	Throttled  int `json:"shots_after_a_gap"`
	AcrossSeam int `json:"shots_across_a_seam"`
}

// shooting is the shots of all the runs.
type shooting struct {
	HitsResult
	aimed  []aimed
	errors []float64
	hits   int
	// hitsWithoutRewind counts the shots that would have hit with no lag compensation.
	hitsWithoutRewind int
}

type aimed struct {
	target throng.ID
	drawn  throng.Vec3
}

// Hits shoots at drawn poses over links of every length.
func Hits(options HitsOptions) (HitsResult, error) {
	var all shooting
	rates := []int{30, 60}
	trips := []time.Duration{0, 100, 200, 300, 400, 500}
	shotsEach := (options.Shots-1)/(len(rates)*len(trips)) + 1
	for _, rate := range rates {
		for _, trip := range trips {
			link := sim.Link{Delay: trip * time.Millisecond / 2, Jitter: 20 * time.Millisecond, Loss: 0.05}
			if err := all.run(rate, link, shotsEach); err != nil {
				return all.HitsResult, fmt.Errorf("at %d Hz and %d ms: %w", rate, trip, err)
			}
		}
	}
	r := all.HitsResult
	r.Shots = len(all.aimed)
	if len(all.errors) != r.Shots || r.AcrossSeam == 0 || r.Throttled == 0 {
		return r, fmt.Errorf("of %d shots, %d were tested, %d across a seam and %d after a gap", r.Shots, len(all.errors), r.AcrossSeam, r.Throttled)
	}
	slices.Sort(all.errors)
	r.P99ErrorCm = centimetres(all.errors[r.Shots*99/100])
	r.MaxErrorCm = centimetres(all.errors[r.Shots-1])
	r.HitRate = float64(all.hits*1e5/r.Shots) / 1e5
	r.UncompensatedHitRate = figure.Round(float64(all.hitsWithoutRewind) / float64(r.Shots))
	return r, nil
}

func (all *shooting) game(rate int) *throng.Game {
	game := throng.NewGame("hits")
	s := game.Settings()
	s.TickRate = rate
	s.MaxRewind = 900 * time.Millisecond
	s.Observer.EngagedFullRateBudget = quarries / 2
	throng.Register[Quarry](game, throng.Kind{Character: true, Shape: geom.Sphere(0.3)})
	throng.Register[Marksman](game, throng.Kind{})
	throng.OnAction(game, all.judge)
	game.OnStart(func(w *throng.World) {
		for range quarries {
			throng.Spawn(w, w.Rand().InDisc(rangeRadius), Quarry{Goal: w.Rand().InDisc(rangeRadius)})
		}
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{X: -5, Y: 2, Z: -5}, Marksman{})
	})
	return game
}

func (all *shooting) judge(m *Marksman, t *throng.Tick, shot Fire) {
	want := all.aimed[shot.Number]
	ray := geom.Ray(m.Position(), shot.Direction, shotLength)
	isTarget := func(h throng.Hit) bool { return h.ID == want.target }
	if slices.ContainsFunc(t.Hits(ray), isTarget) {
		all.hits++
	}
	if slices.ContainsFunc(t.HitsWith(throng.Rewind{}, ray), isTarget) {
		all.hitsWithoutRewind++
	}
	if seen, found := t.Seen(want.target); found {
		all.errors = append(all.errors, seen.Position.Distance(want.drawn))
	}
}

func (all *shooting) run(rate int, link sim.Link, shots int) error {
	const frame = time.Second / 144
	s, err := newSceneWith(all.game(rate), sim.Config{Workers: 4, Ephemeral: true})
	if err != nil {
		return err
	}
	s.start()
	c := s.join(link)
	random := throng.Rand(link.Delay)
	gaps := map[throng.ID]int64{}
	last := map[throng.ID]int64{}
	c.OnMove = func(e *client.Entity) {
		_, tick := e.Latest()
		gaps[e.ID()] = tick - last[e.ID()]
		last[e.ID()] = tick
	}
	s.run(5 * rate)
	next := s.Tick()
	for shots > 0 && s.err == nil {
		s.fail(s.Advance(frame))
		s.observe()
		if s.Tick() < next {
			continue
		}
		targets := slices.DeleteFunc(slices.Collect(c.Entities()), (*client.Entity).Owned)
		target := targets[random.IntN(len(targets))]
		from := c.Avatar().Pose().Position
		drawn := target.Pose().Position
		way := drawn.Sub(from)
		s.fail(c.Act(Fire{Number: len(all.aimed), Direction: way}, geom.Ray(from, way, shotLength)))
		all.aimed = append(all.aimed, aimed{target: target.ID(), drawn: drawn})
		shots--
		next = s.Tick() + 2
		if gaps[target.ID()] > 1 {
			all.Throttled++
		}
		if s.See(wire.EntityID(target.ID())).Worker() != s.See(wire.EntityID(c.Avatar().ID())).Worker() {
			all.AcrossSeam++
		}
	}
	s.run(2 * rate)
	return s.err
}

func centimetres(metres float64) float64 { return math.Round(metres*1e6) / 1e4 }
