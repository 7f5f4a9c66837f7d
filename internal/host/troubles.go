package host

import (
	"log/slog"
	"maps"
	"sync"
	"time"
)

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
	if m.faults[reason]++; time.Since(m.last[reason]) > 10*time.Second {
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
	// Each of the first unreadable records is named, since it may be the only word of a loss.
	if reason == "unreadable record" && m.named < 100 {
		m.named++
	} else if time.Since(m.last[reason]) < time.Second {
		m.skipped[reason]++
		return
	}
	m.log.Error("a mistake in the game", "reason", reason, "error", err, "others_not_logged", m.skipped[reason])
	m.last[reason], m.skipped[reason] = time.Now(), 0
}
