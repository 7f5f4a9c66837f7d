package gateway

import (
	"cmp"
	"math/bits"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxBurst limits a client's packets in one Step, to what one acknowledgement can cover twice over.
	maxBurst = 16
	// headerRoom is kept free of chunks, for the headers.
	headerRoom = 16
)

// sender is what a client's packets have carried.
type sender struct {
	cargoes [connection.Window]cargo // by packet
	spare   [][]run
	// ackedTick is that of the newest packet known to have arrived with updates. Most baselines date from it.
	ackedTick wire.Tick
	// A packet from before trustFrom may name slots that have since changed hands.
	trustFrom wire.Tick
	// cursor is where the last full packet stopped, so that what has waited longest goes next.
	cursor   int
	lastSend int64
}

type cargo struct {
	tick wire.Tick
	runs []run
}

// run is a row of slots whose updates had the same lag.
type run struct {
	first, last protocol.Slot
	lag         uint32
}

func (g *Gateway) sendRate() int { return cmp.Or(g.settings.SendRate, g.settings.TickRate) }

// settle makes baselines of the updates that arrived, and has those that were lost made good.
func (l *lane) settle(c *Client) {
	for _, verdict := range c.conn.Verdicts() {
		cargo := &c.cargoes[verdict.Seq%connection.Window]
		if cargo.runs == nil {
			continue
		}
		arrived := verdict.Arrived && cargo.tick >= c.trustFrom
		if arrived {
			c.ackedTick = max(c.ackedTick, cargo.tick)
		}
		for _, r := range cargo.runs {
			tick, slots := cargo.tick-wire.Tick(r.lag), c.slots[r.first:int(r.last)+1]
			for i := range slots {
				if s := &slots[i]; arrived {
					s.baseline = max(s.baseline, tick)
				} else if s.entity != 0 && s.baseline < tick {
					c.pending.set(int(r.first) + i)
				}
			}
		}
		c.spare, cargo.runs = append(c.spare, cargo.runs[:0]), nil
	}
	c.confirm()
}

func (l *lane) send(c *Client) {
	// Clients take their turns on different ticks when the send rate is below the tick rate.
	turn := (int64(l.tick) + int64(c.id%1024)) * int64(l.sendRate()) / int64(l.settings.TickRate)
	if turn == c.lastSend && !c.conn.KeepAliveDue(l.now) {
		return
	}
	c.lastSend = turn
	for range maxBurst {
		room, pending := c.conn.Room(), c.pending.count()
		if room == 0 || pending == 0 && !c.conn.ReliableDue() && !c.conn.AckDue() && !c.conn.KeepAliveDue(l.now) {
			return
		}
		reliable := room - headerRoom
		if pending > 0 {
			reliable /= 2
		}
		packet, seq := c.conn.Begin(l.packet[:0], reliable, true)
		packet = protocol.Header{Tick: l.tick, InputAck: uint8(c.nextInput), HasInputAck: c.inputAckDue}.Append(packet)
		if c.inputAckDue = false; pending > 0 {
			packet = l.appendUpdates(c, packet, &c.cargoes[seq%connection.Window], room, pending)
		}
		c.conn.Finish(l.now, packet)
		c.peer.Send(packet)
		l.bytes, l.packets = l.bytes+uint64(len(packet)), l.packets+1
	}
}

// packer fills one packet with updates.
type packer struct {
	protocol.UpdateWriter
	runs  []run
	count int
	// room is the bits that the budget allows, and limit those that the packet does.
	room, limit int
}

// appendUpdates adds the pending updates that fit: the client's own, and then the others in turn.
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
	for _, i := range c.own {
		l.pack(c, &p, i, i+1)
	}
	stop := l.pack(c, &p, c.cursor, len(c.slots))
	if stop < 0 {
		stop = l.pack(c, &p, 0, c.cursor)
	}
	c.cursor = max(stop, 0)
	cargo.tick, cargo.runs = l.tick, p.runs
	if l.updates += uint64(p.count); p.count == 0 {
		return packet
	}
	return packet[:len(packet)+len(p.Bytes())]
}

// pack writes the pending updates of a range of slots. It returns the slot that did not fit, or −1.
func (l *lane) pack(c *Client, p *packer, from, to int) int {
	for word := from >> 6; word<<6 < to; word++ {
		todo := c.pending[word] & span(from-word<<6, to-word<<6)
		c.pending[word] &^= todo
		for ; todo != 0; todo &= todo - 1 {
			i := word<<6 | bits.TrailingZeros64(todo)
			s := &c.slots[i]
			tick := l.motions[s.entity].tick
			if tick <= s.baseline {
				continue
			}
			age := uint64(min(tick-s.baseline, pose.MaxAge+1))
			code := l.codes.slot(s.entity, age)
			if !l.codes.holds(code, age) {
				l.codes.make(code, &l.entities[s.entity].history, age)
			}
			// One update may overdraw the budget, or at a low rate a long one would never go.
			if end := p.Len() + int(code.length); end > p.room && (p.count > 0 || end > p.limit) {
				c.pending[word] |= todo
				return i
			}
			slot, lag := protocol.Slot(i), uint32(l.tick-tick)
			if slot == p.Next && lag == 0 && uint32(code.age) == p.Usual && code.length < wire.MaxPut {
				p.Put(code.bits<<1|1, uint(code.length)+1)
				p.Next++
			} else {
				p.Begin(slot, protocol.Timing{Lag: lag, Age: uint32(code.age)})
				l.codes.write(code, &p.BitWriter)
			}
			p.count++
			if last := len(p.runs) - 1; s.flags&unconfirmed != 0 {
				s.flags |= sentUnconfirmed
			} else if last >= 0 && int(p.runs[last].last)+1 == i && p.runs[last].lag == lag {
				p.runs[last].last = slot
			} else {
				p.runs = append(p.runs, run{slot, slot, lag})
			}
		}
	}
	return -1
}
