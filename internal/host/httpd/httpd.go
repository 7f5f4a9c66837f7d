// Package httpd is what the address for clients and the address for operators have in common: listening, limits on
// requests, and the forms of answers. It has no routes of its own, and knows nothing of a world.
package httpd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/throng/throng/internal/transport"
)

// Patience is how long the other end has to send a request's headers or its body, or to answer a request.
const Patience = 5 * time.Second

// AccessError is a configuration of an address that would let everyone in, or nobody, or give tokens away.
type AccessError struct{ Err error }

func (e AccessError) Error() string { return e.Err.Error() }

// Listen listens on a TCP address.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, ListenError("TCP", address, err)
	}
	return listener, nil
}

// ListenError words a failure to listen in one line, without the layers of the net package.
func ListenError(network, address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	return fmt.Errorf("cannot listen on %s port %s: %w", network, address, err)
}

// NewServer returns a server with limits on its requests. It logs a failed handshake only at the debug level, since
// any stranger can cause one.
func NewServer(routes http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: Patience,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
}

// Serve runs a server until ctx ends.
func Serve(ctx context.Context, listener net.Listener, server *http.Server) error {
	defer func() { _ = server.Close() }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}

// WriteJSON answers with a body that must not be cached.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // if the client has gone, there is nobody to tell
}

// WriteError answers with {"error": "…"}.
func WriteError(w http.ResponseWriter, status int, err error) {
	WriteJSON(w, status, map[string]string{"error": err.Error()})
}

// Files serves a folder, under a content security policy if there is one.
func Files(files fs.FS, policy string) http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		if policy != "" {
			w.Header().Set("Content-Security-Policy", policy)
		}
		server.ServeHTTP(w, r)
	})
}

// Direct reports whether a request was meant for loopback. A request from a proxy was not, nor was a request from a page
// whose own name has been pointed here.
func Direct(r *http.Request) bool {
	for name := range r.Header {
		if isProxyHeader(name) {
			return false
		}
	}
	// Some proxies add no header, but speak HTTP/1.0, as no client of today's does.
	return transport.IsLoopback(r.Host) && r.ProtoAtLeast(1, 1)
}

func isProxyHeader(name string) bool {
	switch name {
	case "Forwarded", "Via", "X-Real-Ip":
		return true
	}
	return strings.HasPrefix(name, "X-Forwarded-")
}
