package worker

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// journal is what the running code has done beyond its own entities. It is applied if the run is kept, and dropped otherwise.
// Events are not in it: they wait for the end of the tick anyway, so their list is only cut back.
type journal struct {
	// used spares most runs from looking at the rest.
	used     bool
	effects  []func()
	refusals []refusal
	edits    []edit

	// These let a run see what it has done itself.
	spawned           []*Entity
	spaces            []store.Space
	timers, cancelled []*timer
	callBytes         int
	transactions      int

	// spared have moved into a space that the run has closed and opened again.
	spared []*Entity
	// unspawned are the clients for whom a spawn has been refused.
	unspawned []wire.ClientID
	// cause is the group of the runners and their effects, once one of those has needed it.
	cause  *group
	linked bool
}

func (w *Worker) mustBeRunning() {
	if !w.current.active {
		panic("a World works only during the hook or handler that gets it; do not keep it")
	}
}

// write returns the journal, for the running code to add to.
func (w *Worker) write() *journal {
	w.mustBeRunning()
	w.journal.used = true
	return &w.journal
}

// later has an effect happen if the run is kept. It must not run game code.
func (w *Worker) later(effect func()) {
	j := w.write()
	j.effects = append(j.effects, effect)
}

func (w *Worker) applyJournal() {
	j := &w.journal
	w.reportRefusals()
	w.applyTimers(j)
	for _, effect := range j.effects {
		effect()
	}
	for _, client := range j.unspawned {
		w.tellUnspawned(client)
	}
	j.clear()
}

func (j *journal) clear() {
	*j = journal{
		effects:   emptied(j.effects),
		refusals:  emptied(j.refusals),
		edits:     emptied(j.edits),
		spawned:   emptied(j.spawned),
		spaces:    emptied(j.spaces),
		timers:    emptied(j.timers),
		cancelled: emptied(j.cancelled),
	}
}

// emptied returns a list's memory, holding nothing. The memory of a very long one is let go.
func emptied[T any](list []T) []T {
	const mostKept = 4096
	if cap(list) > mostKept {
		return nil
	}
	return slices.Delete(list, 0, len(list))
}

// refusal is something that was not done.
type refusal struct {
	reason string
	err    error
	// tell is who hears of it, or nil if it is only counted.
	tell func(reason string, err error)
}

// refuse counts and reports a mistake of the game's, and returns the error for the game's use.
func (w *Worker) refuse(reason string, err error) error {
	w.noteRefusal(refusal{reason, err, w.config.Report})
	return err
}

// Decline is refuse for what can happen to a game that has no mistake, such as a client's leaving at a bad moment.
func (w *Worker) Decline(reason string, err error) error {
	w.noteRefusal(refusal{reason, err, w.config.Warn})
	return err
}

// Count adds to the counts of refusals.
func (w *Worker) Count(reason string) { w.noteRefusal(refusal{reason: reason}) }

func (w *Worker) noteRefusal(r refusal) {
	if !w.current.active {
		w.report(r)
		return
	}
	if e := w.current.entity; e != nil && r.tell != nil {
		r.err = e.blame(r.err)
	}
	j := w.write()
	j.refusals = append(j.refusals, r)
}

// blame says which entity an error is about.
func (e *Entity) blame(err error) error { return fmt.Errorf("%s %d: %w", e.kind.Name, e.id, err) }

func (w *Worker) reportRefusals() {
	for _, r := range w.journal.refusals {
		w.report(r)
	}
}

// maxReasons keeps a game that counts by a player's words from filling memory.
const maxReasons = 256

func (w *Worker) report(r refusal) {
	if _, known := w.stats.Faults[r.reason]; known || len(w.stats.Faults) < maxReasons || r.tell != nil {
		w.stats.Faults[r.reason]++
	} else {
		w.stats.Faults["other reasons"]++
	}
	if r.tell != nil {
		r.tell(r.reason, r.err)
	}
}
