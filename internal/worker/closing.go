package worker

import (
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// closing is the debt of a space's closed hook. It is saved together with the closing, and its tombstone with what the hook did.
type closing struct {
	entry
	space string
}

func (c *closing) appendRecord(w *Worker, log []byte) []byte {
	return w.appendEntry(log, &c.entry, func(b []byte) []byte { return wire.AppendBlob(append(b, record.ClosingEntry), c.space) })
}

func (w *Worker) saveClosing(c *closing) {
	c.generation++
	w.linkToWorld(w.join(c, &c.cause, true, nil))
}

func (w *Worker) addClosing(space string) {
	c := &closing{space: space}
	w.closed = append(w.closed, c)
	w.saveClosing(c)
}

func (w *Worker) runClosedHooks() {
	closed := w.closed
	w.closed = nil
	for _, c := range closed {
		w.runWorld(run{logic: "OnSpaceClosed"}, func() {
			// A later build may have no hook.
			if w.game.Closed != nil {
				w.game.Closed(w, c.space)
			}
			w.later(w.linkRunToWorld)
		}, func(outcome) {
			c.done = true
			w.saveClosing(c)
		})
	}
}
