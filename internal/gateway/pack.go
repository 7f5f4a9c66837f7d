package gateway

import (
	"math/bits"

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
	p.cargo, p.plain = c.newCargo(l.tick), l.codes.plainOf(l.tick-c.ackedTick)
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
	if l.updates += uint64(p.count); p.count == 0 {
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
	at := c.slots[i].entity
	return l.codes.get(l.entities, at, uint32(min(l.motions[at].tick-c.baseline(i), pose.MaxAge+1)))
}

// pack writes the pending updates among a range of slots. It returns the slot that did not fit, or −1.
func (l *lane) pack(c *Client, p *packer, among bitset, from, to int) int {
	for word := from >> 6; word<<6 < to && word < len(among); word++ {
		todo := c.pending[word] & among[word] & span(from-word<<6, to-word<<6)
		for c.pending[word] &^= todo; todo != 0; {
			bit := bits.TrailingZeros64(todo)
			i, n := word<<6|bit, 0
			if row := bits.TrailingZeros64(^((todo & c.current[word]) >> bit)); row > 0 && p.plain != nil {
				n = p.packPlain(protocol.Slot(i), c.refs[i:i+row])
			}
			if n > 0 {
				p.cargo.fresh[word] |= span(bit, bit+n)
			} else if n = 1; !l.packOne(c, p, i) {
				c.pending[word] |= todo
				return i
			}
			todo &= ^uint64(0) << (bit + n)
		}
	}
	return -1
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
	// Whatever their lengths, so many will fit.
	row = row[:min(len(row), n+(p.room-p.Len())/plainBits)]
	for n < len(row) {
		var word uint64
		var used uint
		for ; n < len(row) && used <= wire.MaxPut-plainBits; n++ {
			code := codes[row[n]]
			if code == 0 {
				row = row[:n]
				break
			}
			word, used = word|code.bits()<<(used&63), used+code.length()
		}
		p.Put(word, used)
	}
	p.Next, p.count = first+protocol.Slot(n), p.count+n
	return n
}

// packOne writes any update, and reports whether there was room.
func (l *lane) packOne(c *Client, p *packer, i int) bool {
	s := &c.slots[i]
	tick := l.motions[s.entity].tick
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
		l.codes.keepPlain(p.plain, s.entity, code)
	}
	p.Begin(protocol.Slot(i), protocol.Timing{Lag: lag, Age: uint32(code.age)})
	l.codes.write(code, &p.BitWriter)
	if p.count++; s.flags&unconfirmed != 0 {
		s.flags |= sentUnconfirmed
	} else if lag == 0 {
		p.cargo.fresh.set(i)
	} else {
		p.cargo.late = append(p.cargo.late, lateUpdate{protocol.Slot(i), lag})
	}
	return true
}
