package throng

import (
	"math"
	"time"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Entity is embedded in each kind's struct. Its methods work only in that entity's own hooks and handlers.
type Entity struct {
	_    schema.Base
	core *worker.Entity
}

func (e *Entity) entity() *Entity { return e }

// own returns the worker's side of the entity. It panics unless the running code may change this entity.
func (e *Entity) own() *worker.Entity {
	if e.core != nil && e.core.Running() {
		return e.core
	}
	return e.relink()
}

// relink is the slow path of own. It is taken by a member of a transaction, and by an entity whose whole struct has just been assigned to.
func (e *Entity) relink() *worker.Entity {
	core := worker.Writable(unsafe.Pointer(e), e.core)
	if core == nil {
		panic("an Entity's methods work only in its own hooks and handlers; read another through a View, and change it with Call")
	}
	e.core = core
	return core
}

// ID returns the entity's id.
func (e *Entity) ID() ID { return ID(e.own().ID()) }

// Owner returns the client that the entity belongs to, or 0 if it is the server's.
func (e *Entity) Owner() Client { return Client(e.own().Owner()) }

// SetOwner gives the entity to a client, or with 0 to the server, at the end of this tick. The entity is then stored with that client's account.
// The old owner and the new owner both see it leave and enter again.
func (e *Entity) SetOwner(client Client) error { return e.own().SetOwner(wire.ClientID(client)) }

// Rand returns the entity's own random generator, which its spawner seeded.
func (e *Entity) Rand() *Rand { return (*Rand)(e.own().Seed()) }

// Despawn ends the entity when the running code returns. Events that it has emitted still arrive.
func (e *Entity) Despawn() { e.own().Despawn() }

// Space returns the space that the entity is in.
func (e *Entity) Space() Space { return Space(e.own().Space()) }

// Position returns where the entity is.
func (e *Entity) Position() Vec3 { return e.own().Position() }

// SetPosition moves the entity, and clients draw it gliding there. A position that is NaN, infinite or
// more than 2³¹ steps of its kind's Precision from the origin is refused.
func (e *Entity) SetPosition(p Vec3) { e.own().SetPosition(p) }

// Move adds to the entity's position, and turns it to face that way.
func (e *Entity) Move(by Vec3) { e.own().MoveFacing(by, by) }

// MoveTowards moves the entity up to distance towards a target, facing it, and reports whether it has arrived.
func (e *Entity) MoveTowards(target Vec3, distance float64) (arrived bool) {
	core := e.own()
	way := target.Sub(core.Position())
	length := way.Length()
	// A NaN takes both of these branches, so that the move is refused.
	if !(length <= distance) {
		if length > 0 || math.IsNaN(length) {
			// Facing along the whole way, and not along the step, lets the processor work out both at once.
			core.MoveFacing(way.Scale(distance/length), way.Scale(distance))
		}
		return false
	}
	core.MoveFacing(way, way)
	core.SetPosition(target) // The move may have been rounded, and the entity must arrive exactly.
	return true
}

// Teleport moves the entity so that no client draws it between the two places.
func (e *Entity) Teleport(to Vec3) { _ = e.TeleportTo(e.Space(), to) }

// TeleportTo is [Entity.Teleport] into any open space.
func (e *Entity) TeleportTo(space Space, to Vec3) error { return e.own().Teleport(string(space), to) }

// Velocity returns how the entity moved over its last run, in metres a second.
func (e *Entity) Velocity() Vec3 { return e.own().Velocity() }

// Yaw returns the entity's heading, from −π to π. 0 faces +Z, and π/2 faces +X.
func (e *Entity) Yaw() float64 { return e.own().Yaw() }

// SetYaw turns the entity to a heading, upright.
func (e *Entity) SetYaw(yaw float64) { e.own().SetYaw(yaw) }

// Rotation returns the entity's whole rotation.
func (e *Entity) Rotation() Quat { return e.own().Rotation() }

// SetRotation sets the entity's whole rotation.
func (e *Entity) SetRotation(q Quat) { e.own().SetRotation(q) }

// Shape returns the entity's shape for hit queries, or the zero value if its kind has none.
func (e *Entity) Shape() (shape geom.Shape) {
	if own := e.own().Kind().Shape; own != nil {
		shape = *own
	}
	return shape
}

// UpdateInterval returns the ticks between two runs of the entity's Tick.
func (e *Entity) UpdateInterval() int { return e.own().UpdateInterval() }

// SetUpdateInterval sets the ticks between two runs of the entity's Tick: 1 to 255. The entity loses and gains no simulated time by it.
func (e *Entity) SetUpdateInterval(ticks int) { e.own().SetUpdateInterval(ticks) }

// SetUpdateRate sets the update interval nearest to a number of runs a second.
func (e *Entity) SetUpdateRate(perSecond float64) { e.own().SetUpdateRate(perSecond) }

// NearestClient returns the distance on the ground to the nearest point that a client looks from. The distance may be up to a
// quarter of a second old. It is infinite when no client is near enough to observe the entity.
func (e *Entity) NearestClient() float64 { return e.own().NearestClient() }

// Priority returns the entity's priority.
func (e *Entity) Priority() Priority { return e.own().Priority() }

// SetPriority changes how often the entity is sent at each distance.
func (e *Entity) SetPriority(p Priority) { e.own().SetPriority(p) }

// Sleep stops the entity's Tick, and nothing else, until [Entity.Wake]. A sleeping entity costs nothing per tick,
// stays on clients, and still handles calls and timers. An entity that a client owns cannot sleep, and gets [ErrOwned].
func (e *Entity) Sleep() error { return e.own().Sleep(false) }

// SleepUntilObserved is [Entity.Sleep] that also ends when a client comes near.
func (e *Entity) SleepUntilObserved() error { return e.own().Sleep(true) }

// SleepWhenUnobserved overrides the kind's SleepWhenUnobserved for this entity. 0 keeps the entity awake.
func (e *Entity) SleepWhenUnobserved(d time.Duration) error { return e.own().SleepWhenUnobserved(d) }

// Wake ends any sleep. The time slept is not simulated.
func (e *Entity) Wake() { e.own().Wake() }

// Asleep reports whether the entity sleeps.
func (e *Entity) Asleep() bool { return e.own().Asleep() }

// Timer names one of an entity's timers. It may be kept in a field. 0 is no timer.
type Timer uint32

// After has the entity handle a message later, with its [OnCall] handler. It returns 0 if the timer is refused.
func (e *Entity) After(delay time.Duration, message any) Timer {
	timer, _ := e.own().After(delay, message)
	return Timer(timer)
}

// Cancel stops a timer, and reports whether it was still to fire.
func (e *Entity) Cancel(timer Timer) bool { return e.own().Cancel(uint32(timer)) }

// Emit sends an event to each client that holds the entity. An entity's events arrive once and in order. They come after this
// tick's changes to fields, unless the client is falling behind. On a full link the events of far entities wait, and those of
// near ones pass them. An event may take up to 256 KiB. See also [RegisterCosmeticEvent].
func (e *Entity) Emit(event any) error { return e.own().Emit(event) }

// EmitTo is [Entity.Emit] for one client, such as the entity's owner, if that client holds the entity.
func (e *Entity) EmitTo(client Client, event any) error {
	return e.own().EmitTo(wire.ClientID(client), event)
}
