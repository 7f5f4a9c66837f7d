package cli

import (
	"context"
	"errors"
	"net"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/worker"
)

const defaultAdmin = "127.0.0.1:7778"

func serve(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the whole world in this process", Args: cobra.NoArgs,
		Example: "  " + name + " serve --workers 4 --data throng-data",
	}
	Serving(cmd, game, false, func(ctx context.Context, h *host.Host) error {
		err := PrintAddresses(cmd, h)
		<-ctx.Done()
		return err
	})
	return cmd
}

// Serving makes a command run a world, with the flags for that, for as long as while runs. while's context
// ends on Ctrl-C, or if the world fails.
func Serving(cmd *cobra.Command, game func() *throng.Game, keepsNothing bool, while func(context.Context, *host.Host) error) {
	var config host.Config
	AddressVar(cmd, &config.Listen, "listen", "127.0.0.1:7777", "the address for clients: TCP for the page, /join and WebSocket, and the same port in UDP")
	AddressVar(cmd, &config.Admin, "admin", defaultAdmin, "the address for the inspector, /healthz, /readyz, /api and pprof")
	AddressVar(cmd, &config.WebTransport, "webtransport", "", "the UDP address for browsers' WebTransport; by default any free port")
	CountVar(cmd, &config.Workers, "workers", 1, 1, 256, "how many workers run the entities, each on one core")
	dataFlag(cmd, &config.Data)
	ephemeral := cmd.Flags().Bool("ephemeral", keepsNothing, "keep nothing on disk")
	sources := SettingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Naming a folder overrides a default of keeping nothing.
		switch named := cmd.Flags().Changed("data"); {
		case config.Data == "":
			return Badf("--data must name a folder; --ephemeral keeps nothing")
		case *ephemeral && (!named || cmd.Flags().Changed("ephemeral")):
			config.Data = ""
		}
		g := game()
		own, signals := g.Settings().Clone(), hangUps()
		defer signal.Stop(signals)
		if err := sources.Apply(g); err != nil {
			return err
		}
		config.Logger = Logger(cmd)
		h, err := host.Start(cmd.Context(), worker.DefinitionOf(g), config)
		if err != nil {
			if cmd.Context().Err() != nil {
				return nil
			}
			return err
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
		Listen    string `json:"listen"`
		Admin     string `json:"admin"`
		Play      string `json:"play,omitempty"`
		Inspector string `json:"inspector"`
	}{Listen: h.Address(), Admin: h.AdminAddress(), Inspector: "http://" + Dialable(h.AdminAddress())}
	if h.HasPage() {
		addresses.Play = "http://" + Dialable(h.Address())
	}
	return Print(cmd, addresses)
}

// Dialable turns an address that means "every interface" into one that reaches this machine.
func Dialable(address string) string {
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}
