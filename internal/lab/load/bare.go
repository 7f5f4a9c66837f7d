package load

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
)

// BareCommand is the hidden command that runs [ServeBare].
const BareCommand = "bare-udp"

// bare is the baseline. It decrypts what comes and sends each peer one encrypted datagram a tick, with a system call for each.
type bare struct {
	mu    sync.Mutex
	peers map[*netcode.Peer]bool
}

func (*bare) Full() bool                    { return false }
func (*bare) Payload(*netcode.Peer, []byte) {}
func (b *bare) Connected(p *netcode.Peer)   { b.peers[p] = true }
func (b *bare) Gone(p *netcode.Peer)        { delete(b.peers, p) }

// ServeBare serves until ctx ends, and prints its addresses as `serve --json` does.
func ServeBare(ctx context.Context, address string, size int, out io.Writer) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: listener.Addr().(*net.TCPAddr).IP})
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetReadBuffer(8 << 20)
	_ = socket.SetWriteBuffer(8 << 20)
	b := &bare{peers: map[*netcode.Peer]bool{}}
	key := netcode.NewKey()
	server := netcode.NewServer(netcode.ServerConfig{
		Protocol:   protocol.NetcodeID,
		Key:        key,
		MaxClients: 1 << 16,
		Handler:    b,
		Public:     func(netip.AddrPort) bool { return true },
		Send:       func(to netip.AddrPort, packet []byte) { _, _ = socket.WriteToUDPAddrPort(packet, to) },
	})
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.Handler())
	mux.HandleFunc(protocol.JoinPath, func(w http.ResponseWriter, _ *http.Request) {
		public := socket.LocalAddr().(*net.UDPAddr).AddrPort()
		grant := netcode.Grant{ClientID: rand.Uint64(), Timeout: 10 * time.Second, Servers: []netip.AddrPort{public}}
		token := netcode.NewToken(key, protocol.NetcodeID, grant, time.Now(), time.Now().Add(time.Minute))
		_ = json.NewEncoder(w).Encode(protocol.JoinResponse{Token: token})
	})
	go func() { _ = http.Serve(listener, mux) }()
	go b.read(socket, server)
	addresses := map[string]string{"listen": listener.Addr().String(), "admin": listener.Addr().String()}
	if err := json.NewEncoder(out).Encode(addresses); err != nil {
		return err
	}
	payload := make([]byte, size)
	return repeat(ctx, time.Second/tickRate, func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		for p := range b.peers {
			p.Send(payload)
		}
		return nil
	})
}

func (b *bare) read(socket *net.UDPConn, server *netcode.Server) {
	buf := make([]byte, netcode.MaxPacket)
	for {
		n, from, err := socket.ReadFromUDPAddrPort(buf)
		if err != nil {
			return
		}
		b.mu.Lock()
		server.Receive(time.Now(), from, buf[:n])
		b.mu.Unlock()
	}
}

// echo is the bare server's peers, which send a datagram of a size on each frame.
func echo(size int) play {
	payload := make([]byte, size)
	return func(ctx context.Context, address string, tallies []tally, joined func(error)) error {
		runPeers(ctx, address, tallies, joined, func(_ int, t *transport.UDP) (frame, leave func() error) {
			frame = func() error {
				data, err := t.Receive()
				for data != nil {
					data, err = t.Receive()
				}
				if err != nil {
					return err
				}
				return t.Send(payload)
			}
			return frame, t.Close
		})
		return nil
	}
}
