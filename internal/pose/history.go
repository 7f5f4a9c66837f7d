package pose

import (
	"iter"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// History is an entity's newest updates. It is a ring that grows only as far as the entity's rate calls for.
type History struct {
	ring   []Update // its length is a power of two
	newest int      // an index into ring
	count  int
}

// Len returns the number of updates.
func (h *History) Len() int { return h.count }

// Latest returns the newest update. There must be one.
func (h *History) Latest() *Update { return &h.ring[h.newest] }

// back returns the update that is n places older than the newest.
func (h *History) back(n int) *Update { return &h.ring[(h.newest-n)&(len(h.ring)-1)] }

// Add takes an update that is no older than the last. The history keeps enough updates to reach back some ticks, up to a limit.
func (h *History) Add(u *Update, ticks wire.Tick, limit int) {
	size := len(h.ring)
	mayGrow := h.count == size && size < limit
	switch {
	case size == 0:
		h.ring = make([]Update, 1)
		h.count = 1
	case h.Latest().Tick == u.Tick:
	// The update replaces the newest.
	case mayGrow && (size == 1 || u.Tick-h.back(size-2).Tick < ticks):
		// The oldest update is still needed, so the ring doubles.
		h.ring = slices.Concat(h.ring[h.newest+1:], h.ring[:h.newest+1], make([]Update, size))
		h.newest = size
		h.count = size + 1
	default:
		h.newest = (h.newest + 1) & (size - 1)
		h.count = min(h.count+1, size)
	}
	h.ring[h.newest] = *u
}

// Find returns the update made on a tick, or nil.
func (h *History) Find(tick wire.Tick) *Update {
	// An entity that moves on every tick needs no search.
	if h.count > 0 {
		if n := h.Latest().Tick - tick; n >= 0 && n < wire.Tick(h.count) && h.back(int(n)).Tick == tick {
			return h.back(int(n))
		}
	}
	for n := 0; n < h.count && h.back(n).Tick >= tick; n++ {
		if u := h.back(n); u.Tick == tick {
			return u
		}
	}
	return nil
}

// Since yields, oldest first, the updates that the path from a tick on is made of.
func (h *History) Since(tick wire.Tick) iter.Seq[*Update] {
	return func(yield func(*Update) bool) {
		for n := h.before(At(tick)); n >= 0; n-- {
			if !yield(h.back(n)) {
				return
			}
		}
	}
}

// before returns how many places back the newest update at or before a time is. If there is none, it gives the oldest update's place.
func (h *History) before(t Time) (n int) {
	for n < h.count-1 && At(h.back(n).Tick) > t {
		n++
	}
	return min(n, h.count-1)
}

// Reaches reports whether there is an update from a time or before.
// It tries the newest first, since the oldest is seldom in the processor's cache.
func (h *History) Reaches(t Time) bool {
	return h.count > 0 && (At(h.Latest().Tick) <= t || At(h.back(h.count-1).Tick) <= t)
}

// At returns the pose at a time, or the nearest that is recorded. There is no path through a teleport.
func (h *History) At(t Time) Drawn {
	n := h.before(t)
	a := h.back(n)
	if n > 0 && At(a.Tick) < t && h.back(n-1).Jumps == a.Jumps {
		return Between(a, h.back(n-1), t)
	}
	return a.Carried(0)
}
