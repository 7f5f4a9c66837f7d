package pose_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

func TestAnyPoseSurvivesAnyBaseline(t *testing.T) {
	poses := rapid.Map(rapid.Make[pose.Pose](), func(p pose.Pose) pose.Pose {
		p.Yaw &= pose.Turn - 1
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		p := poses.Draw(t, "pose")
		baseline := poses.Draw(t, "baseline")
		age := rapid.IntRange(0, pose.MaxAge).Draw(t, "age")
		w := wire.NewBitWriter(make([]byte, pose.MaxCodeBytes+8))
		code := pose.Diff(&p, &baseline, age)
		code.Write(&w, age)
		r := wire.NewBitReader(w.Bytes())
		code = pose.ReadCode(&r, age)
		if got := code.Apply(&baseline, age); got != p || r.Err() != nil || r.More() {
			t.Fatalf("got %v, with error %v", got, r.Err())
		}
	})
}

func TestTheLongestCodeFits(t *testing.T) {
	const worst = math.MinInt32
	code := pose.Code{Position: [3]int32{worst, worst, worst}, Velocity: [3]int32{worst, worst, worst}, Yaw: -512, Rotation: [4]int32{worst, worst, worst, worst}, Jumps: 1}
	w := wire.NewBitWriter(make([]byte, 1000))
	code.Write(&w, 1)
	if len(w.Bytes()) > pose.MaxCodeBytes {
		t.Errorf("it takes %d bytes", len(w.Bytes()))
	}
}

func TestAPredictedPoseTakesThreeBits(t *testing.T) {
	baseline := pose.Pose{Position: [3]int32{100, 0, -100}, Velocity: [3]int32{37, 0, -21}, Yaw: 5}
	p := baseline
	p.Position = [3]int32{109, 0, -105}
	w := wire.NewBitWriter(make([]byte, 16))
	code := pose.Diff(&p, &baseline, 4)
	code.Write(&w, 4)
	if w.Len() != 3 {
		t.Errorf("it takes %d", w.Len())
	}
}
