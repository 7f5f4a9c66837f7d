package loop_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

const (
	self  wire.Node = 2
	other wire.Node = 1
	// tick is the length of one, at the rig's 20 a second.
	tick = 50 * time.Millisecond
)

// rig drives a worker's decisions by hand, in a world of two workers. It stands in for the core too.
type rig struct {
	*loop.Worker
	t                     *testing.T
	now                   time.Duration
	directory             *directory.Memory
	seats                 map[wire.Node]directory.Seat
	facts                 loop.WorkerFacts
	empty, idle, stranded bool
	heard                 wire.Tick
}

func (r *rig) Empty() bool    { return r.empty }
func (r *rig) Idle() bool     { return r.idle }
func (r *rig) Stranded() bool { return r.stranded }

func newRig(t *testing.T) *rig {
	s := settings.Default()
	s.TickRate = 20
	r := &rig{t: t, seats: map[wire.Node]directory.Seat{}}
	r.Worker = loop.NewWorker(&s, self, r)
	r.directory = directory.NewMemory(0, func() time.Duration { return r.now })
	for _, n := range []wire.Node{other, self} {
		r.seats[n] = r.directory.Join(directory.Member{Node: n})
	}
	r.facts.Heard = func(wire.Node) wire.Tick { return r.heard }
	return r
}

// started returns a rig whose count begins at tick 100.
func started(t *testing.T) *rig {
	r := newRig(t)
	r.Start(0, 100, nil)
	return r
}

func (r *rig) ticks(count int) {
	r.t.Helper()
	for range count {
		r.now += tick
		if turn := r.Pace(r.now, loop.Links{}); turn.Wait != 0 {
			r.t.Fatalf("tick %d waits", turn.Tick)
		}
		r.Sent()
	}
}

func (r *rig) leave() (loop.WorkerActions, error) {
	r.facts.View = r.directory.View()
	return r.Leave(r.now, r.facts)
}

// expect takes one transition.
func (r *rig) expect(state loop.State, actions loop.WorkerActions) {
	r.t.Helper()
	did, err := r.leave()
	if err != nil || did != actions || r.State() != state {
		r.t.Fatalf("it is %v after %+v and the error %v, want %v after %+v", r.State(), did, err, state, actions)
	}
}

var (
	nothing      = loop.WorkerActions{}
	drain        = loop.WorkerActions{Drain: true}
	stop         = loop.WorkerActions{Stop: true}
	drainAndStop = loop.WorkerActions{Drain: true, Stop: true}
	retire       = loop.WorkerActions{Drain: true, Retire: true}
)

func TestWorkersThatStopTogetherWaitUntilAllHaveBeenIdleForThreeTicks(t *testing.T) {
	r := started(t)
	r.facts.Together = true
	r.facts.OthersQuiet = true
	r.expect(loop.Stopping, stop)
	r.idle = true
	r.ticks(2)
	r.idle = false
	r.ticks(1)
	r.idle = true
	r.ticks(2)
	r.expect(loop.Stopping, nothing)
	r.ticks(1)
	r.facts.OthersQuiet = false
	r.expect(loop.Stopping, nothing)
	r.facts.OthersQuiet = true
	r.expect(loop.Done, nothing)
}

// drained returns a rig whose worker has run tick 110, and has all that it needs to retire.
func drained(t *testing.T) *rig {
	r := started(t)
	r.expect(loop.Draining, drain)
	r.empty = true
	r.idle = true
	r.ticks(9)
	r.seats[self].Drain()
	r.expect(loop.Draining, drain)
	r.ticks(1)
	return r
}

func TestADrainedWorkerRetiresAndWaitsToBeRead(t *testing.T) {
	r := drained(t)
	r.expect(loop.Flushing, retire)
	r.heard = 111
	r.expect(loop.Flushing, nothing)
	r.heard = 112
	r.facts.Untaken = 1
	r.expect(loop.Flushing, nothing)
	r.facts.Untaken = 0
	r.expect(loop.Done, nothing)
}

func TestAFlushWaitsForOneSecond(t *testing.T) {
	r := drained(t)
	r.expect(loop.Flushing, retire)
	r.now += time.Second - 1
	r.expect(loop.Flushing, nothing)
	r.now++
	r.expect(loop.Done, nothing)
}

func TestWhatKeepsAWorkerFromRetiring(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"unsaved changes":            func(r *rig) { r.idle = false },
		"a tick that is not sent":    func(r *rig) { r.facts.Unsent = true },
		"a view that does not agree": func(r *rig) { r.seats[self].Leave() },
		"an entity that has arrived": func(r *rig) {
			r.empty = false
			r.ticks(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := drained(t)
			spoil(r)
			r.expect(loop.Draining, drain)
		})
	}
}

func TestAWorkerThatNeverStartedRetiresAtOnce(t *testing.T) {
	newRig(t).expect(loop.Flushing, retire)
}

func TestWhatTurnsADrainIntoAStop(t *testing.T) {
	for name, cause := range map[string]func(*rig){
		"entities that no other can read": func(r *rig) { r.stranded = true },
		"ten seconds with no handover":    func(r *rig) { r.now += 10*time.Second + 1 },
		"no worker that stays": func(r *rig) {
			r.seats[self].Drain()
			r.seats[other].Drain()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t)
			r.expect(loop.Draining, drain)
			cause(r)
			r.expect(loop.Stopping, drainAndStop)
		})
	}
}

func TestADrainGoesOnWhileEntitiesKeepLeaving(t *testing.T) {
	r := started(t)
	for entities := 5; entities > 0; entities-- {
		r.facts.Entities = entities
		r.expect(loop.Draining, drain)
		r.now += 9 * time.Second
	}
	r.now += 2 * time.Second
	r.expect(loop.Stopping, drainAndStop)
}

func TestAStopThatCannotSaveSaysWhy(t *testing.T) {
	for lease, want := range map[error]error{nil: loop.ErrUnsaved, directory.ErrLapsed: directory.ErrLapsed} {
		r := started(t)
		r.facts.Together = true
		r.facts.Lease = lease
		r.expect(loop.Stopping, stop)
		r.now += 10 * time.Second
		r.expect(loop.Stopping, nothing)
		r.now++
		_, err := r.leave()
		if !errors.Is(err, want) || r.State() != loop.Done || !r.Quiet() {
			t.Errorf("it is %v with %v, want it done and quiet with %v", r.State(), err, want)
		}
	}
}
