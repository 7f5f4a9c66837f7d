// Package cli is the command line that every game's binary has, and the conventions that all its commands
// share: results on stdout as a table or as JSON, logs on stderr, and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
)

// BadInput marks an error as the user's, which exits with 2.
type BadInput struct{ Err error }

func (e BadInput) Error() string { return e.Err.Error() }

func (e BadInput) Unwrap() error { return e.Err }

// Badf returns a BadInput.
func Badf(format string, args ...any) error { return BadInput{Err: fmt.Errorf(format, args...)} }

// Root returns the commands of a binary. game is called once flags are parsed.
func Root(name, short string, game func() *throng.Game) *cobra.Command {
	root := Group(name, short, "  "+name+" serve")
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().Bool("json", false, "print the result as one JSON object")
	root.PersistentFlags().Bool("verbose", false, "log each client's coming and going")
	root.PersistentFlags().Bool("log-json", false, "write the log as JSON lines")
	addVersion(root)
	root.AddCommand(serveCommand(name, game), workerCommand(name, game), gatewayCommand(name, game))
	root.AddCommand(configCommand(name, game), explainCommand(name, game), generateCommand(name, game), tokenCommand(name, game))
	root.AddCommand(backupCommand(name), copyCommand(name), checkCommand(name, game), migrateCommand(name, game))
	return root
}

// Group returns a command that only holds others.
func Group(name, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Example: example,
		Args: func(cmd *cobra.Command, args []string) error {
			var names []string
			for _, sub := range cmd.Commands() {
				if sub.IsAvailableCommand() {
					names = append(names, sub.Name())
				}
			}
			if len(args) == 0 {
				return fmt.Errorf("name a command: %s (--help says more)", strings.Join(names, ", "))
			}
			return fmt.Errorf("there is no command %q; use %s", args[0], strings.Join(names, ", "))
		},
		Run: func(*cobra.Command, []string) {}, // without one, cobra would not check the arguments
	}
}

// Main runs the command line of this process, and exits. The first Ctrl-C stops it cleanly, and a second at once.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, root, os.Args[1:], os.Stdout, os.Stderr))
}

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever fails before a command runs is a matter of usage.
	running := false
	root.PersistentPreRun = func(*cobra.Command, []string) { running = true }
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		_, _ = fmt.Fprintf(stderr, "%s: %s\n", root.Name(), line)
	}
	_, bad := errors.AsType[BadInput](err)
	if bad || !running {
		return 2
	}
	return 1
}

// Logger returns the log of a command.
func Logger(cmd *cobra.Command) *slog.Logger {
	level := slog.LevelInfo
	if verbose, _ := cmd.Flags().GetBool("verbose"); verbose {
		level = slog.LevelDebug
	}
	if asJSON, _ := cmd.Flags().GetBool("log-json"); asJSON {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
