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
	m.processor(work)
	runtime.ReadMemStats(&after)
	m.allocs += after.Mallocs - before.Mallocs
}

// processor is measure without the allocations, whose counting disturbs a short stretch of work.
func (m *meter) processor(work func()) {
	start := cputime.Used()
	work()
	m.cpu += cputime.Used() - start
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
