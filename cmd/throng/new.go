package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/scaffold"
)

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new DIR",
		Short:   "Make a small game, with a page and a test, that is ready to run",
		Args:    cobra.ExactArgs(1),
		Example: "  throng new ../mygame",
	}
	named := cmd.Flags().String("source", "", "the `DIR` of Throng's source; by default the one that this was built from")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source, err := scaffold.FindSource(*named)
		if err != nil {
			return cli.BadInput{Err: err}
		}
		name, err := scaffold.Create(args[0], source)
		if err != nil {
			return cli.BadInput{Err: err}
		}
		err = cli.Print(cmd, struct {
			Game   string `json:"game"`
			Dir    string `json:"dir"`
			Source string `json:"source"`
		}{Game: name, Dir: args[0], Source: source})
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "\nIn that folder, `go run . serve` runs the game, and `go test` tests it.")
		return err
	}
	return cmd
}
