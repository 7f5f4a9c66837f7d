package ability

import (
	"reflect"

	"github.com/throng/throng/internal/worker"
)

// coreField returns the index of the field in which a kind's embedded throng.Entity keeps the worker's entity, or nil.
func coreField(t reflect.Type) []int {
	for f := range t.Fields() {
		if f.Type == reflect.TypeFor[*worker.Entity]() {
			return f.Index
		}
		if f.Anonymous && f.Type.Kind() == reflect.Struct {
			if within := coreField(f.Type); within != nil {
				return append([]int{f.Index[0]}, within...)
			}
		}
	}
	return nil
}

// world returns the world that is running an actor. [Rules.Learn] and [Rules.Forget] need its clock and its counts, and are
// given no tick. A throng.Entity exports no way to its worker, so this reads the field.
func (k *kind) world(a Actor) *worker.World {
	a.ID() // This panics, with a message that gives the cure, if the actor is not running.
	core := reflect.ValueOf(a).Elem().FieldByIndex(k.core)
	return (*worker.Entity)(core.UnsafePointer()).World()
}

// refuse logs and counts a refusal, and returns its error.
func (k *kind) refuse(a Actor, reason string, err error) error {
	return k.world(a).Decline(reason, err)
}
