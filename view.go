package throng

import (
	"iter"
	"reflect"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// View is a read-only look at an entity as it was at the end of the last tick, so neither seams nor the order of runs matter.
// A view is valid only until the hook returns. To remember the entity, keep its ID.
type View[T any] struct{ core *worker.Entity }

// Near yields the other entities of kind T within radius of a point, nearest first. Near[Entity] yields every kind.
// A radius over 256 m is refused, and finds nothing. If the answer must come from another worker, the run is undone and repeated later.
//
//	for player := range throng.Near[Player](t, guard.Position(), 10) { … }
func Near[T any, P Embeds[T]](in Scope, centre Vec3, radius float64) iter.Seq[View[T]] {
	return func(yield func(View[T]) bool) {
		w, space := in.scope()
		w.Near(kindOf[T](w), space, centre, radius, func(e *worker.Entity) bool { return yield(View[T]{e}) })
	}
}

// Nearest is [Near] for at most k entities. Of two at the same distance, the one with the lower ID comes first.
// Its cost follows k, and not the number of entities within the radius, so use it wherever a loop over Near would stop early.
//
//	for enemy := range throng.Nearest[Player](t, turret.Position(), 100, 3) { … }
func Nearest[T any, P Embeds[T]](in Scope, centre Vec3, radius float64, k int) iter.Seq[View[T]] {
	return func(yield func(View[T]) bool) {
		w, space := in.scope()
		w.Nearest(kindOf[T](w), space, centre, radius, k, func(e *worker.Entity) bool { return yield(View[T]{e}) })
	}
}

// Find returns a view of the entity with an id, if it is a T and is in the world, however far away.
// It does not find an entity that is only in the store.
// Find[Entity] accepts every kind. Like [Near], it may have the run undone and repeated.
func Find[T any, P Embeds[T]](in Scope, id ID) (View[T], bool) {
	w, _ := in.scope()
	e := w.Look(wire.EntityID(id))
	k := kindOf[T](w)
	if e == nil || k != nil && e.Kind() != k {
		return View[T]{}, false
	}
	return View[T]{e}, true
}

// kindOf returns the kind T. It returns nil for Entity itself, which stands for every kind.
func kindOf[T any](w *worker.World) *worker.Kind {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[Entity]() {
		return w.Game().KindOf(t)
	}
	return nil
}

// ID returns the entity's id.
func (v View[T]) ID() ID { return ID(v.core.ID()) }

// Kind returns the name of the entity's kind.
func (v View[T]) Kind() string { return v.core.Kind().Name }

// Owner returns the client that the entity belongs to, or 0.
func (v View[T]) Owner() Client { return Client(v.core.Owner()) }

// Space returns the space that the entity is in.
func (v View[T]) Space() Space { return Space(v.core.SeenSpace()) }

// Position returns where the entity was.
func (v View[T]) Position() Vec3 { return v.core.Sampled() }

// Velocity returns how the entity moved over its last run, in metres a second.
func (v View[T]) Velocity() Vec3 { return v.core.Velocity() }

// Yaw returns the entity's heading.
func (v View[T]) Yaw() float64 { return v.core.SeenYaw() }

// Rotation returns the entity's whole rotation.
func (v View[T]) Rotation() Quat { return v.core.SeenRotation() }

// Mount returns the entity that this one rides, or 0.
func (v View[T]) Mount() ID { return ID(v.core.SeenMount()) }

// Asleep reports whether the entity sleeps.
func (v View[T]) Asleep() bool { return v.core.SeenAsleep() }

// State returns a copy of the entity's fields, without the local fields. Changing the copy changes nothing else.
// It copies every slice and map, so use [Read] for one field of a large entity.
func (v View[T]) State() T {
	var state T
	if v.core.Kind().Type == reflect.TypeFor[T]() {
		v.core.CopyState(&state)
	}
	return state
}
