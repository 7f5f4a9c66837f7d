package front

import (
	"context"
	"crypto/tls"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/protocol"
)

// connKey finds, in a request's context, its connection's key in pendingConns.
type connKey struct{}

func (f *Front) serveTCP(ctx context.Context) error {
	// A connection that never becomes a client gets time enough to download a large page.
	const connectionLife = 10 * time.Minute
	server := httpd.NewServer(f.routes(f.game.Page), f.log)
	listener := f.listener
	server.ReadTimeout = httpd.Patience // a WebSocket is freed of it
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		f.pendingConns.add(c, func() { _ = c.Close() }, connectionLife)
		return context.WithValue(ctx, connKey{}, c)
	}
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			f.pendingConns.take(c)
		}
	}
	if f.keyPair != nil {
		listener = tls.NewListener(listener, f.keyPair.Config())
	}
	return httpd.Serve(ctx, listener, server)
}

func (f *Front) routes(page fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+protocol.JoinPath, f.allowPages(f.join))
	mux.HandleFunc("OPTIONS "+protocol.JoinPath, f.allowPages(nil))
	if page != nil {
		mux.Handle("GET /", httpd.Files(page, ""))
		mux.HandleFunc("GET /overlay", f.overlay)
	}
	mux.HandleFunc("GET "+protocol.WebSocketPath, f.serveWebSocket)
	return mux
}
