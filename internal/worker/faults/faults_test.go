package faults

import (
	"errors"
	"fmt"
	"maps"
	"testing"
)

var errFull = errors.New("full")

// run is a journal, and both listeners.
type run struct {
	running bool
	held    []Fault
	heard   string
}

func (r *run) Hold(f Fault) bool {
	if r.running {
		r.held = append(r.held, f)
	}
	return r.running
}

func (r *run) newLog() *Log {
	listener := func(sort string) Listener {
		return func(reason string, err error) { r.heard += fmt.Sprintf("%s %s: %v", sort, reason, err) }
	}
	return New(r, listener("mistake"), listener("refusal"))
}

func TestWhoHearsOfAFaultAndWhen(t *testing.T) {
	for name, c := range map[string]struct {
		note  func(*Log)
		heard string
		// waits says that a fault within a run waits for the journal to report it.
		waits bool
	}{
		"Refuse":    {func(l *Log) { _ = l.Refuse("bag", errFull) }, "mistake bag: full", true},
		"Decline":   {func(l *Log) { _ = l.Decline("bag", errFull) }, "refusal bag: full", true},
		"Count":     {func(l *Log) { l.Count("bag") }, "", true},
		"RefuseNow": {func(l *Log) { l.RefuseNow("bag", errFull) }, "mistake bag: full", false},
		"Add":       {func(l *Log) { l.Add("bag", 1) }, "", false},
	} {
		for _, running := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, running=%v", name, running), func(t *testing.T) {
				r := &run{running: running}
				log := r.newLog()
				c.note(log)
				waited := len(log.Counts()) == 0 && r.heard == ""
				if waited != (running && c.waits) {
					t.Errorf("waited is %v", waited)
				}

				for _, f := range r.held {
					log.Report(f)
				}
				if r.heard != c.heard || !maps.Equal(log.Counts(), map[string]uint64{"bag": 1}) {
					t.Errorf("heard %q, and counted %v", r.heard, log.Counts())
				}
			})
		}
	}
}

func TestALogNeedsNoJournalOrListeners(t *testing.T) {
	log := New(nil, nil, nil)
	if !errors.Is(log.Refuse("bag", errFull), errFull) || !errors.Is(log.Decline("bag", errFull), errFull) {
		t.Error("the game did not get its error back")
	}
	log.Add("bag", 3)
	if got := log.Counts()["bag"]; got != 5 {
		t.Errorf("counted %d, want 5", got)
	}
}

func TestOnlyNewReasonsThatNobodyHearsOfAreCapped(t *testing.T) {
	log := new(run).newLog()
	for i := range maxReasons + 10 {
		log.Count(fmt.Sprint("word ", i))
	}
	log.Count("word 0")
	log.RefuseNow("heard", errFull)
	log.Add("the worker's own", 1)

	for reason, want := range map[string]uint64{"other reasons": 10, "word 0": 2, "heard": 1, "the worker's own": 1} {
		if got := log.Counts()[reason]; got != want {
			t.Errorf("%q is counted %d times, want %d", reason, got, want)
		}
	}
}
