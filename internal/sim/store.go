package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
)

// write moves a worker's request to the store along, and repeats it until it is answered.
func (w *World) write(n *Node) {
	if n.request == nil {
		n.request = n.Worker.Request()
		if n.request == nil {
			return
		}
	}
	if !n.writing {
		if slices.Contains(w.dead, n) || n.Stalled {
			return
		}
		var delay time.Duration
		n.applied = true
		n.answered = true
		if w.config.Faults != nil {
			delay, n.applied, n.answered = w.config.Faults.Write(n, n.request)
		}
		n.writing = true
		n.writeEnds = w.now + delay
	}
	if w.now < n.writeEnds {
		return
	}
	n.writing = false
	if w.StoreDown || w.isolated(n) {
		return
	}
	var reply store.Reply
	if n.applied {
		var err error
		reply, err = w.Store.Apply(n.request)
		if err != nil {
			expected := errors.Is(err, store.ErrFenced) && slices.Contains(w.dead, n)
			if !expected {
				w.fail(err)
			}
			return
		}
	}
	if n.answered {
		n.Worker.Reply(reply)
		n.request = nil
	}
}
