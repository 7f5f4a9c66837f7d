package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/host/front"
)

// AccessFlags names the flags that [GatewayAccess] adds.
var AccessFlags = []string{"token-key-file", "token-issuer", "token-audience", "oidc-issuer", "guests", "origins", "tls-cert", "tls-key", "allow-cleartext-tokens"}

// AdminTokenFlag adds --admin-token-file, and returns what reads the token.
func AdminTokenFlag(cmd *cobra.Command) func() (string, error) {
	return SecretFlag(cmd, "admin-token-file", adminTokenVariable, "the token that the admin address asks for")
}

// GatewayAccess adds the flags that say who may join, and returns what finishes reading them.
func GatewayAccess(cmd *cobra.Command, access *front.Access) func() error {
	flags := cmd.Flags()
	flags.StringVar(&access.Tokens.Provider, "oidc-issuer", "", "the `URL` of an OpenID Connect provider whose tokens let players join")
	flags.BoolVar(&access.Guests, "guests", false, "let anyone join with no token")
	flags.StringSliceVar(&access.Origins, "origins", nil, "the `ORIGINS` of other sites whose pages may join, or *")
	flags.StringVar(&access.CertificateFile, "tls-cert", "", "the `FILE` of a certificate for --listen, which is read again when it changes")
	flags.StringVar(&access.KeyFile, "tls-key", "", "the `FILE` of that certificate's key")
	flags.BoolVar(&access.AllowCleartextTokens, "allow-cleartext-tokens", false, "take join tokens off loopback with no TLS, on a network that you trust")
	return tokenFlags(cmd, &access.Tokens)
}

// accessFlags adds all the flags of access that a process has, and returns what finishes reading them.
func accessFlags(cmd *cobra.Command, config *host.Config) func() error {
	adminToken := AdminTokenFlag(cmd)
	finish := func() error { return nil }
	if config.Listen != "" {
		finish = GatewayAccess(cmd, &config.Access)
	}
	return func() (err error) {
		config.AdminToken, err = adminToken()
		return cmp.Or(err, finish())
	}
}
