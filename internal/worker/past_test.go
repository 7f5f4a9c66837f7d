package worker

import (
	"math"
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/settings"
)

// runnerInThePast returns a past at tick 100, and an entity that has gone along the x axis at a metre a tick, to 100.
func runnerInThePast() (*past, *Entity) {
	p := &past{clock: &clock.Clock{Settings: settings.Default()}, faults: faults.New(nil, nil, nil)}
	e := &Entity{kind: &Kind{}, id: 7, sampled: geom.Vec3{X: 100}}
	e.kind.Step = 1
	for tick := wire.Tick(1); tick <= 100; tick++ {
		p.clock.Tick = tick
		p.forget()
		p.record(e, &pose.Update{Tick: tick, Pose: pose.Pose{Position: [3]int32{int32(tick)}, Velocity: [3]int32{pose.VelocityScale}}})
	}
	return p, e
}

func TestThePastHasAnEntityWhereAClientSawIt(t *testing.T) {
	p, e := runnerInThePast()
	r := p.rewind(&stream.Frame{Compensated: true, View: pose.At(97) + pose.Fine/2})
	at, _, known := p.poseOf(e, &r, 100)
	if !known || math.Abs(at.X-97.5) > 0.01 || r.Clamped {
		t.Errorf("it is at %v (known: %v, clamped: %v), want 97.5", at.X, known, r.Clamped)
	}
	if travel := p.longestTravel(&r); travel < 2.5 {
		t.Errorf("a query would look only %v m around, and miss it", travel)
	}
}

func TestThePastGoesBackOnlyAsFarAsTheSettingsAllow(t *testing.T) {
	p, _ := runnerInThePast()
	for range 2 {
		if r := p.rewind(&stream.Frame{Compensated: true, View: pose.At(1)}); !r.Clamped || r.Lag != p.longestLag() {
			t.Errorf("the lag is %v (clamped: %v)", r.Lag, r.Clamped)
		}
	}
	if count := p.faults.Counts()["rewind clamped"]; count != 1 {
		t.Errorf("one input is counted %d times", count)
	}
}

func TestAnEntityCannotBeHitWhereItWasBeforeATeleport(t *testing.T) {
	p, e := runnerInThePast()
	p.clock.Tick++
	p.record(e, &pose.Update{Tick: 101, Pose: pose.Pose{Position: [3]int32{500}, Jumps: 1}})
	if _, _, known := p.poseOf(e, &Rewind{Lag: pose.At(3)}, 101); known {
		t.Error("it can be hit there")
	}
}
