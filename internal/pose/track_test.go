package pose_test

import (
	"testing"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

func TestAChangeOfMountIsNoGapInTheUpdates(t *testing.T) {
	moving := pose.Pose{Velocity: [3]int32{1}}
	track := pose.NewTrack(&pose.Pacing{Delay: 3, MaxExtra: 30, Slide: 15}, pose.Update{Tick: 1, Pose: moving}, 1, 0)
	for tick := wire.Tick(2); tick <= 100; tick++ {
		track.Add(pose.Update{Tick: tick, Pose: moving}, tick-1)
	}
	track.Advance(pose.At(97))
	moving.Jump(true)
	track.Restart(pose.Update{Tick: 101, Pose: moving})
	track.Advance(pose.At(120))
	if extra := track.Extra(); extra != 0 {
		t.Errorf("the rider is drawn %v later than before", extra)
	}
}
