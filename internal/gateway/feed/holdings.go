package feed

import (
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/relevance"
)

// holdings is the slot of each entity that a client holds, by ref. It is a table, of which only the pages in use are there.
type holdings struct {
	held       bitset.Set
	pages      []*page // one for each word of held
	sparePages []*page
	count      int
	// intervals are those that the client has had use for, up to a 0.
	intervals [maxIntervals]uint16
}

// maxIntervals is how many different intervals a client's entities can be sorted by. The default settings make four.
const maxIntervals = 7

// page is 64 entities. Each held entity that is not quiet is in the set of its interval, or else is irregular.
type page struct {
	byInterval [maxIntervals]uint64
	irregular  uint64
	slots      [64]protocol.Slot
}

// slotOf is only for an entity that is held.
func (h *holdings) slotOf(at replica.Ref) int { return int(h.pages[at>>6].slots[at&63]) }

func (h *holdings) hold(at replica.Ref, slot int) {
	h.held.Add(int(at))
	h.pages = append(h.pages, make([]*page, len(h.held)-len(h.pages))...)
	if h.pages[at>>6] == nil {
		h.pages[at>>6] = h.newPage()
	}
	h.pages[at>>6].slots[at&63] = protocol.Slot(slot)
	h.count++
}

func (h *holdings) newPage() *page {
	if len(h.sparePages) == 0 {
		batch := make([]page, 8)
		for i := range batch {
			h.sparePages = append(h.sparePages, &batch[i])
		}
	}
	last := len(h.sparePages) - 1
	p := h.sparePages[last]
	h.sparePages = h.sparePages[:last]
	return p
}

// file sorts a held entity by its interval. regular says that the send rule needs nothing else of its holder.
func (h *holdings) file(at replica.Ref, interval uint16, regular bool) {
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
			h.intervals[i] = interval
			p.byInterval[i] |= bit
			return
		}
	}
	p.irregular |= bit
}

func (h *holdings) release(at replica.Ref) {
	h.file(at, uint16(relevance.Quiet), true)
	h.held.Remove(int(at))
	h.count--
	if h.held[at>>6] == 0 {
		h.sparePages = append(h.sparePages, h.pages[at>>6])
		h.pages[at>>6] = nil
	}
}

func (h *holdings) holds(at replica.Ref) bool { return h.held.Has(int(at)) }
