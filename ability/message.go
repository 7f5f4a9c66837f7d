package ability

import (
	"errors"
	"hash/fnv"

	"github.com/throng/throng"
)

// MaxEvents is the most events that an ability can be crafted with.
const MaxEvents = 64

// ErrTooManyEvents refuses a [Learned] with more than [MaxEvents].
var ErrTooManyEvents = errors.New("an ability may have 64 events")

// Message is a [Cast], a [Learned], a [Forgot] or a [NextSeed].
type Message interface{ caster() throng.ID }

// Cast is all that an observer needs to rebuild one use of an ability.
type Cast struct {
	Caster  throng.ID
	Ability uint64
	// Seed is for whatever the game makes random about the cast.
	Seed int32
	Mode Mode
	// ServerTick is when the server ran the cast. SpawnTick is the tick of the world that the caster saw, which is earlier by
	// the caster's lag. A tick of 0 is unset.
	ServerTick, SpawnTick int64
	Target                throng.ID
	// Camera mode carries Origin and Direction, and every other mode Position and Rotation. What a mode leaves
	// out reads as zero, or as the identity rotation.
	Origin, Direction, Position throng.Vec3
	Rotation                    throng.Quat
	// Requested says that the caster's client asked for the cast, and so has shown it already.
	Requested bool
}

// Learned says that a caster has an ability: a template, crafted with some events of the game's.
type Learned struct {
	Caster   throng.ID
	Ability  uint64
	Template uint32
	Events   []uint32
}

// Forgot says that a caster has lost an ability.
type Forgot struct {
	Caster  throng.ID
	Ability uint64
}

// NextSeed is the seed of a caster's next cast. Each later seed follows from the seed before it.
type NextSeed struct {
	Caster throng.ID
	Seed   int32
}

func (m Cast) caster() throng.ID     { return m.Caster }
func (m Learned) caster() throng.ID  { return m.Caster }
func (m Forgot) caster() throng.ID   { return m.Caster }
func (m NextSeed) caster() throng.ID { return m.Caster }

// EventID returns the id of an event with a name: its 32-bit FNV-1a hash.
func EventID(name string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	return hash.Sum32()
}

// seedAfter returns the seed that follows a seed. So a client knows its own next seed, and can change it only by casting.
func seedAfter(seed int32) int32 { return seed*1664525 + 1013904223 }
