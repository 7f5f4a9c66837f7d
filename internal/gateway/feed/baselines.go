package feed

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// baselines is the newest update of each slot that a client is known to have. In a crowd at full rate nearly all are
// of one tick, so those are a set, and an acknowledgement costs a word for every 64 of them.
type baselines struct {
	// ackedTick is that of the newest packet known to have arrived with updates, and current the slots that it is the baseline of.
	ackedTick wire.Tick
	current   bitset.Set
	older     []wire.Tick // for the other slots

	inFlight [connection.Window]*sentUpdates // by packet
	spare    []*sentUpdates
	// A packet from before trustFrom may name slots that have since changed hands.
	trustFrom wire.Tick
}

// sentUpdates is the updates that one packet has carried. The fresh ones were made on its own tick, and the late ones before.
type sentUpdates struct {
	tick  wire.Tick
	fresh bitset.Set
	late  []lateUpdate
}

type lateUpdate struct {
	slot protocol.Slot
	lag  uint32
}

func (b *baselines) baseline(i int) wire.Tick {
	if b.current.Has(i) {
		return b.ackedTick
	}
	return b.older[i]
}

func (b *baselines) newSentUpdates(tick wire.Tick) *sentUpdates {
	if len(b.spare) == 0 {
		b.addSpares()
	}
	last := len(b.spare) - 1
	sent := b.spare[last]
	b.spare = b.spare[:last]
	sent.tick = tick
	sent.fresh = append(sent.fresh[:0], make(bitset.Set, len(b.current))...)
	sent.late = sent.late[:0]
	return sent
}

// addSpares allocates enough for a usual round trip, in one piece.
func (b *baselines) addSpares() {
	const (
		batch    = 16
		lateEach = 8
	)
	wordsEach := cap(b.current)
	all := make([]sentUpdates, batch)
	words := make(bitset.Set, batch*wordsEach)
	lates := make([]lateUpdate, batch*lateEach)
	b.spare = slices.Grow(b.spare, 2*batch)
	for i := range all {
		all[i].fresh = words[i*wordsEach : i*wordsEach : (i+1)*wordsEach]
		all[i].late = lates[i*lateEach : i*lateEach : (i+1)*lateEach]
		b.spare = append(b.spare, &all[i])
	}
}

// each gives every update, with its tick.
func (s *sentUpdates) each(do func(slot int, tick wire.Tick)) {
	for slot := range s.fresh.All() {
		do(slot, s.tick)
	}
	for _, u := range s.late {
		do(int(u.slot), s.tick-wire.Tick(u.lag))
	}
}

// takeVerdicts makes baselines of the updates that have arrived, and marks the slots of those that were lost as pending.
func (l *Lane) takeVerdicts(f *Feed) {
	for _, verdict := range f.conn.Verdicts() {
		if !verdict.Arrived {
			l.totals.Lost++
		}
		sent := f.inFlight[verdict.Seq%connection.Window]
		if sent == nil {
			continue
		}
		if verdict.Arrived && sent.tick >= f.trustFrom {
			f.arrived(sent)
		} else {
			sent.each(func(i int, tick wire.Tick) {
				if f.slots[i].entity != 0 && f.baseline(i) < tick {
					f.pending.Add(i)
				}
			})
		}
		f.inFlight[verdict.Seq%connection.Window] = nil
		// A set that the slots have outgrown is not used again.
		if cap(sent.fresh) >= cap(f.current) {
			f.spare = append(f.spare, sent)
		}
	}
	f.confirm(f.conn.Delivered())
}

// arrived makes baselines of a packet's updates, unless newer ones are known to have arrived.
func (b *baselines) arrived(sent *sentUpdates) {
	if sent.tick < b.ackedTick {
		sent.each(func(i int, tick wire.Tick) { b.older[i] = max(b.older[i], tick) })
		return
	}
	for word, was := range b.current {
		var fresh uint64
		if word < len(sent.fresh) {
			fresh = sent.fresh[word]
		}
		if sent.tick == b.ackedTick {
			fresh |= was
		}
		for out := was &^ fresh; out != 0; out &= out - 1 {
			b.older[word<<6|bits.TrailingZeros64(out)] = b.ackedTick
		}
		b.current[word] = fresh
	}
	b.ackedTick = sent.tick
	for _, u := range sent.late {
		b.older[u.slot] = max(b.older[u.slot], sent.tick-wire.Tick(u.lag))
	}
}
