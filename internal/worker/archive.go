package worker

import (
	"cmp"
	"errors"
	"slices"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
)

// archive stands between entities and package saving. It knows which entities have changed since they were last saved, which must
// be saved together, and what the store must be told when an entity's life here ends. It cuts no request, and restores nothing.
type archive struct {
	clock      *clock.Clock
	groups     *saving.Groups
	mesh       *mesh.Mesh
	population *population
	recorder   *recorder
	saver      *saving.Saver

	// changed are the entities that may be left for the next whole checkpoint to encode.
	changed []*Entity
	// damages is the store's count of damaged rows that resaveIfDamaged has acted on.
	damages      int
	data, change []byte
}

// saves reports whether an entity is one that is saved at all.
func (a *archive) saves(e *Entity) bool { return !a.groups.Ephemeral() && !e.kind.Transient }

// link has an entity saved together with a group, and returns the group that they are then in.
// A transient entity only passes the group on to what it affects.
func (a *archive) link(e *Entity, g *saving.Group) *saving.Group {
	return a.groups.Link(e, &e.cause, !e.kind.Transient, g)
}

// linkAll is link for several entities, which then depend on each other too.
func (a *archive) linkAll(entities []*Entity, g *saving.Group) *saving.Group {
	for _, e := range entities {
		g = a.link(e, g)
	}
	for _, e := range entities {
		e.cause = g
	}
	return g
}

// dependOn is link, unless the group is durable already.
func (a *archive) dependOn(e *Entity, g *saving.Group) {
	if unsaved := a.groups.Join(g, nil); unsaved != nil {
		a.link(e, unsaved)
	}
}

// hurry has an entity saved as soon as can be, as it is at the end of this tick or later.
func (a *archive) hurry(e *Entity) {
	if a.saves(e) {
		a.groups.LinkToWorld(a.link(e, nil))
		a.groups.Hurry()
	}
}

// noteChange follows each tick in which an entity that is saved has been touched.
func (a *archive) noteChange(e *Entity) {
	e.dirty = true
	now := a.clock.Tick
	cutAt := a.saver.WholeAt()
	isLastRunBeforeCut := e.ranFor > 0 && now <= cutAt && now+wire.Tick(e.interval) > cutAt
	if isLastRunBeforeCut && !e.cause.Open() {
		a.saver.Encode((*looseEntity)(e))
	} else if !e.listed {
		e.listed = true
		a.changed = append(a.changed, e)
	}
}

// AnyChanged implements saving.Entities.
func (a *archive) AnyChanged() bool { return len(a.changed) > 0 }

// EncodeChanged implements saving.Entities.
func (a *archive) EncodeChanged() {
	for _, e := range a.changed {
		if e.dirty {
			a.saver.Encode((*looseEntity)(e))
		}
		e.listed = false
	}
	a.changed = slices.Delete(a.changed, 0, len(a.changed))
}

// Needless implements saving.Member. The end of an entity's life, or its handover, has a record of its own.
func (e *Entity) Needless() bool { return e.life.isOver() }

// AppendRecord implements saving.Member.
func (e *Entity) AppendRecord(_ *saving.Groups, log []byte) []byte {
	return e.worker.archive.appendRecord(log, e, inSegment)
}

// looseEntity is an entity whose record goes in a whole checkpoint, and not in a segment.
type looseEntity Entity

// Needless implements saving.Member.
func (e *looseEntity) Needless() bool { return (*Entity)(e).Needless() }

// AppendRecord implements saving.Member.
func (e *looseEntity) AppendRecord(_ *saving.Groups, log []byte) []byte {
	return e.worker.archive.appendRecord(log, (*Entity)(e), loose)
}

func (a *archive) appendRecord(log []byte, e *Entity, by route) []byte {
	if e.Needless() {
		return log
	}
	e.dirty = false
	e.logged = true
	a.data = a.appendData(a.data[:0], e, by)
	self := a.mesh.Self
	r := store.Record{ID: e.id, Generation: e.generation, Tick: a.clock.Tick, Holder: self, Writer: self, Data: a.data}
	return r.Append(log)
}

// logEnd saves the end of the life of an entity that has despawned or been parked.
func (a *archive) logEnd(e *Entity) {
	if e.kind.Transient {
		return
	}
	// What the entity did last must not be saved without its end, nor its end without what led to it.
	a.groups.LinkToWorld(e.cause)
	if e.life == parked {
		a.shelve(e)
	} else if e.rare != nil {
		a.forget(e)
	}
	if e.logged {
		a.groups.LogTombstone(e.id, e.generation)
	}
}

// shelve puts an entity away under its account, or else under its cell.
func (a *archive) shelve(e *Entity) {
	rare := e.more()
	rare.Shelved = true
	rare.CallsLeftOn = cmp.Or(rare.CallsLeftOn, a.mesh.Self)
	key := store.AccountKey(rare.Account)
	if rare.Account == "" {
		at := stream.CellAt(e.position)
		key = store.CellKey(&e.space.Space, at.X, at.Z)
		key.Era = e.era()
	}
	r := store.Record{ID: e.id, Generation: e.generation, Data: a.recorder.appendEntity(nil, e)}
	a.groups.Change(store.Change{Op: store.Park, Key: key, Name: e.name(), Record: r})
}

// forget takes an entity that has despawned out of the store's rows. The store keeps the entity's answers, as its bequest, until they expire.
func (a *archive) forget(e *Entity) {
	rare := e.rare
	if rare.Account != "" {
		a.groups.ChangeAccount(store.Unbind, rare.Account, e.id)
	}
	if !rare.Shelved && rare.Key == "" && len(rare.Answers) == 0 {
		return
	}
	bequest := store.Record{ID: e.id, Tick: a.clock.After(calls.AnswerLife)}
	given := slices.DeleteFunc(rare.Answers, func(answer record.Answer) bool { return answer.Undone })
	if len(given) > 0 {
		bequest.Data = record.AppendAnswers(nil, given)
	}
	a.groups.Change(store.Change{Op: store.Forget, Name: e.name(), Record: bequest})
}

// check requires that the next whole checkpoint will have every change.
func (a *archive) check() error {
	listed := 0
	for e := range a.population.all() {
		if e.dirty && !e.listed {
			return e.blame(errors.New("it has changed, and no checkpoint will save it"))
		}
		if e.listed {
			listed++
		}
	}
	if listed > len(a.changed) {
		return errors.New("an entity is marked as listed for the next checkpoint, and is not")
	}
	return nil
}
