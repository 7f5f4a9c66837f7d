package worker

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/quadtree"
)

// Each case breaks one invariant, and names words from the error that the worker's check must then give.
func TestEachPartNoticesItsOwnFaults(t *testing.T) {
	for words, spoil := range map[string]func(w *Worker, e *Entity){
		"a run has outlasted its tick":   func(w *Worker, _ *Entity) { w.runner.journal.used = true },
		"a query has outlasted its run":  func(w *Worker, e *Entity) { w.queries.found = []quadtree.Found[*Entity]{{Value: e}} },
		"an event has been left unsent":  func(w *Worker, _ *Entity) { w.events.tell(nil, []byte{1}) },
		"a handover has been left":       func(w *Worker, _ *Entity) { w.leavers.chosen = make([]leaver, 1) },
		"after the end of its life":      func(_ *Worker, e *Entity) { e.life = handedOver },
		"a ghost on its own worker":      func(w *Worker, e *Entity) { w.population.addGhost(e) },
		"not listed under its owner":     func(_ *Worker, e *Entity) { e.owner++ },
		"an entity that it does not own": func(_ *Worker, e *Entity) { e.owner = 0 },
		"listed where it is not":         func(_ *Worker, e *Entity) { e.cellIndex++ },
		"sleepers, and counts":           func(_ *Worker, e *Entity) { e.cell.asleep++ },
		"nothing will resume it":         func(_ *Worker, e *Entity) { e.waiting = true },
		"entities sleep, and":            func(w *Worker, _ *Entity) { w.lifecycle.asleep++ },
		"not at its place on the wheel":  func(_ *Worker, e *Entity) { e.wheelIndex++ },
		"the wheel has an entity":        func(_ *Worker, e *Entity) { e.onWheel = 0 },
		"is out of place":                func(_ *Worker, e *Entity) { e.rare.timers = nil },
		"a transaction that is over":     func(_ *Worker, e *Entity) { e.rare.claim.turn.Tick = 1 },
		"out of turn": func(w *Worker, _ *Entity) {
			w.transactions.waiting = []*transaction{{turn: peer.Turn{Tick: 2}}, {turn: peer.Turn{Tick: 1}}}
		},
		"left unapplied":              func(w *Worker, _ *Entity) { w.ghosts.moves = make([]ghostMove, 1) },
		"marked as followed":          func(_ *Worker, e *Entity) { e.followed = true },
		"marked as wanted":            func(_ *Worker, e *Entity) { e.wanted = !e.wanted },
		"listed as paused":            func(w *Worker, e *Entity) { w.panics.paused[e.id] = e },
		"has not been taken in":       func(w *Worker, _ *Entity) { w.handovers.incoming = make([]incoming, 1) },
		"owes a keyframe":             func(_ *Worker, e *Entity) { e.rare.owesKeyframe = true },
		"counted as running":          func(w *Worker, _ *Entity) { w.jobs.running = -1 },
		"a space that has closed":     func(w *Worker, e *Entity) { e.space = w.grid.space("closed") },
		"listed twice, or not at all": func(w *Worker, _ *Entity) { w.inputs.avatars = nil },
		"inputs is over the limit":    func(_ *Worker, e *Entity) { e.rare.inputs.waiting = make([][]byte, maxInputs+1) },
		"handed over without the rest": func(w *Worker, e *Entity) {
			w.crews.list = []*crew{{members: []*Entity{e, {own: own{life: handedOver}}}}}
		},
		"its ghost is in no cell": func(w *Worker, e *Entity) {
			w.population.addGhost(&Entity{kind: e.kind, id: e.id + 1, own: own{life: ghost}})
		},
		"no checkpoint will save it": func(_ *Worker, e *Entity) {
			e.dirty = true
			e.listed = false
		},
		"nothing will run the hook": func(_ *Worker, e *Entity) {
			e.dueHooks = gainedDue
			e.toConclude = false
		},
		"marked as listed": func(w *Worker, e *Entity) {
			e.listed = true
			w.archive.changed = nil
		},
	} {
		t.Run(words, func(t *testing.T) {
			s := NewStage(t)
			if err := s.Home.check(); err != nil {
				t.Fatalf("a sound worker fails its check: %v", err)
			}
			spoil(s.Home, s.Avatar)
			if err := s.Home.check(); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("the check gives %v", err)
			}
		})
	}
}
