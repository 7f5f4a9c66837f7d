package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// These tests have two things happen in one tick, one of which is an ending.

type (
	Grab     struct{}
	Blunder  struct{}
	Report   struct{}
	Reported struct{}
)

func TestAGiftToAClientThatIsLeavingIsKept(t *testing.T) {
	for gap := range 24 {
		game := guestGame()
		var heir throng.Client
		throng.OnCommand(game, func(g *Guest, _ *throng.Tick, _ Grab) error { return g.SetOwner(heir) }, throng.FromHolders)
		w := throngtest.NewWith(t, game, throngtest.Options{Gateways: 1 + gap/12})
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
		bob := w.LogIn("bob", throngtest.Link{})
		ada := w.LogIn("ada", throngtest.Link{})
		w.Run(time.Second)
		if gap%2 == 1 {
			ada, bob = bob, ada
		}
		heir = ada.ID()
		ada.SetLink(throngtest.Link{Delay: time.Duration(gap/2%6) * 8 * time.Millisecond})
		must(t, bob.Command(id, Grab{}, nil))
		must(t, ada.Close())
		w.Run(3 * time.Second)
		if err := w.Ask(id, "k", Census{}, nil); err != nil {
			t.Errorf("gap %d: %v", gap, err)
		}
	}
}

func TestACallOnAKeyBehindItsDespawnMakesAnother(t *testing.T) {
	for _, o := range everyLayout {
		w := throngtest.NewWith(t, guestGame(), o)
		var ids []throng.ID
		w.Do(func(w *throng.World) {
			for i := range 6 {
				ids = append(ids, throng.Spawn(w, at(float64(i)*500), Guest{}))
			}
		})
		w.Run(time.Second)
		for i, id := range ids {
			key := throng.Key[Guild](fmt.Sprint("g", i))
			census(t, w, key)
			w.Run(3 * time.Second)
			withGuest(w, id, func(_ *Guest, k *throng.Tick) { must(t, errors.Join(k.Call(key, Poke{-1}), k.Call(key, Poke{1}))) })
			w.Run(3 * time.Second)
			d := census(t, w, id).Diary
			n := census(t, w, key).Count
			if len(d) > 0 || n != 1 {
				t.Errorf("%d workers: diary %v count %d", o.Workers, d, n)
			}
		}
	}
}

func TestAStopDoesNotCallALivingKeyGone(t *testing.T) {
	game := guestGame()
	sent := 0
	on := false
	key := func(i int) throng.Target { return throng.Key[Guild](fmt.Sprint(i)) }
	throng.OnTick(game, func(_ *Guest, k *throng.Tick) {
		if on {
			must(t, k.Call(key(sent), Poke{1}))
			sent++
		}
	})
	w := throngtest.New(t, game)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	for i := range 40 {
		census(t, w, key(i))
	}
	w.Run(65 * time.Second)
	on = true
	w.Step(5)
	w.Restart(game, time.Second)
	on = false
	w.Run(time.Second)
	if diary := fmt.Sprint(census(t, w, id).Diary); strings.Contains(diary, throng.ErrGone.Error()) {
		t.Error(diary)
	}
}

func TestAKeyedEntityOutlivesAPanic(t *testing.T) {
	game := guestGame()
	throng.OnCall(game, func(*Guild, *throng.Tick, Blunder) { panic("blunder") })
	w := throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(error) {}})
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	key := throng.Key[Guild]("g")
	guild := census(t, w, key).ID
	withGuest(w, id, func(_ *Guest, k *throng.Tick) { must(t, k.Call(key, Blunder{})) })
	w.Run(2 * time.Second)
	same(t, "the guild", census(t, w, key).ID, guild)
	if diary := fmt.Sprint(census(t, w, id).Diary); !strings.Contains(diary, throng.ErrPanicked.Error()) {
		t.Error(diary)
	}
}

func TestAShipTakesItsRidersOutOfASpaceAsThatCloses(t *testing.T) {
	w := throngtest.New(t, shipGame(playerGame()))
	ship, sailor := launch(w, at(10), Sailor{})
	board(t, w, sailor, ship)
	throngtest.With(w, ship, func(s *Ship, k *throng.Tick) { k.OpenSpace("sea"); must(t, s.TeleportTo("sea", at(1000))) })
	w.Run(time.Second)
	throngtest.With(w, ship, func(s *Ship, k *throng.Tick) { must(t, errors.Join(s.TeleportTo("", at(5)), k.CloseSpace("sea"))) })
	w.Run(time.Second)
	_, a := throngtest.Find[Ship](w, ship)
	_, b := throngtest.Find[Sailor](w, sailor)
	same(t, "ship, sailor", []bool{a, b}, "[true true]")
}

func TestAJobRunsThoughItsEntityDespawns(t *testing.T) {
	game := guestGame()
	ran := 0
	throng.OnJob(game, func(context.Context, Report) (Reported, error) { ran++; return Reported{}, nil })
	throng.OnCall(game, func(*Guest, *throng.Tick, Reported) {})
	throng.OnCommand(game, func(g *Guest, _ *throng.Tick, _ Grab) error {
		_, err := g.StartJob(Report{}, time.Minute)
		must(t, err)
		g.Despawn()
		return nil
	})
	w := throngtest.New(t, game)
	ada, hers := logIn(w, "ada")
	must(t, ada.Command(hers, Grab{}, nil))
	w.Run(2 * time.Second)
	same(t, "ran", ran, 1)
}

func TestAPlayerWhoseSpaceClosesAsSheLeavesHearsOfIt(t *testing.T) {
	game := guestGame()
	game.OnLeave(func(w *throng.World, _ throng.Session) { must(t, w.CloseSpace("mine")) })
	w := throngtest.New(t, game)
	ada, hers := logIn(w, "ada")
	withGuest(w, hers, func(g *Guest, k *throng.Tick) { k.OpenSpace("mine"); must(t, g.TeleportTo("mine", at(50))) })
	w.Run(time.Second)
	must(t, ada.Close())
	w.Run(time.Second)
	logIn(w, "ada")
	same(t, "diary", census(t, w, hers).Diary, "[evicted from mine]")
}
