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
	"github.com/throng/throng/internal/worker/quadtree"
	"github.com/throng/throng/settings"
)

// runnerInThePast returns a past at tick 100, and an entity that has gone along the x axis at a quarter of a metre a tick, to 25.
func runnerInThePast() (*past, *Entity) {
	p := &past{clock: &clock.Clock{Settings: settings.Default()}, faults: faults.New(nil, nil, nil)}
	p.setUp(1)
	e := &Entity{kind: &Kind{}, id: 7, sampled: geom.Vec3{X: 25}}
	e.kind.Step = 0.25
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
	if !known || math.Abs(at.X-97.5/4) > 0.0025 || r.Clamped {
		t.Errorf("it is at %v (known: %v, clamped: %v), want 24.375", at.X, known, r.Clamped)
	}
	if travel := p.longestTravel(e.kind, &r); travel < 2.5/4 {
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

func TestAShotLooksOnlyAtTheLeapsThatPassedNearIt(t *testing.T) {
	for _, c := range []struct {
		name    string
		to      pose.Pose
		shotAt  float64
		outlier bool
	}{
		{name: "a far teleport", to: pose.Pose{Position: [3]int32{20_000}, Jumps: 1}, shotAt: 25},
		{name: "a hop near the shot", to: pose.Pose{Position: [3]int32{104}, Jumps: 1}, shotAt: 25, outlier: true},
		{name: "a hop elsewhere in its cell", to: pose.Pose{Position: [3]int32{104}, Jumps: 1}, shotAt: 40},
		{name: "a long move through the shot", to: pose.Pose{Position: [3]int32{20_000}}, shotAt: 4500, outlier: true},
		{name: "a long move away from it", to: pose.Pose{Position: [3]int32{20_000}}, shotAt: 10},
	} {
		p, e := runnerInThePast()
		p.clock.Tick++
		p.record(e, &pose.Update{Tick: 101, Pose: c.to})
		r := &Rewind{Lag: pose.At(4)}
		lane := quadtree.NewLane(geom.Vec3{X: c.shotAt}, geom.Vec3{X: c.shotAt, Z: 5}, 1)
		if ids := p.appendOutliers(nil, r, 102, e.space, &lane); len(ids) > 0 != c.outlier {
			t.Errorf("after %s, the shot looks at %v", c.name, ids)
		}
		if travel := p.longestTravel(e.kind, r); travel > 1 {
			t.Errorf("after %s, every shot is widened by %v m", c.name, travel)
		}
	}
}
