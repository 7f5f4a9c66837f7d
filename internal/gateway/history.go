package gateway

import (
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// historyTicks is how far back a history tries to reach: two of the longest usual gaps.
const historyTicks = 256

// history is an entity's newest updates, which serve as baselines. It is a ring that grows only as far
// as the entity's rate calls for, to pose.Baselines at most.
type history struct {
	ring   []pose.Update // its length is a power of two
	newest int
}

func (h *history) latest() *pose.Update { return &h.ring[h.newest] }

func (h *history) add(u *pose.Update) {
	switch n := len(h.ring); {
	case n == 0:
		h.ring = make([]pose.Update, 1)
	case h.latest().Tick == u.Tick:
	case n < pose.Baselines && (n == 1 || u.Tick-h.ring[(h.newest+1)&(n-1)].Tick <= historyTicks):
		h.ring = slices.Concat(h.ring[h.newest+1:], h.ring[:h.newest+1], make([]pose.Update, n))
		for i := range h.ring[n:] {
			h.ring[n+i].Tick = unusedTick
		}
		h.newest = n
	default:
		h.newest = (h.newest + 1) & (n - 1)
	}
	h.ring[h.newest] = *u
}

// unusedTick marks a place in the ring that has held no update yet.
const unusedTick = -1 << 62

// find returns the pose of the update made on a tick, or nil.
func (h *history) find(tick wire.Tick) *pose.Pose {
	for back := range h.ring {
		if u := &h.ring[(h.newest-back)&(len(h.ring)-1)]; u.Tick == tick {
			return &u.Pose
		} else if u.Tick < tick {
			break
		}
	}
	return nil
}
