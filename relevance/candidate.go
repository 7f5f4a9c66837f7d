package relevance

import "time"

// MaxAttackers is how many of a client's latest attackers are pinned.
const MaxAttackers = 16

// Class is a group of kinds, as the game declares it.
type Class struct {
	// Name is in lower case.
	Name string
	// Character marks things that fight.
	Character bool
	// Budget is how many of the class a client holds, if Budgeted; 0 is no limit.
	Budget   int
	Budgeted bool
}

// Viewer is a client. 0 is no party, guild or target.
type Viewer struct {
	Party, Guild, Target uint64
	// Attackers are its latest, up to [MaxAttackers].
	Attackers []uint64
	// AbilityRange is that of its longest usable ability.
	AbilityRange float64
}

// Verdict is what the game's filter says of an entity, for one client.
type Verdict uint8

// The verdicts.
const (
	Allow Verdict = iota // the other rules decide
	Hide                 // the client does not hold it, whatever else pins it
	Pin                  // the client holds it, whatever its rank, anywhere within the world's range or its own
)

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
	Priority Priority
	InCombat bool
	Verdict  Verdict
	// Own says that it belongs to the client, and Held that the client holds it already.
	Own, Held bool
	// BeyondFor is how long it has been held while Beyond.
	BeyondFor time.Duration

	Decision
}

// Decision says whether a client holds an entity, and how often it hears of it.
type Decision struct {
	Score float64
	// Rank counts from 0 among those that share a budget. It is [Unranked] where it was not needed.
	Rank int
	// Interval is before the speed cap.
	Interval Interval
	Holding  Holding
	Pace     Pace
	// Beyond says that it is far enough past its range for its Linger to run.
	Beyond bool
}

// Unranked is the Rank of an entity that has none, or that is far down the order.
const Unranked = -1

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
