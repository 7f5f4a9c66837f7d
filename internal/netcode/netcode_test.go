package netcode_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/throng/throng/internal/netcode"
)

var (
	serverAddress = netip.MustParseAddrPort("[2001:db8::1]:7777")
	here, there   = netip.MustParseAddrPort("192.0.2.1:1000"), netip.MustParseAddrPort("192.0.2.2:1000")
)

// rig is a server and one client, with no sockets: packets wait in up and down until they are carried.
type rig struct {
	now      time.Time
	key      netcode.Key
	server   *netcode.Server
	client   *netcode.Client
	peer     *netcode.Peer
	full     bool
	up, down [][]byte
	log      []string
}

func (r *rig) Full() bool { return r.full }
func (r *rig) Connected(p *netcode.Peer) {
	r.peer = p
	r.log = append(r.log, fmt.Sprint("connected ", p.ClientID, p.UserData[255]))
}
func (r *rig) Payload(_ *netcode.Peer, data []byte) { r.log = append(r.log, "up "+string(data)) }
func (r *rig) Gone(*netcode.Peer)                   { r.log = append(r.log, "gone") }

func newRig() *rig {
	r := &rig{now: time.Unix(1e9, 0), key: netcode.NewKey()}
	r.server = netcode.NewServer(netcode.ServerConfig{
		Protocol: 42, Key: r.key, MaxClients: 4, Handler: r, Public: func(a netip.AddrPort) bool { return a == serverAddress },
		Send: func(_ netip.AddrPort, packet []byte) { r.down = append(r.down, bytes.Clone(packet)) },
	})
	return r
}

func (r *rig) token(protocol uint64, servers ...netip.AddrPort) []byte {
	grant := netcode.Grant{ClientID: 7, UserData: [256]byte{255: 9}, Timeout: 5 * time.Second, Servers: servers}
	return netcode.NewToken(r.key, protocol, grant, r.now, r.now.Add(30*time.Second))
}

func (r *rig) dial(t *testing.T, token []byte) {
	t.Helper()
	parsed, err := netcode.ParseToken(token)
	if err != nil {
		t.Fatal(err)
	}
	r.client = netcode.NewClient(r.now, parsed, func(to netip.AddrPort, packet []byte) {
		if to == serverAddress {
			r.up = append(r.up, bytes.Clone(packet))
		}
	})
}

func (r *rig) run(from netip.AddrPort, d time.Duration) {
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(50 * time.Millisecond) {
		r.client.Update(r.now)
		r.server.Update(r.now)
		for ; len(r.up) > 0; r.up = r.up[1:] {
			r.server.Receive(r.now, from, r.up[0])
		}
		for ; len(r.down) > 0; r.down = r.down[1:] {
			if payload := r.client.Receive(r.now, serverAddress, r.down[0]); payload != nil {
				r.log = append(r.log, "down "+string(payload))
			}
		}
	}
}

func (r *rig) expect(t *testing.T, err error, log string) {
	t.Helper()
	if got := fmt.Sprint(r.log); got != log || !errors.Is(r.client.Err(), err) {
		t.Errorf("got %s and %v, want %s and %v", got, r.client.Err(), log, err)
	}
	r.log = nil
}

func TestAConnectionsLife(t *testing.T) {
	r := newRig()
	token := r.token(42, there, serverAddress) // the first does not answer
	r.dial(t, token)
	r.run(here, time.Minute)
	r.expect(t, nil, "[connected 7 9]")

	r.client.Send([]byte("a"))
	r.peer.Send([]byte("b"))
	replayedUp := r.up[0]
	replayedDown := r.down[0]
	r.client.Send([]byte("altered"))
	r.up[1][5] ^= 1
	r.up = append(r.up, replayedUp)
	r.down = append(r.down, replayedDown)
	r.run(here, time.Second)
	r.expect(t, nil, "[up a down b]")

	for range 300 {
		r.client.Send([]byte("x"))
	}
	r.up = [][]byte{r.up[299], r.up[0], replayedUp, r.up[100]}
	r.run(here, time.Second)
	r.expect(t, nil, "[up x up x]")

	r.client.Disconnect()
	r.run(here, time.Second)
	r.expect(t, netcode.ErrDisconnected, "[gone]")
}

func TestTokensThatAreIgnored(t *testing.T) {
	for name, token := range map[string]func(r *rig) []byte{
		"another protocol": func(r *rig) []byte { return r.token(43, serverAddress) },
		"another key":      func(*rig) []byte { return newRig().token(42, serverAddress) },
		"expired": func(r *rig) []byte {
			defer func() { r.now = r.now.Add(30 * time.Second) }()
			return r.token(42, serverAddress)
		},
		"a longer life": func(r *rig) []byte {
			token := r.token(42, serverAddress)
			token[13+8+8+3]++
			return token
		},
		"redeemed": func(r *rig) []byte {
			token := r.token(42, serverAddress)
			if _, err := r.server.Redeem(r.now, token); err != nil {
				t.Error(err)
			}
			return token
		},
		"used, from the same address": func(r *rig) []byte {
			token := r.token(42, serverAddress)
			r.dial(t, token)
			r.run(here, time.Second)
			r.peer.Disconnect()
			r.run(here, time.Second)
			r.expect(t, netcode.ErrDisconnected, "[connected 7 9]")
			return token
		},
		"tried from another address": func(r *rig) []byte {
			token := r.token(42, serverAddress)
			r.dial(t, token)
			r.server.Receive(r.now, there, r.up[0])
			if len(r.down[0]) >= len(r.up[0]) {
				t.Errorf("a request of %d bytes got %d", len(r.up[0]), len(r.down[0]))
			}
			r.up = nil
			r.down = nil
			return token
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig()
			token := token(r)
			r.dial(t, token)
			r.run(here, 6*time.Second)
			r.expect(t, netcode.ErrRequestTimedOut, "[]")
			if _, err := r.server.Redeem(r.now, token); err == nil {
				t.Error("it can be redeemed")
			}
		})
	}
	r := newRig()
	if _, err := r.server.Redeem(r.now, r.token(42, there)); err == nil {
		t.Error("another server's token can be redeemed")
	}
}

func TestAFullServerDenies(t *testing.T) {
	r := newRig()
	r.full = true
	r.dial(t, r.token(42, serverAddress))
	r.run(here, time.Second)
	r.expect(t, netcode.ErrDenied, "[]")
}

func TestSilenceEndsBothSides(t *testing.T) {
	r := newRig()
	r.dial(t, r.token(42, serverAddress))
	r.run(here, time.Second)
	r.run(there, 11*time.Second) // the server does not know this address
	r.expect(t, netcode.ErrTimedOut, "[connected 7 9 gone]")
}
