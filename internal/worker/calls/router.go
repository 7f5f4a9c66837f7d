package calls

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// MaxBytes limits the calls that are waiting on one worker.
const MaxBytes = 64 << 20

// World is what a Router needs of the worker's entities.
type World interface {
	Status(id wire.EntityID) search.Status
	// Has reports whether the worker has an entity at all, even one whose life has ended in this tick.
	Has(id wire.EntityID) bool
	// MayLeave reports whether an entity is here, and may be handed to another worker soon.
	MayLeave(id wire.EntityID) bool
	// WaitsToLeave reports whether an entity is kept here only by its own calls.
	WaitsToLeave(id wire.EntityID) bool
	// Sender returns what an entity keeps for the router, or nil if the entity is not here.
	Sender(id wire.EntityID) *Sender

	// Deliver runs a call on an entity, and then ends or fails the call. It reports false, and does neither, if the entity
	// is not here or cannot take a call now.
	Deliver(to wire.EntityID, c *Call) (done bool)
	// BeginTransaction takes a transaction that this build has the handler for.
	BeginTransaction(c *Call)

	// NewForKey returns the id and the record of the entity that a key is to have if it has none. The id is 0 if none may be made.
	NewForKey(kind *game.KindSpec, key string, answers []record.Answer) (wire.EntityID, []byte)
	// Visit restores an entity that the store has given for some calls. If this build cannot read the entity, Visit returns
	// game.ErrUnreadable, and a worker that can or nil. If the game has dropped the entity's kind, it returns game.ErrGone.
	Visit(found store.Found) (reader *mesh.Link, _ error)
}

// Parts are the other parts of a worker that a Router uses.
type Parts struct {
	Spec   *game.Spec
	Clock  *clock.Clock
	Mesh   *mesh.Mesh
	Faults *faults.Log
	Builds *builds.Builds
	Groups *saving.Groups
	Saver  *saving.Saver
	Finder *search.Finder
	World  World
}

// Router is one worker's calls.
type Router struct {
	spec   *game.Spec
	clock  *clock.Clock
	mesh   *mesh.Mesh
	faults *faults.Log
	builds *builds.Builds
	groups *saving.Groups
	saver  *saving.Saver
	finder *search.Finder
	world  World

	// due are the calls for entities here on this tick, and queued those for the next tick.
	due, queued []*Call
	// takingDue says that RunDue has yet to finish in this tick.
	takingDue bool
	// incoming are the batches that other workers have sent for this tick.
	incoming []batch
	// carried are the calls that no running build can run.
	carried   []*Call
	lastOrder uint64
	// tickBytes is what this tick's new calls take, and waitingBytes what those in channels or waiting for a save do.
	tickBytes, waitingBytes int

	channels []*channel // oldest first
	byPair   map[pair]*channel
	// byBatch has the channels that await an answer, by the number of their batch.
	byBatch   map[uint64]*channel
	lastBatch uint64

	recalls recalls
	keys    map[store.Name]knownKey
	decoder *game.Decoder
}

// New returns a router with no calls.
func New(p Parts) *Router {
	return &Router{
		spec:    p.Spec,
		clock:   p.Clock,
		mesh:    p.Mesh,
		faults:  p.Faults,
		builds:  p.Builds,
		groups:  p.Groups,
		saver:   p.Saver,
		finder:  p.Finder,
		world:   p.World,
		byPair:  map[pair]*channel{},
		byBatch: map[uint64]*channel{},
		recalls: recalls{awaited: map[wire.EntityID]wire.Node{}},
		keys:    map[store.Name]knownKey{},
		decoder: p.Spec.NewDecoder(),
	}
}

// BeginTick makes the last tick's calls due. It comes before any game code, so that no call runs in the tick that made it.
func (r *Router) BeginTick() {
	emptied := slices.Delete(r.due, 0, len(r.due))
	r.due = r.queued
	r.queued = emptied
	r.tickBytes = 0
	r.takingDue = true
}

// Make returns a call that has no sender, no target and no entry yet.
func (r *Router) Make(message []byte) *Call {
	r.lastOrder++
	return &Call{Message: message, madeAt: r.clock.Tick, order: r.lastOrder, builds: r.builds}
}

// HasRoom reports whether calls that take some more bytes may be made.
func (r *Router) HasRoom(bytes int) bool { return r.tickBytes+r.waitingBytes+bytes <= MaxBytes }

// WaitingBytes returns what the calls take that wait for another worker or for the store.
func (r *Router) WaitingBytes() int { return r.waitingBytes }

// Commit counts a call that a run has made, and links it to the run's group. Queue, AfterSave or a transaction must then take the call.
func (r *Router) Commit(c *Call, cause *saving.Group) *saving.Group {
	r.tickBytes += c.Size()
	return r.Link(c, cause)
}

// Queue has a call delivered on the next tick, if its target is here, and otherwise sent on.
func (r *Router) Queue(c *Call) { r.queued = append(r.queued, c) }

// AfterSave has a call delivered once the world's group is durable.
func (r *Router) AfterSave(c *Call) {
	r.waitingBytes += c.Size()
	r.saver.WhenDurable(func() {
		r.waitingBytes -= c.Size()
		r.Enqueue(c)
	})
}

// Soon has calls that no run has just made delivered on this tick, or on the next if it is too late for that.
func (r *Router) Soon(calls ...*Call) {
	if r.takingDue {
		r.due = append(r.due, calls...)
	} else {
		r.queued = append(r.queued, calls...)
	}
}

// RunDue delivers this tick's calls, and then the batches from other workers.
func (r *Router) RunDue() {
	// A call whose target cannot take it now holds back the later calls of its pair.
	var held []*Call
	var heldPairs map[pair]bool
	// The list grows as calls fail.
	for i := 0; i < len(r.due); i++ {
		c := r.due[i]
		isBehindAnother := held != nil && heldPairs[c.pair()]
		if !isBehindAnother && r.world.Deliver(c.To, c) {
			continue
		}
		if r.world.Status(c.To) != search.Live {
			r.Enqueue(c) // the target may be in the store
			continue
		}
		if held == nil {
			heldPairs = map[pair]bool{}
		}
		held = append(held, c)
		heldPairs[c.pair()] = true
	}
	r.takingDue = false
	if held != nil {
		r.queued = append(held, r.queued...)
	}

	for i := range r.incoming {
		r.runBatch(&r.incoming[i])
	}
	r.incoming = slices.Delete(r.incoming, 0, len(r.incoming))
}

// RouteQueued moves into channels the calls of this tick that cannot simply run here on the next.
func (r *Router) RouteQueued() {
	if len(r.mesh.Peers) == 0 && r.mesh.IsSettled() && len(r.channels) == 0 {
		return
	}
	staying := r.queued[:0]
	for _, c := range r.queued {
		if r.needsChannel(c) {
			r.Enqueue(c)
		} else {
			staying = append(staying, c)
		}
	}
	clear(r.queued[len(staying):])
	r.queued = staying
}

func (r *Router) needsChannel(c *Call) bool {
	if !r.world.Has(c.To) || r.world.MayLeave(c.To) || r.world.MayLeave(c.From) {
		return true
	}
	// The call must not overtake earlier ones from its sender.
	return r.byPair[c.pair()] != nil || r.recalls.concerns(c.From)
}

// AwaitsAnswers reports whether any batch of calls is with another worker.
func (r *Router) AwaitsAnswers() bool { return len(r.byBatch) > 0 }

// Empty reports whether no call is on its way.
func (r *Router) Empty() bool { return len(r.queued)+len(r.channels) == 0 }

// Check returns an error if a call has been lost, doubled or put out of order. It holds between two ticks.
func (r *Router) Check() error {
	if len(r.incoming) > 0 {
		return errors.New("a batch of calls has been left unanswered")
	}
	if len(r.channels) != len(r.byPair) {
		return fmt.Errorf("%d channels are listed for %d pairs", len(r.channels), len(r.byPair))
	}
	inChannels := 0
	awaiting := 0
	for _, ch := range r.channels {
		if err := ch.check(); err != nil {
			return fmt.Errorf("the channel from entity %d to %v: %w", ch.pair.from, ch.pair.to, err)
		}
		inChannels += sizeOf(ch.queued) + sizeOf(ch.sent)
		if ch.state == awaitingAnswer {
			awaiting++
		}
	}
	if inChannels > r.waitingBytes {
		return fmt.Errorf("the channels hold %d bytes of calls, and only %d are counted", inChannels, r.waitingBytes)
	}
	if awaiting != len(r.byBatch) {
		return fmt.Errorf("%d channels await an answer, and %d batches are out", awaiting, len(r.byBatch))
	}
	return nil
}

func sizeOf(calls []*Call) (bytes int) {
	for _, c := range calls {
		bytes += c.Size()
	}
	return bytes
}
