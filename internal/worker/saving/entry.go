package saving

import (
	"cmp"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Entry is the record in the store's log of something that is owed and is not an entity: a call, a leave hook, or a space's closed hook.
// Its tombstone is saved together with what came of it, so after a crash it is carried out exactly once.
type Entry struct {
	// ID is 0 until the entry is first written. Most calls have run by then, and so are never written.
	ID         wire.EntityID
	Generation wire.Generation
	// Holder is the worker that has been sent the entry, or 0 for this one.
	Holder wire.Node
	Done   bool
	Cause  *Group
}

// Needless implements causes.Member.
func (e *Entry) Needless() bool { return e.Done && e.ID == 0 }

// Number gives an entry its id, if it has none.
func (gs *Groups) Number(e *Entry) {
	if e.ID == 0 {
		gs.lastEntry++
		e.ID = gs.lastEntry
	}
}

// SaveWithWorld has a member's entry saved, as it now is, in the world's group.
func (gs *Groups) SaveWithWorld(m Member, e *Entry) {
	e.Generation++
	gs.LinkToWorld(gs.Link(m, &e.Cause, true, nil))
}

// AppendEntry appends an entry's record, or its tombstone if it is done. appendData appends what the entry says.
func (gs *Groups) AppendEntry(log []byte, e *Entry, appendData func([]byte) []byte) []byte {
	if e.Needless() {
		return log
	}
	gs.Number(e)
	self := gs.mesh.Self
	r := store.Record{ID: e.ID, Generation: e.Generation, Tick: gs.clock.Tick, Holder: cmp.Or(e.Holder, self), Writer: self}
	if !e.Done {
		gs.entryData = appendData(gs.entryData[:0])
		r.Data = gs.entryData
	}
	return r.Append(log)
}
