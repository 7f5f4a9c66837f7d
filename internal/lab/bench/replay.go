package bench

import (
	"fmt"
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/lab/tracks"
	"github.com/throng/throng/internal/worker"
)

const (
	replayRate = 30
	// maxReplayHours refuses what is more likely a wrong frame rate than a recording.
	maxReplayHours = 6
)

// Follower follows a recorded track.
type Follower struct {
	throng.Entity
	track     tracks.Track `net:"local"`
	frame     float64      `net:"local"`
	frameRate float64      `net:"local"`
}

// Tick goes straight between samples, and despawns after the last.
func (f *Follower) Tick(t *throng.Tick) {
	const rounding = 1e-6
	f.frame += t.Delta * f.frameRate
	if f.frame > f.track[len(f.track)-1].Frame+rounding {
		f.Despawn()
		return
	}
	f.Move(f.track.At(f.frame).Sub(f.Position()))
}

// ReplayResult is what recorded movement costs in bandwidth.
type ReplayResult struct {
	Tracks             int     `json:"tracks"`
	BytesPerEntityTick float64 `json:"bytes_per_entity_tick"`
	KbitPerClient      float64 `json:"kbit_per_client"`
	MaxErrorCm         float64 `json:"max_error_cm"`
}

// TooLongError says that a recording would take too long to play.
type TooLongError struct{ Hours float64 }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the tracks last %.0f hours, and the limit is %d; check the frames and --frame-rate", e.Hours, maxReplayHours)
}

// Replay plays tracks, in the order in which they start, to one client that holds them all at full rate.
func Replay(all []tracks.Track, frameRate float64) (r ReplayResult, err error) {
	first := all[0][0].Frame
	last := math.Inf(-1)
	for _, track := range all {
		last = max(last, track[len(track)-1].Frame)
	}
	if hours := (last - first) / frameRate / 3600; hours > maxReplayHours {
		return r, &TooLongError{hours}
	}
	game := throng.NewGame("replay")
	settings := game.Settings()
	settings.TickRate = replayRate
	settings.ClientBandwidth = 100_000
	settings.Interest.MidDivisor = 1
	settings.Interest.FarDivisor = 1
	throng.Register[Follower](game, throng.Kind{Axes: throng.X | throng.Z, Range: throng.Everywhere})
	s, err := newScene(game)
	if err != nil {
		return r, err
	}
	s.start()
	c := s.join(usualLink())
	c.OnLeave = func(e *client.Entity) { delete(s.tracked, e.ID()) }
	s.run(replayRate / 2)

	waiting := all
	world := s.Worker.World().Context.(*throng.Tick)
	var ticks, entityTicks int
	for ; s.err == nil && (len(waiting) > 0 || s.Worker.Stats().Entities > 0); ticks++ {
		frame := first + float64(ticks)*frameRate/replayRate
		s.fail(s.Step(func(w *worker.Worker) {
			w.RunWorld(func() {
				for len(waiting) > 0 && waiting[0][0].Frame <= frame {
					track := waiting[0]
					waiting = waiting[1:]
					follower := Follower{track: track, frame: frame, frameRate: frameRate}
					s.track(throng.Spawn(world, track.At(frame), follower))
				}
			})
		}))
		s.observe()
		entityTicks += s.Worker.Stats().Entities
	}
	bytes := s.Gateway.Stats().Bytes
	s.run(replayRate)
	if c.Len() > 0 {
		s.fail(fmt.Errorf("the client still holds %d entities at the end", c.Len()))
	}
	r = ReplayResult{
		Tracks:             len(all),
		BytesPerEntityTick: figure.Round(float64(bytes) / float64(entityTicks)),
		KbitPerClient:      kbit(bytes, float64(ticks)/replayRate),
	}
	r.MaxErrorCm, err = s.verdict()
	return r, err
}
