package worker

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Entity is the worker's part of an entity. The fields that every run needs come first. With the two structs
// that follow it in memory, it decides what an entity costs, so whatever most entities lack belongs in rare.
type Entity struct {
	worker *Worker
	kind   *Kind
	id     wire.EntityID
	cell   *cell // nil until the end of its first tick
	owner  wire.ClientID
	own

	touched, ran, steered bool  // in this tick: it may have changed, its struct may have, an input has run
	ranFor                uint8 // the ticks that its logic simulated this tick
	waiting               bool  // a run of its has been postponed in this tick
	toConclude            bool  // it is in that list of the worker's
	faltered              bool  // its last Tick panicked
	movedByInput          bool  // its last move came between two runs of its logic
	moving                bool  // its last pose was not a final one
	hasGhosts             bool
	tilts                 bool // it has had a whole rotation, so that rare may hold one
	wanted, sought        bool // another worker's queries, or this one's, have asked for it by id
	handoverCandidate     bool
	dirty, listed         bool // it has changed since it was last logged; it is in the saver's list
	logged                bool // the store may have a record of it
	crewed                bool // it rides or is ridden, or did until this tick
	followed              bool // some gateway has a client that subscribes to it
	visiting              bool // it has been taken from the store for a call, and will go straight back
	seenAsleep            bool
	settledSleep          sleep // as its hooks last heard
	dueHooks              dueHooks
	onWheel               uint8 // the interval that it has there; 0 is off the wheel

	holder                wire.Node // in a ghost, the worker that has the entity
	wheelIndex, cellIndex int32
	phase                 uint32

	lastRun wire.Tick
	// Views show sampled, and the fields that begin with seen. They are as of the end of the last tick.
	sampled   geom.Vec3
	seenYaw   float64
	sampledAt wire.Tick // when its logic last put it at sampled
	update    pose.Update
	published []byte // a blob for each published field; in a ghost, all its carried fields

	generation wire.Generation
	cause      *group
	rare       *rare
}

// own is what an entity's methods can change, and so what undoing a run puts back.
type own struct {
	space    *space
	position geom.Vec3
	yaw      float64
	// observedAt is when it was last in a watched cell or, while it sleeps, when it fell asleep.
	observedAt wire.Tick
	seed       uint64
	children   uint32
	sleepAfter int32 // ticks unobserved; 0 is never

	life     life
	sleep    sleep
	priority relevance.Priority
	interval uint8
	choices  record.Choices
	// These say what has happened since it was last published.
	turned, teleported, rateChanged bool
}

// ownRare is the rest of own. A run reaches it through edit, so that most runs need not copy it.
type ownRare struct {
	rotation  geom.Quat // zero when yaw says it all
	ride      *ride
	naming    naming
	lastTimer uint32
	// reframed says that it has changed mounts since it was last published.
	reframed bool
	// passing says that it changes owners at the end of the tick.
	passing     bool
	nextOwner   wire.ClientID
	nextAccount string
}

// rare holds what most entities lack.
type rare struct {
	// ghostedOn are the workers that have ghosts of it. They are kept in fewGhosts while they fit, to be near at hand.
	ghostedOn []*link
	fewGhosts [3]*link
	// ghostedIn is the space that those have it in, or nil if they must be told everything again.
	ghostedIn *space
	// lingerUntil is when it stops being ghosted on workers that it has moved away from.
	lingerUntil wire.Tick

	seenRotation geom.Quat
	ownRare

	// In a ghost whose entity has changed workers, leftAt is when this worker heard so, and leftFrom is the worker that had the entity.
	leftAt   wire.Tick
	leftFrom wire.Node

	history      pose.History // if it can be hit
	teleportedAt wire.Tick    // when it last went too far for its past to be hit
	feeds        []feed       // one for each stream
	streaming    bool         // it is among those that owe a keyframe
	timers       []*timer
	parting      []*link // gateways that lose sight of it this tick, after its events
	faltering    faltering
	retried      bool      // some logic of its has been postponed on this worker
	oversized    bool      // its fields for clients have grown too large to send
	afterRun     undo.Copy // only with Config.Checks

	account   string // the one that it is stored under while its client is away
	carry     *evolve.Carry
	inputs    *inputQueue
	channels  []*channel // its calls on entities elsewhere
	lock      *transaction
	lendTo    wire.Node // a worker whose transaction wants it, or whose build it needs
	stayUntil wire.Tick // a call is on its way here

	// movesForBuild says which of those lendTo is. pinnedUntil is how long it then keeps to that build.
	movesForBuild bool
	pinnedUntil   wire.Tick
	// timerAwaitsBuild is the last tick on which a timer of its had to wait for that move. The later ones then wait too.
	timerAwaitsBuild wire.Tick
	// misread marks a ghost with fields that this build cannot read.
	misread bool

	shelved     bool // the store has a row for it, since it has been put away before
	answers     []record.Answer
	evictedFrom string
	outlived    bool      // its space has closed since it came there, and may be open again
	callsLeftOn wire.Node // the worker that last stored it, until it has made another call
	leavesAt    wire.Tick // once its client has gone

	sampledOn wire.EntityID // the mount that its last pose was on
	carried   bool          // it is among the riders
	depth     int
	crew      *crew
	known     []*link // while it is crewed
}

func (e *Entity) more() *rare {
	if e.rare == nil {
		e.rare = &rare{}
	}
	return e.rare
}

// Worker returns the worker that runs the entity.
func (e *Entity) Worker() *Worker { return e.worker }

// Kind returns the entity's kind.
func (e *Entity) Kind() *Kind { return e.kind }

// ID returns the entity's id.
func (e *Entity) ID() wire.EntityID { return e.id }

// Owner returns the client that owns it, or 0.
func (e *Entity) Owner() wire.ClientID { return e.owner }

// Seed returns the state of its random generator.
func (e *Entity) Seed() *uint64 { return &e.seed }
