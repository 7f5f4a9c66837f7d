package host

import (
	"log/slog"
	"sync"
	"time"
)

// mistakeLog logs the game's mistakes, but each reason once a second at most: one can repeat for every
// entity on every tick.
type mistakeLog struct {
	log     *slog.Logger
	mu      sync.Mutex
	last    map[string]time.Time
	skipped map[string]int
	named   int
}

func newMistakeLog(log *slog.Logger) *mistakeLog {
	return &mistakeLog{log: log, last: map[string]time.Time{}, skipped: map[string]int{}}
}

func (m *mistakeLog) report(reason string, err error) {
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
