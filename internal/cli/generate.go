package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/bindings"
	"github.com/throng/throng/internal/worker"
)

func generate(name string, game func() *throng.Game) *cobra.Command {
	example := "  " + name + " generate ts > game.ts"
	group := Group("generate", "Print the game's types for a client", example)
	group.AddCommand(&cobra.Command{
		Use: "ts", Short: "Print the game's kinds, inputs, commands and events in TypeScript", Args: cobra.NoArgs, Example: example,
		RunE: func(cmd *cobra.Command, _ []string) error {
			g := game()
			if err := g.Check(); err != nil {
				return BadInput{err}
			}
			source := bindings.TypeScript(&worker.DefinitionOf(g).Schema)
			if JSON(cmd) {
				return Print(cmd, struct {
					Source string `json:"source"`
				}{source})
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), source)
			return err
		},
	})
	return group
}
