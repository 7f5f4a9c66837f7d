package host

import (
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/loop"
)

// flushPoll is how often a node that has said its last word looks whether the others have taken it.
const flushPoll = 10 * time.Millisecond

// flush keeps a node's links following the directory, and calls leave with each view, for as long as the node is flushing.
func flush(n *node.Node, state func() loop.State, leave func(*directory.View)) {
	for state() == loop.Flushing {
		view, _ := n.Look() // A node that has lost its place still waits out its time.
		leave(view)
		if state() == loop.Flushing {
			time.Sleep(flushPoll)
		}
	}
}
