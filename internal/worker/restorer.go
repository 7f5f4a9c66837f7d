package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// restorer brings entities back from the store's records. A record that this build cannot read goes to a worker that can,
// or back to the store untouched. The restorer does not decide which records are wanted: recovery, demand, the roster and the router do.
type restorer struct {
	archive   *archive
	builds    *builds.Builds
	clock     *clock.Clock
	delivery  *delivery
	faults    *faults.Log
	finder    *search.Finder
	groups    *saving.Groups
	lifecycle *lifecycle
	mesh      *mesh.Mesh
	recorder  *recorder
	spaces    *spaces

	// passed are the records that workers of other builds have sent in this tick.
	passed []passed
}

type passed struct {
	from *mesh.Link
	peer.Restore
}

// source is where some records have come from.
type source struct {
	// key is where a record goes back to if it cannot be read and has no account.
	key store.Key
	// shelved says that the entities were put away, and not live.
	shelved bool
	// owner is the client that is to have the entities, or 0.
	owner wire.ClientID
}

// fate is what has become of a record.
type fate uint8

const (
	// revived is in the world, on this worker or on one whose build can read it.
	revived fate = iota
	// dropped is deleted, since the game has dropped its kind.
	dropped
	// unknownKind and unreadable are kept in the store.
	unknownKind
	unreadable
	fates
)

// restoreAll brings entities back, and counts what has become of them. All are in the world before any of their hooks runs.
func (rs *restorer) restoreAll(records []store.Record, from source) (counts [fates]int) {
	var entities []*Entity
	for _, saved := range records {
		e, parsed, err := rs.restore(saved, from)
		if err == nil {
			entities = append(entities, e)
			counts[revived]++
			continue
		}
		if to := rs.readerOf(saved.ID, parsed, err); to != nil {
			rs.pass(to, saved, parsed, from.key)
			counts[revived]++
			continue
		}
		result := rs.putBack(saved, parsed, from.key, err)
		counts[result]++
	}
	for _, e := range entities {
		rs.lifecycle.catchUp(e)
	}
	return counts
}

// restore installs an entity, for catchUp to follow. If it cannot, it returns as much of the record as it has parsed.
func (rs *restorer) restore(saved store.Record, from source) (*Entity, *record.Entity, error) {
	parsed, err := record.ParseEntity(saved.Data)
	if err != nil {
		return nil, &record.Entity{State: record.State{Account: parsed.Account}}, err
	}
	parsed.Shelved = parsed.Shelved || from.shelved
	if from.owner != 0 {
		parsed.Owner = from.owner
		parsed.Offline = false
		parsed.Leaving = false
	}
	e, err := rs.recorder.readStored(saved.ID, &parsed)
	if err != nil {
		return nil, &parsed, err
	}

	e.generation = saved.Generation
	e.logged = true
	if e.settledSleep == awake {
		e.observedAt = rs.clock.Tick
	}
	e.lastRun = e.observedAt
	// Clients may hold the entity at a place that a crash has undone, so it must seem to them to have jumped.
	e.update.Jumps = uint8(saved.Generation>>32)*37 + 128
	if from.owner != 0 {
		rs.archive.hurry(e) // so that no recovery gives the entity to the client that it had before
	}
	if e.life == spawning && e.kind.Create == game.CreatedAsSpace {
		rs.openSpaceOf(e)
	}
	rs.lifecycle.install(e)
	for _, old := range parsed.Unanswered {
		rs.delivery.failUnanswered(e, old)
	}
	return e, nil, nil
}

// openSpaceOf opens the space of an entity that a call has just made as a space of its own.
func (rs *restorer) openSpaceOf(e *Entity) {
	e.more().outlived = false
	if !e.space.Open {
		rs.spaces.announce(store.Space{Name: e.space.Name, Open: true})
		rs.archive.hurry(e)
	}
}

// readerOf returns a worker whose build can read a record that this build has failed to read, or nil.
func (rs *restorer) readerOf(id wire.EntityID, parsed *record.Entity, failure error) *mesh.Link {
	if errors.Is(failure, evolve.ErrDropped) {
		return nil
	}
	return rs.mesh.PickBuild(id, func(other *builds.Other) bool { return other.Restores(parsed) })
}

// putBack deals with a record that cannot be run. Unless the game has dropped its kind, the record is put away untouched.
func (rs *restorer) putBack(saved store.Record, parsed *record.Entity, key store.Key, cause error) fate {
	kind := rs.builds.Name(parsed.Fields.Layout)
	if errors.Is(cause, evolve.ErrDropped) {
		if parsed.Account != "" {
			rs.groups.ChangeAccount(store.Unbind, parsed.Account, saved.ID)
		}
		rs.groups.Change(store.Change{Op: store.Forget, Name: store.Name(parsed.Name(kind)), Record: store.Record{ID: saved.ID}})
		rs.groups.LogTombstone(saved.ID, saved.Generation)
		return dropped
	}
	rs.shelve(saved, parsed, key)
	problem := fmt.Errorf("entity %d cannot be read, and is kept as it was: %w", saved.ID, evolve.ProblemOf(kind, cause))
	if evolve.IsUnknown(cause) {
		_ = rs.faults.Decline("entity carried", problem)
		return unknownKind
	}
	_ = rs.faults.Refuse("unreadable record", problem)
	return unreadable
}

// shelve puts a record away under its account, or else under a given key.
func (rs *restorer) shelve(saved store.Record, parsed *record.Entity, key store.Key) {
	if parsed.Account != "" {
		key = store.AccountKey(parsed.Account)
	}
	name := parsed.Name(rs.builds.Name(parsed.Fields.Layout))
	rs.groups.Change(store.Change{Op: store.Park, Key: key, Name: store.Name(name), Record: saved})
	rs.groups.LogTombstone(saved.ID, saved.Generation)
	rs.finder.NoteParked(saved.ID, saved.Generation)
}

// visit restores an entity that some calls want, as calls.World describes. An account's entity is seen by nobody,
// and is put away again at the end of the tick.
func (rs *restorer) visit(found store.Found) (reader *mesh.Link, _ error) {
	from := source{key: store.AsideKey()}
	if found.From != (store.Key{}) {
		from = source{key: found.From, shelved: true}
	}
	e, parsed, err := rs.restore(found.Record, from)
	if err == nil {
		e.visiting = e.rare != nil && e.rare.Account != ""
		rs.lifecycle.catchUp(e)
		return nil, nil
	}
	if to := rs.readerOf(found.Record.ID, parsed, err); to != nil {
		rs.shelve(found.Record, parsed, from.key)
		return to, game.ErrUnreadable
	}
	if rs.putBack(found.Record, parsed, from.key, err) == dropped {
		return nil, game.ErrGone
	}
	return nil, game.ErrUnreadable
}

// pass is the handover of an entity that this worker has never run.
func (rs *restorer) pass(to *mesh.Link, saved store.Record, parsed *record.Entity, key store.Key) {
	sent := store.Record{ID: saved.ID, Generation: saved.Generation + 1, Tick: rs.clock.Tick, Holder: to.Node, Writer: rs.mesh.Self, Data: parsed.Append(nil)}
	rs.groups.Log(sent)
	rs.groups.Hurry()
	sent.Generation++
	rs.groups.Announce(to, peer.Restore{Record: sent, Key: key})
	rs.finder.NoteSent(to, sent.ID, sent.Generation)
}

func (rs *restorer) takeRestore(from *mesh.Link, m peer.Restore) {
	rs.passed = append(rs.passed, passed{from: from, Restore: m})
}

// restorePassed restores the records that other workers have passed here. It passes none on again.
func (rs *restorer) restorePassed() {
	var entities []*Entity
	for _, p := range rs.passed {
		rs.finder.Accept(p.from, p.Record.ID, p.Record.Generation)
		e, parsed, err := rs.restore(p.Record, source{key: p.Key})
		if err != nil {
			rs.putBack(p.Record, parsed, p.Key, err)
			continue
		}
		rs.archive.dependOn(e, rs.groups.Received())
		entities = append(entities, e)
	}
	rs.passed = nil
	for _, e := range entities {
		rs.lifecycle.catchUp(e)
	}
}
