package feed

import "github.com/throng/throng/internal/protocol"

const (
	// maxBurst limits a client's packets in one Step, to what one acknowledgement can cover twice over.
	maxBurst = 16
	// headerRoom is kept free of chunks, for the headers.
	headerRoom = 16
)

// Sender takes a client's packets. It must not keep them.
type Sender interface{ Send(packet []byte) }

// turns is whose turn it is in a client's packets.
type turns struct {
	// cursor is where the last full packet stopped, so that what has waited longest goes next.
	cursor, nextOwn, nextEngaged int
	lastWasFull                  bool // the last packet left some updates out
	// lastSend numbers the period of the send rate in which the client was last sent packets.
	lastSend int64
}

// Send sends a client the packets that are due and that its budget allows, and reports whether there were any. If ackInputs
// is set, the first says that nextInput is the next that the gateway wants.
func (l *Lane) Send(f *Feed, to Sender, nextInput protocol.InputNumber, ackInputs bool) (sentAny bool) {
	// Clients take their turns on different ticks when the send rate is below the tick rate.
	offsetTick := int64(l.frame.Tick) + int64(f.client%1024)
	period := offsetTick * int64(l.policy.SendRate()) / int64(l.settings.TickRate)
	if period == f.lastSend && !f.conn.KeepAliveDue(l.now) {
		return false
	}
	f.lastSend = period
	for range maxBurst {
		room := f.conn.Room()
		pending := f.pending.Count()
		if room == 0 || pending == 0 && !l.connectionNeedsPacket(f) {
			break
		}
		header := protocol.Header{Tick: l.frame.Tick, InputAck: uint8(nextInput), HasInputAck: ackInputs && !sentAny}
		packet := l.fillPacket(f, header, room, pending)
		to.Send(packet)
		sentAny = true
		l.totals.Bytes += uint64(len(packet))
		l.totals.Packets++
	}
	l.countStarved(f)
	return sentAny
}

func (l *Lane) connectionNeedsPacket(f *Feed) bool {
	return f.conn.ReliableDue() || f.conn.AckDue() || f.conn.KeepAliveDue(l.now)
}

// fillPacket makes a packet of about room bytes. If any updates are pending, the reliable channel gets half of that at most.
func (l *Lane) fillPacket(f *Feed, header protocol.Header, room, pending int) []byte {
	forReliable := room - headerRoom
	if pending > 0 {
		forReliable /= 2
	}
	packet, seq := f.conn.Begin(l.packet[:0], forReliable, true)
	packet = header.Append(packet)
	if pending > 0 {
		packet = l.appendUpdates(f, packet, seq, room, pending)
	}
	f.conn.Finish(l.now, packet)
	return packet
}
