package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/lab/bots"
)

func botsCommand() *cobra.Command {
	var options bots.Options
	cmd := &cobra.Command{
		Use:     "bots",
		Short:   "Join a server with real clients that play, and report what they saw",
		Args:    cobra.NoArgs,
		Example: "  throng bots --connect 127.0.0.1:7777 --count 100 --for 10s",
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case options.Transport != client.UDP && options.Transport != client.WebSocket:
				return cli.Badf("--transport is %q; use %s or %s", options.Transport, client.UDP, client.WebSocket)
			case options.For < 0:
				return cli.Badf("--for is %v; it cannot be negative", options.For)
			}
			result, err := bots.Run(cmd.Context(), options)
			// Bots that were dropped are a finding, and in the result. Only a run with none is a failure.
			if err != nil && result.Connected > 0 {
				cli.Logger(cmd).Warn("not every bot played to the end", "first_error", err)
				err = nil
			}
			return errors.Join(cli.Print(cmd, result), err)
		},
	}
	cli.AddressVar(cmd, &options.Address, "connect", "127.0.0.1:7777", "the server's address")
	cli.CountVar(cmd, &options.Count, "count", 20, 1, 100_000, "how many bots play")
	cmd.Flags().DurationVar(&options.For, "for", 10*time.Second, "how long they play; 0 is until Ctrl-C")
	cmd.Flags().StringVar(&options.Transport, "transport", client.UDP, "udp or websocket")
	return cmd
}
