package worker

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/relevance"
)

// Each field of an entity says in a tag how it travels:
//
//	saved   It is in the entity's record, and so it survives a save and a handover.
//	handed  It goes with a handover, in peer.Unsaved, and a crash loses it.
//	no      It matters only on one worker, or the next worker works it out again.
//
// A test holds each field to its tag, and fails for a field that has none. The usual place for new state is record.State,
// which is saved, handed over and undone with no further code.

// Entity is the worker's part of an entity. The fields that every run needs come first. With the two structs that
// follow it in memory, it decides what an entity costs, so whatever most entities lack belongs in rare.
type Entity struct {
	worker *Worker       `travels:"no"`
	kind   *Kind         `travels:"saved"`
	id     wire.EntityID `travels:"saved"`
	// cell is nil until the end of the entity's first tick.
	cell  *cell         `travels:"no"`
	owner wire.ClientID `travels:"saved"`
	own
	marks `travels:"no"`

	// faltered says that the entity's last Tick panicked.
	faltered bool `travels:"handed"`
	// moving says that its last pose was not a final one, and movedByInput that its last move came between two runs of its logic.
	moving, movedByInput bool `travels:"handed"`
	// logged says that the store may have a record of the entity.
	logged bool `travels:"handed"`
	// crewed says that the entity rides or is ridden, or did until this tick.
	crewed bool `travels:"handed"`
	// visiting says that the entity has been taken from the store for a call, and will go straight back.
	visiting bool `travels:"saved"`
	// settledSleep is the entity's sleep as its hooks last heard.
	settledSleep sleep `travels:"saved"`

	// In a ghost, holder is the worker that has the entity.
	holder                wire.Node `travels:"no"`
	wheelIndex, cellIndex int32     `travels:"no"`
	// phase picks the ticks on which the entity runs.
	phase   uint32    `travels:"saved"`
	lastRun wire.Tick `travels:"handed"`

	// Views show sampled, and the fields that begin with seen. They are as of the end of the last tick.
	sampled geom.Vec3 `travels:"no"`
	seenYaw float64   `travels:"no"`
	// sampledAt is when the entity's logic last put it at sampled.
	sampledAt wire.Tick `travels:"handed"`
	// update is the last pose that was published.
	update pose.Update `travels:"handed"`
	// published has a blob for each published field, which is empty for a large one. In a ghost, it is the last whole copy of the carried fields.
	published []byte `travels:"no"`

	generation wire.Generation `travels:"no"`
	cause      *saving.Group   `travels:"no"`
	rare       *rare
}

// own is what an entity's methods can change, and so what undoing a run puts back.
type own struct {
	space    *space    `travels:"saved"`
	position geom.Vec3 `travels:"saved"`
	yaw      float64   `travels:"saved"`
	// observedAt is when the entity was last in a watched cell or, while it sleeps, when it fell asleep.
	observedAt wire.Tick `travels:"saved"`
	// seed and children are the entity's own chance.
	seed     uint64 `travels:"saved"`
	children uint32 `travels:"saved"`
	// sleepAfter is how many ticks the entity stays awake unobserved. 0 is for ever.
	sleepAfter int32 `travels:"saved"`

	life     life               `travels:"saved"`
	sleep    sleep              `travels:"saved"`
	priority relevance.Priority `travels:"saved"`
	interval uint8              `travels:"saved"`
	choices  record.Choices     `travels:"saved"`
	// These say what has happened since the entity was last published.
	turned, teleported, rateChanged bool `travels:"no"`
}

// marks are the flags that the worker's parts keep on an entity, to spare themselves a search.
type marks struct {
	// In this tick, the entity may have changed, its struct may have, and an input has run on it.
	touched, ran, steered bool
	// ranFor is how many ticks its logic has simulated in this tick.
	ranFor uint8
	// waiting says that a run of the entity's has been postponed in this tick.
	waiting bool
	// toConclude says that the entity is in that list of the population's.
	toConclude        bool
	handoverCandidate bool
	hasGhosts         bool
	// wanted says that another worker's queries have asked for the entity by its id, and sought that this worker's have.
	wanted, sought bool
	// followed says that some gateway has a client that subscribes to the entity.
	followed bool
	// dirty says that the entity has changed since its record was last encoded, and listed that it is in the archive's list.
	dirty, listed bool
	// tilts says that the entity has had a whole rotation, so that rare may hold one.
	tilts      bool
	seenAsleep bool
	dueHooks   dueHooks
	// onWheel is the interval that the entity has on the wheel. 0 is off the wheel.
	onWheel uint8
}

// rare holds what most entities lack.
type rare struct {
	ghosting ghosting `travels:"no"`
	// large is nil until any encoding of the entity's fields has been large.
	large        *largeState `travels:"no"`
	seenRotation geom.Quat   `travels:"no"`
	ownRare

	// history is the recent poses of an entity that can be hit. teleportedAt is when it last went too far for its past to be hit.
	history      pose.History `travels:"handed"`
	teleportedAt wire.Tick    `travels:"no"`

	timers    []*timer      `travels:"saved"`
	inputs    *inputQueue   `travels:"handed"`
	faltering faltering     `travels:"handed"`
	carry     *evolve.Carry `travels:"saved"`
	// leavesAt is when the entity is put away, once its client has gone.
	leavesAt wire.Tick `travels:"saved"`
	// outlived says that the entity's space has closed since it came there. The space may be open again.
	outlived bool `travels:"saved"`
	// evictedFrom is the space that the evicted hook is to be told of.
	evictedFrom string `travels:"no"`

	// streams has an element for each of the kind's streams. owesKeyframe says that the entity is in the list of those that do.
	streams      []streamState `travels:"handed"`
	owesKeyframe bool          `travels:"no"`
	// parting are the gateways that lose sight of the entity in this tick, after its events.
	parting []*mesh.Link `travels:"no"`
	// oversized says that the entity's fields for clients have grown too large to send.
	oversized bool `travels:"no"`

	sender  calls.Sender `travels:"no"`
	placing placing      `travels:"no"`
	seat    seat         `travels:"no"`
	claim   claim        `travels:"no"`
	use     use          `travels:"handed"`
	// retried says that some logic of the entity's has been postponed on this worker.
	retried bool `travels:"no"`
	// afterRun is the entity's struct after its last run. Only Config.Checks keeps it.
	afterRun undo.Copy `travels:"no"`
	// ghost is set only in a ghost.
	ghost ghostState `travels:"no"`
}

// ownRare is the rest of own. A run reaches it through edit, so that most runs need not copy it.
type ownRare struct {
	record.State `travels:"saved"`
	ride         *ride `travels:"saved"`
	// reframed says that the entity has changed mounts since it was last published.
	reframed   bool `travels:"no"`
	keyRequest keyRequest
	// nextOwner is carried out before the end of the tick that sets it.
	nextOwner nextOwner `travels:"no"`
}

// more returns the entity's rare part, which it makes if there is none. Running code must use edit to change ownRare.
func (e *Entity) more() *rare {
	if e.rare == nil {
		e.rare = &rare{}
	}
	return e.rare
}

// dropRareIfEmpty gives back the memory of a rare part that holds nothing. Otherwise each entity that had ever crossed a seam would take three times the room.
// It must not be called while game code is running.
func (e *Entity) dropRareIfEmpty() {
	marksPointToIt := e.tilts || e.crewed || e.faltered
	if !marksPointToIt && reflect.ValueOf(e.rare).Elem().IsZero() {
		e.rare = nil
	}
}

// edit returns the entity's rare part, for the running code to change. Undoing the run puts ownRare back.
func (e *Entity) edit() *rare {
	rare := e.more()
	e.worker.runner.noteEdit(e)
	return rare
}

// World returns the world that the entity's code runs in.
func (e *Entity) World() *World { return &e.worker.world }

// Worker returns the worker that runs the entity.
func (e *Entity) Worker() *Worker { return e.worker }

// Kind returns the entity's kind.
func (e *Entity) Kind() *Kind { return e.kind }

// ID returns the entity's id.
func (e *Entity) ID() wire.EntityID { return e.id }

// Owner returns the client that owns the entity, or 0.
func (e *Entity) Owner() wire.ClientID { return e.owner }

// Seed returns the state of the entity's random generator.
func (e *Entity) Seed() *uint64 { return &e.seed }

// blame says which entity an error is about.
func (e *Entity) blame(err error) error { return fmt.Errorf("%s %d: %w", e.kind.Name, e.id, err) }

// refuse reports a mistake in the use of one of the entity's methods, and returns the error.
func (e *Entity) refuse(reason string, err error) error { return e.worker.faults.Refuse(reason, err) }
