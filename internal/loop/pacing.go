package loop

import (
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/wire"
)

// Retry is how long a worker that cannot tick waits before it asks again.
const Retry = 5 * time.Millisecond

// startTicks covers the start hook and a restore, which may well take longer than a tick.
const startTicks = 30

// Peer is what a worker knows of another node before its own first tick.
type Peer struct {
	Connected bool
	// Reached is the newest tick that the node is known to have reached.
	Reached wire.Tick
}

// Start begins the count from the furthest tick that the store or any other node has reached, and takes that tick to
// fall now. It does nothing, and reports false, until every node is connected.
func (w *Worker) Start(now time.Duration, stored wire.Tick, peers []Peer) bool {
	furthest := stored
	for _, peer := range peers {
		if !peer.Connected {
			return false
		}
		furthest = max(furthest, peer.Reached)
	}
	w.first = furthest
	w.tick = furthest
	w.pacer = pace.New(w.settings, furthest, now)
	return true
}

// Started reports whether [Worker.Start] has succeeded.
func (w *Worker) Started() bool { return w.pacer != nil }

// Tick returns the last tick that the worker was told to run.
func (w *Worker) Tick() wire.Tick { return w.tick }

// Links is what a worker's links say of the other nodes.
type Links struct {
	// Beats has the last tick of each other worker in the view, oldest worker first.
	Beats []pace.Beat
	// Congested says that some node has fallen far behind in taking this worker's records.
	Congested bool
	// Awaited says that some node is holding back until this worker takes its records.
	Awaited bool
}

// Turn says whether to run a tick or to wait.
type Turn struct {
	// Wait is how long to wait before asking again. If it is 0, the driver must run Tick, which fell at Due.
	Wait time.Duration
	Tick wire.Tick
	Due  time.Duration
	// Slipped is the time that the world has just let go for being late, if that is worth a warning.
	Slipped time.Duration
	// HeldUp says that the worker has waited for another node for more than a tick.
	HeldUp bool
}

// Pace decides whether the next tick runs now. The worker must have started, and must not have begun to flush.
func (w *Worker) Pace(now time.Duration, links Links) Turn {
	oneTick := w.settings.Duration(1)
	next := w.tick + 1
	due, slipped := w.pacer.Due(now, next, links.Beats)
	turn := Turn{Tick: next, Due: due}
	if slipped > oneTick && w.tick > w.first+startTicks {
		turn.Slipped = slipped
	}
	switch {
	case due > now:
		turn.Wait = due - now
	case w.mustWait(now, links):
		turn.Wait = Retry
		turn.HeldUp = now-due > oneTick
	default:
		w.tick = next
	}
	return turn
}

// mustWait reports whether a tick that is due must wait for a node that is behind.
func (w *Worker) mustWait(now time.Duration, links Links) bool {
	// Two workers that each waited for the other to take its records would wait for ever.
	if w.state == Stopping || links.Awaited {
		return false
	}
	return links.Congested || w.pacer.Waits(now, w.tick+1, links.Beats)
}

// UTC returns the world's time for the tick that fell at due. Call it once for each tick. zero is the time, by this
// machine's calendar, from which the node's clock counts.
func (w *Worker) UTC(zero time.Time, due time.Duration, view *directory.View, beats []pace.Beat) time.Time {
	var oldest *pace.Beat
	if view.Workers[0] != w.self {
		oldest = &beats[0]
	}
	return w.pacer.UTC(zero, due, oldest)
}
