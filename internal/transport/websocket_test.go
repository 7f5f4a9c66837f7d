package transport_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"

	"github.com/throng/throng/internal/transport"
)

func TestSendingToAPeerThatNeverReadsNeverWaits(t *testing.T) {
	closed := make(chan error)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err == nil {
			// This is far more than any socket's buffers hold.
			socket := transport.NewWebSocket(conn)
			packet := make([]byte, 1000)
			for range 100_000 {
				_ = socket.Send(packet)
			}
			err = socket.Close()
		}
		closed <- err
	}))
	defer server.Close()
	conn, _, err := websocket.Dial(t.Context(), server.URL, nil) //nolint:bodyclose // the library closes it
	if err == nil {
		defer func() { _ = conn.CloseNow() }()
		err = <-closed
	}
	if err != nil {
		t.Fatal(err)
	}
}
