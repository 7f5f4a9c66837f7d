package worker

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/throng/throng/internal/worker/faults"
)

const (
	// auditedInTests is how many entities are compared with their copies on each tick, with Config.Checks.
	auditedInTests = 1024
	// runsPerAudit keeps the cost of audits to a small share of a server's work.
	runsPerAudit = 512
)

var errKeptPointer = errors.New("its fields were changed while its own code was not running, through a pointer, a slice or a map " +
	"that other code has kept; keep its ID instead, and change it with Call")

// auditor looks for writes to an entity's struct through a pointer that other code has kept. It reports them, and never undoes them.
type auditor struct {
	config     *Config
	faults     *faults.Log
	population *population

	// auditedRuns is the worker's count of runs at the last audit in turn.
	auditedRuns uint64
}

// auditInTurn is a server's slow search, given the worker's count of runs.
func (a *auditor) auditInTurn(runs uint64) {
	a.auditSome(1 + int(runs-a.auditedRuns)/runsPerAudit)
	a.auditedRuns = runs
}

// auditSome audits up to some number of entities. A loop over a map begins at a random place, so in time it finds them all.
// Only a game that has this mistake can tell that the order is not fixed.
func (a *auditor) auditSome(most int) {
	for e := range a.population.all() {
		if most == 0 {
			return
		}
		most--
		a.audit(e)
	}
}

// audit reports a change to an entity's fields since its code last ran. The change is kept, so clients and the store hear of it.
func (a *auditor) audit(e *Entity) {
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
	k.plan.Reader(last).Read(was.UnsafePointer())
	if !bytes.Equal(k.AppendCarried(nil, was.Elem()), e.appendCarried(nil)) {
		a.faults.RefuseNow("write through a kept pointer", e.blame(errKeptPointer))
	}
	k.plan.Separate(e.state(), last)
	e.ran = true
	a.population.touch(e)
	if a.config.Checks {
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
