package link

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// Hub is all the pipes of one node. It is safe for concurrent use.
type Hub struct {
	Node wire.Node
	// Posted has a value when some pipe may have something to take.
	Posted chan struct{}
	// Tick is the newest that the node has reached, for the nodes that it greets.
	Tick atomic.Int64

	// port is nil if all the other nodes are in this process.
	port *Port

	mu    sync.Mutex
	view  *directory.View
	pipes map[wire.Node]*Pipe
	stop  context.CancelFunc
	ctx   context.Context
}

// NewHub returns a hub with no pipes.
func NewHub(node wire.Node) *Hub {
	h := &Hub{Node: node, Posted: make(chan struct{}, 1), view: &directory.View{}, pipes: map[wire.Node]*Pipe{}}
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h
}

// Wire joins two hubs of one process, before either is used.
func Wire(a, b *Hub) {
	ab := a.Pipe(b.Node)
	ba := b.Pipe(a.Node)
	ab.twin = ba
	ba.twin = ab
}

// Pipe returns the pipe to a node. The pipe to a node that is gone leads nowhere.
func (h *Hub) Pipe(to wire.Node) *Pipe {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.pipes[to]
	if p == nil {
		closed := h.view.Gone(to) || h.ctx.Err() != nil
		p = &Pipe{posted: h.Posted, broken: time.Now(), closed: closed}
		if !closed {
			h.pipes[to] = p
		}
	}
	return p
}

// Follow closes the pipes to the nodes that are gone, and dials the nodes that are older than this one.
// Gateways have nothing to say to each other.
func (h *Hub) Follow(v *directory.View) {
	h.mu.Lock()
	before := h.view
	if v.Version <= before.Version {
		h.mu.Unlock()
		return
	}
	h.view = v
	for n, p := range h.pipes {
		if v.Gone(n) {
			p.close()
			delete(h.pipes, n)
		}
	}
	h.mu.Unlock()
	self := v.Member(h.Node)
	if h.port == nil || self == nil {
		return
	}
	for _, m := range v.Members {
		isNew := before.Member(m.Node) == nil
		bothGateways := m.Gateway && self.Gateway
		if m.Node < h.Node && isNew && !bothGateways {
			go h.port.keepDialing(h, m, h.Pipe(m.Node))
		}
	}
}

// Congested reports whether any node has fallen far behind in taking this one's records.
func (h *Hub) Congested() bool { return h.Waiting() >= Limit }

// Awaited reports whether any node is holding back for this one.
func (h *Hub) Awaited() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.pipes {
		if p.untaken() >= Limit {
			return true
		}
	}
	return false
}

// Waiting returns the most bytes that any one node has yet to take.
func (h *Hub) Waiting() (most int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.pipes {
		most = max(most, p.Waiting())
	}
	return most
}

// The times after which a node with a broken link gives up its place. Both are longer than a lease, so the other
// end is alive, and the world cannot go on with both.
const (
	isolatedAfter = 4 * time.Second
	partedAfter   = 7 * time.Second
)

// Parted returns a node whose link has been broken for so long that this one should leave, or 0. A node that has
// lost most of its links goes first, and then the newer of each pair. Time before since does not count.
func (h *Hub) Parted(since time.Time) (from wire.Node) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var lost []wire.Node
	for n, p := range h.pipes {
		broken := min(p.brokenFor(), time.Since(since))
		if broken > isolatedAfter {
			lost = append(lost, n)
		}
		if broken > partedAfter && n < h.Node {
			from = n
		}
	}
	if len(lost) > 1 && 2*len(lost) > len(h.pipes) {
		return lost[0]
	}
	return from
}

// Close ends every pipe.
func (h *Hub) Close() {
	h.stop()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.pipes {
		p.close()
	}
	clear(h.pipes)
}
