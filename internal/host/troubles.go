package host

import (
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/throng/throng/internal/worker"
)

// quietWarnings is how long after one warning the next with its reason may be logged.
const quietWarnings = 10 * time.Second

// troubles logs what goes wrong, but each reason only now and then: one can repeat for every entity on every tick.
type troubles struct {
	log     *slog.Logger
	mu      sync.Mutex
	last    map[string]time.Time
	skipped map[string]int
	named   int
	faults  map[string]uint64
}

func newTroubles(log *slog.Logger) *troubles {
	return &troubles{log: log, last: map[string]time.Time{}, skipped: map[string]int{}, faults: map[string]uint64{}}
}

// warn counts and logs a trouble of the process's own.
func (m *troubles) warn(reason, message string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults[reason]++
	if time.Since(m.last[reason]) > quietWarnings {
		m.last[reason] = time.Now()
		m.log.Warn(message, args...)
	}
}

func (m *troubles) counts() map[string]uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.faults)
}

// mistake logs one of the game's, which a core has counted.
func (m *troubles) mistake(reason string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	topic := reason
	quiet := time.Second
	// One piece of code that keeps panicking must not hide another.
	if p, is := errors.AsType[*worker.Panic](err); is {
		topic = "panic in " + p.Site
		quiet = quietWarnings / 2
	}
	// Each of the first unreadable records is named, since it may be the only word of a loss.
	if reason == "unreadable record" && m.named < 100 {
		m.named++
		quiet = 0
	}
	if skipped, due := m.due(topic, quiet); due {
		m.log.Error("a mistake in the game", "reason", reason, "error", err, "others_not_logged", skipped)
	}
}

// refusal logs one that a core has counted, and that need not be a mistake.
func (m *troubles) refusal(reason string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if skipped, due := m.due("refusal: "+reason, quietWarnings); due {
		m.log.Warn("the game was refused something", "reason", reason, "error", err, "others_not_logged", skipped)
	}
}

// due reports whether a topic has been quiet for long enough to be logged, and how often it has come up meanwhile.
func (m *troubles) due(topic string, quiet time.Duration) (skipped int, due bool) {
	if time.Since(m.last[topic]) < quiet {
		m.skipped[topic]++
		return 0, false
	}
	skipped = m.skipped[topic]
	m.last[topic] = time.Now()
	m.skipped[topic] = 0
	return skipped, true
}
