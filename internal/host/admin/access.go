package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/transport"
)

// minToken is the fewest characters in the admin token. Nothing slows guesses at it.
const minToken = 16

// CheckAccess returns an [httpd.AccessError] if strangers could use the admin address. Call it before anything listens.
func CheckAccess(address, token string) error {
	switch {
	case token == "" && !transport.IsLoopback(address):
		return httpd.AccessError{Err: fmt.Errorf("the admin address %s is not on loopback, so it needs a token: set THRONG_ADMIN_TOKEN or --admin-token-file", address)}
	case token != "" && len(token) < minToken:
		return httpd.AccessError{Err: fmt.Errorf("the admin token has %d characters, and needs %d or more random ones", len(token), minToken)}
	}
	return nil
}

// Listen opens the admin address. It only warns of a public one, since probes and scrapers need the address off loopback,
// and it has no TLS to turn on.
func Listen(address string, log *slog.Logger) (net.Listener, error) {
	listener, err := httpd.Listen(address)
	if err != nil {
		return nil, err
	}
	ip := listener.Addr().(*net.TCPAddr).IP
	if !ip.IsLoopback() && !ip.IsPrivate() {
		log.Warn("the admin address has no TLS, so its token is sent in the clear; let only a private network reach it", "admin", listener.Addr().String())
	}
	return listener, nil
}

// guard keeps out strangers, and other sites' pages in an operator's browser. With no token, the address is on loopback.
func guard(token string, routes http.Handler) http.Handler {
	routes = http.NewCrossOriginProtection().Handler(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		site := r.Header.Get("Sec-Fetch-Site")
		fromOtherSite := site == "cross-site" || site == "same-site"
		opensInspector := r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
		switch {
		case r.URL.Path == "/healthz" || r.URL.Path == "/readyz":
			// Probes are open to all.
		case token == "" && !httpd.Direct(r):
			httpd.WriteError(w, http.StatusForbidden, errors.New("without an admin token, this address answers only to localhost, and to no proxy"))
			return
		case fromOtherSite && !opensInspector:
			httpd.WriteError(w, http.StatusForbidden, errors.New("another site's page may only link to the inspector"))
			return
		case token != "" && !bears(r, token):
			w.Header().Set("WWW-Authenticate", `Basic realm="Throng", charset="UTF-8"`)
			httpd.WriteError(w, http.StatusUnauthorized, errors.New("this needs the admin token, as a bearer token or as the password of any user"))
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// bears reports whether a request has the token. It compares hashes, so that the time taken says nothing even of the token's length.
func bears(r *http.Request, token string) bool {
	_, shown, _ := r.BasicAuth()
	scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		shown = rest
	}
	got := sha256.Sum256([]byte(shown))
	want := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
