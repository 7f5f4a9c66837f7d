package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/transport"
)

// minAdminToken is the fewest characters in the admin token. Nothing slows guesses at it.
const minAdminToken = 16

// Access says who may come in, and how.
type Access struct {
	Tokens token.Config
	// Guests lets clients join with no token, at any address.
	Guests bool
	// Origins are those of the pages that may join, besides the server's own and the visitor's machine; * is all.
	Origins []string
	// CertificateFile and KeyFile put the address for clients under TLS.
	CertificateFile, KeyFile string
	// AllowCleartextTokens lets a server take players' tokens off loopback with no TLS.
	AllowCleartextTokens bool
	AdminToken           string
}

// AccessError is a configuration that would let everyone in, or nobody, or give tokens away.
type AccessError struct{ error }

// checkAccess is made before anything listens.
func (c *Config) checkAccess() error {
	var err error
	switch {
	case c.AdminToken == "" && !transport.IsLoopback(c.Admin):
		err = fmt.Errorf("the admin address %s is not on loopback, so it needs a token: set THRONG_ADMIN_TOKEN or --admin-token-file", c.Admin)
	case c.AdminToken != "" && len(c.AdminToken) < minAdminToken:
		err = fmt.Errorf("the admin token has %d characters, and needs %d or more random ones", len(c.AdminToken), minAdminToken)
	case c.Listen == "":
	case !c.takesTokens() && !c.Guests && !c.isLocal():
		err = errors.New("strangers could reach this server, so say who may join: --token-key-file, --oidc-issuer, or for anyone, --guests")
	case c.Tokens.Provider != "" && c.Tokens.Audience == "":
		err = errors.New("--oidc-issuer needs --token-audience, which is usually your client id")
	case (c.CertificateFile == "") != (c.KeyFile == ""):
		err = errors.New("--tls-cert and --tls-key go together")
	case c.takesCleartextTokens() && !c.AllowCleartextTokens:
		err = errors.New("tokens would cross the network in the clear, so give --tls-cert and --tls-key, or --public with the https URL of a proxy, " +
			"or on a network that you trust, --allow-cleartext-tokens")
	}
	for _, origin := range c.Origins {
		if origin != "*" && (originOf(origin) == "" || strings.Count(strings.TrimSuffix(origin, "/"), "/") > 2) {
			err = cmp.Or(err, fmt.Errorf("the origin %q must be a scheme and a host, such as https://play.example.com, or *", origin))
		}
	}
	if err != nil {
		return AccessError{err}
	}
	return nil
}

func (c *Config) takesTokens() bool { return c.Tokens.Key != "" || c.Tokens.Provider != "" }

// takesCleartextTokens reports whether players' tokens would come from other machines with no TLS, here or at a proxy.
func (c *Config) takesCleartextTokens() bool {
	proxyHasTLS := strings.HasPrefix(originOf(c.Public), "https://")
	return c.takesTokens() && !c.isLocal() && c.CertificateFile == "" && !proxyHasTLS
}

// warnOfPublicAdmin only warns, since probes and scrapers need the admin address off loopback, and it has no TLS to turn on.
func (h *Host) warnOfPublicAdmin() {
	ip := h.admin.Addr().(*net.TCPAddr).IP
	if !ip.IsLoopback() && !ip.IsPrivate() {
		h.log.Warn("the admin address has no TLS, so its token is sent in the clear; let only a private network reach it", "admin", h.AdminAddress())
	}
}

// isLocal reports whether only this machine is meant to reach the address for clients.
func (c *Config) isLocal() bool {
	public, err := url.Parse(c.Public)
	return transport.IsLoopback(c.Listen) && (c.Public == "" || err == nil && transport.IsLoopback(public.Host))
}

// hasPublicPages reports whether Origins lets in a page that is not from this machine.
func (c *Config) hasPublicPages() bool {
	return slices.ContainsFunc(c.Origins, func(origin string) bool {
		_, host, _ := strings.Cut(originOf(origin), "://")
		return !transport.IsLoopback(host)
	})
}

// originOf returns a URL's origin as a browser writes it, or nothing if it has none.
func originOf(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(u.Host, "*") {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPorts[u.Scheme])
}

var usualPorts = map[string]string{"http": ":80", "https": ":443"}

// allowPages refuses a page from elsewhere, which could otherwise make joins though it could not read their answers.
func (f *front) allowPages(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" {
			// The page may read its refusal too, or its maker would never learn the reason.
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
			if !f.allowsOrigin(origin, r.Host) {
				f.refuse(w, r, &refusal{http.StatusForbidden, "origin", errors.New("this page's origin is not among the server's --origins")})
				return
			}
		}
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
		} else {
			next(w, r)
		}
	}
}

func (f *front) allowsOrigin(origin, ownHost string) bool {
	_, host, _ := strings.Cut(origin, "://")
	same := func(address string) bool { return address == "*" || originOf(address) == origin }
	return strings.EqualFold(host, ownHost) || transport.IsLoopback(host) || same(f.publicURL()) || slices.ContainsFunc(f.door.origins, same) ||
		slices.ContainsFunc(f.view().Members, func(m directory.Member) bool { return same(m.Public) })
}

// direct reports whether a request was meant for loopback. One from a proxy was not, nor one from a page whose own name has
// been pointed here.
func direct(r *http.Request) bool {
	for name := range r.Header {
		if name == "Forwarded" || name == "Via" || name == "X-Real-Ip" || strings.HasPrefix(name, "X-Forwarded-") {
			return false
		}
	}
	// Some proxies add no header, but speak HTTP/1.0, as no client of today's does.
	return transport.IsLoopback(r.Host) && r.ProtoAtLeast(1, 1)
}

// guard sets up all that stands between a stranger and the gateway.
func (f *front) guard(ctx context.Context, config *Config) (err error) {
	config.Tokens.Trouble = func(err error) {
		f.troubles.warn("login provider away", "the provider's keys cannot be fetched, so the last ones stand", "error", err)
	}
	if f.door, err = newDoor(ctx, f.game, config); err != nil {
		return err
	}
	crowded := func(is bool) {
		if is {
			f.troubles.warn("too many pending", "more handshakes are pending than max_pending allows, so the oldest are being dropped")
		}
	}
	f.grants = newLobby[uint64](f.game.Settings.MaxPending, func(_ stream.Identity, is bool) { crowded(is) })
	f.strangers = newLobby[any](f.game.Settings.MaxPending, func(hangUp func(), is bool) {
		crowded(is)
		go hangUp() // under TLS that writes, and so can wait
	})
	if config.CertificateFile == "" {
		if config.takesCleartextTokens() {
			f.log.Warn("tokens will cross the network in the clear, as --allow-cleartext-tokens permits")
		}
		return nil
	}
	f.keyPair = &transport.KeyPair{CertificateFile: config.CertificateFile, KeyFile: config.KeyFile}
	if _, err := f.keyPair.Load(); err != nil {
		return AccessError{err}
	}
	f.services = append(f.services, func(ctx context.Context) error { return every(ctx, time.Second, f.reloadCertificate) })
	return nil
}

func (f *front) reloadCertificate() {
	if changed, err := f.keyPair.Load(); err != nil {
		f.troubles.warn("bad certificate", "the new certificate cannot be used, so the old one stays", "error", err)
	} else if changed {
		f.log.Info("took a new certificate")
	}
}
