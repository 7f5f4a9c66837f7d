package worker

import (
	"math"
	"unsafe"

	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/wire"
)

// fetchAhead is how many runs ahead an entity's memory is asked for. A crowd does not fit in the cache, and a run would otherwise wait for it.
const fetchAhead = 3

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
		due := w.wheel.rings[interval][uint64(w.tick)%uint64(interval)]
		for i, e := range due {
			if i+fetchAhead < len(due) {
				prefetch.Block(unsafe.Pointer(due[i+fetchAhead]))
			}
			w.runTick(e, 0)
		}
	}
}

// runTick runs an entity's Tick for all the time since its last. If that is postponed, it holds nothing else back, as a handler would.
func (w *Worker) runTick(e *Entity, behind wire.Tick) {
	if e.life != alive || e.settledSleep != awake {
		return
	}
	now := w.tick - behind
	ticks := now - e.lastRun
	e.publishLater()
	switch {
	case e.kind.Tick == nil:
		ticks = 1
	case ticks <= 0 || e.pausedAt(now):
	case e.waiting:
		w.owedTicks = append(w.owedTicks, e)
		return
	default:
		// Filling the run in where it lies saves copying it, which here would be a tenth of a walker's cost.
		w.current.logic = "Tick"
		w.current.entity = e
		w.current.behind = behind
		w.execute(e.kind.Tick, float64(ticks)*w.tickSeconds)
		w.current.entity = nil
		w.current.behind = 0
		if w.current.outcome == postponed {
			w.owedTicks = append(w.owedTicks, e)
			return
		}
		if w.current.outcome == panicked || e.faltered {
			w.noteFaltering(e)
		}
		w.stats.Runs++
		e.cell.runs++
	}
	e.ranFor = uint8(max(1, min(ticks, math.MaxUint8)))
	e.lastRun = now
	if e.sleepAfter > 0 {
		w.drowse(e, now)
	}
	if e.hookDue() || len(w.peers) > 0 {
		w.concludeRun(e, behind)
	}
}
