package parttest

import (
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/saving"
)

// Entity is a saving.Member whose whole state is a text.
type Entity struct {
	ID        wire.EntityID
	State     string
	Transient bool
	Cause     *saving.Group
}

// Needless implements saving.Member.
func (e *Entity) Needless() bool { return false }

// AppendRecord implements saving.Member.
func (e *Entity) AppendRecord(_ *saving.Groups, log []byte) []byte {
	r := e.Record(Self)
	return r.Append(log)
}

// Record returns the entity's record, which says that a worker holds the entity.
func (e *Entity) Record(holder wire.Node) store.Record {
	return store.Record{ID: e.ID, Holder: holder, Writer: Self, Data: wire.AppendBlob(nil, e.State)}
}

// Link has an entity saved together with a group, and returns the group that they are then in.
func (w *Worker) Link(e *Entity, g *saving.Group) *saving.Group {
	return w.Groups.Link(e, &e.Cause, !e.Transient, g)
}

// EntryID returns the id of the worker's entry with a count.
func EntryID(count wire.EntityID) wire.EntityID {
	return record.EntryBit | wire.EntityID(Self)<<wire.CountBits | count
}

// Archive is all that a saver needs of the rest of a worker.
type Archive struct {
	// Changed are the entities that are left for the next whole checkpoint to encode.
	Changed []*Entity
	// Recovering has the worker ask the store for a recovery, until it gets one.
	Recovering bool

	worker  *Worker
	layouts int
}

// AnyChanged implements saving.Entities.
func (a *Archive) AnyChanged() bool { return len(a.Changed) > 0 }

// EncodeChanged implements saving.Entities.
func (a *Archive) EncodeChanged() {
	for _, e := range a.Changed {
		a.worker.Saver.Encode(e)
	}
	a.Changed = nil
}

// WantsRecovery implements saving.Recovery.
func (a *Archive) WantsRecovery() bool { return a.Recovering }

// TakeRecovery implements saving.Recovery.
func (a *Archive) TakeRecovery(membership uint64, found *store.Recovered) {
	if found == nil {
		a.worker.Note("membership %d is not recovered yet", membership)
		return
	}
	a.worker.Note("membership %d is recovered", membership)
	a.worker.Mesh.SetRecovered(membership)
	a.Recovering = false
}

// StoredLayouts implements saving.Layouts.
func (a *Archive) StoredLayouts() int { return a.layouts }

// Learn implements saving.Layouts.
func (a *Archive) Learn(layouts map[uint64][]byte) {
	if layouts != nil {
		a.layouts = len(layouts)
	}
}
