package ranking

import (
	"time"

	"github.com/throng/throng/relevance"
)

// Viewer is a client. 0 is no party, guild or target.
type Viewer struct {
	Party, Guild, Target uint64
	// Attackers are its latest, up to [relevance.MaxAttackers].
	Attackers []uint64
	// AbilityRange is that of its longest usable ability.
	AbilityRange float64
}

// Candidate is an entity as one client stands to it, and what has been decided about it.
type Candidate struct {
	ID uint64
	// Distance is from the client's nearest focus, and Range how far the entity is seen, after density.
	Distance, Range float64
	// OwnRange is before density. Only a pin needs it.
	OwnRange     float64
	Party, Guild uint64
	// Class is an index into the decider's classes.
	Class    int
	Priority relevance.Priority
	InCombat bool
	Verdict  relevance.Verdict
	// Own says that it belongs to the client, and Held that the client holds it already.
	Own, Held bool
	// BeyondFor is how long it has been held while Beyond.
	BeyondFor time.Duration

	Decision
}

// Decision says whether a client holds an entity, and how often it hears of it.
type Decision struct {
	Score float64
	// Rank counts from 0 among those that share a budget. It is [relevance.Unranked] where it was not needed.
	Rank int
	// Interval is before the speed cap.
	Interval relevance.Interval
	Holding  Holding
	Pace     Pace
	// Beyond says that it is far enough past its range for its Linger to run.
	Beyond bool
}

// Holding is the rule that decided whether an entity is held.
type Holding uint8

// The rules that leave an entity out, then those that hold it, and last the pins.
const (
	OutOfRange Holding = iota
	Hidden
	OverBudget
	Own
	InRange
	Lingering
	WithinHysteresis
	PinnedByGame
	PinnedParty
	PinnedTarget
	PinnedAttacker
)

// Holds reports whether the client holds the entity.
func (h Holding) Holds() bool { return h >= Own }

// Pinned reports whether it does so whatever the entity's rank.
func (h Holding) Pinned() bool { return h >= PinnedByGame }

// Pace is the rule that decided a held entity's interval.
type Pace uint8

// The rules of pace.
const (
	ByTiers Pace = iota
	ByOwner
	Engaged
	EngagedOverflow
	ByFullRateCap
	ByBands
)

// Engaged reports whether the entity is a character within the client's engagement radius.
func (p Pace) Engaged() bool { return p == Engaged || p == EngagedOverflow }
