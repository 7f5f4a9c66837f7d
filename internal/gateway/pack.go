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
	runs  []run
	count int
	// room is the bits that the budget allows, and limit those that the packet does.
	room, limit int
}

// appendUpdates adds the pending updates that fit: the client's own, the engaged, and then the others in turn.
func (l *lane) appendUpdates(c *Client, packet []byte, cargo *cargo, room, pending int) []byte {
	usual := uint32(min(l.tick-c.ackedTick, pose.MaxAge))
	p := packer{
		UpdateWriter: protocol.NewUpdateWriter(l.packet[len(packet):], usual, len(c.slots)/pending),
		room:         (room-len(packet))*8 - protocol.MaxBeginBits,
		limit:        (connection.MaxPacket-len(packet))*8 - protocol.MaxBeginBits,
	}
	if last := len(c.spare) - 1; last >= 0 {
		p.runs, c.spare = c.spare[last], c.spare[:last]
	}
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
	cargo.tick, cargo.runs = l.tick, p.runs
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
		for _, r := range p.runs {
			for i := int(r.first); i <= int(r.last); i++ {
				do(i, int(l.code(&c.slots[i]).length))
			}
		}
	}
	naming := p.Len()
	each(func(_, bits int) { naming -= bits })
	each(func(slot, bits int) { l.count(c, slot, posePart, bits+(naming+p.count/2)/p.count) })
}

func (l *lane) code(s *slot) *code {
	return l.codes.get(l.entities, s.entity, uint32(min(l.motions[s.entity].tick-s.baseline, pose.MaxAge+1)), l.tick)
}

// pack writes the pending updates among a range of slots. It returns the slot that did not fit, or −1.
func (l *lane) pack(c *Client, p *packer, among bitset, from, to int) int {
	way, key := l.codes.plain(p.Usual)
	for word := from >> 6; word<<6 < to && word < len(among); word++ {
		todo := c.pending[word] & among[word] & span(from-word<<6, to-word<<6)
		c.pending[word] &^= todo
		for todo != 0 {
			bit := bits.TrailingZeros64(todo)
			i, n := word<<6|bit, 0
			if protocol.Slot(i) == p.Next {
				n = p.packPlain(c.slots[i:i+bits.TrailingZeros64(^(todo>>bit))], way, key, l.tick-wire.Tick(p.Usual))
			}
			if n > 0 {
				p.record(i, n, 0)
			} else if n = 1; !l.packOne(c, p, i) {
				c.pending[word] |= todo
				return i
			}
			todo &= ^uint64(0) << (bit + n)
		}
	}
	return -1
}

// packPlain is the hottest loop. It copies the codes of a row of slots, for as long as each has the usual
// timing and is cached, and returns how many it copied.
func (p *packer) packPlain(slots []slot, way []code, key uint32, baseline wire.Tick) (n int) {
	var word uint64
	var used uint
	left := p.room - p.Len()
	for ; n < len(slots); n++ {
		s := &slots[n]
		code := &way[s.entity]
		length := uint(code.length) + 1
		if left -= int(length); code.key != key || s.baseline != baseline || s.flags&unconfirmed != 0 || left < 0 {
			break
		}
		if used+length > wire.MaxPut {
			p.Put(word, used)
			word, used = 0, 0
		}
		word, used = word|(code.bits<<1|1)<<(used&63), used+length
	}
	p.Put(word, used)
	p.Next += protocol.Slot(n)
	p.count += n
	return n
}

// packOne writes any update, and reports whether there was room.
func (l *lane) packOne(c *Client, p *packer, i int) bool {
	s := &c.slots[i]
	tick := l.motions[s.entity].tick
	if tick <= s.baseline {
		return true
	}
	code := l.code(s)
	// One update may overdraw the budget, or at a low rate a long one would never go.
	if end := p.Len() + int(code.length); end > p.room && (p.count > 0 || end > p.limit) {
		return false
	}
	lag := uint32(l.tick - tick)
	p.Begin(protocol.Slot(i), protocol.Timing{Lag: lag, Age: uint32(code.age)})
	l.codes.write(code, &p.BitWriter)
	if p.count++; s.flags&unconfirmed != 0 {
		s.flags |= sentUnconfirmed
	} else {
		p.record(i, 1, lag)
	}
	return true
}

// record notes that the packet carries n slots from the i-th on.
func (p *packer) record(i, n int, lag uint32) {
	end := protocol.Slot(i + n - 1)
	if last := len(p.runs) - 1; last >= 0 && int(p.runs[last].last)+1 == i && p.runs[last].lag == lag {
		p.runs[last].last = end
	} else {
		p.runs = append(p.runs, run{protocol.Slot(i), end, lag})
	}
}
