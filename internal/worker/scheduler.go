package worker

import (
	"errors"
	"math"
	"unsafe"

	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
)

// fetchAhead is how many runs ahead an entity's memory is asked for. A crowd does not fit in the cache, and a run would otherwise wait for its memory.
const fetchAhead = 3

// scheduler runs the Tick of each entity that is due. It runs no handler and no timer. This is the worker's hottest loop.
type scheduler struct {
	clock      *clock.Clock
	lifecycle  *lifecycle
	mesh       *mesh.Mesh
	panics     *panics
	population *population
	runner     *runner

	tickSeconds float64
	wheel       wheel
	// owed are the entities whose Tick has been postponed.
	owed []*Entity
	runs uint64
}

func (s *scheduler) setUp() { s.tickSeconds = 1 / float64(s.clock.Settings.TickRate) }

// schedule puts an entity where it should be on the wheel. It must not be called during runDue.
func (s *scheduler) schedule(e *Entity) {
	if interval := e.wheelInterval(); interval != e.onWheel {
		s.wheel.place(e, interval)
	}
}

func (s *scheduler) remove(e *Entity) { s.wheel.place(e, 0) }

func (s *scheduler) runCount() uint64 { return s.runs }

// runDue runs the logic of each entity that is due, or is owed a run.
func (s *scheduler) runDue() {
	owed := s.owed
	s.owed = nil
	for _, e := range owed {
		if !e.isDueOn(s.clock.Tick) {
			s.runTick(e, 0)
		}
	}
	for _, interval := range s.wheel.intervals {
		due := s.wheel.due(interval, s.clock.Tick)
		for i, e := range due {
			if i+fetchAhead < len(due) {
				prefetch.Block(unsafe.Pointer(due[i+fetchAhead]))
			}
			s.runTick(e, 0)
		}
	}
}

// runTick runs an entity's Tick for all the time since its last. A Tick that is postponed holds nothing else back, as a handler would.
func (s *scheduler) runTick(e *Entity, behind wire.Tick) {
	if e.life != alive || e.settledSleep != awake {
		return
	}
	now := s.clock.Tick - behind
	ticks := now - e.lastRun
	s.population.publishLater(e)
	switch {
	case e.kind.Tick == nil:
		ticks = 1
	case ticks <= 0 || e.isPausedAt(now):
	case e.waiting:
		s.owed = append(s.owed, e)
		return
	default:
		runner := s.runner
		runner.beginTick(e, behind)
		runner.execute(e.kind.Tick, float64(ticks)*s.tickSeconds)
		switch result := runner.endTick(); {
		case result == postponed:
			s.owed = append(s.owed, e)
			return
		case result == panicked:
			s.panics.tickPanicked(e)
		case e.faltered:
			s.panics.forget(e)
		}
		s.runs++
		e.cell.runs++
	}

	e.ranFor = uint8(max(1, min(ticks, math.MaxUint8)))
	e.lastRun = now
	if e.sleepAfter > 0 {
		e.sleepIfUnobserved(now)
	}
	if e.hasHookDue() || len(s.mesh.Peers) > 0 {
		s.lifecycle.conclude(e, behind)
	}
}

// check requires that the wheel has each entity where the entity says that it is, and has no other.
func (s *scheduler) check() error {
	listed := 0
	for _, interval := range s.wheel.intervals {
		for _, slot := range s.wheel.rings[interval] {
			listed += len(slot)
		}
	}
	for e := range s.population.all() {
		if e.onWheel == 0 {
			continue
		}
		listed--
		slot := *s.wheel.slot(e, e.onWheel)
		if int(e.wheelIndex) >= len(slot) || slot[e.wheelIndex] != e {
			return e.blame(errors.New("it is not at its place on the wheel"))
		}
	}
	if listed != 0 {
		return errors.New("the wheel has an entity that this worker does not")
	}
	return nil
}
