// Package server runs a game on real sockets. Most games need only [Main].
package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/host/front"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// Main is the whole of a game's binary: it runs the command line, such as `serve`, and exits.
func Main(game *throng.Game) {
	short := "The server of " + worker.DefinitionOf(game).Schema.Game
	cli.Main(cli.Root(filepath.Base(os.Args[0]), short, func() *throng.Game { return game }))
}

// Config sets up a server that runs inside another program, such as a test.
type Config struct {
	// Listen is the address for clients, in TCP and UDP, and Admin the one for operators.
	// Each defaults to a free port on loopback.
	Listen, Admin string
	// WebTransport is the UDP address for browsers. It defaults to a free port on the host of Listen.
	WebTransport string
	// Workers is how many workers run the entities; 1 by default.
	Workers int
	// Data is the folder in which the world is kept. With none, nothing is kept.
	Data string
	// Public is the URL at which clients reach Listen, behind NAT or a proxy.
	Public string

	// TokenKey signs join tokens, and OIDCIssuer is the URL of a provider that does. docs/security.md has the rules for these.
	TokenKey, OIDCIssuer string
	// TokenIssuer is the iss of the key's tokens, "throng" by default. TokenAudience is the aud of all, by default the game's name.
	TokenIssuer, TokenAudience string
	// Guests lets anyone join with no token. A server on loopback that checks no tokens does so anyway.
	Guests bool
	// Origins are the origins of other sites whose pages may join. With any that is not on loopback, an account needs a token.
	Origins []string
	// TLSCert and TLSKey name files, which are read again when they change.
	TLSCert, TLSKey string
	// AllowCleartextTokens is for a network that you trust. Without it, a server that takes tokens off loopback
	// does not start unless it has TLSCert or an https Public.
	AllowCleartextTokens bool
	// AdminToken is needed unless Admin is on loopback.
	AdminToken string

	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Server is a running world.
type Server struct{ host *host.Host }

// Start starts a game, and returns once clients can join. ctx limits only that wait.
func Start(ctx context.Context, game *throng.Game, config Config) (*Server, error) {
	const anyPort = "127.0.0.1:0"
	h, err := host.Start(ctx, worker.DefinitionOf(game), host.Config{
		Listen:       cmp.Or(config.Listen, anyPort),
		WebTransport: config.WebTransport,
		Public:       config.Public,
		Admin:        cmp.Or(config.Admin, anyPort),
		AdminToken:   config.AdminToken,
		Workers:      max(1, config.Workers),
		Data:         config.Data,
		Logger:       config.Logger,
		Access: front.Access{
			Tokens:               token.Config{Key: config.TokenKey, Issuer: config.TokenIssuer, Provider: config.OIDCIssuer, Audience: config.TokenAudience},
			Guests:               config.Guests,
			Origins:              config.Origins,
			CertificateFile:      config.TLSCert,
			KeyFile:              config.TLSKey,
			AllowCleartextTokens: config.AllowCleartextTokens,
		},
	})
	if err != nil {
		return nil, err
	}
	return &Server{h}, nil
}

// Address returns the address that clients dial.
func (s *Server) Address() string { return s.host.Address() }

// AdminAddress returns the address for operators.
func (s *Server) AdminAddress() string { return s.host.AdminAddress() }

// Settings returns a copy of the settings in force.
func (s *Server) Settings() settings.Settings { return s.host.Settings() }

// Change changes relevance settings while the world runs: all of them, or with an error, none.
func (s *Server) Change(changes ...settings.Change) (warnings []string, err error) {
	return s.host.Change(nil, changes...)
}

// Close says goodbye to the clients, saves the world and stops it.
func (s *Server) Close() error { return s.host.Close() }
