package worker

import (
	"cmp"
	"fmt"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// entry is the record in the store's log of something that is owed and is not an entity: a call, a presence or a closing.
// Its tombstone is saved together with what came of it, so after a crash it is carried out exactly once.
type entry struct {
	// id is 0 until it is first written. Most calls have run by then, and so never are.
	id         wire.EntityID
	generation wire.Generation
	// holder is the worker that has been sent it, or 0 for this one.
	holder wire.Node
	done   bool
	cause  *group
}

// Needless implements causes.Member.
func (n *entry) Needless() bool { return n.done && n.id == 0 }

// number gives an entry its id, if it has none.
func (w *Worker) number(n *entry) {
	if n.id == 0 {
		w.lastEntry++
		n.id = w.lastEntry
	}
}

// appendEntry appends an entry's record, or its tombstone. data appends what it says.
func (w *Worker) appendEntry(log []byte, n *entry, data func([]byte) []byte) []byte {
	if n.Needless() {
		return log
	}
	w.number(n)
	record := store.Record{ID: n.id, Generation: n.generation, Tick: w.tick, Holder: cmp.Or(n.holder, w.config.ID), Writer: w.config.ID}
	if !n.done {
		w.saved = data(w.saved[:0])
		record.Data = w.saved
	}
	return record.Append(log)
}

// restoreEntries takes up what lost workers owed. One that cannot be read stays in the log, for a later build.
func (w *Worker) restoreEntries(records []store.Record) {
	var calls []*call
	for _, saved := range records {
		r := wire.NewReader(saved.Data)
		n := entry{id: saved.ID, generation: saved.Generation}
		var takeUp func()
		switch sort := r.Byte(); sort {
		case record.CallEntry:
			c := w.readCall(&r, n)
			c.restored = true
			takeUp = func() { calls = append(calls, c) }
		case record.PresenceEntry:
			p := readPresence(&r, n)
			takeUp = func() { w.restorePresence(p) }
		case record.ClosingEntry:
			c := &closing{n, r.Text()}
			takeUp = func() { w.closed = append(w.closed, c) }
		default:
			r.Fail(fmt.Errorf("it is of the unknown sort %d", sort))
		}
		if err := r.End(); err != nil {
			_ = w.refuse("unreadable record", fmt.Errorf("the saved call or hook %d cannot be read, and is kept as it was: %w", saved.ID, err))
			continue
		}
		takeUp()
	}
	w.restoreCalls(w.withoutDropped(calls))
}
