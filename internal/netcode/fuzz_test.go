package netcode_test

import (
	"bytes"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/netcode"
)

// A token is read the same once written again, and is good only if what its issuer signed is untouched.
func FuzzToken(f *testing.F) {
	const termsAt = 13 + 3*8 + 24 + 1024
	f.Add(uint16(0), []byte{})
	for _, at := range []uint16{0, 13, 21, 29, 40, 500, termsAt + 3, termsAt + 4, termsAt + 8, termsAt + 20, netcode.TokenBytes} {
		f.Add(at, []byte{3})
	}
	f.Fuzz(func(t *testing.T, at uint16, mask []byte) {
		r := newRig()
		sound := r.token(42, there, serverAddress)
		token := flip(sound, at, mask)
		parsed, err := netcode.ParseToken(token)
		grant, refusal := r.server.Redeem(r.now, token)
		if err != nil {
			if refusal == nil || bytes.Equal(token, sound) {
				t.Fatalf("it is read with %v, and redeemed with %v", err, refusal)
			}
			return
		}
		original, _ := netcode.ParseToken(sound)
		if signed := bytes.Equal(parsed.Request(), original.Request()); signed != (refusal == nil) || signed && grant.ClientID != 7 {
			t.Errorf("it is redeemed for client %d with %v", grant.ClientID, refusal)
		}
		written := append(bytes.Clone(token[:termsAt]), parsed.Terms()...)
		again, err := netcode.ParseToken(append(written, make([]byte, netcode.TokenBytes-len(written))...))
		if err != nil || !bytes.Equal(again.Terms(), parsed.Terms()) {
			t.Errorf("written again it differs, with %v", err)
		}
		r.dial(t, token)
		r.run(here, time.Second)
	})
}

// flip returns data with a mask laid over it from some place on, which may lengthen it.
func flip(data []byte, at uint16, mask []byte) []byte {
	start := int(at) % (len(data) + 1)
	data = append(bytes.Clone(data), make([]byte, max(0, start+len(mask)-len(data)))...)
	for i, m := range mask {
		data[start+i] ^= m
	}
	return data
}

// The sources of a fuzzed datagram.
const (
	noise   = iota // any bytes
	damaged        // the last real datagram, with some bits flipped
	sealed         // any content, under the right key
	sources
)

// A datagram comes twice, at some stage of the handshake. No address is sent more than it sent until it has answered
// a challenge, no payload counts twice, and only one with the key can harm the connection.
func FuzzDatagrams(f *testing.F) {
	for stage := range uint8(5) {
		for _, toServer := range []bool{true, false} {
			f.Add(stage, uint8(noise), toServer, false, uint8(0), uint64(0), []byte{})
			f.Add(stage, uint8(damaged), toServer, true, uint8(0), uint64(0), []byte{})
			f.Add(stage, uint8(damaged), toServer, false, uint8(0), uint64(20), []byte{1})
			for kind, size := range []int{0, 0, 308, 308, 8, 5, 0} {
				f.Add(stage, uint8(sealed), toServer, false, uint8(kind), uint64(9), make([]byte, size))
			}
		}
	}
	f.Add(uint8(4), uint8(sealed), true, false, uint8(5), uint64(math.MaxUint64), []byte("the last number"))
	f.Fuzz(func(t *testing.T, stage, source uint8, toServer, elsewhere bool, kind uint8, sequence uint64, data []byte) {
		r := newRig()
		token := r.token(42, serverAddress)
		r.dial(t, token)
		last := map[bool][]byte{true: r.up[0]}
		for range stage % 5 {
			if len(r.up) > 0 {
				last[true] = r.up[0]
				r.up = r.up[1:]
				r.arrive(t, here, last[true])
			} else {
				last[false] = r.down[0]
				r.down = r.down[1:]
				r.client.Receive(r.now, serverAddress, last[false])
			}
		}
		switch parsed, _ := netcode.ParseToken(token); source % sources {
		case damaged:
			data = flip(last[toServer], uint16(sequence), data)
		case sealed:
			data = parsed.Seal(toServer, kind%16, sequence, data)
		}
		from := map[bool]netip.AddrPort{true: here, false: serverAddress}[toServer]
		if elsewhere {
			from = there
		}
		for range 2 {
			if toServer {
				r.arrive(t, from, data)
			} else if payload := r.client.Receive(r.now, from, data); payload != nil {
				r.log = append(r.log, "down "+string(payload))
			}
		}
		if len(slices.Compact(slices.Clone(r.log))) != len(r.log) {
			t.Errorf("something happened twice: %q", r.log)
		}
		// The standard gives a token to the first address that shows it.
		stolen := stage%5 == 0 && elsewhere && bytes.Equal(data, last[true])
		r.run(here, time.Second)
		if source%sources != sealed && !stolen {
			r.client.Send([]byte("a"))
			r.run(here, time.Second)
			r.expect(t, nil, "[connected 7 9 up a]")
		}
	})
}

// arrive gives the server a datagram, and weighs its answer.
func (r *rig) arrive(t *testing.T, from netip.AddrPort, packet []byte) {
	before := len(r.down)
	r.server.Receive(r.now, from, packet)
	answer := slices.Concat(r.down[before:]...)
	unproven := r.peer == nil || r.peer.Address() != from
	if unproven && len(answer) > len(packet) {
		t.Errorf("%d bytes from an unproven address got %d", len(packet), len(answer))
	}
}
