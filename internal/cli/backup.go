package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/store/sqlite"
)

// DataFlag gives a command --data.
func DataFlag(cmd *cobra.Command, p *string) {
	cmd.Flags().StringVar(p, "data", "throng-data", "the `folder` in which the world is kept")
}

func backup(name string) *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Copy a world's store, running or not, to a new file", Args: cobra.ExactArgs(1),
		Example: "  " + name + " backup monday.db --data throng-data",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := sqlite.Backup(data, args[0]); errors.Is(err, os.ErrExist) || errors.Is(err, os.ErrNotExist) {
				return BadInput{err}
			} else if err != nil {
				return err
			}
			info, err := os.Stat(args[0])
			if err != nil {
				return err
			}
			return Print(cmd, struct {
				File  string `json:"file"`
				Bytes int64  `json:"bytes"`
			}{args[0], info.Size()})
		},
	}
	DataFlag(cmd, &data)
	return cmd
}
