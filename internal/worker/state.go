package worker

import (
	"reflect"
	"unsafe"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
)

// memory is where a kind's entities have their structs. An entity, the game's struct and its committed copy are
// one allocation, which keeps all that a run touches together. A ghost has neither struct.
type memory struct {
	plan *undo.Plan
	// flat says that the struct has no slices or maps, and small that it also takes no more than smallStruct.
	flat, small bool
	// These are counted from the start of the Entity. The handle is the throng.Entity within the game's struct.
	stateAt, committedAt, contentsAt, handleAt uintptr
	allocate                                   func() *Entity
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
	k := &Kind{Type: reflect.TypeFor[T]()}
	k.layOut = func(members []schema.Member) {
		var sample deepEntity[T]
		k.plan = undo.For[T](members)
		k.stateAt = unsafe.Offsetof(sample.state)
		k.committedAt = unsafe.Offsetof(sample.committed)
		k.contentsAt = unsafe.Offsetof(sample.contents)
		k.handleAt = k.stateAt + offsetOf(k.Type, handle)
		k.allocate = func() *Entity { return &new(deepEntity[T]).core }
		k.flat = k.plan.Flat()
		k.small = k.flat && k.Type.Size() <= smallStruct
		if k.flat {
			k.allocate = func() *Entity { return &new(flatEntity[T]).core }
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

// StateOf returns an entity's struct. T must be that of its kind.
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

// Handle returns the address of the throng.Entity within its struct.
func (e *Entity) Handle() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(e), e.kind.handleAt) }

// committed returns the entity's struct as of the end of the last tick.
func (e *Entity) committed() (c undo.Copy) {
	c.Value = unsafe.Add(unsafe.Pointer(e), e.kind.committedAt)
	if !e.kind.flat {
		c.Contents = (*undo.Contents)(unsafe.Add(unsafe.Pointer(e), e.kind.contentsAt))
	}
	return c
}

// adopt readies an entity that is new to this worker: its struct gets memory of its own, and others can view it.
func (w *Worker) adopt(e *Entity) {
	e.kind.Bind(e)
	e.kind.plan.Adopt(e.state())
	w.commit(e)
	e.noteSeen()
}

// differsFromCommitted is for a small kind. Go compares strings many bytes at a time.
func (e *Entity) differsFromCommitted() bool {
	size := e.kind.committedAt - e.kind.stateAt
	state := e.state()
	return unsafe.String((*byte)(state), size) != unsafe.String((*byte)(unsafe.Add(state, size)), size)
}

// commit brings an entity's committed copy up to date. It returns which carried fields may have changed, or nil if none has.
// The result is valid until the next call.
func (w *Worker) commit(e *Entity) (changed []bool) {
	k := e.kind
	changed = w.changed[:len(k.carried)]
	clear(changed)
	if !k.plan.Commit(e.state(), e.committed(), changed) {
		return nil
	}
	if e.carry() != nil {
		w.followCarry(e, changed)
	}
	return changed
}

// CopyState sets one of the kind's structs to the carried fields of an entity or a ghost, as of the end of the last tick.
// The struct shares no memory with either.
func (e *Entity) CopyState(to any) {
	pointer := reflect.ValueOf(to)
	if e.life == ghost {
		if e.rare != nil && e.rare.misread {
			e.worker.needTrueView(e)
		}
		_ = e.kind.readCarried(e.published, pointer.Elem()) // another worker of this game encoded it
		return
	}
	e.kind.plan.Read(pointer.UnsafePointer(), e.committed())
}

// appendCarried appends all the carried fields of one of the kind's structs.
func (k *Kind) appendCarried(b []byte, state reflect.Value) []byte {
	for i := range k.carried {
		f := &k.carried[i]
		b = f.codec.Append(b, state.FieldByIndex(f.index))
	}
	return b
}

// readCarried undoes appendCarried.
func (k *Kind) readCarried(data []byte, state reflect.Value) error {
	r := wire.NewReader(data)
	for _, f := range k.carried {
		f.codec.Read(&r, state.FieldByIndex(f.index))
	}
	return r.End()
}
