package gateway

import (
	"cmp"

	"github.com/throng/throng/internal/connection"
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
	cursor, nextOwn, nextEngaged int
	squeezed                     bool // the last packet left some out
	lastSend                     int64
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
		if !verdict.Arrived {
			l.lost++
		}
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
