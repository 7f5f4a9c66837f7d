package mishaps_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// A character is made by a session's command during an outage, and the account logs in again elsewhere.
func TestSecondLoginFindsTheCharacter(t *testing.T) {
	for seed := range 12 {
		g, c := chests()
		var made []throng.ID
		returned := map[throng.Client]bool{}
		g.OnJoin(func(*throng.World, throng.Session) {})
		g.OnReturn(func(_ *throng.World, s throng.Session) { returned[s.Client] = true })
		throng.OnSessionCommand(g, func(w *throng.World, s throng.Session, _ Make) (bool, error) {
			if w.Avatar(s.Client) != 0 || returned[s.Client] {
				return false, errors.New("you have a character")
			}
			made = append(made, throng.SpawnFor(w, s.Client, spot.Scale(float64(seed)), Hero{Gold: 100}))
			return true, nil
		})
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4, Gateways: 1 + seed%2, Seed: uint64(seed)})
		for i := range seed % 4 {
			w.Join(fmt.Sprint(i), throngtest.Link{})
		}
		first := w.LogIn("ada", throngtest.Link{})
		w.Run(time.Second)
		w.FailStore(true)
		w.Run(time.Duration(seed%3) * 600 * time.Millisecond)
		_ = first.SessionCommand(Make{}, nil)
		w.Step(5)
		second, _ := w.Admit(throng.Login{Account: "ada"}, throngtest.Link{})
		w.Run(2 * time.Second)
		w.FailStore(false)
		w.Run(3 * time.Second)
		_ = second.SessionCommand(Make{}, nil)
		w.Run(time.Second)
		if got := c.take(w, made...); got != 100 {
			t.Errorf("seed %d: the account has %d gold, not 100", seed, got)
		}
	}
}

// A statue makes a client's first character, during an outage, and the account logs in again.
func TestSecondLoginFindsACharacterMadeElsewhere(t *testing.T) {
	wrong := map[int]int{}
	for place := range places() {
		g, c := chests()
		var statues, made []throng.ID
		throng.OnCall(g, func(x *Chest, t *throng.Tick, m Give) {
			made = append(made, throng.SpawnFor(t, m.To, x.Position(), Hero{Gold: 100}))
		})
		g.OnStart(func(w *throng.World) {
			for _, at := range places() {
				statues = append(statues, throng.Spawn(w, at, Chest{}))
			}
		})
		joins := 0
		g.OnJoin(func(*throng.World, throng.Session) { joins++ })
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4})
		w.Run(8 * time.Second)
		first := w.LogIn("ada", throngtest.Link{})
		w.Run(time.Second)
		w.FailStore(true)
		w.Run(2 * time.Second)
		w.Do(func(w *throng.World) { _ = w.Call(statues[place], Give{first.ID()}) })
		w.Run(time.Second)
		second, _ := w.Admit(throng.Login{Account: "ada"}, throngtest.Link{})
		w.Run(2 * time.Second)
		w.FailStore(false)
		w.Run(5 * time.Second)
		if joins == 2 { // the game was told that the account has nothing
			w.Do(func(w *throng.World) { _ = w.Call(statues[place], Give{second.ID()}) })
			w.Run(time.Second)
		}
		if got := c.take(w, made...); got != 100 {
			wrong[place] = got
		}
	}
	if len(wrong) > 0 {
		t.Errorf("the account should have one character with 100 gold, and by the statue's place has %v", wrong)
	}
}

type Camper struct {
	throng.Entity
	Abandoned, Evicted int
}

func (c *Camper) OnAbandoned(*throng.Tick) time.Duration { c.Abandoned++; return 3 * time.Second }

// One logout runs OnAbandoned once, whatever crashes.
func TestAbandonedOnce(t *testing.T) {
	for _, how := range []string{"lingering", "called offline"} {
		for offset := range 8 {
			g := throng.NewGame("camp")
			c := census{}
			var id throng.ID
			throng.Register[Camper](g, throng.Kind{})
			throng.OnCall(g, func(x *Camper, _ *throng.Tick, _ Count) { c[x.ID()] = x.Abandoned })
			g.OnJoin(func(w *throng.World, s throng.Session) { id = throng.SpawnFor(w, s.Client, spot, Camper{}) })
			w := throngtest.New(t, g)
			ada := w.LogIn("ada", throngtest.Link{})
			w.Run(time.Second)
			_ = ada.Close()
			w.Run(2 * time.Second)
			if how == "called offline" {
				w.Run(5 * time.Second)
				w.Do(func(w *throng.World) { _ = w.Call(id, Count{}) })
			}
			w.Step(offset)
			w.Crash(g, time.Second)
			w.Run(8 * time.Second)
			if got := c.take(w, id); got != 1 {
				t.Errorf("%s, offset %d: OnAbandoned is kept %d times", how, offset, got)
			}
		}
	}
}

// An offline player is called, and the world crashes. She must not come into the world.
func TestOfflinePlayerStaysUnseen(t *testing.T) {
	for wait := range 4 {
		g := throng.NewGame("camp")
		var id throng.ID
		throng.Register[Camper](g, throng.Kind{})
		throng.OnCall(g, func(*Camper, *throng.Tick, Ping) {})
		g.OnJoin(func(w *throng.World, s throng.Session) { id = throng.SpawnFor(w, s.Client, spot, Camper{}) })
		w := throngtest.New(t, g)
		ada := w.LogIn("ada", throngtest.Link{})
		w.Run(time.Second)
		_ = ada.Close()
		w.Run(7 * time.Second)
		w.Do(func(w *throng.World) { _ = w.Call(id, Ping{}) })
		w.Step(wait)
		w.Crash(g, time.Second)
		w.Run(2 * time.Second)
		if _, found := throngtest.Find[Camper](w, id); found {
			t.Errorf("a crash after %d ticks: Ada, who is offline, stands in the world", wait)
		}
	}
}

type (
	Roll struct {
		throng.Entity
		Online throng.Map[string, bool]
	}
	Here struct {
		Account string
		On      bool
	}
)

// OnJoin and OnLeave keep a list of who is online, and an account logs in a second time.
func TestOnlineList(t *testing.T) {
	for seed := range 24 {
		g, _ := chests()
		throng.Register[Roll](g, throng.Kind{Create: throng.Placeless})
		roll := throng.Key[Roll]("all")
		online := false
		throng.OnCall(g, func(x *Roll, _ *throng.Tick, m Here) { x.Online.Set(m.Account, m.On); online = x.Online.Get("ada") })
		g.OnStart(func(w *throng.World) {
			for _, at := range places() {
				throng.Spawn(w, at, Chest{})
			}
		})
		g.OnJoin(func(w *throng.World, s throng.Session) {
			if seed%2 == 0 {
				throng.SpawnFor(w, s.Client, places()[seed/2%8], Hero{})
			}
			_ = w.Call(roll, Here{s.Account, true})
		})
		g.OnReturn(func(w *throng.World, s throng.Session) { _ = w.Call(roll, Here{s.Account, true}) })
		g.OnLeave(func(w *throng.World, s throng.Session) { _ = w.Call(roll, Here{s.Account, false}) })
		w := throngtest.NewWith(t, g, throngtest.Options{Workers: 4, Gateways: 1 + seed/2%2, Seed: uint64(seed)})
		w.Run(6 * time.Second)
		for i := range 6 {
			switch seed % 3 {
			case 1:
				w.Crash(g, time.Second)
			case 2:
				w.Join("guest", throngtest.Link{})
			}
			w.LogIn("ada", throngtest.Link{})
			w.Run(time.Duration(1+i%2*2) * time.Second)
			if !online {
				t.Errorf("seed %d, login %d: Ada is connected, and the list says that she is not", seed, i)
				break
			}
		}
	}
}

// A worker that joins later hears of a session from the gateway that it has moved to, and the others from the one where it began.
func TestASessionThatHasChangedGatewaysCanJoinAgainOnANewWorker(t *testing.T) {
	game := throng.NewGame("sparks")
	throng.Register[Hero](game, throng.Kind{Transient: true})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, spot, Hero{}) })
	w := throngtest.NewWith(t, game, throngtest.Options{Workers: 4})
	var players []*throngtest.Client
	for _, account := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} {
		players = append(players, w.LogIn(account, throngtest.Link{}))
	}
	w.Run(time.Second)
	for _, replace := range []func(*throng.Game) error{w.ReplaceGateway, w.ReplaceWorker} {
		if err := replace(game); err != nil {
			t.Fatal(err)
		}
	}
	w.Run(time.Second)
	lost := players[0].Avatar().ID()
	w.CrashWorkerOf(lost)
	w.Run(8 * time.Second)
	for i, p := range players {
		if p.Avatar() == nil || p.Avatar().ID() == lost {
			t.Errorf("player %d has no new avatar", i)
		}
	}
}
