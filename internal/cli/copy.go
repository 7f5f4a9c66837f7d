package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/sqlite"
)

func copyCommand(name string) *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use: "copy", Short: "Copy a stopped world from its folder into an empty PostgreSQL database", Args: cobra.NoArgs,
		Example: "  " + name + " copy --data throng-data --store postgres://throng@127.0.0.1/throng",
	}
	DataFlag(cmd, &data)
	url := StoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := os.Stat(filepath.Join(data, sqlite.File)); err != nil {
			return Badf("there is no world in %s: %w", data, err)
		}
		from, err := sqlite.Open(data)
		if err != nil {
			return fmt.Errorf("cannot open the world in %s: %w", data, err)
		}
		defer func() { _ = from.Close() }()
		to, err := persist.OpenDatabase(cmd.Context(), url())
		if err != nil {
			return blameStore(fmt.Errorf("cannot open the store: %w", err))
		}
		defer func() { _ = to.Close() }()
		rows, err := store.Copy(to, from.Rows)
		if err != nil {
			return blameStore(fmt.Errorf("nothing was copied to the store: %w", err))
		}
		return Print(cmd, struct {
			Rows int `json:"rows"`
		}{rows})
	}
	return cmd
}

// blameStore marks the errors that come of naming the wrong store.
func blameStore(err error) error {
	for _, wrongStore := range []error{persist.ErrStoreURL, postgres.ErrURL, store.ErrNotEmpty, store.ErrEmpty} {
		if errors.Is(err, wrongStore) {
			return BadInput{Err: err}
		}
	}
	return err
}
