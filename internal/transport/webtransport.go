package transport

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/quic-go/webtransport-go"

	"github.com/throng/throng/internal/netcode"
)

// WebTransport is the server's end of a browser's session. Each datagram is one packet.
type WebTransport struct {
	session   *webtransport.Session
	out       *queue
	tokenRead bool
}

// NewWebTransport wraps a session. Sending a datagram can block for seconds if the peer has gone, so a goroutine does that.
func NewWebTransport(session *webtransport.Session) *WebTransport {
	w := &WebTransport{session: session, out: newQueue()}
	go w.out.drain(session.SendDatagram)
	return w
}

// Read waits for the next message: first the client's token, which is too long for a datagram, and then each packet.
func (w *WebTransport) Read(ctx context.Context) ([]byte, error) {
	if w.tokenRead {
		return w.session.ReceiveDatagram(ctx)
	}
	stream, err := w.session.AcceptUniStream(ctx)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	_ = stream.SetReadDeadline(deadline)
	w.tokenRead = true
	return io.ReadAll(io.LimitReader(stream, netcode.TokenBytes+1))
}

// Send queues a packet.
func (w *WebTransport) Send(packet []byte) error {
	w.out.put(packet)
	return nil
}

// Shut ends the session, after a moment for the last datagrams to leave.
func (w *WebTransport) Shut(reason string) {
	w.out.end(net.ErrClosed)
	select {
	case <-w.session.Context().Done():
	case <-time.After(lingerTime / 10):
	}
	_ = w.session.CloseWithError(0, reason)
}
