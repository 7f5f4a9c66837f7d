package netcode

import (
	"crypto/cipher"
	"math"
	"math/bits"
	"slices"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/throng/throng/internal/wire"
)

// The types of packet.
const (
	requestPacket = iota
	deniedPacket
	challengePacket
	responsePacket
	keepAlivePacket
	payloadPacket
	disconnectPacket
)

const (
	// MaxPayload is the most bytes in a payload, and MaxPacket in any packet.
	MaxPayload = 1200
	MaxPacket  = 1 + 8 + MaxPayload + macBytes

	requestBytes   = 1078
	challengeBytes = 300
	replayWindow   = 256

	// resendEvery paces the handshake, and keepAliveEvery an idle connection.
	resendEvery    = 100 * time.Millisecond
	keepAliveEvery = 500 * time.Millisecond
	// disconnectRepeats is how many times a goodbye is sent.
	disconnectRepeats = 4
)

// box seals or opens the packets of one direction. Its buffers save it from allocating.
type box struct {
	aead       cipher.AEAD
	nonce      [chacha20poly1305.NonceSize]byte
	associated []byte // its last byte is the packet's prefix
	buf        [MaxPacket]byte

	newest uint64
	seen   [replayWindow]uint64 // each a sequence number plus one
}

func newBox(key Key, protocol uint64) *box {
	aead, _ := chacha20poly1305.New(key[:]) // only a key's length can be wrong
	associated := le.AppendUint64([]byte(version), protocol)
	associated = append(associated, 0)
	return &box{aead: aead, associated: associated}
}

func (b *box) prepare(prefix byte, sequence uint64) {
	b.associated[len(b.associated)-1] = prefix
	le.PutUint64(b.nonce[4:], sequence)
}

// seal returns a packet, which is valid until the next call.
func (b *box) seal(kind byte, sequence uint64, data []byte) []byte {
	width := max(1, (bits.Len64(sequence)+7)/8)
	b.buf[0] = byte(width<<4) | kind
	le.PutUint64(b.buf[1:], sequence)
	b.prepare(b.buf[0], sequence)
	return b.aead.Seal(b.buf[:1+width], b.nonce[:], data, b.associated)
}

// open makes the standard's checks, in the standard's order, and refuses the ignored type of packet. The data is valid until the next packet.
func (b *box) open(packet []byte, ignored byte) (kind byte, data []byte, ok bool) {
	if len(packet) < 2+macBytes || len(packet) > MaxPacket {
		return 0, nil, false
	}
	kind = packet[0] & 15
	width := int(packet[0] >> 4)
	if kind == requestPacket || kind > disconnectPacket || kind == ignored {
		return 0, nil, false
	}
	if width < 1 || width > 8 || len(packet) < 1+width+macBytes {
		return 0, nil, false
	}
	var padded [8]byte
	copy(padded[:], packet[1:1+width])
	sequence := le.Uint64(padded[:])
	guarded := kind >= keepAlivePacket
	if guarded && b.stale(sequence) {
		return 0, nil, false
	}
	b.prepare(packet[0], sequence)
	data, err := b.aead.Open(b.buf[:0], b.nonce[:], packet[1+width:], b.associated)
	if err != nil {
		return 0, nil, false
	}
	if guarded {
		b.newest = max(b.newest, sequence)
		b.seen[sequence%replayWindow] = sequence + 1
	}
	return kind, data, fits(kind, len(data))
}

// stale reports whether a packet may have come before. The highest sequence number counts as stale, since seen cannot hold it.
func (b *box) stale(sequence uint64) bool {
	behindWindow := b.newest >= replayWindow && sequence <= b.newest-replayWindow
	return behindWindow || b.seen[sequence%replayWindow] > sequence || sequence == math.MaxUint64
}

// fits reports whether a type of packet may have data of some size.
func fits(kind byte, size int) bool {
	switch kind {
	case challengePacket, responsePacket:
		return size == 8+challengeBytes
	case keepAlivePacket:
		return size == 8
	case payloadPacket:
		return size >= 1 && size <= MaxPayload
	default:
		return size == 0
	}
}

func (r *request) packet() []byte {
	return slices.Concat([]byte{requestPacket}, r.associated(), r.nonce, r.private)
}

func parseRequest(packet []byte) (request, bool) {
	r := wire.NewReader(packet[1:])
	known := string(r.Bytes(len(version))) == version
	var parsed request
	parsed.protocol = r.Uint64()
	parsed.expires = r.Uint64()
	parsed.nonce = r.Bytes(chacha20poly1305.NonceSizeX)
	parsed.private = r.Rest()
	return parsed, known && len(packet) == requestBytes
}

// timedOut reports whether more than a timeout, which may be turned off, lies between two times.
func timedOut(since, now time.Time, timeout time.Duration) bool {
	return timeout >= 0 && now.Sub(since) > timeout
}
