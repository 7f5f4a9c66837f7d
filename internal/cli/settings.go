package cli

import (
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Sources is where a command's settings come from, besides the game's code.
type Sources struct {
	cmd         *cobra.Command
	files, sets []string
}

// SettingsFlags gives a command --config and --set.
func SettingsFlags(cmd *cobra.Command) *Sources {
	s := &Sources{cmd: cmd}
	cmd.Flags().StringArrayVar(&s.files, "config", nil, "a `FILE` of settings: TOML, or key=value lines")
	cmd.Flags().StringArrayVar(&s.sets, "set", nil, "one setting, as `key=value`; it beats the file and THRONG_ variables")
	return s
}

// read returns the changes, weakest first.
func (s *Sources) read() (changes []settings.Change, _ error) {
	for _, name := range s.files {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, BadInput{Err: err}
		}
		more, err := tuning.Parse(name, data)
		if err != nil {
			return nil, BadInput{Err: err}
		}
		changes = append(changes, more...)
	}
	variables := slices.DeleteFunc(os.Environ(), isSecret)
	changes = append(changes, tuning.FromEnvironment(variables)...)
	for _, pair := range s.sets {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, Badf("--set %q has no value; write key=value", pair)
		}
		changes = append(changes, settings.Change{Key: key, Value: strings.Trim(value, ` "'`), Source: "--set"})
	}
	return changes, nil
}

// Apply makes the changes to a game's settings, and checks the game. also are further classes that the settings may name.
func (s *Sources) Apply(game *throng.Game, also ...relevance.Class) error {
	changes, err := s.read()
	if err != nil {
		return err
	}
	warnings, err := tuning.Apply(game.Settings(), changes...)
	Warn(s.cmd, warnings)
	if err == nil {
		err = game.Check()
	}
	if err != nil {
		return BadInput{Err: err}
	}
	Warn(s.cmd, worker.DefinitionOf(game).Warnings(game.Settings(), also...))
	return nil
}

// Warn prints warnings on stderr.
func Warn(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrf("%s: warning: %s\n", cmd.Root().Name(), warning)
	}
}

// catchHangUps is called before a world starts, since a SIGHUP that nobody takes ends the process.
func catchHangUps() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// reload reads the sources again on each signal, and applies them to the game's own settings.
func (s *Sources) reload(ctx context.Context, signals chan os.Signal, own *settings.Settings, h *host.Host) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		var warnings []string
		changes, err := s.read()
		if err == nil {
			warnings, err = h.Change(own, changes...)
		}
		Warn(s.cmd, warnings)
		if err != nil {
			Logger(s.cmd).Error("the new settings are refused, and the old ones stand", "error", err)
		}
	}
}

func configCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "config", Short: "Print the settings in force", Args: cobra.NoArgs,
		Example: "  " + name + " config --config throng.toml --set observer.full_rate_cap=12",
	}
	sources := SettingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g := game()
		if err := sources.Apply(g); err != nil {
			return err
		}
		if JSON(cmd) {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(g.Settings().Map())
		}
		type row struct {
			Key   string `json:"key"`
			Value string `json:"value"`
			Unit  string `json:"unit"`
		}
		var table struct{ Rows []row }
		for _, k := range g.Settings().Keys() {
			table.Rows = append(table.Rows, row{Key: k.Name, Value: k.Text, Unit: k.Unit})
		}
		return Print(cmd, table)
	}
	return cmd
}
