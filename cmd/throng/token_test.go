package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
)

func TestASignedTokenJoinsAndSecretsStayUnsaid(t *testing.T) {
	const key, adminToken = "k3y-0123456789abcdef0123456789abcdef", "adm1n-0123456789abcdef"
	file := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(file, []byte("\xef\xbb\xbf"+key+"\r\n"), 0o600))
	for name, value := range map[string]string{"RUN_AS_THRONG": "1", "THRONG_TOKEN_KEY": key, "THRONG_ADMIN_TOKEN": adminToken, "THRONG_TOKEN_KEYS": key} {
		t.Setenv(name, value)
	}
	var said buffer
	s, err := cluster.Serve(t.Context(), os.Args[0], "serve", []string{"--ephemeral", "--walkers=0", "--verbose"}, &said)
	must(t, err)
	defer s.Kill()
	_, token, _ := run(t, "token", "ada", "--token-key-file", file, "--name", "Ada", "--claim", "level=3")
	token = strings.TrimSpace(token)
	c, err := client.Dial(t.Context(), s.Listen, client.Options{Token: token})
	must(t, err)
	for _, args := range [][]string{{"config"}, {"config", "--json"}, {"explain", "--client", "Ada", "--admin", s.Admin}} {
		code, stdout, stderr := run(t, args...)
		_, _ = said.Write([]byte(stdout + stderr))
		if code != 0 {
			t.Errorf("%v: %s", args, stderr)
		}
	}
	must(t, c.Close())
	if _, err := client.Dial(t.Context(), s.Listen, client.Options{Token: token}); err == nil {
		t.Error("the token is taken twice")
	}
	must(t, s.Stop())
	for _, secret := range []string{key, adminToken, token} {
		if strings.Contains(said.String(), secret) || !strings.Contains(said.String(), "account=ada") {
			t.Error(said.String())
		}
	}
}

func TestEachCommandTakesTokensInTheClearOnlyWhenAllowed(t *testing.T) {
	t.Setenv("RUN_AS_THRONG", "1")
	// A key that is too short is found just after the lack of TLS, so that either way no server listens.
	t.Setenv("THRONG_TOKEN_KEY", "short")
	t.Setenv("THRONG_SECRET", strings.Repeat("0123456789abcdef", 4))
	for _, command := range [][]string{
		{"serve", "--ephemeral"},
		{"demo"},
		{"gateway", "--etcd", "http://" + freePort, "--store", "sqlite:" + filepath.Join(t.TempDir(), "world.db")},
		{"cluster", "--workers", "1", "--walkers", "0", "--data", t.TempDir()},
	} {
		for allowed, want := range map[string]string{"false": "in the clear, so give", "true": "needs 32"} {
			args := slices.Concat(command, []string{"--listen", "0.0.0.0:0", "--admin", freePort, "--allow-cleartext-tokens=" + allowed})
			if code, _, stderr := run(t, args...); code != 2 || !strings.Contains(stderr, want) {
				t.Errorf("%v: got %d and %q, want 2 and %q", args, code, stderr, want)
			}
		}
	}
}
