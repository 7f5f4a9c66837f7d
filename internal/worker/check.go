package worker

import (
	"errors"

	"github.com/throng/throng/internal/wire"
)

// checkedPerTick is about how many entities and ghosts the slow checks may visit in a tick, on average.
const checkedPerTick = 32

// check has each part assert what must hold between two ticks.
func (w *Worker) check() error {
	w.auditor.auditSome(auditedInTests)
	err := errors.Join(
		w.runner.check(),
		w.queries.check(),
		w.events.check(),
		w.leavers.check(),
		w.handovers.check(),
		w.jobs.check(),
		w.mesh.Check(),
		w.groups.Check(),
		w.saver.Check(),
	)
	// The rest visit all that their parts hold, so a large world has them less often.
	size := w.population.count() + w.population.ghostCount()
	if err != nil || w.clock.Tick%wire.Tick(1+size/checkedPerTick) != 0 {
		return err
	}
	return errors.Join(
		w.population.check(),
		w.grid.check(),
		w.spaces.check(),
		w.lifecycle.check(),
		w.panics.check(),
		w.scheduler.check(),
		w.timers.check(),
		w.transactions.check(),
		w.inputs.check(),
		w.crews.check(),
		w.audiences.check(),
		w.streams.check(),
		w.ghosts.check(),
		w.sight.check(),
		w.archive.check(),
		w.finder.Check(),
		w.router.Check(),
		w.roster.Check(),
	)
}
