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

func backupCommand(name string) *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Copy a world's store, running or not, to a new file", Args: cobra.ExactArgs(1),
		Example: "  " + name + " backup monday.db --data throng-data",
		RunE: func(cmd *cobra.Command, args []string) error {
			err := sqlite.Backup(data, args[0])
			if errors.Is(err, os.ErrExist) || errors.Is(err, os.ErrNotExist) {
				return BadInput{Err: err}
			}
			if err != nil {
				return err
			}
			info, err := os.Stat(args[0])
			if err != nil {
				return err
			}
			return Print(cmd, struct {
				File  string `json:"file"`
				Bytes int64  `json:"bytes"`
			}{File: args[0], Bytes: info.Size()})
		},
	}
	DataFlag(cmd, &data)
	return cmd
}
