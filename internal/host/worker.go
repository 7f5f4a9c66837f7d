package host

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

const (
	gatewayID = 1
	// maxBehind is how late the world may run and still catch up. Beyond it, the lost time is let go,
	// since racing through it would only keep the worker overloaded.
	maxBehind = 250 * time.Millisecond
)

// workerLoop ticks a worker by the clock.
type workerLoop struct {
	worker  *worker.Worker
	in, out *mailbox
	log     *slog.Logger

	mu           sync.Mutex
	stats        worker.Stats
	ticks, slips uint64
	busy         time.Duration
}

func (l *workerLoop) run(ctx context.Context) error {
	settings := l.worker.Settings()
	var warned time.Time
	origin, timer := time.Now(), time.NewTimer(0)
	defer timer.Stop()
	for tick := wire.Tick(1); ; {
		due := origin.Add(settings.Duration(int64(tick)))
		timer.Reset(time.Until(due))
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		}
		switch late := time.Since(due); {
		case l.out.full():
			origin = origin.Add(late + settings.Duration(1))
		case late > maxBehind:
			if origin = origin.Add(late); tick > 2 {
				l.slipped(late, &warned)
			}
		default:
			if err := l.step(tick, due); err != nil {
				return err
			}
			tick++
		}
	}
}

func (l *workerLoop) slipped(late time.Duration, warned *time.Time) {
	l.mu.Lock()
	l.slips++
	l.mu.Unlock()
	if time.Since(*warned) > 10*time.Second {
		*warned = time.Now()
		l.log.Warn("ticks are taking too long, so the world is running slow", "behind", late.Round(time.Millisecond))
	}
}

func (l *workerLoop) step(tick wire.Tick, due time.Time) error {
	start := time.Now()
	l.worker.Receive(gatewayID, l.in.take())
	err := l.worker.Step(tick, due.UTC())
	l.out.post(l.worker.Output(gatewayID))

	stats := l.worker.Stats()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stats.Faults == nil {
		l.stats.Faults = map[string]uint64{}
	}
	maps.Copy(l.stats.Faults, stats.Faults)
	stats.Faults = l.stats.Faults
	l.stats, l.ticks, l.busy = stats, l.ticks+1, l.busy+time.Since(start)
	return err
}

func (l *workerLoop) addStats(s *Stats) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.Entities, s.Asleep, s.Ticks, s.WorkerTime = l.stats.Entities, l.stats.Asleep, l.ticks, l.busy
	if addFaults(s, l.stats.Faults); l.slips > 0 {
		s.Faults["world ran slow"] = l.slips
	}
}

func addFaults(s *Stats, faults map[string]uint64) {
	for reason, n := range faults {
		s.Faults[reason] += n
	}
}

// mistakeLog logs the game's mistakes, but each reason once a second at most: one can repeat for every
// entity on every tick.
type mistakeLog struct {
	log     *slog.Logger
	last    map[string]time.Time
	skipped map[string]int
}

func newMistakeLog(log *slog.Logger) *mistakeLog {
	return &mistakeLog{log, map[string]time.Time{}, map[string]int{}}
}

func (m *mistakeLog) report(reason string, err error) {
	if time.Since(m.last[reason]) < time.Second {
		m.skipped[reason]++
		return
	}
	m.log.Error("a mistake in the game", "reason", reason, "error", err, "others_not_logged", m.skipped[reason])
	m.last[reason], m.skipped[reason] = time.Now(), 0
}
