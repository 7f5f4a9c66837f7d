// Throng runs the example town, with bots to play it and benchmarks to measure the engine.
package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/cli"
)

func main() { cli.Main(root()) }

func root() *cobra.Command {
	var walkers int
	game := func() *throng.Game { return town.New(walkers) }
	root := cli.Root("throng", "Throng's example town, its bots and the benchmarks", game)
	root.Example = "  throng demo"
	root.AddCommand(newCommand(), demoCommand(game), clusterCommand(), botsCommand(), simulateCommand(), benchCommand(), bareCommand())
	for _, cmd := range root.Commands() {
		servesWorld := cmd.Flags().Lookup("data") != nil && cmd.Flags().Lookup("listen") != nil
		if servesWorld || cmd.Name() == "worker" {
			cli.CountVar(cmd, &walkers, "walkers", 5000, 0, 3_000_000, "how many walkers the town has")
		}
	}
	return root
}

// processLog returns where the logs of a benchmark's own processes go, which is nowhere without --verbose.
func processLog(cmd *cobra.Command) io.Writer {
	if verbose, _ := cmd.Flags().GetBool("verbose"); verbose {
		return cmd.ErrOrStderr()
	}
	return io.Discard
}

// interruptible runs work that cannot be stopped, and abandons it on Ctrl-C.
func interruptible[R any](cmd *cobra.Command, work func() (R, error)) (none R, _ error) {
	var result R
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case <-cmd.Context().Done():
		return none, errors.New("interrupted")
	case err := <-done:
		return result, err
	}
}
