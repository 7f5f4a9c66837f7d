package outbox

import (
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Box is the outbox for one worker.
type Box struct {
	Worker wire.Node
	// Latest is the newest tick that the worker has told of.
	Latest stream.Tick
	// Records wait to be sent. Any part of the gateway may append whole records.
	Records []byte
}

// Workers has a box for each live worker.
type Workers struct {
	view  *directory.View
	boxes []*Box // in the order of meeting
	// dialects turn this build's words into those of the workers that run another build.
	dialects map[wire.Node]*build.Dialect
	// recovered is the latest membership after which the gateway has heard of all that was restored.
	recovered uint64
	congested bool
	scratch   []byte
}

// New returns a list with no workers.
func New() *Workers {
	return &Workers{view: &directory.View{}, dialects: map[wire.Node]*build.Dialect{}}
}

// View returns the directory's latest view.
func (w *Workers) View() *directory.View { return w.view }

// SetView takes a newer view, and forgets the workers that are gone. It is for the caller to Add those that are new.
func (w *Workers) SetView(view *directory.View) {
	w.view = view
	w.boxes = slices.DeleteFunc(w.boxes, func(b *Box) bool { return view.Gone(b.Worker) })
	maps.DeleteFunc(w.dialects, func(n wire.Node, _ *build.Dialect) bool { return view.Gone(n) })
}

// SetDialect notes that a worker runs another build.
func (w *Workers) SetDialect(worker wire.Node, speaks *build.Dialect) { w.dialects[worker] = speaks }

// SetCongested says whether some worker is far behind in taking its records.
func (w *Workers) SetCongested(congested bool) { w.congested = congested }

// Congested returns what SetCongested was last told.
func (w *Workers) Congested() bool { return w.congested }

// Add returns an empty box for a worker that has none.
func (w *Workers) Add(worker wire.Node) *Box {
	box := &Box{Worker: worker}
	w.boxes = append(w.boxes, box)
	return box
}

// To returns a worker's box, or nil if the worker is gone or has not been met.
func (w *Workers) To(worker wire.Node) *Box {
	for _, box := range w.boxes {
		if box.Worker == worker {
			return box
		}
	}
	return nil
}

// All returns every box. The caller must not change the slice.
func (w *Workers) All() []*Box { return w.boxes }

// Scratch returns an empty buffer in which to build a record for Broadcast.
func (w *Workers) Scratch() []byte { return w.scratch[:0] }

// Broadcast adds a record to every box, and keeps its memory as the next Scratch.
func (w *Workers) Broadcast(record []byte) {
	w.scratch = record
	for _, box := range w.boxes {
		box.Records = append(box.Records, record...)
	}
}

// Take empties a worker's box. The records are valid until another is added.
func (w *Workers) Take(worker wire.Node) []byte {
	box := w.To(worker)
	if box == nil {
		return nil
	}
	records := box.Records
	box.Records = records[:0]
	return records
}

// Reached reports whether every worker's records have come for a tick.
func (w *Workers) Reached(tick wire.Tick) bool {
	return !slices.ContainsFunc(w.boxes, func(b *Box) bool { return b.Latest.Tick < tick })
}

// Started reports whether the world has started.
func (w *Workers) Started() bool { return w.recovered > 0 }

// Recovering reports whether the workers have changed, and have yet to report all that they restored.
func (w *Workers) Recovering() bool { return w.recovered != w.view.Membership }

// FinishRecovery ends a recovery if every worker has reported all that it restored, and reports whether it did. The start
// of a world is a recovery too.
func (w *Workers) FinishRecovery() bool {
	if !w.Recovering() || len(w.boxes) == 0 {
		return false
	}
	for _, box := range w.boxes {
		if box.Latest.Settled != w.view.Membership {
			return false
		}
	}
	w.recovered = w.view.Membership
	return true
}

// Pick spreads work over the workers that have taken part in a start or a recovery. The same seed gets the same
// worker while the workers stay the same. A worker that is leaving is the last resort, and 0 means that there is none.
func (w *Workers) Pick(seed uint64) wire.Node {
	var leaving wire.Node
	for i := range w.boxes {
		box := w.boxes[(int(seed%1024)+i)%len(w.boxes)]
		if box.Latest.Settled == 0 {
			continue
		}
		if member := w.view.Member(box.Worker); member == nil || !member.Leaving {
			return box.Worker
		}
		leaving = box.Worker
	}
	return leaving
}

// PickForCommand is Pick, unless only other workers run a build that has the command.
func (w *Workers) PickForCommand(seed uint64, command []byte) wire.Node {
	usual := w.Pick(seed)
	if w.hasCommand(usual, command) {
		return usual
	}
	for _, box := range w.boxes {
		running := w.view.Member(box.Worker) != nil && box.Latest.Settled > 0
		if running && w.hasCommand(box.Worker, command) {
			return box.Worker
		}
	}
	return usual
}

func (w *Workers) hasCommand(worker wire.Node, command []byte) bool {
	dialect := w.dialects[worker]
	return dialect == nil || dialect.Commands.Takes(command, "")
}

// Check returns an error unless each box is for a different live worker.
func (w *Workers) Check() error {
	for _, box := range w.boxes {
		if w.view.Gone(box.Worker) {
			return fmt.Errorf("worker %d is gone, and has an outbox", box.Worker)
		}
		if w.To(box.Worker) != box {
			return fmt.Errorf("worker %d has two outboxes", box.Worker)
		}
	}
	if w.recovered > w.view.Membership {
		return fmt.Errorf("membership %d is recovered, and the latest is %d", w.recovered, w.view.Membership)
	}
	return nil
}
