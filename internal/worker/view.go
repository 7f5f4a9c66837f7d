package worker

import (
	"reflect"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
)

// This file is what other entities' code can see of an entity or a ghost. All of it is as of the end of the last tick,
// so it depends neither on seams nor on the order of runs.

// noteSeen keeps what views show of an entity, besides its position and its fields.
func (e *Entity) noteSeen() {
	e.seenYaw = e.yaw
	e.seenAsleep = e.sleep != awake
	if e.tilts {
		e.rare.seenRotation = e.rare.Rotation
	}
}

// SeenFields returns a reader of the entity's carried fields.
func (e *Entity) SeenFields() undo.Reader {
	if e.life != ghost {
		return e.kind.plan.Reader(e.committed())
	}
	if e.rare != nil && e.rare.ghost.misread {
		e.worker.queries.needTrueView(e)
	}
	return e.kind.plan.StillReader(e.ghostFields())
}

// CopyState sets one of the kind's structs to the entity's carried fields. The struct shares no memory with the entity.
func (e *Entity) CopyState(to any) { e.SeenFields().Read(reflect.ValueOf(to).UnsafePointer()) }

// Blank returns a struct of the entity's kind that belongs to no entity. Game code picks a field from it, to say which it wants to read.
func (e *Entity) Blank() unsafe.Pointer { return e.worker.queries.blank(e.kind) }

// Sampled returns the entity's position.
func (e *Entity) Sampled() geom.Vec3 { return e.sampled }

// SeenSpace returns the entity's space.
func (e *Entity) SeenSpace() string {
	if e.cell != nil {
		return e.cell.space.Name
	}
	return e.space.Name
}

// SeenYaw returns the entity's heading.
func (e *Entity) SeenYaw() float64 { return e.seenYaw }

// SeenRotation returns the entity's whole rotation.
func (e *Entity) SeenRotation() geom.Quat {
	if e.rare != nil && e.rare.seenRotation != (geom.Quat{}) {
		return e.rare.seenRotation
	}
	return geom.FromYaw(e.seenYaw)
}

// SeenMount returns what the entity rode, which its last pose is relative to.
func (e *Entity) SeenMount() wire.EntityID {
	if e.rare == nil {
		return 0
	}
	return e.rare.seat.seenMount
}

// SeenAsleep reports whether the entity slept.
func (e *Entity) SeenAsleep() bool { return e.seenAsleep }
