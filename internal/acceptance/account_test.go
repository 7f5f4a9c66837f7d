package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// lobby is a world whose session hooks each send a letter to the clerk, so that its letters are those of the runs that were kept.
type lobby struct {
	t     *testing.T
	w     *throngtest.World
	game  *throng.Game
	clerk throng.ID
}

// onEachLobby runs a test on each layout, for clients that have avatars and for those that have none.
func onEachLobby(t *testing.T, test func(*testing.T, *lobby)) {
	for name, avatars := range map[string]bool{"avatars": true, "no avatars": false} {
		t.Run(name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) { test(t, newLobby(t, options, avatars)) })
		})
	}
}

func newLobby(t *testing.T, options throngtest.Options, avatars bool) *lobby {
	l := &lobby{t: t, game: traderGame()}
	arrive := func(w *throng.World, s throng.Session) { must(t, w.Call(l.clerk, Letter{"+" + s.Name})) }
	l.game.OnJoin(func(w *throng.World, s throng.Session) {
		arrive(w, s)
		if avatars {
			throng.SpawnFor(w, s.Client, east, Trader{})
		}
	})
	l.game.OnReturn(arrive)
	l.game.OnLeave(func(w *throng.World, s throng.Session) { must(t, w.Call(l.clerk, Letter{"-" + s.Name})) })
	if options.Churn {
		l.w = throngtest.NewWith(t, l.game, options) // it needs no bystanders to make seams, and is slow with them
	} else {
		l.w = populated(t, l.game, options)
	}
	l.clerk = spawnTrader(l.w, west, Trader{})
	l.w.Run(1500 * time.Millisecond)
	return l
}

// enter logs in to Ada's account from a device, and waits for the hooks.
func (l *lobby) enter(device string) *throngtest.Client {
	c, err := l.w.Admit(throng.Login{Name: device, Account: "ada"}, perfect)
	must(l.t, err)
	l.w.Run(time.Second)
	return c
}

func (l *lobby) register() string {
	l.w.Run(2 * time.Second)
	return fmt.Sprint(traderOf(l.t, l.w, l.clerk).Letters)
}

func TestASecondLoginEndsTheFirstSession(t *testing.T) {
	onEachLobby(t, func(t *testing.T, l *lobby) {
		phone := l.enter("phone")
		laptop := l.enter("laptop")
		tablet := l.enter("tablet")
		same(t, "hooks", l.register(), "[+phone -phone +laptop -laptop +tablet]")
		mentions(t, phone.Err, "the account has joined from somewhere else")
		mentions(t, laptop.Err, "the account has joined from somewhere else")
		same(t, "the end of the last session, and clients", []any{tablet.Err, l.w.Stats().Clients}, "[<nil> 1]")
	})
}

func TestGuestsOfOneNameAndOtherAccountsKeepTheirSessions(t *testing.T) {
	onEachLobby(t, func(t *testing.T, l *lobby) {
		l.w.Join("ada", perfect)
		l.w.Join("ada", perfect)
		l.w.LogIn("bob", perfect)
		l.w.LogIn("ada", perfect)
		l.w.Run(2 * time.Second)
		same(t, "clients", l.w.Stats().Clients, 4)
	})
}

func TestTheLeaveHookRunsOnceHoweverASessionEnds(t *testing.T) {
	endings := map[string]func(*lobby, *throngtest.Client){
		"logout": func(l *lobby, c *throngtest.Client) { must(l.t, c.Close()) },
		"kick": func(l *lobby, c *throngtest.Client) {
			l.w.Do(func(w *throng.World) { must(l.t, w.Kick(c.ID(), "out")) })
		},
		"stop":  func(l *lobby, _ *throngtest.Client) { l.w.Restart(l.game, time.Minute) },
		"crash": func(l *lobby, _ *throngtest.Client) { l.w.Crash(l.game, time.Minute) },
		"two crashes": func(l *lobby, _ *throngtest.Client) {
			l.w.Crash(l.game, time.Minute)
			l.w.Crash(l.game, time.Minute)
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			onEachLobby(t, func(t *testing.T, l *lobby) {
				end(l, l.enter("phone"))
				same(t, "hooks", l.register(), "[+phone -phone]")
				l.w.Crash(l.game, time.Minute)
				l.enter("laptop")
				same(t, "hooks after another start", l.register(), "[+phone -phone +laptop]")
			})
		})
	}
}

func TestAJoinThatACrashUndoesHasNoLeave(t *testing.T) {
	onEachLobby(t, func(t *testing.T, l *lobby) {
		l.w.FailStore(true)
		l.w.Join("guest", perfect)
		same(t, "hooks while the store fails", l.register(), "[+guest]")
		l.w.Crash(l.game, 0)
		same(t, "hooks after the crash", l.register(), "[]")
	})
}

func TestASessionThatOutlivesAWorkerHasALeaveForEachJoin(t *testing.T) {
	for _, side := range []throng.Vec3{west, east} {
		l := newLobby(t, throngtest.Options{Workers: 2}, true)
		marker := spawnTrader(l.w, side, Trader{})
		phone := l.enter("phone")
		crashWorkerOf(l.w, marker)
		same(t, "hooks after a worker's crash", l.register(), "[+phone]")
		must(t, phone.Close())
		same(t, "hooks after the logout", l.register(), "[+phone -phone]")
	}
}

const notSpawned = "the server could not put you in the world"

// badSpawns are the ways for a player's spawn to be refused.
var badSpawns = map[string]func(*throng.World, throng.Client){
	"a closed space": func(w *throng.World, c throng.Client) { throng.SpawnFor(w.In("closed"), c, west, Trader{}) },
	"NaN":            func(w *throng.World, c throng.Client) { throng.SpawnFor(w, c, at(math.NaN()), Trader{}) },
}

func TestAPlayerWhoCannotBeSpawnedAtTheJoinIsKickedWithTheReason(t *testing.T) {
	for name, badSpawn := range badSpawns {
		t.Run(name, func(t *testing.T) {
			game := traderGame()
			game.OnJoin(func(w *throng.World, s throng.Session) {
				badSpawn(w, s.Client)
				if s.Name == "lucky" {
					throng.SpawnFor(w, s.Client, west, Trader{})
				}
			})
			w, mistakes := lenient(t, game)
			unlucky := w.Connect("unlucky", perfect)
			lucky := w.Connect("lucky", perfect)
			w.Run(2 * time.Second)
			same(t, "the end of one with no avatar", unlucky.Err, "dropped by the server: "+notSpawned)
			same(t, "the end of one whose second spawn worked", lucky.Err, nil)
			same(t, "entities and reports", []int{w.Stats().Entities, len(*mistakes)}, "[1 2]")
		})
	}
}

func TestAPlayerWhoCannotBeSpawnedByASessionCommandMayTryAgain(t *testing.T) {
	game := traderGame()
	game.OnJoin(func(*throng.World, throng.Session) {})
	throng.OnSessionCommand(game, func(w *throng.World, s throng.Session, p Pick) (bool, error) {
		throng.SpawnFor(w.In(throng.Space(p.Name)), s.Client, west, Trader{})
		return true, nil
	})
	w, _ := lenient(t, game)
	ada := w.LogIn("ada", perfect)
	same(t, "a closed space", ask(t, w, ada, 0, Pick{"closed"}), "<nil> refused: "+notSpawned)
	same(t, "the overworld", ask(t, w, ada, 0, Pick{}), "true <nil>")
	same(t, "a closed space, once there is an avatar", ask(t, w, ada, 0, Pick{"closed"}), "true <nil>")
	w.Run(2 * time.Second)
	same(t, "the end of the connection, and entities", []any{ada.Err, w.Stats().Entities}, "[<nil> 1]")
}

func TestASpawnForNoClientIsReported(t *testing.T) {
	w, mistakes := lenient(t, traderGame())
	w.Do(func(w *throng.World) { same(t, "the id", throng.SpawnFor(w, 0, west, Trader{}), 0) })
	same(t, "entities, and refusals counted", []any{w.Stats().Entities, w.Stats().Faults["bad owner"]}, "[0 1]")
	mentions(t, errors.Join(*mistakes...), "use Spawn for an entity of the server's")
}
