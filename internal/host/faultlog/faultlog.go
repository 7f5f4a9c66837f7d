// Package faultlog logs what goes wrong in a process, but each reason only now and then, since a fault can repeat for
// every entity on every tick. It also counts the process's own faults.
// It may not touch a core, a socket or the store.
package faultlog

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/worker"
)

// quietWarnings is how long after one warning the next with its reason may be logged.
const quietWarnings = 10 * time.Second

// maxNamed is how many unreadable records are each logged, however fast they come.
const maxNamed = 100

// Log is a rate-limited log. It is safe for concurrent use.
type Log struct {
	log *slog.Logger

	mu sync.Mutex
	// last is when each topic was last logged, and skipped how often it has come up since.
	last    map[string]time.Time
	skipped map[string]int
	// named counts the unreadable records that have been logged.
	named  int
	counts map[string]uint64
}

// New returns a log that writes to the given one.
func New(log *slog.Logger) *Log {
	return &Log{log: log, last: map[string]time.Time{}, skipped: map[string]int{}, counts: map[string]uint64{}}
}

// Warn counts and logs a fault of the process's own.
func (l *Log) Warn(reason, message string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[reason]++
	if time.Since(l.last[reason]) > quietWarnings {
		l.last[reason] = time.Now()
		l.log.Warn(message, args...)
	}
}

// Counts returns how often Warn has been called for each reason.
func (l *Log) Counts() map[string]uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.counts)
}

// Mistake logs a mistake in the game, which a core has counted.
func (l *Log) Mistake(reason string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	topic := reason
	quiet := time.Second
	// One piece of code that keeps panicking must not hide another.
	if p, is := errors.AsType[*worker.Panic](err); is {
		topic = "panic in " + p.Site
		quiet = quietWarnings / 2
	}
	// Each of the first unreadable records is named, since it may be the only word of a loss.
	if reason == "unreadable record" && l.named < maxNamed {
		l.named++
		quiet = 0
	}
	if skipped, due := l.due(topic, quiet); due {
		l.log.Error("a mistake in the game", "reason", reason, "error", err, "others_not_logged", skipped)
	}
}

// Refusal logs something that the game was refused, which a core has counted, and which need not be a mistake.
func (l *Log) Refusal(reason string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if skipped, due := l.due("refusal: "+reason, quietWarnings); due {
		l.log.Warn("the game was refused something", "reason", reason, "error", err, "others_not_logged", skipped)
	}
}

// due reports whether a topic has been quiet for long enough to be logged, and how often it has come up meanwhile.
func (l *Log) due(topic string, quiet time.Duration) (skipped int, due bool) {
	if time.Since(l.last[topic]) < quiet {
		l.skipped[topic]++
		return 0, false
	}
	skipped = l.skipped[topic]
	l.last[topic] = time.Now()
	l.skipped[topic] = 0
	return skipped, true
}

// Await calls try again for as long as something that the process needs in order to start is only away. It returns try's last error.
func (l *Log) Await(ctx context.Context, try func() (away bool, _ error)) error {
	for {
		away, err := try()
		if !away || ctx.Err() != nil {
			return err
		}
		l.Warn("start delayed", "cannot start yet, and will try again", "error", err)
		time.Sleep(directory.ReportEvery)
	}
}
