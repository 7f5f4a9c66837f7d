package gateway

import (
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/relevance"
)

// holdings is the slot of each entity that a client holds, by ref. It is a table, of which only the pages in use are there.
type holdings struct {
	held  bitset
	pages []*page // one for each word of held
	free  []*page
	count int
	// intervals are those that the client has had use for, up to a 0.
	intervals [shelves]uint16
}

// shelves is how many different intervals a client's entities can be sorted by. The default settings make four.
const shelves = 7

// page is 64 entities. Each that is not quiet is in the set of its interval, or else is irregular.
type page struct {
	byInterval [shelves]uint64
	irregular  uint64
	slots      [64]protocol.Slot
}

// slotOf is only for an entity that is held.
func (h *holdings) slotOf(at ref) int { return int(h.pages[at>>6].slots[at&63]) }

func (h *holdings) hold(at ref, slot int) {
	h.held.set(int(at))
	h.pages = append(h.pages, make([]*page, len(h.held)-len(h.pages))...)
	if h.pages[at>>6] == nil {
		if len(h.free) == 0 {
			batch := make([]page, 8)
			for i := range batch {
				h.free = append(h.free, &batch[i])
			}
		}
		h.pages[at>>6] = h.free[len(h.free)-1]
		h.free = h.free[:len(h.free)-1]
	}
	h.pages[at>>6].slots[at&63] = protocol.Slot(slot)
	h.count = h.count + 1
}

// file sorts a held entity by its interval. regular says that the send rule needs nothing else of its holder.
func (h *holdings) file(at ref, interval uint16, regular bool) {
	p := h.pages[at>>6]
	bit := uint64(1) << (at & 63)
	for i := range p.byInterval {
		p.byInterval[i] &^= bit
	}
	p.irregular &^= bit
	if regular && relevance.Interval(interval) == relevance.Quiet {
		return
	}
	for i, known := range h.intervals {
		if regular && (known == interval || known == 0) {
			h.intervals[i], p.byInterval[i] = interval, p.byInterval[i]|bit
			return
		}
	}
	p.irregular |= bit
}

func (h *holdings) release(at ref) {
	h.file(at, uint16(relevance.Quiet), true)
	h.held.clear(int(at))
	h.count--
	if h.held[at>>6] == 0 {
		h.pages[at>>6], h.free = nil, append(h.free, h.pages[at>>6])
	}
}
