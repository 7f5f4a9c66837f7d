package feed

import (
	"encoding/binary"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxUndelivered is how far behind a client may fall, in bytes, before it is dropped. Its backlog counts too. Only events can
	// take it there: values are merged and enters wait.
	maxUndelivered = 2 << 20
	// clockDrift is how wrong a client's idea of a tick's time may become.
	clockDrift = 5 * time.Millisecond
)

// reliable is what waits for a client's reliable channel, and what the channel has said of the time.
type reliable struct {
	notices []notice
	// cosmeticNotices is how many of those are cosmetic events.
	cosmeticNotices int
	// advice is the newest correction and the newest pace that are yet to be sent.
	advice [2][]byte
	// toldTick is the tick that the client takes reliable messages to belong to.
	toldTick wire.Tick
	// toldClock is a tick and its time, from which the client works out the time of others.
	toldClock stream.Tick
}

// Advise queues a correction or a pace. It replaces any message of the same type that is still waiting.
func (f *Feed) Advise(message []byte) {
	if len(message) == 0 {
		return
	}
	i := min(message[0]-protocol.MsgCorrection, 1)
	f.advice[i] = append(f.advice[i][:0], message...)
}

// reliableRoom returns the bytes that may be queued of things that can wait. Keeping that queue short is what
// lets a newer value replace an older one.
func (f *Feed) reliableRoom() int64 { return int64(f.queueLimit() - f.conn.Unsent()) }

// queueLimit returns the bytes that the client's link carries in 50 ms, or between two sends if that is longer. A backlog
// keeps the queue full, and all that is urgent waits behind the queue, so it is then half as long.
func (f *Feed) queueLimit() int {
	ahead := 50 * time.Millisecond
	if !f.backlog.isEmpty() {
		ahead /= 2
	}
	ahead = max(ahead, time.Second/time.Duration(f.config.Policy.SendRate()))
	return max(connection.MaxPacket, int(float64(f.conn.Rate())*ahead.Seconds()))
}

// tooFarBehind reports whether the client must be dropped.
func (f *Feed) tooFarBehind() bool { return f.conn.Undelivered()+f.backlog.bytes > maxUndelivered }

// share returns the bytes that changes, or enters, may take in this Step. Those that are not urgent give way to a backlog,
// since they cost nothing while they wait, and a backlog that grows gets the client dropped.
func (l *Lane) share(f *Feed, urgent bool) int64 {
	if urgent || f.backlog.isEmpty() {
		return l.room / 2
	}
	return l.room / 8
}

// write queues a reliable message, as part of the present tick.
func (l *Lane) write(f *Feed, message []byte) {
	if f.tooFarBehind() {
		l.fellBehind = true
		return
	}
	// A chunk needs no tick, and is often all that there is to say.
	if f.toldTick != l.frame.Tick && message[0] != protocol.MsgChunk {
		buf := [1 + binary.MaxVarintLen64]byte{protocol.MsgTick}
		f.conn.Write(binary.AppendUvarint(buf[:1], uint64(l.frame.Tick-f.toldTick)))
		f.toldTick = l.frame.Tick
	}
	f.conn.Write(message)
}

// writeAbout is write for a message about one part of the entity in a slot.
func (l *Lane) writeAbout(f *Feed, slot, part int, message []byte) {
	l.count(f, slot, part, 8*(len(message)+1))
	l.write(f, message)
}

// catchUp sends the changes that there is room for: the avatar's, and then the others in turn. While there is any room, the
// avatar, the other changes and the enters each get at least one message, so that none starves another.
func (l *Lane) catchUp(f *Feed) {
	l.syncClock(f)
	if l.room <= 0 {
		return
	}
	for i, advice := range f.advice {
		if len(advice) > 0 {
			l.write(f, advice)
			f.advice[i] = advice[:0]
		}
	}
	if len(f.ownSlots) > 0 {
		l.sync(f, f.ownSlots[0])
	}
	if !f.backlog.isEmpty() {
		l.syncUrgent(f)
	}
	until := f.conn.Written() + l.share(f, false)
	for f.conn.Written() <= until {
		i := f.dirty.Next(f.nextDirty)
		if i < 0 {
			i = f.dirty.Next(0)
		}
		if i < 0 {
			return
		}
		l.sync(f, i)
		f.nextDirty = i + 1
	}
}

// syncUrgent sends the changes of urgent entities, in turn, since the others' turns come round slowly behind a backlog.
func (l *Lane) syncUrgent(f *Feed) {
	until := f.conn.Written() + l.share(f, true)
	for _, span := range [...][2]int{{f.nextUrgent, len(f.slots)}, {0, f.nextUrgent}} {
		for i := f.dirty.Next(span[0]); i >= 0 && i < span[1]; i = f.dirty.Next(i + 1) {
			if f.conn.Written() > until {
				f.nextUrgent = i
				return
			}
			if l.isUrgent(f, i) {
				l.sync(f, i)
			}
		}
	}
}

// syncClock tells the client the time of the present tick, if what it would work out has drifted.
func (l *Lane) syncClock(f *Feed) {
	elapsed := l.settings.Duration(int64(l.frame.Tick - f.toldClock.Tick))
	expected := f.toldClock.UTC.Add(elapsed)
	if l.frame.UTC.Sub(expected).Abs() <= clockDrift {
		return
	}
	f.toldClock = stream.Tick{Tick: l.frame.Tick, UTC: l.frame.UTC}
	message := append(l.message[:0], protocol.MsgClock)
	l.write(f, binary.AppendVarint(message, l.frame.UTC.UnixMicro()))
}
