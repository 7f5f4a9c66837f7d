package throng

import (
	"reflect"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Nowhere is the space of entities that have no place, such as a guild. It is always open, and positions in it mean nothing.
// A client holds such an entity through [World.Subscribe].
const Nowhere Space = game.Nowhere

// Creation says what a call does when no entity of a kind has its key.
type Creation uint8

const (
	// Never fails the call with [ErrGone].
	Never Creation = iota
	// Placeless makes the entity in [Nowhere], from the zero value. However many calls come at once, only one entity is made.
	Placeless
	// AsSpace opens the space that the key names, and makes the entity at its origin. The entity is the space's state: every
	// client there holds it, and it despawns when the space closes.
	AsSpace
)

// Target is the entity that a call is for: an [ID], or a [Key].
type Target interface{ isTarget() }

func (ID) isTarget() {}

type keyed struct {
	kind reflect.Type
	key  string
}

func (keyed) isTarget() {}

// Key stands for the T that has a key. A key is 1 to 255 bytes of UTF-8, and names one entity of its kind for as long as that entity lives.
func Key[T any, P Embeds[T]](key string) Target { return keyed{kind: reflect.TypeFor[T](), key: key} }

func targetOf(definition *worker.Definition, target Target) (t game.Target) {
	switch target := target.(type) {
	case ID:
		t.ID = wire.EntityID(target)
	case keyed:
		t.Name = store.Name{Kind: definition.KindOf(target.kind).Name, Text: target.key}
	}
	return t
}

// Key returns the entity's key, or the empty string if it has none.
func (e *Entity) Key() string { return e.own().Key() }

// TakeKey asks for a key, which lasts until the entity despawns. Once the key is durable, the entity's [OnCall] handler gets
// the message then. If another entity has the key, OnCallFailed gets the message instead, with [ErrKeyTaken] and that other entity as the Target.
func (e *Entity) TakeKey(key string, then any) error { return e.own().TakeKey(key, then) }
