// Package settings holds the numbers that tune a world, with their defaults and limits.
package settings

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/relevance"
)

// Settings tunes a world. Start from [Default].
type Settings struct {
	// TickRate is the number of ticks a second.
	TickRate int
	// SendRate is how many times a second a client is sent packets, at most; 0 is the tick rate.
	SendRate int
	// ClientBandwidth is the most that a client is sent, in kbit/s.
	ClientBandwidth int
	// ClientTimeout is how long either end waits in silence before it gives the other up.
	ClientTimeout time.Duration
	// MaxClients limits the clients of one gateway, and MaxEntities the entities of one worker.
	MaxClients, MaxEntities int

	// InterpolationDelay is how far behind the newest state a client draws, before jitter.
	InterpolationDelay time.Duration
	// SlowUpdateMaxDelayTicks limits how much later still a rarely updated entity is drawn; 0 is none.
	SlowUpdateMaxDelayTicks int

	// InputQueueTicks is how many of a client's inputs may wait before the worker catches up on them.
	InputQueueTicks int
	// CommandsPerSecond limits a client's commands. It may send one second's worth at once.
	CommandsPerSecond int

	// GhostBand is how far beyond its own cells, in metres, a worker can search. It widens by itself, up to
	// 256, after a query has reached further.
	GhostBand int
	// CheckpointInterval is how often a worker saves what has changed.
	CheckpointInterval time.Duration
	// RetireAfter is how long a cell that is loaded on demand stays once nobody watches it.
	RetireAfter time.Duration

	// RescheduleTicks is how often a gateway decides again what each client holds.
	RescheduleTicks int
	// Interest is the policy of range and rate.
	Interest relevance.Interest
}

// Default returns the settings that a game starts with.
func Default() Settings {
	return Settings{
		TickRate:                60,
		ClientBandwidth:         512,
		ClientTimeout:           10 * time.Second,
		MaxClients:              4096,
		MaxEntities:             4_000_000,
		InterpolationDelay:      50 * time.Millisecond,
		SlowUpdateMaxDelayTicks: 30,
		InputQueueTicks:         2,
		CommandsPerSecond:       200,
		GhostBand:               16,
		CheckpointInterval:      time.Second,
		RetireAfter:             30 * time.Second,
		RescheduleTicks:         15,
		Interest:                relevance.DefaultInterest(),
	}
}

// Validate names each impossible value by its key.
func (s *Settings) Validate() error {
	return errors.Join(
		within("tick_rate", s.TickRate, 10, 128),
		within("send_rate", s.SendRate, 0, s.TickRate),
		within("client_bandwidth", s.ClientBandwidth, 16, 100_000),
		within("client_timeout", s.ClientTimeout, time.Second, 2*time.Minute),
		within("max_clients", s.MaxClients, 1, 1<<20),
		within("max_entities", s.MaxEntities, 1, 1<<30),
		within("interpolation_delay", s.InterpolationDelay, 0, 500*time.Millisecond),
		within("slow_update_max_delay_ticks", s.SlowUpdateMaxDelayTicks, 0, 120),
		within("input_queue_ticks", s.InputQueueTicks, 0, 16),
		within("commands_per_second", s.CommandsPerSecond, 1, 100_000),
		within("ghost_band", s.GhostBand, 4, 256),
		within("checkpoint_interval", s.CheckpointInterval, 100*time.Millisecond, time.Minute),
		within("retire_after", s.RetireAfter, time.Second, 24*time.Hour),
		within("observer.reschedule_ticks", s.RescheduleTicks, 1, 600),
		s.Interest.Validate(),
	)
}

func within[T int | time.Duration](key string, value, low, high T) error {
	if value < low || value > high {
		return fmt.Errorf("%s is %v; it must be from %v to %v", key, value, low, high)
	}
	return nil
}

// Ticks returns the whole number of ticks that d takes, rounded up.
func (s *Settings) Ticks(d time.Duration) int64 {
	// A duration made of whole ticks may have been rounded to the nanosecond.
	const rounding = 1e-6
	return int64(math.Ceil(d.Seconds()*float64(s.TickRate) - rounding))
}

// Duration returns the time that a number of ticks takes.
func (s *Settings) Duration(ticks int64) time.Duration {
	rate := int64(s.TickRate)
	return time.Duration(ticks/rate)*time.Second + time.Duration(ticks%rate)*time.Second/time.Duration(rate)
}

// InterpolationTicks returns InterpolationDelay as clients apply it: in whole ticks, and at least 2.
func (s *Settings) InterpolationTicks() int { return max(2, int(s.Ticks(s.InterpolationDelay))) }
