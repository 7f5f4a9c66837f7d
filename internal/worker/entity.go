package worker

import (
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Defaults is what a kind's entities start with.
type Defaults struct {
	UpdateInterval      int
	UpdateRate          float64 // a second; it takes the place of UpdateInterval if set
	Priority            relevance.Priority
	SleepWhenUnobserved time.Duration
}

func (d *Defaults) interval(s *settings.Settings) int {
	if d.UpdateRate != 0 {
		return IntervalOf(d.UpdateRate, s)
	}
	return d.UpdateInterval
}

// IntervalOf returns the update interval nearest to a rate, or 0 if that is no rate.
func IntervalOf(perSecond float64, s *settings.Settings) int {
	if !(perSecond > 0) {
		return 0
	}
	return int(max(1, min(math.Round(float64(s.TickRate)/perSecond), math.MaxInt32)))
}

// life is how far an entity has come.
type life uint8

const (
	unborn life = iota // its spawn hook is due
	alive
	stillborn  // its spawn hook and its despawn hook are due
	despawning // its despawn hook is due
	parking    // it is being put away, and its lost-authority hook is due
	despawned
	parked
	broken // its code panicked
	undone // the transaction that spawned it failed
	handed // another worker has it
	ghost  // it is a read-only copy of another worker's
)

// Entity is the worker's part of an entity. The fields that every run needs come first.
type Entity struct {
	// State points to the game's struct.
	State any

	worker *Worker
	kind   *Kind
	id     wire.EntityID
	cell   *cell // nil until the end of its first tick
	space  *space
	owner  wire.ClientID

	life                life
	touched, steered    bool  // this tick
	ranFor              uint8 // the ticks that its logic simulated this tick
	movedByInput        bool  // its last move came between two runs of its logic
	turned, teleported  bool  // since its pose was last sampled
	moving              bool  // its last pose was not a final one
	rateChanged         bool
	haunting            bool // other workers have ghosts of it
	fading              bool // it is a ghost whose entity has changed workers
	restless            bool // it is among those that may belong on another worker
	dirty, listed       bool // it has changed since it was last logged; it is in the saver's list
	logged              bool // the store may have a record of it
	reframed            bool // it has changed mounts since its pose was last sampled
	crewed              bool // it rides or is ridden, or did until this tick
	followed            bool // some gateway has a client that subscribes to it
	visiting            bool // it has been taken from the store for a call, and will go straight back
	sleep, settledSleep sleep
	priority            relevance.Priority
	interval, onWheel   uint8 // what it should have, and has; 0 is off the wheel

	holder                wire.Node // in a ghost, the worker that has the entity
	wheelIndex, cellIndex int32
	sleepAfter            int32 // ticks unobserved; 0 is never

	position  geom.Vec3
	yaw       float64
	lastRun   wire.Tick
	sampled   geom.Vec3 // its position at the end of the last tick
	sampledAt wire.Tick // when its logic last put it there
	update    pose.Update
	published []byte // a blob for each published field; in a ghost, all its carried fields

	// observedAt is when it was last in a watched cell or, while it sleeps, when it fell asleep.
	observedAt wire.Tick
	chance     chance
	phase      uint32
	generation wire.Generation
	// pinned is the request to the store that must be durable before it may leave this worker.
	pinned uint32
	rare   *rare
}

// rare holds what most entities lack.
type rare struct {
	// haunts are the workers that have ghosts of it. They are kept in fewHaunts while they fit, to be near at hand.
	haunts    []*link
	fewHaunts [3]*link
	hauntedIn *space
	haunted   uint64 // the hash of its carried fields, as they have them

	rotation  geom.Quat    // zero when yaw says it all
	history   pose.History // if it can be hit
	stamps    []schema.Stamp
	feeds     []feed // one for each stream
	streaming bool   // it is among those that owe a keyframe
	timers    []*timer
	lastTimer uint32
	parting   []*link // gateways that lose sight of it this tick, after its events

	account   string // the one that it is stored under while its client is away
	remainder *remainder
	inputs    *inputQueue
	channels  []*channel // its calls on entities elsewhere
	lock      *transaction
	lendTo    wire.Node // a worker whose transaction wants it
	stayUntil wire.Tick // a call is on its way here; in a ghost, when it fades

	naming      naming
	shelved     bool // the store has a row for it, since it has been put away before
	answers     []answer
	evictedFrom string // until its hook has run
	passing     bool   // it is to be its heir's at the end of the tick
	heir        wire.ClientID
	heirAccount string
	leavesAt    wire.Tick // once its client has gone

	ride      *ride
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

// Writable reports whether the entity's own code is running, or a transaction that has it.
func (e *Entity) Writable() bool {
	w := e.worker
	return w.running == e || w.transacting != nil && e.rare != nil && e.rare.lock == w.transacting
}

// Kind returns the entity's kind.
func (e *Entity) Kind() *Kind { return e.kind }

// ID returns the entity's id.
func (e *Entity) ID() wire.EntityID { return e.id }

// Owner returns the client that owns it, or 0.
func (e *Entity) Owner() wire.ClientID { return e.owner }

// Seed returns the state of its random generator.
func (e *Entity) Seed() *uint64 { return &e.chance.seed }

// Priority returns its priority.
func (e *Entity) Priority() relevance.Priority { return e.priority }

// SetPriority changes its priority.
func (e *Entity) SetPriority(p relevance.Priority) {
	if p > relevance.Background {
		_ = e.worker.refuse("bad priority", fmt.Errorf("there is no %v", p))
	} else if p != e.priority {
		e.priority, e.rateChanged = p, true
	}
}

// UpdateInterval returns the ticks between two runs of its logic.
func (e *Entity) UpdateInterval() int { return int(e.interval) }

// SetUpdateInterval changes the ticks between two runs of its logic.
func (e *Entity) SetUpdateInterval(ticks int) {
	if ticks < 1 || ticks > math.MaxUint8 {
		_ = e.worker.refuse("bad interval", fmt.Errorf("an update interval of %d ticks is impossible; use 1 to 255", ticks))
	} else if uint8(ticks) != e.interval {
		e.interval, e.rateChanged = uint8(ticks), true
	}
}
