package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/lab/load"
	"github.com/throng/throng/internal/netcode"
)

// realBenchmark returns a command that measures a server in another process, for some seconds at a time.
func realBenchmark[R any](use, short string, options load.Options, run func(context.Context, load.Options) (R, error)) *cobra.Command {
	seconds := int(options.Span.Seconds())
	cmd := &cobra.Command{
		Use:     use,
		Short:   short,
		Args:    cobra.NoArgs,
		Example: "  throng bench " + use + " --clients 100",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Binary, err = os.Executable(); err != nil {
				return err
			}
			options.Span = time.Duration(seconds) * time.Second
			options.Log = processLog(cmd)
			result, err := run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return cli.Print(cmd, result)
		},
	}
	cli.CountVar(cmd, &options.Clients, "clients", options.Clients, 10, 20_000, "how many clients there are at once")
	cli.CountVar(cmd, &seconds, "seconds", seconds, 1, 1_000_000, "for how long each run is measured")
	if options.Repeats > 0 {
		cli.CountVar(cmd, &options.Repeats, "repeats", options.Repeats, 1, 100, "the most runs to take the median of, within 30 s")
	}
	return cmd
}

func realBenchmarks() []*cobra.Command {
	return []*cobra.Command{
		realBenchmark("load", "What real clients on UDP cost a server, beside a bare UDP server",
			load.Options{Clients: 300, Span: 3 * time.Second, Repeats: 3}, load.Run),
		realBenchmark("abuse", "What frozen, flooding and garbled clients cost the others",
			load.Options{Clients: 200, Span: 2 * time.Second, Repeats: 4}, load.Abuse),
		realBenchmark("soak", "What a server is left with after clients have come and gone for long",
			load.Options{Clients: 22, Span: 20 * time.Minute}, load.Soak),
	}
}

func bareCommand() *cobra.Command {
	var listen, admin string
	var size int
	cmd := &cobra.Command{
		Use:     load.BareCommand,
		Short:   "The baseline of bench load",
		Hidden:  true,
		Args:    cobra.NoArgs,
		Example: "  throng " + load.BareCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return load.ServeBare(cmd.Context(), listen, size, cmd.OutOrStdout())
		},
	}
	cli.ListenFlags(cmd, &listen, &admin)
	cli.CountVar(cmd, &size, "size", 100, 1, netcode.MaxPayload, "the bytes that each peer is sent on a tick")
	return cmd
}
