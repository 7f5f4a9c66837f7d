package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/throng/throng/internal/netcode"
)

// lingerTime is how long a closing WebSocket has to deliver its last packets.
const lingerTime = time.Second

// ErrBadMessage is for a message that no client or server would send.
var ErrBadMessage = errors.New("bad packet: a message must be binary, and no longer than a connect token")

// WebSocket carries one packet in each binary message. The client's first message is its connect token.
type WebSocket struct {
	conn    *websocket.Conn
	in, out *queue
	written chan struct{}
}

// NewWebSocket wraps either end of a connection.
func NewWebSocket(conn *websocket.Conn) *WebSocket {
	w := &WebSocket{conn: conn, in: newQueue(), out: newQueue(), written: make(chan struct{})}
	go w.writeAll()
	return w
}

// DialWebSocket connects to a server with a connect token.
func DialWebSocket(ctx context.Context, web *http.Client, url string, token []byte) (*WebSocket, error) {
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: web}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	w := NewWebSocket(conn)
	w.out.put(token)
	go w.readAll()
	return w, nil
}

// readAll queues each message for Receive, until the connection ends.
func (w *WebSocket) readAll() {
	for {
		packet, err := w.Read(context.Background())
		if err != nil {
			w.in.end(fmt.Errorf("the WebSocket ended: %w", err))
			return
		}
		w.in.put(packet)
	}
}

// Read waits for the next message. It is for the server's end.
func (w *WebSocket) Read(ctx context.Context) ([]byte, error) {
	kind, message, err := w.conn.Reader(ctx)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(message, netcode.TokenBytes+1))
	if err == nil && (kind != websocket.MessageBinary || len(data) > netcode.TokenBytes) {
		return nil, ErrBadMessage
	}
	return data, err
}

func (w *WebSocket) writeAll() {
	defer close(w.written)
	defer w.conn.Close(websocket.StatusNormalClosure, "") //nolint:errcheck // nothing is left to save
	w.out.drain(func(packet []byte) error { return w.conn.Write(context.Background(), websocket.MessageBinary, packet) })
}

// Send queues a packet.
func (w *WebSocket) Send(packet []byte) error {
	w.out.put(packet)
	return nil
}

// Receive returns the next packet, or nil. It is for the client's end.
func (w *WebSocket) Receive() ([]byte, error) { return w.in.take() }

// Close closes the connection after what is queued, and waits a little for that.
func (w *WebSocket) Close() error {
	w.out.end(net.ErrClosed)
	select {
	case <-w.written:
	case <-time.After(lingerTime):
		_ = w.conn.CloseNow() // the other end has stopped reading
	}
	return nil
}

// Shut is Close for the server, whose reason has gone in a packet.
func (w *WebSocket) Shut(string) { _ = w.Close() }
