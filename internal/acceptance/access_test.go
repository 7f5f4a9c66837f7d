package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/throngtest"
)

type Knock struct{}

func TestACommandIsForItsOwnerUnlessTheGameOpensItToHolders(t *testing.T) {
	game := playerGame()
	throng.OnRequest(game, func(_ *Thing, t *throng.Tick, _ Knock) (throng.ID, error) { return t.Avatar(t.Sender()), nil }, throng.FromHolders)
	w := throngtest.NewWith(t, game, throngtest.Options{Churn: true})
	ada, avatar := play(w, "Ada", slow)
	door := spawn(w, at(5), Thing{})
	far := spawn(w, at(140), Thing{})
	hold(w, ada, door)
	same(t, "an open command", ask(t, w, ada, door, Knock{}), fmt.Sprint(avatar, " <nil>"))
	same(t, "any other", ask(t, w, ada, door, Add{1}), "<nil> refused: the entity is not yours")
	for _, command := range []any{Knock{}, Add{1}} {
		same(t, "one that she does not hold is as one that never was", ask(t, w, ada, far, command), ask(t, w, ada, far+1000, command))
	}
}

func TestATestCanLogInThroughTheGamesHook(t *testing.T) {
	game := playerGame()
	game.OnAdmit(func(_ context.Context, login *throng.Login) error {
		if login.Claims["level"] != 3.0 {
			return errors.New("too junior")
		}
		login.Name = "Dame " + login.Name
		return nil
	})
	w := throngtest.New(t, game)
	_, err := w.Admit(throng.Login{Name: "Bob"}, perfect)
	same(t, "refusal", err, "too junior")
	ada, err := w.Admit(throng.Login{Name: "Ada", Account: "ada", Claims: map[string]any{"level": 3}}, perfect)
	must(t, err)
	w.Run(time.Second)
	same(t, "name", ada.Avatar().Field("Name"), "Dame Ada")
}

func TestATokenThatIsSpentAtOneGatewayIsSpentAtAll(t *testing.T) {
	w, err := sim.New(worker.DefinitionOf(playerGame()), sim.Config{Gateways: 2, Workers: 2})
	for must(t, err); !w.Ready(); {
		must(t, w.Step())
	}
	var clients []*client.Client
	var errs [3]error
	for range errs {
		end, err := w.Connect(stream.Identity{Account: "ada", Once: "1", Expires: w.Now().Unix() + 60}, sim.Link{})
		must(t, err)
		clients = append(clients, client.New(end))
		for range 120 {
			must(t, w.Step())
			for i, c := range clients {
				errs[i] = c.Update(w.Now())
			}
		}
	}
	const used = "dropped by the server: the token has been used"
	same(t, "ends", errs, []any{nil, used, used})
}

func FuzzTicket(f *testing.F) {
	g := gateway.New(gateway.Config{Schema: &worker.DefinitionOf(playerGame()).Schema, Settings: *playerGame().Settings(), Secret: []byte("secret")})
	for _, seed := range []string{"", "AA", strings.Repeat("A", 22), strings.Repeat("_", 80)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, ticket string) {
		if _, genuine := g.ReadTicket(ticket); genuine {
			t.Fatalf("%q is taken", ticket)
		}
	})
}
