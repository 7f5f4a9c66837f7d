package relevance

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

// Verdict is what the game's filter says of an entity, for one client.
type Verdict uint8

// The verdicts.
const (
	Allow Verdict = iota // the other rules decide
	Hide                 // the client does not hold it, whatever else pins it
	Pin                  // the client holds it, whatever its rank, anywhere within the world's range or its own
)
