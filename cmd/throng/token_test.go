package main

import (
	"os"
	"path/filepath"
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
		if _, _ = said.Write([]byte(stdout + stderr)); code != 0 {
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
