package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/throng/throng/internal/netcode"
)

// UDP is a client's netcode connection.
type UDP struct {
	socket *net.UDPConn
	in     *queue

	mu      sync.Mutex
	client  *netcode.Client
	traffic Traffic
}

// Traffic counts Throng's packets.
type Traffic struct {
	PacketsIn, BytesIn uint64
	// WireIn is all the bytes of the datagrams that came, keep-alives included.
	WireIn               uint64
	PacketsOut, BytesOut uint64
}

// DialUDP connects to the server that a connect token names.
func DialUDP(ctx context.Context, token []byte) (*UDP, error) {
	t, err := netcode.ParseToken(token)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenUDP("udp", nil)
	if err != nil {
		return nil, err
	}
	u := &UDP{socket: socket, in: newQueue()}
	u.client = netcode.NewClient(time.Now(), t, func(to netip.AddrPort, packet []byte) {
		_, _ = socket.WriteToUDPAddrPort(packet, to) // the same as a loss
	})
	u.client.Update(time.Now())
	connected := make(chan struct{})
	onConnected := sync.OnceFunc(func() { close(connected) })
	go u.read(onConnected)
	select {
	case <-connected:
		return u, nil
	case <-u.in.done:
		err = u.in.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	return nil, errors.Join(err, u.Close())
}

// read runs the netcode client, and wakes often enough to repeat its handshake.
func (u *UDP) read(onConnected func()) {
	const wake = 100 * time.Millisecond
	buf := make([]byte, netcode.MaxPacket+1)
	for {
		_ = u.socket.SetReadDeadline(time.Now().Add(wake)) // a closed socket fails the read too
		n, from, err := u.socket.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			u.in.end(err)
			return
		}
		if err := u.step(from, buf[:max(n, 0)], onConnected); err != nil {
			u.in.end(err)
			return
		}
	}
}

// step gives the netcode client a datagram, which may be empty, and the time. It returns what has ended the client, or nil.
func (u *UDP) step(from netip.AddrPort, datagram []byte, onConnected func()) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	now := time.Now()
	if payload := u.client.Receive(now, Unmapped(from), datagram); payload != nil {
		u.in.put(payload)
		u.traffic.PacketsIn++
		u.traffic.BytesIn += uint64(len(payload))
	}
	u.traffic.WireIn += uint64(len(datagram))
	u.client.Update(now)
	if u.client.Connected() {
		onConnected()
	}
	return u.client.Err()
}

// Send sends a packet.
func (u *UDP) Send(packet []byte) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.client.Send(packet)
	u.traffic.PacketsOut++
	u.traffic.BytesOut += uint64(len(packet))
	return nil
}

// Traffic returns the counts so far.
func (u *UDP) Traffic() Traffic {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.traffic
}

// Receive returns the next packet, or nil.
func (u *UDP) Receive() ([]byte, error) { return u.in.take() }

// Close ends the connection.
func (u *UDP) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.client.Disconnect()
	return u.socket.Close()
}
