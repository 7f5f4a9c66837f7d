package worker

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// source is where some records have come from.
type source struct {
	// key is where one goes back to if it cannot be read and has no account.
	key store.Key
	// shelved says that they were put away, and not live.
	shelved bool
	// owner is the client that is to have them, or 0.
	owner wire.ClientID
}

// fate is what has become of a record.
type fate uint8

const (
	// revived is in the world, on this worker or on one whose build can read it.
	revived fate = iota
	// The others are not. One whose kind the game has dropped is deleted, and the last two are kept in the store.
	dropped
	unknownKind
	unreadable
	fates
)

// restoreAll brings entities back from the store, and counts what has become of them. All are in the world before any of their hooks runs.
func (w *Worker) restoreAll(records []store.Record, from source) (counts [fates]int) {
	var entities []*Entity
	for _, saved := range records {
		e, parsed, err := w.restore(saved, from)
		if err == nil {
			entities = append(entities, e)
			counts[revived]++
		} else if to := w.readerOf(saved.ID, parsed, err); to != nil {
			w.passRecord(to, saved, parsed, from.key)
			counts[revived]++
		} else {
			counts[w.putBack(saved, parsed, from.key, err)]++
		}
	}
	for _, e := range entities {
		w.catchUp(e)
	}
	return counts
}

// restore installs an entity from the store, for catchUp to follow. If it cannot, it returns as much of the record as it has parsed.
func (w *Worker) restore(saved store.Record, from source) (*Entity, *record.Entity, error) {
	parsed, err := record.ParseEntity(saved.Data)
	if err != nil {
		return nil, &record.Entity{Account: parsed.Account}, err
	}
	parsed.Shelved = parsed.Shelved || from.shelved
	if from.owner != 0 {
		parsed.Owner = from.owner
		parsed.Offline = false
		parsed.Leaving = false
	}
	e, err := w.readStored(saved.ID, &parsed)
	if err != nil {
		return nil, &parsed, err
	}
	e.generation = saved.Generation
	e.logged = true
	if e.settledSleep == awake {
		e.observedAt = w.tick
	}
	e.lastRun = e.observedAt
	// Clients may hold it at a place that a crash has undone.
	e.update.Jumps = uint8(saved.Generation>>32)*37 + 128
	if from.owner != 0 {
		w.hurry(e) // so that no recovery gives it to the client that it had before
	}
	w.revive(e, parsed.Unanswered)
	return e, nil, nil
}

func (w *Worker) revive(e *Entity, unanswered []record.Unanswered) {
	if e.life == unborn && e.kind.Create == CreatedAsSpace {
		e.more().outlived = false
		if !e.space.Open {
			w.announceSpace(store.Space{Name: e.space.Name, Open: true})
			w.hurry(e)
		}
	}
	w.install(e)
	for _, old := range unanswered {
		message, err := w.fromStored(old.Message)
		if message == nil || err != nil {
			continue
		}
		c := w.callFrom(e, message)
		c.to = old.To
		c.name = store.Name(old.Name)
		w.linkCall(c, w.linkEntity(e, nil))
		w.failCall(c, failureOf(ErrUnknown))
	}
}

// readerOf returns a worker whose build can read a record that this one has failed to, or nil.
func (w *Worker) readerOf(id wire.EntityID, parsed *record.Entity, failure error) *link {
	if errors.Is(failure, evolve.ErrDropped) {
		return nil
	}
	return w.pickBuild(id, func(b *otherBuild) bool { return b.reads(parsed) })
}

// putBack deals with a record that cannot be run. Unless the game has dropped its kind, it is put away untouched.
func (w *Worker) putBack(saved store.Record, parsed *record.Entity, key store.Key, cause error) fate {
	kind := w.builds.catalog.Name(parsed.Fields.Layout)
	if errors.Is(cause, evolve.ErrDropped) {
		if parsed.Account != "" {
			w.changeKey(store.Unbind, store.AccountKey(parsed.Account), store.Record{ID: saved.ID})
		}
		w.change(store.Change{Op: store.Forget, Name: store.Name(parsed.Name(kind)), Record: store.Record{ID: saved.ID}})
		w.logTombstone(saved.ID, saved.Generation)
		return dropped
	}
	w.parkRecord(saved, parsed, key)
	problem := fmt.Errorf("entity %d cannot be read, and is kept as it was: %w", saved.ID, evolve.ProblemOf(kind, cause))
	if evolve.IsUnknown(cause) {
		_ = w.Decline("entity carried", problem)
		return unknownKind
	}
	_ = w.refuse("unreadable record", problem)
	return unreadable
}

// parkRecord puts a record away under its account, or else under a given key.
func (w *Worker) parkRecord(saved store.Record, parsed *record.Entity, key store.Key) {
	if parsed.Account != "" {
		key = store.AccountKey(parsed.Account)
	}
	name := parsed.Name(w.builds.catalog.Name(parsed.Fields.Layout))
	w.change(store.Change{Op: store.Park, Key: key, Name: store.Name(name), Record: saved})
	w.logTombstone(saved.ID, saved.Generation)
	w.leaveShelfTrail(saved.ID, saved.Generation)
}

// visit restores an entity that a channel's calls want. An account's is seen by nobody, and is put away again at the end of the tick.
func (w *Worker) visit(ch *channel, found store.Found) {
	from := source{key: found.From, shelved: found.From != store.Key{}}
	if !from.shelved {
		from.key = store.AsideKey()
	}
	e, parsed, err := w.restore(found.Record, from)
	if err == nil {
		e.visiting = e.rare != nil && e.rare.account != ""
		w.catchUp(e)
		return
	}
	switch to := w.readerOf(found.Record.ID, parsed, err); {
	case to != nil:
		w.parkRecord(found.Record, parsed, from.key)
		ch.cannotRead(to)
	case w.putBack(found.Record, parsed, from.key, err) == dropped:
		ch.doomed = true
	default:
		ch.cannotRead(nil)
	}
}

// passed is a record that a worker of another build has taken from the store, and could not read.
type passed struct {
	from   *link
	record store.Record
	key    store.Key
}

// passRecord is a handover of an entity that this worker has never run.
func (w *Worker) passRecord(to *link, saved store.Record, parsed *record.Entity, key store.Key) {
	sent := store.Record{ID: saved.ID, Generation: saved.Generation + 1, Tick: w.tick, Holder: to.node, Writer: w.config.ID, Data: parsed.Append(nil)}
	pending := w.pendingSegment()
	pending.Log = sent.Append(pending.Log)
	w.saver.wantNow = true
	sent.Generation++
	w.announce(to, opRestore, key.Append(sent.Append(nil)))
	w.noteSent(to, sent.ID, sent.Generation)
}

func (w *Worker) readPassed(from *link, r *wire.Reader) {
	p := passed{from, store.ReadRecord(r), store.ReadKey(r)}
	p.record.Data = bytes.Clone(p.record.Data)
	if r.Err() == nil {
		w.passed = append(w.passed, p)
	}
}

// restorePassed does not pass any on again.
func (w *Worker) restorePassed() {
	var entities []*Entity
	for _, p := range w.passed {
		w.accepted(p.from, p.record.ID, p.record.Generation)
		e, parsed, err := w.restore(p.record, source{key: p.key})
		if err != nil {
			w.putBack(p.record, parsed, p.key, err)
			continue
		}
		w.dependOn(e, w.linking.groups.Sealed())
		entities = append(entities, e)
	}
	w.passed = nil
	for _, e := range entities {
		w.catchUp(e)
	}
}

// retryAside gives what other builds could not read another chance. The oldest worker of each build does that once.
func (w *Worker) retryAside(at wire.Tick) {
	key := store.AsideKey()
	w.claim(key, at, func(c store.Claim) {
		if c.Busy {
			w.retryAside(w.tick + claimRetry)
			return
		}
		w.restoreAll(c.Records, source{key: key, shelved: true})
		w.changeKey(store.Release, key, store.Record{})
	})
}

// retryAccounts is retryAside for the players who are connected, since they will not log in again to have theirs tried.
func (w *Worker) retryAccounts() {
	const perTick = 32
	if !w.builds.hasHistory() {
		return
	}
	for i, account := range slices.Sorted(maps.Keys(w.byAccount)) {
		w.lookUp(lookup{store.Lookup{Account: account}, w.tick + wire.Tick(i/perTick), nil, func(found store.Found) {
			from := source{key: store.AccountKey(account), shelved: true}
			// Without a session that has joined, they are visitors, and go straight back.
			if sessions := w.byAccount[account]; len(sessions) == 1 && sessions[0].memo.Greeted {
				from.owner = sessions[0].Client
			}
			w.restoreAll(found.Records, from)
		}})
	}
}
