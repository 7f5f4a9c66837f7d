package feed

import "github.com/throng/throng/internal/gateway/replica"

// holdsSparsely reports whether a client holds so little of the replica that a pass over its slots is quicker than a pass over
// its set of held entities, which has a bit for every entity.
func (f *Feed) holdsSparsely() bool { return len(f.slots) < 2*len(f.held) }

// readBySlot is readNews at a cost that does not grow with the replica.
func (l *Lane) readBySlot(f *Feed) {
	for i, s := range f.slots {
		switch news := l.frame.News[s.entity]; {
		case news == 0:
		case news == replica.Moved && f.everyTick.Has(i):
			f.pending[i>>6] |= 1 << (i & 63)
		default:
			l.takeNews(f, i, news)
		}
	}
}
