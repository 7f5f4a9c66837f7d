package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/lab/bots"
)

func demoCommand(game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Run the town with bots playing in it over UDP, and show what that costs",
		Args:    cobra.NoArgs,
		Example: "  throng demo --walkers 100000 --bots 50",
	}
	options := bots.Options{Transport: client.UDP}
	cli.CountVar(cmd, &options.Count, "bots", 20, 0, 4096, "how many bots play")
	cli.Serving(cmd, game, true, func(ctx context.Context, h *host.Host) error {
		if err := cli.PrintAddresses(cmd, h); err != nil {
			return err
		}
		options.Address = cli.Dialable(h.Address())
		done := make(chan error, 1)
		go func() {
			_, err := bots.Run(ctx, options)
			done <- err
		}()
		showStats(ctx, cmd.ErrOrStderr(), h)
		return <-done
	})
	// With several workers there are seams to see.
	workers := cmd.Flags().Lookup("workers")
	workers.DefValue = "2"
	_ = workers.Value.Set(workers.DefValue) // Two is within the flag's range.
	return cmd
}

// showStats prints a row a second until ctx ends. On a terminal, each row replaces the last.
func showStats(ctx context.Context, out io.Writer, h *host.Host) {
	const header = "%9s %10s %8s %8s %8s %8s %14s\n"
	const row = "%9.2f %10.2f %8d %8d %8d %8d %14.1f"
	end := "\n"
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		end = "\r"
		defer func() { _, _ = fmt.Fprintln(out) }()
	}
	_, _ = fmt.Fprintf(out, "\nThe town is running. Open http://%s to play; Ctrl-C stops it. Times are for one tick.\n\n", cli.Dialable(h.Address()))
	_, _ = fmt.Fprintf(out, header, "worker ms", "gateway ms", "awake", "asleep", "clients", "in view", "kbit/s/client")
	second := time.NewTicker(time.Second)
	defer second.Stop()
	before := h.Stats(ctx)
	then := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-second.C:
		}
		s := h.Stats(ctx)
		now := time.Now()
		perTick := 1000 / float64(max(1, s.Ticks-before.Ticks))
		clients := max(1, s.Clients)
		workerMillis := (s.WorkerTime - before.WorkerTime).Seconds() * perTick
		gatewayMillis := (s.GatewayTime - before.GatewayTime).Seconds() * perTick
		kbitSent := float64(s.BytesSent-before.BytesSent) * 8 / 1000
		kbitRate := kbitSent / now.Sub(then).Seconds() / float64(clients)
		_, _ = fmt.Fprintf(out, row+end, workerMillis, gatewayMillis, s.Entities-s.Asleep, s.Asleep, s.Clients, s.Held/clients, kbitRate)
		before = s
		then = now
	}
}
