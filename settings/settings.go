// Package settings holds the numbers that tune a world, with their defaults and their keys. docs/settings.md lists
// the keys, and says how a server reads them from files, the environment and flags.
package settings

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/tuning/keys"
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
	// ResumeWindow is how long a session, with its entities, then waits for its client to come back; 0 is not at all.
	ResumeWindow time.Duration
	// MaxClients limits the clients of one gateway, and MaxEntities the entities of one worker.
	MaxClients, MaxEntities int
	// JoinsPerSecond limits the new sessions of one gateway, which takes four seconds' worth at once.
	JoinsPerSecond int
	// MaxPending limits a gateway's connections that are not yet clients, and its connect tokens that are not yet spent.
	MaxPending int
	// MaxThinning is the highest level to which an overloaded gateway thins updates; 0 is never.
	MaxThinning int

	// InterpolationDelay is how far behind the newest state a client draws, before jitter.
	InterpolationDelay time.Duration
	// SlowUpdateMaxDelayTicks limits how much later still a rarely updated entity is drawn; 0 is none.
	SlowUpdateMaxDelayTicks int

	// InputQueueTicks is how many of a client's inputs may wait before the worker catches up on them.
	InputQueueTicks int
	// MaxRewind is how far back a hit query can look, and so how long after taking cover one can still be shot.
	MaxRewind time.Duration
	// RewindTolerance is how much further back than its round trip explains a client may claim to have seen.
	RewindTolerance time.Duration
	// CommandsPerSecond limits a client's commands. It may send one second's worth at once.
	CommandsPerSecond int
	// KeyframeTicks is how often a stream makes a keyframe while it changes.
	KeyframeTicks int
	// SettleTicks is how long after its last change rated state is sent to the holders that still lack it.
	SettleTicks int

	// GhostBand is how far beyond its own cells, in metres, a worker can always search at once. A query that
	// reaches further waits a few ticks the first time.
	GhostBand int
	// CheckpointInterval is how often a worker saves what has changed.
	CheckpointInterval time.Duration
	// RetireAfter is how long a cell that is loaded on demand stays once nobody watches it.
	RetireAfter time.Duration

	// HandoverMargin is how far, in metres, an entity goes into another worker's cell before it is handed over.
	HandoverMargin float64
	// Interest is the policy of range and rate.
	Interest relevance.Interest
	// Observer is the policy of order and budgets.
	Observer relevance.Observer
}

// Default returns the settings that a game starts with.
func Default() Settings {
	return Settings{
		TickRate:                60,
		ClientBandwidth:         512,
		ClientTimeout:           10 * time.Second,
		ResumeWindow:            30 * time.Second,
		MaxClients:              4096,
		MaxEntities:             4_000_000,
		JoinsPerSecond:          250,
		MaxPending:              4096,
		MaxThinning:             relevance.MaxThinning,
		InterpolationDelay:      50 * time.Millisecond,
		SlowUpdateMaxDelayTicks: 30,
		InputQueueTicks:         2,
		MaxRewind:               500 * time.Millisecond,
		RewindTolerance:         100 * time.Millisecond,
		CommandsPerSecond:       200,
		GhostBand:               16,
		CheckpointInterval:      time.Second,
		RetireAfter:             30 * time.Second,
		HandoverMargin:          0.35,
		KeyframeTicks:           30,
		SettleTicks:             30,
		Observer:                relevance.DefaultObserver(),
		Interest:                relevance.DefaultInterest(),
	}
}

// Clone returns a copy that shares nothing.
func (s *Settings) Clone() Settings {
	c := *s
	c.Observer.VisibilityBudgets = maps.Clone(s.Observer.VisibilityBudgets)
	c.Observer.LODBands = slices.Clone(s.Observer.LODBands)
	for _, table := range keys.TierTables {
		if own := table.Field(&c.Interest); *own != nil {
			*own = new(**own)
		}
	}
	return c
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

// EstimateClaim returns how old a client's view should be when its input arrives, in whole ticks and 256ths:
// its round trip and the interpolation delay.
func (s *Settings) EstimateClaim(roundTrip time.Duration) (ticks int, fraction uint8) {
	fine := pose.Span(max(0, roundTrip), s.TickRate)
	return int(fine>>8) + s.InterpolationTicks(), uint8(fine)
}
