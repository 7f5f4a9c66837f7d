package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/load"
	"github.com/throng/throng/internal/netcode"
)

func benchLoad() *cobra.Command {
	var options load.Options
	var seconds int
	cmd := &cobra.Command{
		Use: "load", Short: "What real clients on UDP cost a server, beside a bare UDP server", Args: cobra.NoArgs,
		Example: "  throng bench load --clients 600",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Binary, err = os.Executable(); err != nil {
				return err
			}
			options.Span, options.Log = time.Duration(seconds)*time.Second, cmd.ErrOrStderr()
			result, err := load.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return cli.Print(cmd, result)
		},
	}
	cli.CountVar(cmd, &options.Clients, "clients", 300, 2, 20_000, "how many clients play")
	cli.CountVar(cmd, &seconds, "seconds", 3, 1, 3600, "for how long each server is measured in a run")
	cli.CountVar(cmd, &options.Repeats, "repeats", 3, 1, 100, "the most runs to take the median of, within 30 s")
	return cmd
}

func bareCommand() *cobra.Command {
	var listen, admin string
	var size int
	cmd := &cobra.Command{
		Use: load.BareCommand, Short: "The baseline of bench load", Hidden: true, Args: cobra.NoArgs, Example: "  throng " + load.BareCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return load.ServeBare(cmd.Context(), listen, size, cmd.OutOrStdout())
		},
	}
	cli.ListenFlags(cmd, &listen, &admin)
	cli.CountVar(cmd, &size, "size", 100, 1, netcode.MaxPayload, "the bytes that each peer is sent on a tick")
	return cmd
}
