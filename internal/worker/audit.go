package worker

import (
	"bytes"
	"errors"
	"reflect"
)

const (
	// auditedInTests is how many entities are compared with their copies on each tick, with Config.Checks.
	auditedInTests = 1024
	// runsPerAudit keeps the cost of that to a small share of any other worker's.
	runsPerAudit = 512
)

var errKeptPointer = errors.New("its fields were changed while its own code was not running, through a pointer, a slice or a map " +
	"that other code has kept; keep its ID instead, and change it with Call")

// auditInTurn is a server's slow search.
func (w *Worker) auditInTurn() {
	w.auditSome(1 + int(w.stats.Runs-w.auditedRuns)/runsPerAudit)
	w.auditedRuns = w.stats.Runs
}

// auditSome looks for writes through kept pointers. A loop over a map begins at a random place, so in time it finds them all.
// Only a game that has this mistake can tell that the order is not fixed.
func (w *Worker) auditSome(most int) {
	for _, e := range w.entities {
		if most == 0 {
			return
		}
		most--
		w.audit(e)
	}
}

// audit reports a change to an entity's fields since its code last ran. The change is kept, so clients and the store hear of it.
func (w *Worker) audit(e *Entity) {
	k := e.kind
	last := e.committed()
	if e.ran {
		if e.rare == nil || e.rare.afterRun.Value == nil {
			return
		}
		last = e.rare.afterRun
	}
	if !k.plan.Differs(e.state(), last) {
		return
	}
	// What differs may be a local field, which is the game's own affair.
	was := reflect.New(k.Type)
	k.plan.Read(was.UnsafePointer(), last)
	if !bytes.Equal(k.appendCarried(nil, was.Elem()), k.appendCarried(nil, e.value())) {
		w.report(refusal{"write through a kept pointer", e.blame(errKeptPointer), w.config.Report})
	}
	k.plan.Separate(e.state(), last)
	e.ran = true
	w.touch(e)
	if w.config.Checks {
		e.noteAfterRun()
	}
}

// noteAfterRun lets audit tell what happens to an entity between two runs in one tick.
func (e *Entity) noteAfterRun() {
	rare := e.more()
	if rare.afterRun.Value == nil {
		rare.afterRun = e.kind.plan.NewCopy()
	}
	e.kind.plan.SetAside(e.state(), rare.afterRun)
}
