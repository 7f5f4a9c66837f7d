package host

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// workerLoop ticks a worker, and is what operators see of it. It outlasts the worker, if that loses its place.
type workerLoop struct {
	*process
	// siblings are the loops of all the process's workers, this one included.
	siblings []*workerLoop
	// asks are run between two ticks.
	asks chan func(*worker.Worker)
	// quiet tells the siblings that they need not wait for this worker to stop.
	quiet atomic.Bool

	mu     sync.Mutex
	report admin.WorkerReport
	// paused says that the worker stands still, because its lease is in doubt.
	paused bool
}

func newWorkerLoops(p *process, count int) []*workerLoop {
	loops := make([]*workerLoop, count)
	for i := range loops {
		loops[i] = &workerLoop{process: p, siblings: loops, asks: make(chan func(*worker.Worker))}
	}
	return loops
}

// othersQuiet reports whether the process's other workers are all ready to stop.
func (l *workerLoop) othersQuiet() bool {
	return !slices.ContainsFunc(l.siblings, func(other *workerLoop) bool { return other != l && !other.quiet.Load() })
}

func (l *workerLoop) updateReport(change func(*admin.WorkerReport)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.report)
}

func (l *workerLoop) setPaused(paused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if paused && !l.paused {
		l.faults.Warn("lease lapsed", "the lease cannot be renewed, so this worker stands still until it can")
	} else if l.paused && !paused {
		l.log.Info("etcd answers again")
	}
	l.paused = paused
}

// Report implements [admin.Worker].
func (l *workerLoop) Report() admin.WorkerReport {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.report
}

// Unready implements [admin.Worker].
func (l *workerLoop) Unready() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.paused:
		return directory.ErrLapsed
	case !l.report.Ready:
		return errors.New("the worker is joining or leaving")
	}
	return nil
}

// Entities implements [admin.Worker].
func (l *workerLoop) Entities(ctx context.Context) []wire.EntityID {
	answer := make(chan []wire.EntityID, 1)
	ask := func(w *worker.Worker) {
		var ids []wire.EntityID
		for e := range w.Entities() {
			if !e.Kind().Transient {
				ids = append(ids, e.ID())
			}
		}
		answer <- ids
	}
	select {
	case l.asks <- ask:
		return <-answer
	case <-ctx.Done():
		return nil
	}
}
