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
	// maxChunkBytes is the most bytes of chunks in a packet, which leaves room for a short payload.
	maxChunkBytes = 1000
	// chunkHeader is the most bytes that a chunk's number and length take.
	chunkHeader = 4
)

// Write queues a message. The caller keeps Undelivered within a limit of its choosing.
func (c *Conn) Write(message []byte) {
	o := &c.out
	if o.skip > len(o.buf)/2 {
		kept := copy(o.buf, o.buf[o.skip:])
		o.buf = o.buf[:kept]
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
	chunkInFlight chunkState = iota
	chunkLost
	chunkArrived
)

// chunk is a part of the stream that has been sent, and is not yet delivered.
type chunk struct {
	start, end int64 // places in the stream
	packet     Seq   // the last packet that carried the chunk
	state      chunkState
}

func (c *chunk) size() int { return int(c.end - c.start) }

// outbox is the sending half of the channel.
type outbox struct {
	buf       []byte // buf[skip:] is the stream from delivered on
	skip      int
	delivered int64 // the other end has all of the stream before this place
	cut       int64 // all of the stream before this place has been cut into chunks
	chunks    []chunk
	first     uint16 // the number of chunks[0]
	lost      int    // how many chunks wait to be sent again
}

func (o *outbox) written() int64 { return o.delivered + int64(len(o.buf)-o.skip) }

func (o *outbox) canCut() bool { return o.cut < o.written() && len(o.chunks) < chunkWindow }

func (o *outbox) due() bool { return o.lost > 0 || o.canCut() }

// appendChunks appends the lost chunks and then a new one, and returns how many it appended. The first chunk is sent
// whatever the room, or a large chunk that was lost might never fit again.
func (o *outbox) appendChunks(b []byte, packet Seq, room int) (_ []byte, count int) {
	end := len(b) + min(room, maxChunkBytes)
	for i := 0; o.lost > 0 && i < len(o.chunks); i++ {
		c := &o.chunks[i]
		if c.state != chunkLost {
			continue
		}
		fits := count == 0 || len(b)+chunkHeader+c.size() <= end
		if !fits || count == maxChunkCount {
			return b, count
		}
		o.lost--
		b = o.appendChunk(b, i, packet)
		count++
	}
	size := end - len(b) - chunkHeader
	fits := count == 0 || size > 0
	if fits && count < maxChunkCount && o.canCut() {
		start := o.cut
		o.cut = min(o.written(), start+int64(max(size, 1)))
		o.chunks = append(o.chunks, chunk{start: start, end: o.cut})
		b = o.appendChunk(b, len(o.chunks)-1, packet)
		count++
	}
	return b, count
}

// appendChunk appends chunks[i], and notes which packet carries it.
func (o *outbox) appendChunk(b []byte, i int, packet Seq) []byte {
	c := &o.chunks[i]
	c.packet = packet
	c.state = chunkInFlight
	at := o.skip + int(c.start-o.delivered)
	b = binary.LittleEndian.AppendUint16(b, o.first+uint16(i))
	return wire.AppendBlob(b, o.buf[at:at+c.size()])
}

func (o *outbox) noteVerdict(packet Seq, arrived bool) {
	for i := range o.chunks {
		c := &o.chunks[i]
		switch {
		case c.packet != packet:
		case arrived:
			c.state = chunkArrived
		default:
			c.state = chunkLost
			o.lost++
		}
	}
	done := 0
	for ; done < len(o.chunks) && o.chunks[done].state == chunkArrived; done++ {
		o.skip += int(o.chunks[done].end - o.delivered)
		o.delivered = o.chunks[done].end
	}
	o.chunks = slices.Delete(o.chunks, 0, done)
	o.first += uint16(done)
}

// inbox is the receiving half of the channel.
type inbox struct {
	maxMessage int
	stream     []byte // in order; stream[read:] is unread
	read       int
	next       uint16            // the number of the chunk that the stream needs next
	early      map[uint16][]byte // the chunks that have overtaken that chunk
}

func (in *inbox) readChunks(r *wire.Reader, count int) {
	if in.read > 0 {
		kept := copy(in.stream, in.stream[in.read:])
		in.stream = in.stream[:kept]
		in.read = 0
	}
	for range count {
		number := r.Uint16()
		data := r.Blob()
		ahead := int16(number - in.next)
		switch {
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
			in.extend(data)
		}
	}
}

// extend adds the next chunk to the stream, and then the early chunks that follow it.
func (in *inbox) extend(data []byte) {
	for more := true; more; {
		delete(in.early, in.next)
		in.stream = append(in.stream, data...)
		in.next++
		data, more = in.early[in.next]
	}
}
