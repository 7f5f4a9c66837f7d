package feed

import (
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// roomyBits is more than most updates take.
const roomyBits = 64

// packer fills one packet with updates.
type packer struct {
	protocol.UpdateWriter
	sent  *sentUpdates
	plain []plainCode
	count int
	// room is the bits that the budget allows, and limit those that the packet does.
	room, limit int
}

// appendUpdates adds the pending updates that fit: the client's own, the engaged, and then the others in turn.
func (l *Lane) appendUpdates(f *Feed, packet []byte, seq connection.Seq, room, pending int) []byte {
	usual := uint32(min(l.frame.Tick-f.ackedTick, pose.MaxAge))
	p := packer{
		UpdateWriter: protocol.NewUpdateWriter(l.packet[len(packet):], usual, len(f.slots)/pending),
		room:         (room-len(packet))*8 - protocol.MaxBeginBits,
		limit:        (connection.MaxPacket-len(packet))*8 - protocol.MaxBeginBits,
	}
	l.todo.Grow(len(f.slots))
	l.odd.Grow(len(f.slots))
	p.sent = f.newSentUpdates(l.frame.Tick)
	p.plain = l.codes.plainOf(l.frame.Tick-f.ackedTick, pending)
	// The client's own entities take turns too, and only in half of the packet, or they would starve the rest and each other.
	for n := 0; n < len(f.ownSlots) && p.Len() <= p.room/2; n++ {
		i := f.ownSlots[0]
		if n > 0 {
			f.nextOwn = f.nextOwn%(len(f.ownSlots)-1) + 1
			i = f.ownSlots[f.nextOwn]
		}
		l.pack(f, &p, f.pending, i, i+1)
	}
	// Going out of order costs bits, so it is done only when some may not fit.
	if f.lastWasFull || pending*roomyBits > p.room {
		whole := p.room
		p.room = whole * 3 / 4
		l.packInTurn(f, &p, f.engaged, &f.nextEngaged)
		p.room = whole
	}
	allFitted := l.packInTurn(f, &p, f.pending, &f.cursor)
	f.lastWasFull = !allFitted
	if len(f.probes) > 0 || l.weight > 0 {
		l.countUpdates(f, &p)
	}
	if p.sent.fresh.Count()+len(p.sent.late) > 0 {
		f.inFlight[seq%connection.Window] = p.sent
	} else {
		f.spare = append(f.spare, p.sent)
	}
	l.totals.Updates += uint64(p.count)
	if p.count == 0 {
		return packet
	}
	return packet[:len(packet)+len(p.Bytes())]
}

// packInTurn writes the pending updates of some slots, from a cursor round to it, and reports whether all fitted.
func (l *Lane) packInTurn(f *Feed, p *packer, among bitset.Set, cursor *int) bool {
	stop := l.pack(f, p, among, *cursor, len(f.slots))
	if stop < 0 {
		stop = l.pack(f, p, among, 0, *cursor)
	}
	*cursor = max(stop, 0)
	return stop < 0
}

// countUpdates works out afterwards what each update took, to keep that out of the loops below. The bits that
// name and date them are shared equally.
func (l *Lane) countUpdates(f *Feed, p *packer) {
	each := func(do func(slot, bits int)) {
		p.sent.each(func(i int, _ wire.Tick) { do(i, int(l.code(f, i).length)) })
	}
	naming := p.Len()
	each(func(_, bits int) { naming -= bits })
	each(func(slot, bits int) { l.count(f, slot, posePart, bits+(naming+p.count/2)/p.count) })
}

// code returns the latest update of the entity in a slot, coded against the client's baseline.
func (l *Lane) code(f *Feed, i int) *code {
	at := f.refs[i]
	age := min(l.frame.Motions[at].Tick-f.baseline(i), pose.MaxAge+1)
	return l.codes.get(l.frame.Entities, at, uint32(age))
}

// pack writes the pending updates among a range of slots. It returns the slot that did not fit, or −1.
func (l *Lane) pack(f *Feed, p *packer, among bitset.Set, from, to int) (stop int) {
	first := from >> 6
	end := min((to+63)>>6, len(among), len(f.pending))
	if first >= end {
		return -1
	}
	// A slot is odd unless it is to be sent and has the usual baseline. The others are copied a row at a time.
	todo := l.todo[:end]
	odd := l.odd[:end]
	for word := first; word < end; word++ {
		todo[word] = f.pending[word] & among[word] & bitset.Span(from-word<<6, to-word<<6)
		odd[word] = ^(todo[word] & f.current[word])
	}
	for stop = todo.Next(from); stop >= 0; {
		n := 0
		if p.plain != nil && !odd.Has(stop) {
			rowEnd := odd.Next(stop)
			if rowEnd < 0 {
				rowEnd = end << 6
			}
			n = p.packPlain(protocol.Slot(stop), f.refs[stop:rowEnd])
		}
		if n == 0 {
			odd[stop>>6] |= 1 << (stop & 63)
			n = 1
			if fitted := l.packOne(f, p, stop); !fitted {
				to = stop
				break
			}
		}
		stop = todo.Next(stop + n)
	}
	for word := first; word < end; word++ {
		done := todo[word] & bitset.Span(0, to-word<<6)
		f.pending[word] &^= done
		p.sent.fresh[word] |= done &^ odd[word]
	}
	return stop
}

// packPlain is the hottest loop. It copies the codes of a row of slots that have the usual baseline, for as long as
// each is at hand and fits, and returns how many it copied.
func (p *packer) packPlain(first protocol.Slot, row []replica.Ref) (n int) {
	codes := p.plain
	code := codes[row[0]]
	if code == 0 || p.Len()+protocol.MaxBeginBits+plainBits > p.room {
		return 0
	}
	if first != p.Next {
		p.Begin(first, protocol.Timing{Age: p.Usual})
		p.Put(code.bits()>>1, code.length()-1)
		n++
	}
	// Four at a time leaves the processor no branch to guess at.
	for ; n+4 <= len(row); n += 4 {
		four := (*[4]replica.Ref)(row[n:])
		a := codes[four[0]]
		b := codes[four[1]]
		c := codes[four[2]]
		d := codes[four[3]]
		half := a.length() + b.length()
		length := half + c.length() + d.length()
		if min(a, b, c, d) == 0 || length > wire.MaxPut || p.Len()+int(length) > p.room {
			break
		}
		p.Put(a.bits()|b.bits()<<a.length()|(c.bits()|d.bits()<<c.length())<<(half&63), length)
	}
	for end := min(len(row), n+4); n < end && codes[row[n]] != 0 && p.Len()+plainBits <= p.room; n++ {
		p.Put(codes[row[n]].bits(), codes[row[n]].length())
	}
	p.Next = first + protocol.Slot(n)
	p.count += n
	return n
}

// packOne writes any update, and reports whether there was room.
func (l *Lane) packOne(f *Feed, p *packer, i int) bool {
	tick := l.frame.Motions[f.refs[i]].Tick
	if tick <= f.baseline(i) {
		return true
	}
	code := l.code(f, i)
	// One update may overdraw the budget, or at a low rate a long one would never go.
	if end := p.Len() + int(code.length); end > p.room && (p.count > 0 || end > p.limit) {
		return false
	}
	lag := uint32(l.frame.Tick - tick)
	if p.plain != nil && lag == 0 && uint32(code.age) == p.Usual {
		l.codes.keepPlain(p.plain, f.refs[i], code)
	}
	p.Begin(protocol.Slot(i), protocol.Timing{Lag: lag, Age: uint32(code.age)})
	l.codes.write(code, &p.BitWriter)
	p.count++
	if f.unconfirmed.Has(i) {
		f.sentUnconfirmed.Add(i)
	} else if lag == 0 {
		p.sent.fresh.Add(i)
	} else {
		p.sent.late = append(p.sent.late, lateUpdate{slot: protocol.Slot(i), lag: lag})
	}
	return true
}
