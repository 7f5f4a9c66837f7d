package gateway

import "github.com/throng/throng/internal/protocol"

// holdings is the slot of each entity that a client holds, by ref. It is a table, of which only the pages in use are there.
type holdings struct {
	held  bitset
	pages []*page // one for each word of held
	free  []*page
	count int
}

type page [64]protocol.Slot

// slotOf is only for an entity that is held.
func (h *holdings) slotOf(at ref) int { return int(h.pages[at>>6][at&63]) }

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
		h.pages[at>>6], h.free = h.free[len(h.free)-1], h.free[:len(h.free)-1]
	}
	h.pages[at>>6][at&63], h.count = protocol.Slot(slot), h.count+1
}

func (h *holdings) release(at ref) {
	h.held.clear(int(at))
	if h.count--; h.held[at>>6] == 0 {
		h.pages[at>>6], h.free = nil, append(h.free, h.pages[at>>6])
	}
}
