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
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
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

func TestAFloodEndsItsSenderWithTheReason(t *testing.T) {
	w := throngtest.New(t, playerGame())
	eve, _ := play(w, "Eve", perfect)
	ada, avatar := play(w, "Ada", perfect)
	for range 60 {
		for range 100 {
			eve.SendRaw([]byte{0, 0, 0})
		}
		w.Step(1)
	}
	same(t, "her end", eve.Err, "dropped by the server: sending too fast: the limit is 1,024 packets or 256 KiB a second")

	// As many commands as a client can have waiting are only refused.
	results := 0
	for range 4096 {
		must(t, ada.Command(avatar, Add{1}, func(client.Payload, error) { results++ }))
	}
	w.Until("all are answered", func() bool { return results == 4096 })
	must(t, ada.Err)
}

func TestOverloadThinsFarAndLowFirstAndThenPasses(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("Ada", perfect)
	for _, x := range []struct {
		name     string
		priority throng.Priority
		at       float64
	}{{"near", throng.Normal, 10}, {"middle", throng.Normal, 50}, {"far", throng.Normal, 90}, {"low", throng.Low, 10}, {"low middle", throng.Low, 50}} {
		spawn(w, at(x.at), Thing{Name: x.name, Pace: throng.Vec3{Z: 0.1}, logic: func(e *Thing, _ *throng.Tick) { e.SetPriority(x.priority) }})
	}
	after := func(share float64, halfSeconds int) map[any]int {
		for range halfSeconds {
			w.SetLoad(share)
		}
		w.Step(120)
		counts := map[any]int{}
		c.OnMove = func(e *client.Entity) { counts[e.Field("Name")]++ }
		w.Step(480)
		c.OnMove = nil
		return counts
	}
	const usual = "map[far:40 low:120 low middle:40 middle:120 near:480]"
	same(t, "one long tick", after(3, 1), usual)
	same(t, "busy", after(0.8, 100), usual)
	same(t, "level 1", after(1, 2), "map[far:20 low:120 low middle:20 middle:120 near:480]")
	same(t, "level 2", after(1, 2), "map[far:10 low:60 low middle:10 middle:60 near:480]")
	const thinnest = "map[far:5 low:30 low middle:5 middle:30 near:480]"
	same(t, "at most", after(1, 100), thinnest)
	same(t, "still busy", after(0.6, 100), thinnest)
	same(t, "after half a minute at ease", after(0.1, 60), usual)
}

// brokenLink holds back all that one worker sends another, as a broken link does until it is mended.
type brokenLink struct {
	from, to wire.Node
	left     time.Duration
}

func (o *brokenLink) Carry(from, to *sim.Node, records []byte) (time.Duration, []byte) {
	if from.ID == o.from && to.ID == o.to {
		return o.left, records
	}
	return 0, records
}

func (*brokenLink) Isolated(*sim.Node) bool { return false }

func (*brokenLink) Write(*sim.Node, *store.Request) (time.Duration, bool, bool) { return 0, true, true }

func TestACallWhoseReplyIsLostWhileItsTargetMovesOnRunsOnce(t *testing.T) {
	for link := range 9 {
		o := &brokenLink{}
		w, err := sim.New(worker.DefinitionOf(newGame(throng.Kind{})), sim.Config{Workers: 3, Churn: true, Faults: o})
		for must(t, err); !w.Ready(); {
			must(t, w.Step())
		}
		var target throng.ID
		first := w.Workers[0].Worker
		step := func(do func(*throng.World)) {
			must(t, w.Step(func(core *worker.Worker) {
				if core == first {
					core.RunWorld(func() { do(&core.Context.(*throng.Tick).World) })
				}
			}))
		}
		step(func(w *throng.World) { target = throng.Spawn(w, at(0), Thing{}) })
		for tick := range 400 {
			o.left = max(0, o.left-time.Second/60)
			if tick == 20 {
				*o = brokenLink{w.Workers[link/3].ID, w.Workers[link%3].ID, time.Second}
			}
			step(func(w *throng.World) {
				if tick < 40 {
					must(t, w.Call(target, Poke{tick}))
				}
			})
		}
		var thing Thing
		w.See(wire.EntityID(target)).CopyState(&thing)
		same(t, "calls run", thing.Count, 40)
	}
}
