package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/worker"
)

// tokenFlags adds the flags that a token's signer and its checker must agree on, and returns what reads the key.
func tokenFlags(cmd *cobra.Command, config *token.Config) func() error {
	key := SecretFlag(cmd, "token-key-file", tokenKeyVariable, "the key that signs join tokens")
	cmd.Flags().StringVar(&config.Issuer, "token-issuer", token.DefaultIssuer, "the iss of the tokens that the key signs")
	cmd.Flags().StringVar(&config.Audience, "token-audience", "", "the aud of join tokens; by default the game's name")
	return func() (err error) {
		config.Key, err = key()
		return err
	}
}

func tokenCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{
		Use: "token ACCOUNT", Short: "Sign a token with which an account can join", Args: cobra.ExactArgs(1),
		Example: "  " + name + " token ada --token-key-file key --name Ada --claim level=12 --for 1h",
	}
	var config token.Config
	readKey := tokenFlags(cmd, &config)
	flags := cmd.Flags()
	player := flags.String("name", "", "the player's name, in place of what the client says")
	life := flags.Duration("for", 10*time.Minute, "for how long it is good")
	reusable := flags.Bool("reusable", false, "let it begin any number of sessions, and not just one")
	pairs := flags.StringArray("claim", nil, "a further claim, as `NAME=VALUE`; a value that is JSON is read so")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		claims, err := readClaims(*pairs)
		if name, is := claims["name"].(string); is {
			*player = cmp.Or(*player, name)
		}
		account := args[0]
		request := protocol.JoinRequest{Name: *player, Account: account}
		err = cmp.Or(err, readKey(), request.Check())
		switch {
		case err != nil:
			return BadInput{Err: err}
		case config.Key == "":
			return Badf("give the key with --token-key-file or %s; `openssl rand -hex 32` makes one", tokenKeyVariable)
		case *life < time.Second || account == "":
			return Badf("a token needs an account, and --for of 1s or more")
		}
		if *player != "" {
			claims["name"] = *player
		}
		expires := time.Now().Add(*life).UTC().Round(time.Second)
		config.Audience = cmp.Or(config.Audience, worker.DefinitionOf(game()).Schema.Game)
		text, err := token.Sign(config, account, expires, *reusable, claims)
		switch {
		case err != nil:
			return BadInput{Err: err}
		case JSON(cmd):
			return Print(cmd, map[string]any{"token": text, "expires": expires})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}

func readClaims(pairs []string) (map[string]any, error) {
	claims := map[string]any{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("--claim is %q; it must be NAME=VALUE", pair)
		}
		claims[name] = value
		if json.Valid([]byte(value)) {
			claims[name] = json.RawMessage(value)
		}
	}
	return claims, nil
}
