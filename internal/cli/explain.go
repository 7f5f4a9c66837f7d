package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/scene"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/relevance"
)

type explained[E any] struct {
	Entities []E `json:"entities"`
}

func explainCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain [SCENE.json]", Short: "Say what one viewer holds, how often and why: in a scene, or on a running server", Args: cobra.MaximumNArgs(1),
		Example: "  " + name + " explain scene.json --set observer.visibility_budget=20\n  " + name + " explain --client Ada --entity 1099511627784",
	}
	sources := SettingsFlags(cmd)
	var admin string
	AddressVar(cmd, &admin, "admin", defaultAdmin, "the running server's address for operators")
	adminToken := AdminTokenFlag(cmd)
	client := cmd.Flags().String("client", "", "the id or the name of a running server's client")
	entity := cmd.Flags().Uint64("entity", 0, "the one entity to explain for that client")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		live := cmd.Flags().Changed("client")
		hasScene := len(args) == 1
		switch {
		case live == hasScene:
			return Badf("give either a scene's file or --client")
		case hasScene && (*entity != 0 || cmd.Flags().Changed("admin")):
			return Badf("--entity and --admin go with --client, not with a scene")
		case hasScene:
			return explainScene(cmd, sources, game(), args[0])
		case len(sources.files)+len(sources.sets) > 0:
			return Badf("--config and --set go with a scene; a running server has its own settings")
		}
		query := url.Values{"client": {*client}}
		if *entity != 0 {
			query.Set("entity", fmt.Sprint(*entity))
		}
		token, err := adminToken()
		if err != nil {
			return BadInput{Err: err}
		}
		return explainLive(cmd, token, "http://"+admin+"/api/explain?"+query.Encode())
	}
	return cmd
}

func explainScene(cmd *cobra.Command, sources *Sources, game *throng.Game, file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return BadInput{Err: err}
	}
	s, warnings, err := scene.Parse(file, data)
	Warn(cmd, warnings)
	if err != nil {
		return BadInput{Err: err}
	}
	own := worker.DefinitionOf(game).Schema.Classes
	classes, _ := s.Classes(own)
	if err := sources.Apply(game, classes...); err != nil {
		return err
	}
	return Print(cmd, explained[relevance.Explanation]{s.Explain(game.Settings(), own)})
}

func explainLive(cmd *cobra.Command, token, address string) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return BadInput{Err: err}
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the server: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		explained[gateway.Explanation]
		Error string `json:"error"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return Badf("that is not a Throng server's admin address: it answers %s", response.Status)
	}
	if answer.Error != "" {
		return Badf("%s", answer.Error)
	}
	return Print(cmd, answer.explained)
}
