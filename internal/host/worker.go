package host

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

const (
	// stopPatience is how long a stop waits for the store.
	stopPatience = 10 * time.Second
	// quietTicks is how long every worker must be idle for nothing to be left between them.
	quietTicks = 3
	// startTicks covers the start hook and a restore, which may well take longer than a tick.
	startTicks = 30
)

var errUnsaved = errors.New("the store did not take the last checkpoint, so the world will resume from an earlier one")

// workerLoop ticks a worker by the crew's clock.
type workerLoop struct {
	crew     *crew
	id       wire.Node
	worker   *worker.Worker
	others   []wire.Node
	requests chan *store.Request
	replies  chan store.Reply
	idle     atomic.Int64 // for how many ticks

	renewed      time.Time
	renewedAfter time.Duration // of work

	mu    sync.Mutex
	stats worker.Stats
	cells []worker.CellCensus
	ticks uint64
	busy  time.Duration
}

// run ticks until stop has ended and all is saved, or until abandoned has.
func (l *workerLoop) run(stop, abandoned context.Context) error {
	var deadline time.Time
	c, timer := l.crew, time.NewTimer(0)
	defer timer.Stop()
	for tick := c.firstTick + 1; abandoned.Err() == nil; {
		due, slipped := c.due(tick)
		if slipped > 0 && tick > c.firstTick+startTicks {
			c.warn("world ran slow", "ticks are taking too long, so the world is running slow", "behind", slipped.Round(time.Millisecond))
		}
		timer.Reset(time.Until(due))
		if <-timer.C; stop.Err() != nil && deadline.IsZero() {
			deadline = time.Now().Add(stopPatience)
			l.worker.Stop()
		}
		switch stopping := !deadline.IsZero(); {
		case stopping && !slices.ContainsFunc(c.loops, func(other *workerLoop) bool { return other.idle.Load() < quietTicks }):
			return nil
		case stopping && time.Now().After(deadline):
			return errUnsaved
		case !stopping && (c.congested(l.id) || c.mailbox(l.id, c.gateway).full()):
			time.Sleep(c.settings.Duration(1))
		default:
			if err := l.step(tick, due); err != nil {
				return err
			}
			if tick++; !stopping || !l.worker.Idle() {
				l.idle.Store(0)
			} else {
				l.idle.Add(1)
			}
		}
	}
	return nil
}

func (l *workerLoop) step(tick wire.Tick, due time.Time) error {
	c, w, start := l.crew, l.worker, time.Now()
	for _, other := range l.others {
		w.Receive(other, c.mailbox(other, l.id).take())
	}
	select {
	case reply := <-l.replies:
		w.Reply(reply)
	default:
	}
	w.SetView(c.directory.View())
	settled := w.Settled()
	err := w.Step(tick, due.UTC())
	if request := w.Request(); request != nil {
		l.requests <- request // there is one at a time, so this never waits
	}
	// The counts are out before the gateway can say that the world is ready.
	if start.Sub(l.renewed) >= directory.ReportEvery || w.Settled() != settled {
		err = errors.Join(err, l.report(start))
	}
	for _, other := range l.others {
		c.mailbox(l.id, other).post(w.Output(other))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ticks, l.busy = l.ticks+1, l.busy+time.Since(start)
	return err
}

func (l *workerLoop) report(now time.Time) error {
	var costs []directory.Cost
	if len(l.crew.loops) > 1 {
		costs = l.worker.Costs(l.busy - l.renewedAfter)
	}
	stats, cells := l.worker.Stats().Clone(), l.worker.Census()
	l.mu.Lock()
	l.stats, l.cells, l.renewed, l.renewedAfter = stats, cells, now, l.busy
	l.mu.Unlock()
	return l.crew.directory.Renew(now.Sub(l.crew.start), l.id, costs)
}

// write carries the worker's requests to the store, off the tick's path, and repeats each until it succeeds.
func (l *workerLoop) write(ctx context.Context) {
	var request *store.Request
	for pause := time.Duration(0); ; {
		requests, again := l.requests, (<-chan time.Time)(nil)
		if request != nil {
			requests, again = nil, time.After(pause)
		}
		select {
		case <-ctx.Done():
			return
		case request = <-requests:
		case <-again:
		}
		reply, err := l.crew.store.Apply(request)
		if l.crew.setStoreError(err); err != nil {
			pause = min(2*pause+50*time.Millisecond, time.Second)
		} else {
			request, pause = nil, 0
			l.replies <- reply
		}
	}
}
