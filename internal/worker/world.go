package worker

import (
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/quadtree"
	"github.com/throng/throng/settings"
)

// World is what game code can do beyond its own entity. Each method names the part that does the work.
// A method that changes anything works only while a hook or a handler runs, and is undone with that run.
type World struct {
	// Context is what the game's NewContext made.
	Context any

	worker *Worker
}

// Game returns the game that is running.
func (w *World) Game() *Definition { return w.worker.game }

// Settings returns the settings in force.
func (w *World) Settings() *settings.Settings { return &w.worker.clock.Settings }

// Tick returns the tick of the running code, or else the present one.
func (w *World) Tick() wire.Tick { return w.worker.runner.tick() }

// UTC returns the time of Tick.
func (w *World) UTC() time.Time { return w.worker.runner.utc() }

// Seed returns the state of the running entity's random generator, or else of the world's.
func (w *World) Seed() *uint64 { return w.worker.runner.seed() }

// Space returns the space that the running code spawns and searches in.
func (w *World) Space() string {
	if e := w.worker.runner.running().lead(); e != nil {
		return e.space.Name
	}
	return ""
}

// Caller returns the entity that made the call or the transaction now being handled, or 0.
func (w *World) Caller() wire.EntityID { return w.worker.runner.running().caller }

// Sender returns the client whose command is being run, or 0.
func (w *World) Sender() wire.ClientID { return w.worker.runner.running().sender }

// Member returns one of the running transaction's entities, or nil.
func (w *World) Member(id wire.EntityID) *Entity { return w.worker.runner.running().member(id) }

// Count adds to the counts of refusals.
func (w *World) Count(reason string) { w.worker.faults.Count(reason) }

// Decline counts and reports a refusal that is no mistake of the game's, and returns the error.
func (w *World) Decline(reason string, err error) error { return w.worker.faults.Decline(reason, err) }

// Spawn brings to life an entity from its kind's New. The entity is seen from the end of this tick.
func (w *World) Spawn(e *Entity, space string, at geom.Vec3) (wire.EntityID, error) {
	return w.worker.spawner.spawn(e, space, at)
}

// SpawnFor is Spawn for an entity that belongs to a client. If a refusal leaves the client with no avatar, the client is told.
func (w *World) SpawnFor(e *Entity, space string, at geom.Vec3, owner wire.ClientID) (wire.EntityID, error) {
	return w.worker.spawner.spawnFor(e, space, at, owner)
}

// Call queues a message for an entity. It runs on the next tick, if the entity is here or next door.
func (w *World) Call(target game.Target, message any) error {
	return w.worker.delivery.call(target, message)
}

// Transact starts a transaction, which runs on a later tick.
func (w *World) Transact(message any, members []wire.EntityID) error {
	return w.worker.transactions.transact(message, members)
}

// Look returns an entity or its ghost, wherever it is, or nil if it is not in the world. It may postpone the run.
func (w *World) Look(id wire.EntityID) *Entity { return w.worker.queries.look(id) }

// Near yields the entities of a kind, or of any kind if that is nil, that were within radius of a point at
// the end of the last tick, nearest first. It leaves out the running entity.
func (w *World) Near(k *Kind, space string, centre geom.Vec3, radius float64, yield func(*Entity) bool) {
	w.worker.queries.near(k, space, centre, radius, quadtree.All, yield)
}

// Nearest is Near for at most some number of entities.
func (w *World) Nearest(k *Kind, space string, centre geom.Vec3, radius float64, most int, yield func(*Entity) bool) {
	w.worker.queries.near(k, space, centre, radius, most, yield)
}

// Rewind returns the past that the running input's client saw, or with no such input, the present.
func (w *World) Rewind() Rewind { return w.worker.past.rewind(w.worker.runner.running().input) }

// Seen returns an entity that can be hit, as it was in a past.
func (w *World) Seen(r Rewind, space string, id wire.EntityID) (_ Hit, found bool) {
	return w.worker.queries.seen(&r, space, id)
}

// Hits returns what a probe meets in a past, nearest first. It leaves out the running entity.
func (w *World) Hits(r Rewind, space string, probe *geom.Probe) []Hit {
	return w.worker.queries.hits(&r, space, probe)
}

// Clear reports whether the game's walls let one point be seen from another.
func (w *World) Clear(space string, from, to geom.Vec3) bool {
	return w.worker.queries.isClear(space, from, to)
}

// SpaceOpen reports whether a space is open.
func (w *World) SpaceOpen(name string) bool { return w.worker.spaces.stateOf(name).Open }

// OpenSpace makes a space. With onDemand, it also changes a space that is open to be loaded on demand.
func (w *World) OpenSpace(name string, onDemand bool) { w.worker.spaces.open(name, onDemand) }

// CloseSpace despawns a space's server-owned entities, and moves the others to the overworld's origin.
func (w *World) CloseSpace(name string) error { return w.worker.spaces.close(name) }

// Avatar returns the entity that takes a client's input, or 0.
func (w *World) Avatar(client wire.ClientID) wire.EntityID { return w.worker.players.avatar(client) }

// Send sends an event of no entity to a client.
func (w *World) Send(to wire.ClientID, event any) error {
	return w.worker.events.emitTo(nil, to, event)
}

// Kick ends a client's connection, and tells it why.
func (w *World) Kick(client wire.ClientID, reason string) error {
	return w.worker.players.kick(client, reason)
}

// SetFocus replaces the points that a client looks from, besides its avatar.
func (w *World) SetFocus(client wire.ClientID, space string, points []geom.Vec3) error {
	return w.worker.players.setFocus(client, space, points)
}

// Tie tells a client's gateway to subscribe the client to an entity, to end that, or to give the entity the client's input.
func (w *World) Tie(op stream.Op, client wire.ClientID, id wire.EntityID) error {
	return w.worker.players.tie(stream.Tie{Op: op, Client: client, ID: id})
}
