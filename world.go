package throng

import (
	"reflect"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// World is what game code can do beyond its own entity. It is valid only during the hook that gets it.
type World struct{ core *worker.World }

// Tick is the World as an entity's hooks and handlers get it.
type Tick struct {
	World
	// Delta is the seconds to simulate. In an entity's Tick, it is the time since the entity's last run. In an input's handler,
	// it is one tick. Elsewhere it is 0.
	Delta float64
}

// tickOf returns the worker's one Tick, set up for a run.
func tickOf(w *worker.World, delta float64) *Tick {
	t := w.Context.(*Tick)
	t.Delta = delta
	return t
}

// Caller returns the entity whose call is being handled, for an answer to go to, or 0.
func (t *Tick) Caller() ID { return ID(t.core.Caller()) }

// Sender returns the client whose command is being handled, or 0.
func (t *Tick) Sender() Client { return Client(t.core.Sender()) }

// TickNumber returns the number of the present tick.
func (w *World) TickNumber() int64 { return int64(w.core.Tick()) }

// TickRate returns the ticks in a second.
func (w *World) TickRate() int { return w.core.Settings().TickRate }

// Time returns the UTC time of the present tick, which clients know too.
func (w *World) Time() time.Time { return w.core.UTC() }

// Rand returns the running entity's random generator. In a transaction it returns a member's generator, and in a hook of the game,
// the world's generator.
func (w *World) Rand() *Rand { return (*Rand)(w.core.Seed()) }

// Call has another entity handle a message with its [OnCall] handler. It is a one-way RPC between entities. The handler runs on the
// next tick if the target is near, and a few ticks later if the target must be looked for on other workers. If the target is
// in the store, Throng loads it for the call.
//
// Calls from one sender to one target run once each, in order. They outlast a crash, unless the sender is transient.
// A call that cannot run comes back to the sender's [OnFailed] handler or OnCallFailed hook.
func (w *World) Call(target Target, message any) error {
	return w.core.Call(targetOf(w.core.Game(), target), message)
}

// OpenSpace makes a space whose entities are always loaded. A space that is open already stays as it is, on demand or not.
func (w *World) OpenSpace(space Space) { w.core.OpenSpace(string(space), false) }

// OpenSpaceOnDemand makes a space, or changes one, so that its cells are loaded when a client comes near and
// retired when no client has been near for a while. See [Game.OnLoad].
func (w *World) OpenSpaceOnDemand(space Space) { w.core.OpenSpace(string(space), true) }

// CloseSpace despawns a space's server-owned entities, and moves any others to the overworld's origin, where their
// OnEvicted hook can place them. The same happens to the space's stored entities, when they return.
func (w *World) CloseSpace(space Space) error { return w.core.CloseSpace(string(space)) }

// SpaceOpen reports whether a space is open.
func (w *World) SpaceOpen(space Space) bool { return w.core.SpaceOpen(string(space)) }

// SetFocus replaces the points, up to 16, that a client looks from besides its avatar. For each entity, the nearest point counts.
func (w *World) SetFocus(client Client, space Space, points ...Vec3) error {
	return w.core.SetFocus(wire.ClientID(client), string(space), points)
}

// Avatar returns the entity that takes a client's input and that the client looks from, or 0. Unless [World.SetAvatar] has chosen,
// the avatar is the client's oldest entity with an input handler, or else its oldest entity. The answer may be a tick or two old.
func (w *World) Avatar(client Client) ID { return ID(w.core.Avatar(wire.ClientID(client))) }

// SetAvatar chooses which of a client's entities is its avatar, for as long as the client owns that entity.
func (w *World) SetAvatar(client Client, id ID) error { return w.tie(stream.OpControl, client, id) }

// Subscribe has a client hold an entity, whatever its space, range or budget, unless the filter hides it. A subscription lasts for the session,
// even if the entity is stored and comes back. A client may have 256 subscriptions.
func (w *World) Subscribe(client Client, id ID) error { return w.tie(stream.OpSubscribe, client, id) }

// Unsubscribe undoes [World.Subscribe].
func (w *World) Unsubscribe(client Client, id ID) error {
	return w.tie(stream.OpUnsubscribe, client, id)
}

func (w *World) tie(op stream.Op, client Client, id ID) error {
	return w.core.Tie(op, wire.ClientID(client), wire.EntityID(id))
}

// Send sends a client an event that belongs to no entity.
func (w *World) Send(client Client, event any) error {
	return w.core.Send(wire.ClientID(client), event)
}

// Kick ends a client's connection, and tells the client the reason. The connection ends once the client has all that was sent to it,
// or after a second.
func (w *World) Kick(client Client, reason string) error {
	return w.core.Kick(wire.ClientID(client), reason)
}

// CountRefusal adds one to the server's count of refusals for a reason, which should be one of a few fixed phrases.
func (w *World) CountRefusal(reason string) { w.core.Count(reason) }

// Scope is a space to spawn or search in. A *Tick stands for its entity's space, a *Transaction for its members' space, and
// a *World in a hook of the game for the overworld. [World.In] gives any other space.
type Scope interface {
	scope() (*worker.World, string)
}

func (w *World) scope() (*worker.World, string) { return w.core, w.core.Space() }

// In returns the scope of a space.
func (w *World) In(space Space) Scope { return spaceScope{core: w.core, space: space} }

type spaceScope struct {
	core  *worker.World
	space Space
}

func (s spaceScope) scope() (*worker.World, string) { return s.core, string(s.space) }

// Spawn makes a server-owned entity from a copy of state, and returns its id, or 0 if the spawn is refused.
// Its OnSpawn hook runs later in this tick, and other entities see it from the end of the tick.
func Spawn[T any, P Embeds[T]](in Scope, at Vec3, state T) ID {
	w, space := in.scope()
	id, _ := w.Spawn(newEntity(w, &state), space, at)
	return ID(id)
}

// SpawnFor is [Spawn] for an entity that belongs to a client, and is in the world while the client is.
// An owner of 0 is refused. If a refusal leaves the client with no avatar, the client is told: its session command fails, or else it is kicked.
func SpawnFor[T any, P Embeds[T]](in Scope, owner Client, at Vec3, state T) ID {
	w, space := in.scope()
	id, _ := w.SpawnFor(newEntity(w, &state), space, at, wire.ClientID(owner))
	return ID(id)
}

func newEntity[T any](w *worker.World, state *T) *worker.Entity {
	e := w.Game().KindOf(reflect.TypeFor[T]()).New()
	*worker.StateOf[T](e) = *state
	return e
}
