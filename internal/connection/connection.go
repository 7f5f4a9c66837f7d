// Package connection turns a link that loses, repeats and reorders packets into acknowledged packets
// and one reliable, ordered channel of messages, at a rate that the link can bear. Both ends run it.
// It does no I/O and reads no clock, and does not know what payloads and messages mean.
package connection

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/wire"
)

const (
	// MaxPacket is the most bytes in a packet. It leaves room for any transport's header in any MTU.
	MaxPacket = 1100
	// KeepAlive is the longest that either end stays silent.
	KeepAlive = 250 * time.Millisecond
	// Window is the most packets that can await their verdict.
	Window = 256

	// ackBits is how many packets before the newest an acknowledgement covers.
	ackBits = 32

	// minPacket is the least room that is worth a header.
	minPacket = 48
	// ackRepeats is how many packets repeat an acknowledgement, in case the first is lost.
	ackRepeats = 3
)

// The flags of a packet's first byte.
const (
	hasAck = 1 << iota
	wantsAck
	hasChunks
	closes
	// The upper half is one less than the number of chunks.
	countShift    = iota
	maxChunkCount = 1 << (8 - countShift)
)

// Seq numbers the packets that one end sends, from 0.
type Seq int64

// Verdict is the fate of a packet that asked for an acknowledgement. Each such packet gets one.
type Verdict struct {
	Seq     Seq
	Arrived bool
}

// ClosedError is the other end's goodbye.
type ClosedError struct{ Reason string }

func (e *ClosedError) Error() string { return "the connection was closed: " + e.Reason }

// Config sets up one end.
type Config struct {
	// Bandwidth is the most bytes a second that this end sends, and Period the time between its sends.
	Bandwidth int
	Period    time.Duration
	// MaxMessage is the largest reliable message that this end accepts.
	MaxMessage int
}

// Conn is one end of a connection. Times are durations since any fixed moment.
type Conn struct {
	out     outbox
	in      inbox
	flights flights
	pacer   pacer

	newest         Seq    // the highest packet accepted; -1 before the first
	acceptedBefore uint32 // bit i stands for packet newest−1−i
	acksDue        int    // how many more packets will carry the acknowledgement

	lastSent, lastHeard time.Duration
}

// New returns one end of a connection that begins now.
func New(config Config, now time.Duration) *Conn {
	return &Conn{
		in:        inbox{maxMessage: config.MaxMessage},
		flights:   newFlights(),
		pacer:     newPacer(config, now),
		newest:    -1,
		lastSent:  now - KeepAlive,
		lastHeard: now,
	}
}

// Prefetch asks the processor for the two ends of the struct, which have what every tick reads.
func (c *Conn) Prefetch() {
	prefetch.Block(unsafe.Pointer(c))
	prefetch.Block(unsafe.Pointer(&c.flights.oldest))
}

// Update moves time on: it gives up on overdue packets and earns the right to send.
func (c *Conn) Update(now time.Duration) {
	for f := c.flights.overdue(now); f != nil; f = c.flights.overdue(now) {
		c.noteVerdict(f, false)
	}
	c.pacer.update(now)
}

// Room returns the size of the packet that may be sent now, or 0.
func (c *Conn) Room() int {
	if room := c.pacer.room(); room >= minPacket && !c.flights.full() {
		return min(room, MaxPacket)
	}
	return 0
}

// Silence returns how long ago the other end was last heard.
func (c *Conn) Silence(now time.Duration) time.Duration { return now - c.lastHeard }

// KeepAliveDue reports whether this end must send a packet, even an empty one.
func (c *Conn) KeepAliveDue(now time.Duration) bool { return now-c.lastSent >= KeepAlive }

// AckDue reports whether a packet has arrived that no packet has yet acknowledged.
func (c *Conn) AckDue() bool { return c.acksDue == ackRepeats }

// RoundTrip returns the smoothed time from sending a packet to its acknowledgement.
func (c *Conn) RoundTrip() time.Duration { return c.flights.roundTrip }

// Rate returns the bytes a second that may be sent at present.
func (c *Conn) Rate() int { return int(c.pacer.rate) }

// Verdicts returns the verdicts reached since the last call. The slice is valid until the next Update or Open.
func (c *Conn) Verdicts() []Verdict {
	verdicts := c.flights.verdicts
	c.flights.verdicts = verdicts[:0]
	return verdicts
}

// Begin starts a packet in buf: the header, and at most about as many bytes of the channel as reliable says. The caller
// appends its payload and calls Finish. A packet with no chunk is acknowledged only if wantAck is set.
func (c *Conn) Begin(buf []byte, reliable int, wantAck bool) ([]byte, Seq) {
	seq := c.flights.next
	flags := byte(0)
	b := append(buf[:0], 0) // the flags, which are set last
	b = binary.LittleEndian.AppendUint16(b, uint16(seq))
	if c.acksDue > 0 {
		flags |= hasAck
		c.acksDue--
		b = binary.LittleEndian.AppendUint16(b, uint16(c.newest))
		b = binary.LittleEndian.AppendUint32(b, c.acceptedBefore)
	}
	if c.out.due() {
		var count int
		b, count = c.out.appendChunks(b, seq, reliable)
		flags |= hasChunks | wantsAck | byte(count-1)<<countShift
	}
	if wantAck {
		flags |= wantsAck
	}
	b[0] = flags
	return b, seq
}

// Finish records that the packet from Begin is sent.
func (c *Conn) Finish(now time.Duration, packet []byte) {
	c.lastSent = now
	c.pacer.spend(len(packet))
	c.flights.add(now, len(packet), packet[0]&wantsAck != 0)
}

// Packet is an arrived packet, less what the connection took from it.
type Packet struct {
	Seq      Seq
	Payload  []byte
	wantsAck bool
}

// Open reads a packet's header and chunks. fresh is false for a packet that was accepted before, or is too
// old to tell. After any error, such as a *ClosedError, the connection is over.
func (c *Conn) Open(now time.Duration, data []byte) (p Packet, fresh bool, err error) {
	r := wire.NewReader(data)
	flags := r.Byte()
	switch {
	case flags == closes:
		return p, false, &ClosedError{Reason: strings.ToValidUTF8(string(r.Rest()), "\uFFFD")}
	case flags&closes != 0, flags&hasChunks == 0 && flags>>countShift != 0:
		return p, false, fmt.Errorf("unknown packet flags %#x", flags)
	case len(data) > MaxPacket:
		return p, false, fmt.Errorf("a packet has %d bytes, and the limit is %d", len(data), MaxPacket)
	}
	p.Seq = Seq(wire.Nearest(uint64(r.Uint16()), 16, int64(c.newest)))
	p.wantsAck = flags&wantsAck != 0
	if r.Err() != nil || !c.isFresh(p.Seq) {
		return p, false, r.Err()
	}
	if flags&hasAck != 0 {
		c.readAcks(now, &r)
	}
	if flags&hasChunks != 0 {
		c.in.readChunks(&r, int(flags>>countShift)+1)
	}
	c.lastHeard = now
	p.Payload = r.Rest()
	return p, r.Err() == nil, r.Err()
}

// isFresh reports whether a packet is known not to have been accepted.
func (c *Conn) isFresh(seq Seq) bool {
	age := c.newest - seq
	switch {
	case seq < 0, age == 0, age > ackBits:
		return false
	case age < 0:
		return true
	}
	return c.acceptedBefore>>(age-1)&1 == 0
}

// Accept acknowledges a fresh packet. A packet whose payload could not be used is not accepted, and so counts as lost.
func (c *Conn) Accept(p Packet) {
	if ahead := p.Seq - c.newest; ahead < 0 {
		c.acceptedBefore |= 1 << (-ahead - 1)
	} else {
		c.acceptedBefore <<= ahead
		if c.newest >= 0 {
			c.acceptedBefore |= 1 << (ahead - 1)
		}
		c.newest = p.Seq
	}
	if p.wantsAck {
		c.acksDue = ackRepeats
	}
}

func (c *Conn) readAcks(now time.Duration, r *wire.Reader) {
	newest := Seq(wire.Nearest(uint64(r.Uint16()), 16, int64(c.flights.next)))
	bits := uint64(r.Uint32())<<1 | 1
	if newest >= c.flights.next {
		r.Fail(errors.New("a packet that was never sent is acknowledged"))
	}
	if r.Err() != nil {
		return
	}
	if sample, ok := c.flights.measure(now, newest); ok {
		c.pacer.sawRoundTrip(sample)
	}
	for seq := max(newest-ackBits, c.flights.oldest); seq <= newest; seq++ {
		if f := c.flights.at(seq); f.waiting && bits>>(newest-seq)&1 != 0 {
			c.noteVerdict(f, true)
		}
	}
}

func (c *Conn) noteVerdict(f *flight, arrived bool) {
	c.flights.noteVerdict(f, arrived)
	c.out.noteVerdict(f.seq, arrived)
	c.pacer.noteVerdict(f.size, arrived)
}

// AppendClose appends the packet that ends a connection. It is not acknowledged, so send it a few times.
func AppendClose(b []byte, reason string) []byte {
	b = append(b, closes)
	return append(b, wire.CutText(reason, MaxPacket-1)...)
}
