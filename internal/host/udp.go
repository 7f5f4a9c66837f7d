package host

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/transport"
)

func (f *front) readUDP(context.Context) error {
	buf := make([]byte, netcode.MaxPacket+1)
	for {
		n, from, err := f.socket.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		// Any other error is about one datagram: Windows so reports a long one, or an unreachable client.
		if err == nil {
			f.mu.Lock()
			f.netcode.Receive(time.Now(), transport.Unmapped(from), buf[:n])
			f.mu.Unlock()
		}
	}
}

// udpHandler joins netcode's clients to the gateway. It is called with the lock held.
type udpHandler struct{ *front }

func (h udpHandler) Full() bool { return h.admits() != nil }

func (h udpHandler) Connected(from *netcode.Peer) {
	p := &peer{log: h.log.With("transport", "udp", "address", from.Address()), send: from.Send, shut: func(string) { from.Disconnect() }}
	if from.Value = p; h.connect(&from.Grant, p) != nil {
		from.Disconnect()
	}
}

func (h udpHandler) Payload(from *netcode.Peer, data []byte) { h.receive(from.Value.(*peer), data) }

func (h udpHandler) Gone(from *netcode.Peer) { from.Value.(*peer).client.Lose() }
