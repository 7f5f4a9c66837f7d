package gateway

import (
	"cmp"

	"github.com/throng/throng/internal/protocol"
)

const (
	// maxBurst limits a client's packets in one Step, to what one acknowledgement can cover twice over.
	maxBurst = 16
	// headerRoom is kept free of chunks, for the headers.
	headerRoom = 16
)

// sender is whose turn it is in a client's packets.
type sender struct {
	// cursor is where the last full packet stopped, so that what has waited longest goes next.
	cursor, nextOwn, nextEngaged int
	squeezed                     bool // the last packet left some out
	lastSend                     int64
}

func (g *Gateway) sendRate() int { return cmp.Or(g.settings.SendRate, g.settings.TickRate) }

func (l *lane) send(c *Client) {
	// Clients take their turns on different ticks when the send rate is below the tick rate.
	turn := (int64(l.tick) + int64(c.id%1024)) * int64(l.sendRate()) / int64(l.settings.TickRate)
	if turn == c.lastSend && !c.conn.KeepAliveDue(l.now) {
		return
	}
	c.lastSend = turn
	for range maxBurst {
		room := c.conn.Room()
		pending := c.pending.count()
		if room == 0 || pending == 0 && !c.conn.ReliableDue() && !c.conn.AckDue() && !c.conn.KeepAliveDue(l.now) {
			return
		}
		reliable := room - headerRoom
		if pending > 0 {
			reliable /= 2
		}
		packet, seq := c.conn.Begin(l.packet[:0], reliable, true)
		packet = protocol.Header{Tick: l.tick, InputAck: uint8(c.nextInput), HasInputAck: c.inputAckDue}.Append(packet)
		c.inputAckDue = false
		if pending > 0 {
			packet = l.appendUpdates(c, packet, seq, room, pending)
		}
		c.conn.Finish(l.now, packet)
		c.peer.Send(packet)
		l.bytes = l.bytes + uint64(len(packet))
		l.packets = l.packets + 1
	}
}
