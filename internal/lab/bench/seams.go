package bench

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
)

// SeamsOptions sizes the seams benchmark.
type SeamsOptions struct{ Walkers, Repeats int }

// SeamsCase is one number of workers.
type SeamsCase struct {
	Workers       int     `json:"workers"`
	MillisPerTick float64 `json:"ms_per_tick"`
	BusiestShare  float64 `json:"busiest_share"`
	Ghosts        int     `json:"ghosts"`
}

// SeamsResult is the price of the seams.
type SeamsResult struct {
	Cases []SeamsCase `json:"cases"`
	// The counts are over all cases, from their start.
	Handovers     int `json:"handovers"`
	Lost          int `json:"lost"`
	Doubled       int `json:"doubled"`
	ClientHitches int `json:"client_hitches"`

	CPU16Over1     float64 `json:"cpu_16_over_1"`
	BusiestShare16 float64 `json:"busiest_share_16"`
}

const (
	seamsSide     = 1024
	seamsInterval = 6
	seamsBatch    = 60
)

// seamsRun is the scene on some number of workers.
type seamsRun struct {
	*scene
	result  *SeamsResult
	walkers []throng.ID
	began   time.Time
	meters  map[wire.Node]*meter

	millis, shares []float64
}

// Seams runs one world on 1, 2, 4 and 16 workers by turns, with checkpoints, and gives the medians.
func Seams(options SeamsOptions) (r SeamsResult, err error) {
	start := time.Now()
	var cases []*seamsRun
	for _, workers := range []int{1, 2, 4, 16} {
		s := &seamsRun{result: &r, meters: map[wire.Node]*meter{}}
		if err := s.populate(options.Walkers, workers); err != nil {
			return r, err
		}
		cases = append(cases, s)
	}
	for range figure.Repeats(start, options.Repeats) {
		// The two cases that are compared run back to back.
		for _, i := range []int{0, 3, 1, 2} {
			cases[i].timeBatch()
		}
	}
	for _, s := range cases {
		if _, err := s.verdict(); err != nil {
			return r, err
		}
		c := SeamsCase{
			Workers:       len(s.Workers),
			MillisPerTick: figure.RoundedMedian(s.millis),
			BusiestShare:  figure.RoundedMedian(s.shares),
		}
		for _, n := range s.Workers {
			c.Ghosts += n.Worker.Stats().Ghosts
		}
		r.Cases = append(r.Cases, c)
		r.Handovers += s.Handovers()
	}
	r.CPU16Over1 = figure.Ratio(cases[3].millis, cases[0].millis)
	r.BusiestShare16 = r.Cases[3].BusiestShare
	return r, nil
}

func (s *seamsRun) populate(walkers, workers int) (err error) {
	clients := walkers / 200
	across := int(math.Ceil(math.Sqrt(float64(clients))))
	joined := 0
	game := throng.NewGame("seams")
	game.Settings().GhostBand = 16
	throng.Register[Walker](game, throng.Kind{Axes: throng.X | throng.Z})
	game.OnStart(func(w *throng.World) {
		for range walkers {
			home := throng.Vec3{X: w.Rand().Between(0, seamsSide), Z: w.Rand().Between(0, seamsSide)}
			id := throng.Spawn(w, home, Walker{Home: home, Speed: walkSpeed, Plan: Plan{Interval: seamsInterval}})
			s.walkers = append(s.walkers, id)
		}
	})
	game.OnJoin(func(w *throng.World, session throng.Session) {
		// Clients go round the grid by a step that is prime to it, so that the first few clients, which decode, are far apart.
		n := (joined*37 + across*across/2 + across/2) % (across * across)
		joined++
		onGrid := throng.Vec3{X: float64(n%across) + 0.5, Z: float64(n/across) + 0.5}
		s.fail(w.SetFocus(session.Client, throng.Overworld, onGrid.Scale(seamsSide/float64(across))))
	})
	measure := func(n *sim.Node, step func()) {
		if s.meters[n.ID] == nil {
			s.meters[n.ID] = &meter{}
		}
		s.meters[n.ID].time(step)
	}
	s.scene, err = newSceneWith(game, sim.Config{Workers: workers, Measure: measure})
	if err != nil {
		return err
	}
	s.start()
	// Clients are in place before the cells are shared out, and see that happen.
	for i := range clients {
		link := sim.Link{Delay: 25 * time.Millisecond}
		if i < 4 {
			s.watchForHitches(s.join(link))
		} else {
			s.joinDeaf(link)
		}
	}
	s.began = s.Now()
	s.play(90)
	return s.err
}

// watchForHitches counts each entity that leaves and comes straight back, and each gap longer than the rules allow.
// The link loses nothing, so any hitch is a seam's doing.
func (s *seamsRun) watchForHitches(c *client.Client) {
	last := map[throng.ID]int64{}
	c.OnMove = func(e *client.Entity) {
		pose, tick := e.Latest()
		if before, seen := last[e.ID()]; seen && tick-before > 12 && s.Now().Sub(s.began) > time.Second {
			s.result.ClientHitches++
		}
		last[e.ID()] = tick
		if truth := s.See(wire.EntityID(e.ID())); truth != nil && truth.PoseTick() == wire.Tick(tick) {
			s.compare(pose.Position, truth.Position())
		}
	}
	leftAt := map[throng.ID]int64{}
	c.OnLeave = func(e *client.Entity) {
		leftAt[e.ID()] = c.Tick()
		delete(last, e.ID())
	}
	c.OnEnter = func(e *client.Entity) {
		// Walking back in from beyond the exit margin would take over ten seconds.
		if left, was := leftAt[e.ID()]; was && c.Tick()-left < 600 {
			s.result.ClientHitches++
		}
	}
}

func (s *seamsRun) play(ticks int) {
	s.run(ticks)
	holders := map[wire.EntityID]int{}
	for _, n := range s.Workers {
		for e := range n.Worker.Entities() {
			holders[e.ID()]++
		}
	}
	for _, id := range s.walkers {
		if n := holders[wire.EntityID(id)]; n > 1 {
			s.result.Doubled++
		} else if n == 0 && s.See(wire.EntityID(id)) == nil {
			s.result.Lost++
		}
	}
	if clients := s.Gateway.Stats().Clients; clients != len(s.clients)+len(s.deaf) {
		s.fail(fmt.Errorf("only %d clients are left", clients))
	}
}

func (s *seamsRun) timeBatch() {
	runtime.GC()
	clear(s.meters)
	s.play(seamsBatch)
	var total, busiest time.Duration
	for _, m := range s.meters {
		total += m.cpu
		busiest = max(busiest, m.cpu)
	}
	s.millis = append(s.millis, total.Seconds()*1000/seamsBatch)
	s.shares = append(s.shares, float64(busiest)/float64(total))
}
