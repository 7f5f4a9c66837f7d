package acceptance_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker"
)

// slowStore holds back one worker's writes. Its link is never broken.
type slowStore struct {
	brokenLink
	slow  *sim.Node
	delay time.Duration
}

func (s *slowStore) Write(n *sim.Node, _ *store.Request) (delay time.Duration, applied, answered bool) {
	if n == s.slow {
		delay = s.delay
	}
	return delay, true, true
}

// The newer of two workers runs a step, and is slow to save it. The older is still claiming the step when it
// recovers a third worker, and so hears from the store that the step has run.
func TestARecoveryLeavesAnUpgradeStepThatIsBeingClaimedAlone(t *testing.T) {
	for late := range int64(4) {
		faults := &slowStore{}
		w, err := sim.New(worker.DefinitionOf(newGame(throng.Kind{})), sim.Config{Faults: faults})
		must(t, err)
		must(t, w.Advance(time.Second))
		var newer *sim.Node
		runs := 0
		patch := newGame(throng.Kind{})
		patch.OnUpgrade("count", func(*throng.World) {
			runs++
			*faults = slowStore{slow: newer, delay: sim.Lease + w.Settings.Duration(10+late)}
		})
		must(t, w.SetBuild(worker.DefinitionOf(patch)))
		older := w.AddWorker()
		newer = w.AddWorker()

		*faults = slowStore{slow: older, delay: time.Second / 4}
		for runs == 0 && w.Tick() < 1000 {
			must(t, w.Step())
		}
		w.Crash(w.Workers[0])
		must(t, w.Advance(time.Second))
		faults.slow = nil
		must(t, w.Advance(5*time.Second))

		upgraded, err := older.Worker.Upgraded()
		if !upgraded || err != nil || runs != 1 {
			t.Errorf("the step ran %d times, and the older worker's Upgraded gives %v, %v", runs, upgraded, err)
		}
	}
}
