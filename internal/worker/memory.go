package worker

import (
	"reflect"
	"unsafe"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/undo"
)

// memory is where a kind's entities have their structs. An entity, the game's struct and the struct's committed copy are
// one allocation, which keeps all that a run touches together. A ghost has neither struct.
type memory struct {
	plan *undo.Plan
	// flat says that the struct has no slices or maps, and small that it also takes no more than smallStruct.
	flat, small bool
	// These are counted from the start of the Entity. The handle is the throng.Entity within the game's struct.
	stateAt, committedAt, contentsAt, handleAt uintptr

	allocate func() *Entity
	// layOut fills in the rest, once the struct's members are known.
	layOut func([]schema.Member)
}

const smallStruct = 256

type flatEntity[T any] struct {
	core             Entity
	state, committed T
}

// deepEntity is for a struct with slices or maps.
type deepEntity[T any] struct {
	flatEntity[T]
	contents undo.Contents
}

// NewKind returns a kind whose struct is T, for [Definition.AddKind]. handle is the type that T embeds.
func NewKind[T any](handle reflect.Type) *Kind {
	k := &Kind{KindSpec: game.KindSpec{Type: reflect.TypeFor[T]()}}
	k.layOut = func(members []schema.Member) {
		var sample deepEntity[T]
		k.plan = undo.For[T](members)
		k.stateAt = unsafe.Offsetof(sample.state)
		k.committedAt = unsafe.Offsetof(sample.committed)
		k.contentsAt = unsafe.Offsetof(sample.contents)
		k.handleAt = k.stateAt + offsetOf(k.Type, handle)
		k.flat = k.plan.Flat()
		k.small = k.flat && k.Type.Size() <= smallStruct
		if k.flat {
			k.allocate = func() *Entity { return &new(flatEntity[T]).core }
		} else {
			k.allocate = func() *Entity { return &new(deepEntity[T]).core }
		}
	}
	return k
}

// offsetOf returns where a struct has a type that it embeds, at any depth.
func offsetOf(t, embedded reflect.Type) (offset uintptr) {
	var f reflect.StructField
	for _, visible := range reflect.VisibleFields(t) {
		if visible.Anonymous && visible.Type == embedded {
			f = visible
		}
	}
	for _, i := range f.Index {
		offset += t.Field(i).Offset
		t = t.Field(i).Type
	}
	return offset
}

// New allocates an entity of the kind, with a zero struct.
func (k *Kind) New() *Entity {
	e := k.allocate()
	e.kind = k
	return e
}

// IsLocal reports whether an offset in the kind's struct lies within a local field.
func (k *Kind) IsLocal(offset uintptr) bool { return k.plan.IsLocal(offset) }

// StateOf returns an entity's struct. T must be the struct of its kind.
func StateOf[T any](e *Entity) *T { return (*T)(e.state()) }

// State returns a pointer to an entity's struct, or nil for a ghost.
func (e *Entity) State() any {
	if e.life == ghost {
		return nil
	}
	return e.value().Addr().Interface()
}

func (e *Entity) state() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(e), e.kind.stateAt) }

func (e *Entity) value() reflect.Value { return reflect.NewAt(e.kind.Type, e.state()).Elem() }

// Handle returns the address of the throng.Entity within the entity's struct.
func (e *Entity) Handle() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(e), e.kind.handleAt) }

// committed returns the entity's struct as of the end of the last tick.
func (e *Entity) committed() (c undo.Copy) {
	c.Value = unsafe.Add(unsafe.Pointer(e), e.kind.committedAt)
	if !e.kind.flat {
		c.Contents = (*undo.Contents)(unsafe.Add(unsafe.Pointer(e), e.kind.contentsAt))
	}
	return c
}

// differsFromCommitted is for a small kind. Go compares strings many bytes at a time.
func (e *Entity) differsFromCommitted() bool {
	size := e.kind.committedAt - e.kind.stateAt
	state := e.state()
	return unsafe.String((*byte)(state), size) != unsafe.String((*byte)(unsafe.Add(state, size)), size)
}

// appendCarried appends all the carried fields of the entity's struct.
func (e *Entity) appendCarried(b []byte) []byte { return e.kind.AppendCarried(b, e.value()) }
