package bench

import (
	"runtime"
	"time"

	"github.com/throng/throng/internal/lab/cputime"
	"github.com/throng/throng/internal/lab/figure"
)

// meter adds up the processor time and the allocations of some stretches of work.
type meter struct {
	cpu    time.Duration
	allocs uint64
}

func (m *meter) measure(work func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := cputime.Used()
	work()
	m.cpu += cputime.Used() - start
	runtime.ReadMemStats(&after)
	m.allocs += after.Mallocs - before.Mallocs
}

// time adds up work that is too short for the processor's clock, by the wall clock. The work must not wait or spawn goroutines.
func (m *meter) time(work func()) {
	start := time.Now()
	work()
	m.cpu += time.Since(start)
}

func kbit(bytes uint64, seconds float64) float64 {
	return figure.Round(float64(bytes) * 8 / 1000 / seconds)
}
