package server_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng/throng/client"
	"github.com/throng/throng/server"
)

const everyInterface = "0.0.0.0:0"

// onLoopback returns where this machine reaches a server that listens on every interface.
func onLoopback(s *server.Server) string {
	_, port, _ := net.SplitHostPort(s.Address())
	return net.JoinHostPort("127.0.0.1", port)
}

func TestAServerThatWouldTakeTokensInTheClearDoesNotStart(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]server.Config{
		"a key":               {TokenKey: key, Listen: everyInterface},
		"a key and guests":    {TokenKey: key, Listen: everyInterface, Guests: true},
		"a provider":          {OIDCIssuer: providerOfNothing(t), TokenAudience: "club", Listen: everyInterface},
		"a proxy with HTTP":   {TokenKey: key, Public: "http://0.0.0.0"},
		"a loopback --public": {TokenKey: key, Listen: everyInterface, Public: "http://127.0.0.1"},
	} {
		s, err := server.Start(t.Context(), club(), config)
		if err == nil {
			must(t, s.Close())
		}
		if err == nil || !strings.Contains(err.Error(), "--allow-cleartext-tokens") {
			t.Errorf("with %s, got %v", name, err)
		}
	}
}

// providerOfNothing returns the URL of a provider that no server should get as far as asking.
func providerOfNothing(t *testing.T) string {
	provider := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(provider.Close)
	return provider.URL
}

func TestTokensAreTakenOffLoopbackUnderTLSOrWhenAllowed(t *testing.T) {
	t.Parallel()
	options := client.Options{Token: sign(t, nil), Transport: client.WebSocket}
	allowed, _ := startWith(t, club(), server.Config{TokenKey: key, Listen: everyInterface, AllowCleartextTokens: true})
	play(t, onLoopback(allowed), options)

	folder := t.TempDir()
	config := server.Config{TokenKey: key, Listen: everyInterface, TLSCert: filepath.Join(folder, "cert.pem"), TLSKey: filepath.Join(folder, "key.pem")}
	options.HTTPClient = certify(t, config)
	secure, _ := startWith(t, club(), config)
	play(t, "https://"+onLoopback(secure), options)

	proxied, _ := startWith(t, club(), server.Config{TokenKey: key, Listen: everyInterface, Public: "HTTPS://127.0.0.1"})
	answers(t, ask(t, "POST", "http://"+onLoopback(proxied)+"/join", `{"token": "`+options.Token+`"}`), 200, "token")
}

func TestGuestsNeedNoTLS(t *testing.T) {
	t.Parallel()
	s, _ := startWith(t, club(), server.Config{Guests: true, Listen: everyInterface})
	play(t, onLoopback(s), client.Options{})
}

func TestAnAdminAddressThatMayBePublicEarnsAWarning(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{"127.0.0.1:0": false, everyInterface: true} {
		_, log := startWith(t, club(), server.Config{Admin: address, AdminToken: "an admin token of some length"})
		if got := log.has("the admin address has no TLS"); got != want {
			t.Errorf("at %s, whether it warned is %v", address, got)
		}
	}
}
