package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// restoreAll brings entities back from the store, for a client if one is given, and returns how many could be read.
// All are in the world before any of their hooks runs.
func (w *Worker) restoreAll(records []store.Record, key store.Key, owner wire.ClientID) (restored int) {
	var entities []*Entity
	for _, record := range records {
		s, ok := w.readStored(record, key)
		if !ok {
			continue
		}
		if owner != 0 {
			s.entity.owner = owner
			s.entity.visiting = false
			s.entity.more().leavesAt = 0
			w.hurry(s.entity) // so that no recovery gives it to the client that it had before
		}
		w.revive(s)
		entities = append(entities, s.entity)
	}
	for _, e := range entities {
		w.catchUp(e)
	}
	return len(entities)
}

// readStored puts one that cannot be read away again untouched, under its account or else the given key.
func (w *Worker) readStored(record store.Record, key store.Key) (_ saved, ok bool) {
	s, err := w.readEntity(record.ID, record.Data, true)
	if err != nil {
		if s.account != "" {
			key = store.AccountKey(s.account)
		}
		w.changeKey(store.Park, key, record)
		w.logTombstone(record.ID, record.Generation)
		_ = w.refuse("unreadable record", errors.Join(fmt.Errorf("entity %d cannot be read, and is kept as it was", record.ID), err))
		return s, false
	}
	e := s.entity
	e.generation = record.Generation
	e.logged = true
	if e.settledSleep == awake {
		e.observedAt = w.tick
	}
	e.lastRun = e.observedAt
	// Clients may hold it at a place that a crash has undone.
	e.update.Jumps = uint8(record.Generation>>32)*37 + 128
	return s, true
}

// revive installs an entity from the store. catchUp must follow.
func (w *Worker) revive(s saved) {
	e := s.entity
	if e.life == unborn && e.kind.Create == CreatedAsSpace {
		e.more().outlived = false
		if !e.space.Open {
			w.announceSpace(store.Space{Name: e.space.Name, Open: true})
			w.hurry(e)
		}
	}
	w.install(e)
	for _, old := range s.calls {
		c := w.callFrom(e, old.message)
		c.to = old.target.ID
		c.name = old.target.Name
		w.linkCall(c, w.linkEntity(e, nil))
		w.failCall(c, failureOf(ErrUnknown))
	}
}

// visit restores an entity that a call wants. An account's is seen by nobody, and is put away again at the end of the tick.
func (w *Worker) visit(found store.Found) (ok bool) {
	if found.From == (store.Key{}) {
		found.From = store.AsideKey()
	}
	s, ok := w.readStored(found.Record, found.From)
	if !ok {
		return false
	}
	s.entity.visiting = s.account != ""
	w.revive(s)
	w.catchUp(s.entity)
	return true
}
