package worker

import (
	"math"

	"github.com/throng/throng/internal/wire"
)

// runDue runs the logic of each entity that is due, or is owed a run. Nothing changes place on the wheel until the tick is published.
func (w *Worker) runDue() {
	owed := w.owedTicks
	w.owedTicks = nil
	for _, e := range owed {
		if !e.dueOn(w.tick) {
			w.runTick(e, 0)
		}
	}
	for _, interval := range w.wheel.intervals {
		for _, e := range w.wheel.rings[interval][uint64(w.tick)%uint64(interval)] {
			w.runTick(e, 0)
		}
	}
}

// runTick runs an entity's Tick for all the time since its last.
func (w *Worker) runTick(e *Entity, behind wire.Tick) {
	if e.life != alive || e.settledSleep != awake {
		return
	}
	now := w.tick - behind
	ticks := now - e.lastRun
	w.touch(e)
	switch {
	case e.kind.Tick == nil:
		ticks = 1
	case ticks <= 0 || e.pausedAt(now):
	case e.waiting || !w.runLogic(e, ticks, behind):
		w.owedTicks = append(w.owedTicks, e)
		return
	}
	e.ranFor = uint8(max(1, min(ticks, math.MaxUint8)))
	e.lastRun = now
	if e.sleepAfter > 0 {
		w.drowse(e, now)
	}
	if e.hookDue() {
		w.runHooks(e, behind)
	}
}

// runLogic reports false if the run is postponed. Unlike a handler, it then holds nothing else back.
func (w *Worker) runLogic(e *Entity, ticks, behind wire.Tick) (done bool) {
	delta := float64(ticks) * (1 / float64(w.settings.TickRate))
	switch w.enter(&run{logic: "Tick", entity: e, behind: behind}, func() { e.kind.Tick(e, delta) }) {
	case postponed:
		return false
	case panicked:
		w.falter(e)
	default:
		if e.faltered {
			w.steady(e)
		}
	}
	w.stats.Runs++
	e.cell.runs++
	return true
}
