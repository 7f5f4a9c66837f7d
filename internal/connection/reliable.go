package connection

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// The reliable channel is one stream of bytes, in which each message follows its length. The stream is
// cut into numbered chunks as it is first sent, and a lost chunk is sent again as it was.
const (
	// chunkWindow is the most chunks between the first that is undelivered and the last that is sent.
	chunkWindow = 256
	// maxChunks is the most bytes of chunks in a packet, which leaves room for a short payload.
	maxChunks = 1000
	// chunkHeader is the most bytes that a chunk's number and length take.
	chunkHeader = 4
)

// Write queues a message. The caller keeps Undelivered within a limit of its choosing.
func (c *Conn) Write(message []byte) {
	o := &c.out
	if o.skip > len(o.buf)/2 {
		o.buf = o.buf[:copy(o.buf, o.buf[o.skip:])]
		o.skip = 0
	}
	o.buf = wire.AppendBlob(o.buf, message)
}

// Written returns the place in the stream at which the last message ends.
func (c *Conn) Written() int64 { return c.out.written() }

// Delivered returns the place in the stream up to which the other end has everything.
func (c *Conn) Delivered() int64 { return c.out.delivered }

// Unsent returns the number of bytes that have not yet been in any packet.
func (c *Conn) Unsent() int { return int(c.out.written() - c.out.cut) }

// Undelivered returns the number of bytes that the connection is holding on to.
func (c *Conn) Undelivered() int { return int(c.out.written() - c.out.delivered) }

// ReliableDue reports whether the next packet would carry a chunk.
func (c *Conn) ReliableDue() bool { return c.out.due() }

// Read returns the next whole message, which is valid until the next Open, or nil.
func (c *Conn) Read() ([]byte, error) {
	in := &c.in
	rest := in.stream[in.read:]
	size, n := binary.Uvarint(rest)
	switch {
	case n < 0 || size > uint64(in.maxMessage):
		return nil, fmt.Errorf("a message is larger than the limit of %d bytes", in.maxMessage)
	case n == 0 || len(rest)-n < int(size):
		return nil, nil
	}
	in.read += n + int(size)
	return rest[n : n+int(size)], nil
}

type chunkState uint8

const (
	inFlight chunkState = iota
	lostChunk
	arrivedChunk
)

type chunk struct {
	start, end int64 // in the stream
	packet     Seq   // the last that carried it
	state      chunkState
}

type outbox struct {
	buf            []byte // buf[skip:] is the stream from delivered on
	skip           int
	delivered, cut int64
	chunks         []chunk
	first          uint16 // the number of chunks[0]
	lost           int
}

func (o *outbox) written() int64 { return o.delivered + int64(len(o.buf)-o.skip) }

func (o *outbox) canCut() bool { return o.cut < o.written() && len(o.chunks) < chunkWindow }

func (o *outbox) due() bool { return o.lost > 0 || o.canCut() }

// appendChunks appends a count and that many chunks: the lost ones, then a new one. The first is sent
// whatever the room, or a large one that was lost might never fit again.
func (o *outbox) appendChunks(b []byte, packet Seq, room int) (_ []byte, count int) {
	end := len(b) + min(room, maxChunks)
	put := func(i int) {
		c := &o.chunks[i]
		c.packet = packet
		c.state = inFlight
		at := o.skip + int(c.start-o.delivered)
		b = wire.AppendBlob(binary.LittleEndian.AppendUint16(b, o.first+uint16(i)), o.buf[at:at+int(c.end-c.start)])
		count++
	}
	for i := 0; o.lost > 0 && i < len(o.chunks); i++ {
		if c := &o.chunks[i]; c.state == lostChunk {
			if count == mostChunks || count > 0 && len(b)+chunkHeader+int(c.end-c.start) > end {
				return b, count
			}
			o.lost--
			put(i)
		}
	}
	if size := end - len(b) - chunkHeader; o.canCut() && count < mostChunks && (size > 0 || count == 0) {
		start := o.cut
		o.cut = min(o.written(), start+int64(max(size, 1)))
		o.chunks = append(o.chunks, chunk{start: start, end: o.cut})
		put(len(o.chunks) - 1)
	}
	return b, count
}

func (o *outbox) settle(packet Seq, arrived bool) {
	for i := range o.chunks {
		switch c := &o.chunks[i]; {
		case c.packet != packet:
		case arrived:
			c.state = arrivedChunk
		default:
			c.state = lostChunk
			o.lost++
		}
	}
	done := 0
	for ; done < len(o.chunks) && o.chunks[done].state == arrivedChunk; done++ {
		o.skip += int(o.chunks[done].end - o.delivered)
		o.delivered = o.chunks[done].end
	}
	o.chunks = slices.Delete(o.chunks, 0, done)
	o.first = o.first + uint16(done)
}

type inbox struct {
	maxMessage int
	stream     []byte // in order; stream[read:] is unread
	read       int
	next       uint16
	early      map[uint16][]byte
}

func (in *inbox) readChunks(r *wire.Reader, count int) {
	if in.read > 0 {
		in.stream = in.stream[:copy(in.stream, in.stream[in.read:])]
		in.read = 0
	}
	for range count {
		number := r.Uint16()
		data := r.Blob()
		switch ahead := int16(number - in.next); {
		case r.Err() != nil:
			return
		case ahead >= chunkWindow:
			r.Fail(errors.New("a chunk is beyond the window"))
		case ahead > 0:
			if in.early == nil {
				in.early = map[uint16][]byte{}
			}
			in.early[number] = bytes.Clone(data)
		case ahead == 0:
			for more := true; more; data, more = in.early[in.next] {
				delete(in.early, in.next)
				in.stream = append(in.stream, data...)
				in.next++
			}
		}
	}
}
