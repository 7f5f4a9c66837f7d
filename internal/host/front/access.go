package front

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/transport"
)

// Access says which clients may join, and how.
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
}

// CheckAccess returns an [httpd.AccessError] if the config would let everyone in, or nobody, or give tokens away.
// Call it before anything listens.
func (c *Config) CheckAccess() error {
	if err := cmp.Or(c.checkTokens(), c.checkOrigins()); err != nil {
		return httpd.AccessError{Err: err}
	}
	return nil
}

func (c *Config) checkTokens() error {
	switch {
	case !c.takesTokens() && !c.Guests && !c.isLocal():
		return errors.New("strangers could reach this server, so say who may join: --token-key-file, --oidc-issuer, or for anyone, --guests")
	case c.Tokens.Provider != "" && c.Tokens.Audience == "":
		return errors.New("--oidc-issuer needs --token-audience, which is usually your client id")
	case (c.CertificateFile == "") != (c.KeyFile == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case c.takesCleartextTokens() && !c.AllowCleartextTokens:
		return errors.New("tokens would cross the network in the clear, so give --tls-cert and --tls-key, or --public with the https URL of a proxy, " +
			"or on a network that you trust, --allow-cleartext-tokens")
	}
	return nil
}

func (c *Config) checkOrigins() error {
	for _, origin := range c.Origins {
		hasPath := strings.Count(strings.TrimSuffix(origin, "/"), "/") > 2
		if origin != "*" && (originOf(origin) == "" || hasPath) {
			return fmt.Errorf("the origin %q must be a scheme and a host, such as https://play.example.com, or *", origin)
		}
	}
	return nil
}

func (c *Config) takesTokens() bool { return c.Tokens.Key != "" || c.Tokens.Provider != "" }

// takesCleartextTokens reports whether players' tokens would come from other machines with no TLS, here or at a proxy.
func (c *Config) takesCleartextTokens() bool {
	proxyHasTLS := strings.HasPrefix(originOf(c.Public), "https://")
	hasTLS := c.CertificateFile != "" || proxyHasTLS
	return c.takesTokens() && !c.isLocal() && !hasTLS
}

// isLocal reports whether only this machine is meant to reach the address for clients.
func (c *Config) isLocal() bool {
	if !transport.IsLoopback(c.Listen) {
		return false
	}
	if c.Public == "" {
		return true
	}
	public, err := url.Parse(c.Public)
	return err == nil && transport.IsLoopback(public.Host)
}

// hasPublicPages reports whether Origins lets in a page that is not from this machine.
func (c *Config) hasPublicPages() bool {
	return slices.ContainsFunc(c.Origins, func(origin string) bool {
		_, host, _ := strings.Cut(originOf(origin), "://")
		return !transport.IsLoopback(host)
	})
}
