package gateway

import (
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// roomyBits is more than most updates take.
const roomyBits = 64

// packer fills one packet with updates.
type packer struct {
	protocol.UpdateWriter
	cargo *cargo
	plain []plainCode
	count int
	// room is the bits that the budget allows, and limit those that the packet does.
	room, limit int
}

// appendUpdates adds the pending updates that fit: the client's own, the engaged, and then the others in turn.
func (l *lane) appendUpdates(c *Client, packet []byte, seq connection.Seq, room, pending int) []byte {
	usual := uint32(min(l.tick-c.ackedTick, pose.MaxAge))
	p := packer{
		UpdateWriter: protocol.NewUpdateWriter(l.packet[len(packet):], usual, len(c.slots)/pending),
		room:         (room-len(packet))*8 - protocol.MaxBeginBits,
		limit:        (connection.MaxPacket-len(packet))*8 - protocol.MaxBeginBits,
	}
	l.todo.grow(len(c.slots))
	l.odd.grow(len(c.slots))
	p.cargo, p.plain = c.newCargo(l.tick), l.codes.plainOf(l.tick-c.ackedTick, pending)
	// Its own take turns too, and only in half of the packet, or they would starve the rest and each other.
	for n := 0; n < len(c.own) && p.Len() <= p.room/2; n++ {
		i := c.own[0]
		if n > 0 {
			c.nextOwn = c.nextOwn%(len(c.own)-1) + 1
			i = c.own[c.nextOwn]
		}
		l.pack(c, &p, c.pending, i, i+1)
	}
	// Going out of order costs bits, so it is done only when some may not fit.
	if whole := p.room; c.squeezed || pending*roomyBits > whole {
		p.room = whole * 3 / 4
		l.packInTurn(c, &p, c.engaged, &c.nextEngaged)
		p.room = whole
	}
	c.squeezed = !l.packInTurn(c, &p, c.pending, &c.cursor)
	if len(c.probes) > 0 || l.weight > 0 {
		l.countUpdates(c, &p)
	}
	if p.cargo.fresh.count()+len(p.cargo.late) > 0 {
		c.cargoes[seq%connection.Window] = p.cargo
	} else {
		c.spare = append(c.spare, p.cargo)
	}
	l.updates += uint64(p.count)
	if p.count == 0 {
		return packet
	}
	return packet[:len(packet)+len(p.Bytes())]
}

// packInTurn writes the pending updates of some slots, from a cursor round to it, and reports whether all fitted.
func (l *lane) packInTurn(c *Client, p *packer, among bitset, cursor *int) bool {
	stop := l.pack(c, p, among, *cursor, len(c.slots))
	if stop < 0 {
		stop = l.pack(c, p, among, 0, *cursor)
	}
	*cursor = max(stop, 0)
	return stop < 0
}

// countUpdates works out afterwards what each update took, to keep that out of the loops below. The bits that
// name and date them are shared equally.
func (l *lane) countUpdates(c *Client, p *packer) {
	each := func(do func(slot, bits int)) {
		p.cargo.each(func(i int, _ wire.Tick) { do(i, int(l.code(c, i).length)) })
	}
	naming := p.Len()
	each(func(_, bits int) { naming -= bits })
	each(func(slot, bits int) { l.count(c, slot, posePart, bits+(naming+p.count/2)/p.count) })
}

func (l *lane) code(c *Client, i int) *code {
	at := c.refs[i]
	return l.codes.get(l.entities, at, uint32(min(l.motions[at].tick-c.baseline(i), pose.MaxAge+1)))
}

// pack writes the pending updates among a range of slots. It returns the slot that did not fit, or −1.
func (l *lane) pack(c *Client, p *packer, among bitset, from, to int) (stop int) {
	first := from >> 6
	end := min((to+63)>>6, len(among), len(c.pending))
	if first >= end {
		return -1
	}
	// Those of todo that are not odd are copied a row at a time.
	todo := l.todo[:end]
	odd := l.odd[:end]
	for word := first; word < end; word++ {
		todo[word] = c.pending[word] & among[word] & span(from-word<<6, to-word<<6)
		odd[word] = ^(todo[word] & c.current[word])
	}
	for stop = todo.next(from); stop >= 0; {
		n := 0
		if p.plain != nil && !odd.has(stop) {
			rowEnd := odd.next(stop)
			if rowEnd < 0 {
				rowEnd = end << 6
			}
			n = p.packPlain(protocol.Slot(stop), c.refs[stop:rowEnd])
		}
		if n == 0 {
			odd[stop>>6] = odd[stop>>6] | 1<<(stop&63)
			n = 1
			if !l.packOne(c, p, stop) {
				to = stop
				break
			}
		}
		stop = todo.next(stop + n)
	}
	for word := first; word < end; word++ {
		done := todo[word] & span(0, to-word<<6)
		c.pending[word], p.cargo.fresh[word] = c.pending[word]&^done, p.cargo.fresh[word]|done&^odd[word]
	}
	return stop
}

// packPlain is the hottest loop. It copies the codes of a row of slots that have the usual baseline, for as long as
// each is at hand and fits, and returns how many it copied.
func (p *packer) packPlain(first protocol.Slot, row []ref) (n int) {
	codes := p.plain
	if code := codes[row[0]]; code == 0 || p.Len()+protocol.MaxBeginBits+plainBits > p.room {
		return 0
	} else if first != p.Next {
		p.Begin(first, protocol.Timing{Age: p.Usual})
		p.Put(code.bits()>>1, code.length()-1)
		n++
	}
	// Four at a time leaves the processor no branch to guess at.
	for ; n+4 <= len(row); n += 4 {
		four := (*[4]ref)(row[n:])
		a := codes[four[0]]
		b := codes[four[1]]
		c := codes[four[2]]
		d := codes[four[3]]
		half, length := a.length()+b.length(), a.length()+b.length()+c.length()+d.length()
		if min(a, b, c, d) == 0 || length > wire.MaxPut || p.Len()+int(length) > p.room {
			break
		}
		p.Put(a.bits()|b.bits()<<a.length()|(c.bits()|d.bits()<<c.length())<<(half&63), length)
	}
	for end := min(len(row), n+4); n < end && codes[row[n]] != 0 && p.Len()+plainBits <= p.room; n++ {
		p.Put(codes[row[n]].bits(), codes[row[n]].length())
	}
	p.Next = first + protocol.Slot(n)
	p.count = p.count + n
	return n
}

// packOne writes any update, and reports whether there was room.
func (l *lane) packOne(c *Client, p *packer, i int) bool {
	tick := l.motions[c.refs[i]].tick
	if tick <= c.baseline(i) {
		return true
	}
	code := l.code(c, i)
	// One update may overdraw the budget, or at a low rate a long one would never go.
	if end := p.Len() + int(code.length); end > p.room && (p.count > 0 || end > p.limit) {
		return false
	}
	lag := uint32(l.tick - tick)
	if p.plain != nil && lag == 0 && uint32(code.age) == p.Usual {
		l.codes.keepPlain(p.plain, c.refs[i], code)
	}
	p.Begin(protocol.Slot(i), protocol.Timing{Lag: lag, Age: uint32(code.age)})
	l.codes.write(code, &p.BitWriter)
	p.count++
	if c.unconfirmed.has(i) {
		c.sentUnconfirmed.set(i)
	} else if lag == 0 {
		p.cargo.fresh.set(i)
	} else {
		p.cargo.late = append(p.cargo.late, lateUpdate{protocol.Slot(i), lag})
	}
	return true
}
