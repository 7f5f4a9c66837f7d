package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/bindings"
	"github.com/throng/throng/internal/worker"
)

func generateCommand(name string, game func() *throng.Game) *cobra.Command {
	example := "  " + name + " generate ts --out game.ts"
	var out string
	group := Group("generate", "Print the game's types for a client", example)
	ts := &cobra.Command{
		Use: "ts", Short: "Print the game's kinds, inputs, commands and events in TypeScript", Args: cobra.NoArgs, Example: example,
		RunE: func(cmd *cobra.Command, _ []string) error {
			g := game()
			if err := g.Check(); err != nil {
				return BadInput{Err: err}
			}
			source := bindings.TypeScript(&worker.DefinitionOf(g).Schema)
			if out != "" {
				if err := os.WriteFile(out, []byte(source), 0o666); err != nil {
					return err
				}
			}
			if JSON(cmd) {
				return Print(cmd, struct {
					Source string `json:"source"`
				}{source})
			}
			if out != "" {
				return nil
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), source)
			return err
		},
	}
	ts.Flags().StringVar(&out, "out", "", "a `FILE` to write, in place of printing")
	group.AddCommand(ts)
	return group
}
