package bench

import (
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
)

// Pacer keeps a steady speed: round a circle about Centre, or with no Radius, along X from it.
type Pacer struct {
	throng.Entity
	Centre               throng.Vec3
	Radius, Speed, Start float64
	Low                  bool
	Seconds              float64
}

// at returns the position and the heading after some seconds.
func (p *Pacer) at(seconds float64) (position, heading throng.Vec3) {
	if p.Radius == 0 {
		return p.Centre.Add(throng.Vec3{X: p.Speed * seconds}), throng.Vec3{X: 1}
	}
	sin, cos := math.Sincos(p.Start + p.Speed*seconds/p.Radius)
	return p.Centre.Add(throng.Vec3{X: cos, Z: sin}.Scale(p.Radius)), throng.Vec3{X: -sin, Z: cos}
}

// OnSpawn sets the priority.
func (p *Pacer) OnSpawn(*throng.Tick) {
	if p.Low {
		p.SetPriority(throng.Low)
	}
}

// Tick keeps pace.
func (p *Pacer) Tick(t *throng.Tick) {
	p.Seconds += t.Delta
	position, _ := p.at(p.Seconds)
	p.Move(position.Sub(p.Position()))
}

// SmoothOptions sizes the smoothness benchmark.
type SmoothOptions struct{ Seconds int }

// SmoothResult counts the frames, over all entities, in which an entity did not glide.
type SmoothResult struct {
	StalledFrames  int     `json:"stalled_frames"`
	JumpedFrames   int     `json:"jumped_frames"`
	BackwardFrames int     `json:"backward_frames"`
	Frames         int     `json:"frames"`
	RoughPercent   float64 `json:"rough_percent"`
	MaxErrorCm     float64 `json:"max_error_cm"`
}

// smoothPacers has four walkers at each of the divisors 1, 4, 12, 30 and 120, and a runner who enters the
// view and crosses every band.
func smoothPacers() []Pacer {
	pacers := []Pacer{{Centre: throng.Vec3{X: -150, Z: 5}, Speed: 5}}
	for band, distance := range []float64{15, 55, 100, 42, 90} {
		for i := range 4 {
			sin, cos := math.Sincos(float64(i) * math.Pi / 2)
			pacers = append(pacers, Pacer{
				Centre: throng.Vec3{X: cos, Z: sin}.Scale(distance),
				Radius: 10,
				Speed:  walkSpeed,
				Start:  float64(i + band),
				Low:    band > 2,
			})
		}
	}
	return pacers
}

// Smooth draws steady walkers at 144 frames a second over a bad link, and judges every step from the
// frame in which each enters.
func Smooth(options SmoothOptions) (r SmoothResult, err error) {
	const frameRate = 144
	var s *scene
	var born int64
	pacers := map[throng.ID]*Pacer{}
	game := throng.NewGame("smooth")
	useCrowdTiers(&game.Settings().Interest)
	throng.Register[Pacer](game, throng.Kind{Axes: throng.X | throng.Z})
	game.OnStart(func(w *throng.World) {
		born = w.TickNumber()
		for _, p := range smoothPacers() {
			position, _ := p.at(0)
			id := throng.Spawn(w, position, p)
			pacers[id] = &p
			s.track(id)
		}
	})
	s, err = newScene(game)
	if err != nil {
		return r, err
	}
	s.run(60)
	c := s.join(sim.Link{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
	last := map[*client.Entity]throng.Vec3{}
	for range options.Seconds * frameRate {
		s.fail(s.Advance(time.Second / frameRate))
		s.observe()
		for e := range c.Entities() {
			drawn := e.Pose().Position
			p := pacers[e.ID()]
			if before, seen := last[e]; seen {
				_, heading := p.at((e.DrawnTick() - float64(born)) / float64(c.TickRate()))
				r.judge(drawn.Sub(before), heading, p.Speed/frameRate)
			}
			last[e] = drawn
		}
	}
	if len(last) < len(pacers)-1 {
		s.fail(fmt.Errorf("only %d of %d entities were drawn", len(last), len(pacers)))
	}
	r.RoughPercent = figure.Round(100 * float64(r.StalledFrames+r.JumpedFrames) / float64(r.Frames))
	r.MaxErrorCm, err = s.verdict()
	return r, err
}

func (r *SmoothResult) judge(step, heading throng.Vec3, trueStep float64) {
	r.Frames++
	switch {
	case step.Dot(heading) < 0:
		r.BackwardFrames++
	case step.Length() < trueStep/4:
		r.StalledFrames++
	case step.Length() > trueStep*2:
		r.JumpedFrames++
	}
}
