package acceptance_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestASpaceHasStateEmptiesClosesAndSendsItsPlayersBack(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		heard := []string{}
		game.OnSpaceEmpty(func(w *throng.World, s throng.Space) {
			heard = append(heard, "empty "+string(s))
			must(t, w.CloseSpace(s))
		})
		game.OnSpaceClosed(func(_ *throng.World, s throng.Space) { heard = append(heard, "closed "+string(s)) })
		w := throngtest.NewWith(t, game, options)
		ada, hers := logIn(w, "ada")
		w.Do(func(w *throng.World) { must(t, w.Call(throng.Key[Cave]("cave 1"), Poke{3})) })
		w.Run(time.Second)
		withGuest(w, hers, func(g *Guest, _ *throng.Tick) { must(t, g.TeleportTo("cave 1", at(5000))) })
		w.Run(20 * time.Second)
		var depths []any
		for e := range ada.Entities() {
			depths = append(depths, e.Field("Depth"))
		}
		same(t, "while she is there", []any{depths, heard}, "[[<nil> 3] []]")
		must(t, ada.Close())
		w.Run(10 * time.Second)
		same(t, "after", []any{heard, w.Stats().Entities}, "[[empty cave 1 closed cave 1] 0]")
		ada, _ = logIn(w, "ada")
		same(t, "on her return", []any{ada.Avatar().Space(), latest(ada.Avatar()), census(t, w, hers).Diary}, []any{"", at(7), "[evicted from cave 1]"})
	}
}

func TestSpaces(t *testing.T) {
	w, mistakes := lenient(t, playerGame())
	ada, avatar := play(w, "Ada", awful)
	bob, _ := play(w, "Bob", awful)
	var bat throng.ID
	w.Do(func(w *throng.World) {
		same(t, "spawned before it opens", throng.Spawn(w.In("cave"), at(0), Thing{}), 0)
		w.OpenSpace("cave")
		bat = throng.Spawn(w.In("cave"), at(1), Thing{Name: "bat"})
	})
	change(w, avatar, func(x *Thing) { must(t, x.TeleportTo("cave", at(2))) })
	w.Run(3 * time.Second)
	same(t, "Ada", []any{ada.Len(), ada.Avatar().Space(), ada.Entity(bat) != nil}, []any{2, "cave", true})
	same(t, "Bob holds", bob.Len(), 1)

	w.Do(func(w *throng.World) { must(t, w.CloseSpace("cave")) })
	w.Run(3 * time.Second)
	same(t, "Ada, after it closes", []any{ada.Len(), ada.Avatar().Space(), ada.Entity(bat) != nil}, []any{2, throng.Overworld, false})
	same(t, "entities", w.Stats().Entities, 2)
	change(w, avatar, func(x *Thing) { same(t, "going back", errors.Is(x.TeleportTo("cave", at(0)), throng.ErrNoSpace), true) })
	same(t, "mistakes", len(*mistakes), 2)
}

func TestOpenSpaceLeavesAnOnDemandSpaceAsItIs(t *testing.T) {
	for _, workers := range []int{1, 2} {
		game := traderGame()
		game.Settings().RetireAfter = time.Second
		game.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("wilds") })
		game.OnLoad(func(w *throng.World, c throng.Cell) {
			if c.First && c.Min == at(0) {
				throng.Spawn(w.In(c.Space), beside(5), Thing{})
			}
		})
		game.OnJoin(func(w *throng.World, s throng.Session) {
			w.OpenSpace("wilds")
			must(t, w.SetFocus(s.Client, "wilds", at(0)))
		})
		w := throngtest.NewWith(t, game, throngtest.Options{Workers: workers})
		for range 2 {
			c := w.Join("", perfect)
			w.Run(time.Second)
			same(t, "entities that were loaded for a client", c.Len(), 1)
			must(t, c.Close())
			w.Run(3 * time.Second)
			same(t, "entities once it has gone", w.Stats().Entities, 0)
			w.Restart(game, time.Minute)
		}
	}
}
