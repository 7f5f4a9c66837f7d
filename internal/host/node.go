package host

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

var errParted = errors.New("its link to a live node cannot be mended")

// node is one run of a worker or a gateway under one number. A process that loses its place makes another.
type node struct {
	directory.Seat
	*link.Hub
	opened store.Opened
	// lapsed is when its lease was last in doubt. Links are not judged over a time when nobody could be given up.
	lapsed, judged time.Time
	// looks counts the turns of its loop.
	looks atomic.Uint64
}

// look returns the present view, and an error unless the node may act on it. It belongs to one goroutine.
func (n *node) look() (*directory.View, error) {
	view := n.View()
	err := n.Check()
	n.Follow(view)
	n.looks.Add(1)
	if now := time.Now(); err != nil {
		n.lapsed = now
	} else if now.Sub(n.judged) > directory.ReportEvery {
		n.judged = now
		if from := n.Parted(n.lapsed); from != 0 {
			return view, fmt.Errorf("%w: node %d", errParted, from)
		}
	}
	return view, err
}

func lostPlace(err error) bool {
	return errors.Is(err, directory.ErrExpired) || errors.Is(err, store.ErrFenced) || errors.Is(err, errParted)
}

// others yields the nodes that a worker has links with, oldest first.
func (n *node) others(view *directory.View) func(func(*directory.Member, *link.Pipe) bool) {
	return func(yield func(*directory.Member, *link.Pipe) bool) {
		for i := range view.Members {
			if m := &view.Members[i]; m.Node != n.Node && !yield(m, n.Pipe(m.Node)) {
				return
			}
		}
	}
}

// flush waits, though not for long, until the others have taken all that this node has sent, and every worker has run a given tick.
func (n *node) flush(tick wire.Tick) {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		view, _ := n.look()
		done := n.Waiting() == 0
		for _, other := range view.Staying() {
			done = done && (other == n.Node || n.Pipe(other).Heard().Tick >= tick)
		}
		if done {
			return
		}
	}
}
