package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/host/front"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/worker"
)

const defaultAdmin = "127.0.0.1:7778"

func serveCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the whole world in this process", Args: cobra.NoArgs,
		Example: "  " + name + " serve --workers 4 --data throng-data",
	}
	Serving(cmd, game, false, announce(cmd))
	return cmd
}

// announce prints a world's addresses, and then lets the world run.
func announce(cmd *cobra.Command) func(context.Context, *host.Host) error {
	return func(ctx context.Context, h *host.Host) error {
		err := PrintAddresses(cmd, h)
		<-ctx.Done()
		return err
	}
}

// ListenFlags gives a command the addresses that a world is reached at.
func ListenFlags(cmd *cobra.Command, listen, admin *string) {
	AddressVar(cmd, listen, "listen", "127.0.0.1:7777", "the address for clients: TCP for the page, /join and WebSocket, and the same port in UDP")
	adminFlag(cmd, admin, defaultAdmin)
}

func adminFlag(cmd *cobra.Command, p *string, value string) {
	AddressVar(cmd, p, "admin", value, "the address for the inspector, /metrics, /healthz, /readyz, /api and pprof")
}

func gatewayFlags(cmd *cobra.Command, config *host.Config) {
	ListenFlags(cmd, &config.Listen, &config.Admin)
	AddressVar(cmd, &config.WebTransport, "webtransport", "", "the UDP address for browsers' WebTransport; by default any free port")
	cmd.Flags().Func("public", "the `URL` at which clients reach --listen, behind NAT or a proxy", func(text string) error {
		_, err := front.ParsePublic(text)
		config.Public = text
		return err
	})
}

// Serving makes a command run a world, with the flags for that, for as long as while runs. while's context
// ends on Ctrl-C, or if the world fails.
func Serving(cmd *cobra.Command, game func() *throng.Game, keepsNothing bool, while func(context.Context, *host.Host) error) {
	var config host.Config
	gatewayFlags(cmd, &config)
	CountVar(cmd, &config.Workers, "workers", 1, 1, 256, "how many workers run the entities, each on one core")
	DataFlag(cmd, &config.Data)
	ephemeral := cmd.Flags().Bool("ephemeral", keepsNothing, "keep nothing on disk")
	runHost(cmd, game, &config, while, func() error {
		if config.Data == "" {
			return Badf("--data must name a folder; --ephemeral keeps nothing")
		}
		// Naming a folder overrides a default of keeping nothing.
		overridden := cmd.Flags().Changed("data") && !cmd.Flags().Changed("ephemeral")
		if *ephemeral && !overridden {
			config.Data = ""
		}
		return nil
	})
}

// runHost makes a command run a host, once prepare has finished its config.
func runHost(cmd *cobra.Command, game func() *throng.Game, config *host.Config, while func(context.Context, *host.Host) error, prepare func() error) {
	sources := SettingsFlags(cmd)
	readAccess := accessFlags(cmd, config)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(prepare(), readAccess()); err != nil {
			return BadInput{Err: err}
		}
		g := game()
		own := g.Settings().Clone()
		signals := catchHangUps()
		defer signal.Stop(signals)
		if err := sources.Apply(g); err != nil {
			return err
		}
		config.Logger = Logger(cmd)
		h, err := host.Start(cmd.Context(), worker.DefinitionOf(g), *config)
		if err != nil {
			if cmd.Context().Err() != nil {
				return nil
			}
			if _, bad := errors.AsType[httpd.AccessError](err); bad {
				return BadInput{Err: err}
			}
			return blameStore(err)
		}
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		go func() {
			<-h.Done()
			cancel()
		}()
		go sources.reload(ctx, signals, &own, h)
		err = while(ctx, h)
		return errors.Join(err, h.Close())
	}
}

// PrintAddresses prints where a world can be reached.
func PrintAddresses(cmd *cobra.Command, h *host.Host) error {
	addresses := struct {
		Listen    string `json:"listen,omitempty"`
		Admin     string `json:"admin"`
		Play      string `json:"play,omitempty"`
		Inspector string `json:"inspector"`
	}{Listen: h.Address(), Admin: h.AdminAddress(), Inspector: "http://" + Dialable(h.AdminAddress())}
	if h.HasPage() {
		addresses.Play = h.Scheme() + "://" + Dialable(h.Address())
	}
	return Print(cmd, addresses)
}

// Dialable turns an address that means "every interface" into one that reaches this machine.
func Dialable(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}
