package host

import (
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
	"github.com/throng/throng/internal/wire"
)

const (
	// tokenLife is how long a client has to connect after it joins.
	tokenLife = 30 * time.Second
	// patience is how long a client has to send a request's body, or a socket its token.
	patience = 5 * time.Second
)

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
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience))
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 16<<10)).Decode(&request)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf(`the body must be JSON such as {"name": "Ada"}: %w`, err)
	} else {
		err = request.Check()
	}
	if err != nil {
		writeJSON(w, http.StatusBadRequest, protocol.JoinResponse{Error: err.Error()})
		return
	}
	if err := f.check(); err != nil {
		writeJSON(w, http.StatusServiceUnavailable, protocol.JoinResponse{Error: err.Error()})
		return
	}
	// The address that this request reached is one that the client can reach.
	servers, webSocket := []netip.AddrPort{r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()}, protocol.WebSocketPath
	if f.public != nil {
		// A balancer may have passed the request on, and the token is good only here.
		servers, webSocket = f.public.udp, f.public.url.JoinPath(webSocket).String()
	}
	// The gateway's own timeout comes first, and has a reason to give.
	grant := netcode.Grant{ClientID: rand.Uint64(), Timeout: f.game.Settings.ClientTimeout + 2*time.Second, Servers: servers}
	copy(grant.UserData[:], wire.AppendBlob(wire.AppendBlob(nil, request.Name), request.Account))
	now := time.Now()
	writeJSON(w, http.StatusOK, protocol.JoinResponse{
		Token: netcode.NewToken(f.key, protocol.NetcodeID, grant, now, now.Add(tokenLife)), WebSocket: webSocket,
		WebTransport: f.offerWebTransport(r),
	})
}

func identityOf(grant *netcode.Grant) (name, account string) {
	r := wire.NewReader(grant.UserData[:])
	return r.Text(), r.Text()
}

func (f *front) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.admits()
}
