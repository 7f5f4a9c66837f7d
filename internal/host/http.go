package host

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
)

const (
	// tokenLife is how long a client has to connect after it joins.
	tokenLife = 30 * time.Second
	// maxJoin has room for a token and a ticket.
	maxJoin = 32 << 10
	// patience is how long a client has to send a request's body, or a socket its token.
	patience = 5 * time.Second
)

// connKey finds, in a request's context, its connection's key among the strangers.
type connKey struct{}

func (f *front) serveTCP(ctx context.Context) error {
	// It is time enough to download a large page.
	const strangerLife = 10 * time.Minute
	server := f.newServer(f.routes(f.game.Page))
	listener := f.listen
	server.ReadTimeout = patience // a WebSocket is freed of it
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		f.strangers.add(c, func() { _ = c.Close() }, strangerLife)
		return context.WithValue(ctx, connKey{}, c)
	}
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			f.strangers.take(c)
		}
	}
	if f.keyPair != nil {
		listener = tls.NewListener(listener, f.keyPair.Config())
	}
	return serveHTTP(ctx, listener, server)
}

func (f *front) routes(page fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+protocol.JoinPath, f.allowPages(f.join))
	mux.HandleFunc("OPTIONS "+protocol.JoinPath, f.allowPages(nil))
	if page != nil {
		mux.Handle("GET /", servePage(page, ""))
		mux.HandleFunc("GET /overlay", f.overlay)
	}
	mux.HandleFunc("GET "+protocol.WebSocketPath, f.serveWebSocket)
	return mux
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // if the client has gone, there is nobody to tell
}

func (f *front) join(w http.ResponseWriter, r *http.Request) {
	var request protocol.JoinRequest
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJoin)).Decode(&request)
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		err = fmt.Errorf("the body is over the limit of %d bytes", maxJoin)
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf(`the body must be JSON such as {"name": "Ada"}: %w`, err)
	} else {
		err = request.Check()
	}
	if err != nil {
		f.refuse(w, r, &refusal{http.StatusBadRequest, "bad request", err})
		return
	}
	who, refused := f.identify(r, &request)
	if refused != nil {
		f.refuse(w, r, refused)
		return
	}
	// The address that this request reached is one that the client can reach.
	servers := []netip.AddrPort{r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()}
	webSocket := protocol.WebSocketPath
	if f.public != nil {
		// A balancer may have passed the request on, and the token is good only here.
		servers, webSocket = f.public.udp, f.public.url.JoinPath(webSocket).String()
	}
	// The gateway's own timeout comes first, and has a reason to give.
	grant := netcode.Grant{ClientID: rand.Uint64(), Timeout: f.game.Settings.ClientTimeout + 2*time.Second, Servers: servers}
	f.grants.add(grant.ClientID, who, tokenLife+patience)
	now := time.Now()
	writeJSON(w, http.StatusOK, protocol.JoinResponse{
		Token: netcode.NewToken(f.key, protocol.NetcodeID, grant, now, now.Add(tokenLife)), WebSocket: webSocket,
		WebTransport: f.offerWebTransport(r),
	})
}
