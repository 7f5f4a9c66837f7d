package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/worker"
)

// storedWorld is the world that a command's --data or --store names.
type storedWorld struct {
	cmd  *cobra.Command
	data string
	url  func() string
}

func storedWorldFlags(cmd *cobra.Command) *storedWorld {
	w := &storedWorld{cmd: cmd, url: StoreFlag(cmd)}
	DataFlag(cmd, &w.data)
	return w
}

// inFolder reports whether the world is in --data. That flag counts before the environment's store.
func (w *storedWorld) inFolder() bool { return w.url() == "" || w.cmd.Flags().Changed("data") }

// use opens the world, which may be running, for some work. It fails if there is no world, and does not make one.
func (w *storedWorld) use(game *worker.Definition, work func(*store.Store) error) error {
	if w.cmd.Flags().Changed("data") && w.cmd.Flags().Changed("store") {
		return Badf("give either --data or --store")
	}
	if err := game.Check(); err != nil {
		return err
	}
	db, err := w.openDatabase()
	if err != nil {
		return blameStore(err)
	}
	defer func() { _ = db.Close() }()
	s, _, err := store.OpenExisting(db, game.Schema.Game)
	if err != nil {
		return blameStore(fmt.Errorf("cannot open the store: %w", err))
	}
	return work(s)
}

func (w *storedWorld) openDatabase() (store.Database, error) {
	if !w.inFolder() {
		return persist.OpenDatabase(w.cmd.Context(), w.url())
	}
	file := filepath.Join(w.data, sqlite.File)
	if _, err := os.Stat(file); err != nil {
		return nil, Badf("there is no world in %s: %w", w.data, err)
	}
	return sqlite.Share(file)
}

func checkCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Say what this build would do with a stored world, and change nothing", Args: cobra.NoArgs,
		Example: "  " + name + " check --data throng-data",
	}
	world := storedWorldFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d := worker.DefinitionOf(game())
		return world.use(d, func(s *store.Store) error {
			report, err := survey.Check(cmd.Context(), s, d.Forms)
			if err != nil {
				return err
			}
			return errors.Join(Print(cmd, report), unreadableIn(report))
		})
	}
	return cmd
}

func unreadableIn(r survey.Report) error {
	if r.Unreadable > 0 {
		return fmt.Errorf("this build cannot read %d of the %d records", r.Unreadable, r.Records)
	}
	return nil
}

func migrateCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "migrate", Short: "Rewrite every stored record in this build's form", Args: cobra.NoArgs,
		Example: "  " + name + " migrate --data throng-data",
	}
	world := storedWorldFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d := worker.DefinitionOf(game())
		return world.use(d, func(s *store.Store) error {
			m := survey.Migration{
				Forms: d.Forms, GuessChoices: d.GuessChoices,
				Listen: 2*d.Settings.CheckpointInterval + time.Second/2, Progress: logProgress(cmd),
			}
			if world.inFolder() && !sqlite.InUse(world.data) {
				m.Listen = 0
			}
			result, err := m.Run(cmd.Context(), s)
			if err != nil {
				return fmt.Errorf("stopped after rewriting %d records, and can be run again: %w", result.Rewritten, err)
			}
			return errors.Join(Print(cmd, result), unreadableIn(result.Report))
		})
	}
	return cmd
}

// logProgress logs at once, and then every second.
func logProgress(cmd *cobra.Command) func(records, rewritten int) {
	log := Logger(cmd)
	var last time.Time
	return func(records, rewritten int) {
		if time.Since(last) >= time.Second {
			last = time.Now()
			log.Info("migrating", "records", records, "rewritten", rewritten)
		}
	}
}
