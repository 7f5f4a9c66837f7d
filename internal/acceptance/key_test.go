package acceptance_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

func TestCallsOnAKeyMakeOneEntityWhichLastsUntilItDespawns(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		throng.OnTick(game, func(g *Guest, tick *throng.Tick) {
			if g.Count > 0 {
				g.Count--
				must(t, tick.Call(throng.Key[Guild]("masons"), Poke{}))
			}
		})
		w := throngtest.NewWith(t, game, options)
		w.Do(func(w *throng.World) {
			for i := range 10 {
				throng.Spawn(w, at(float64(i)*200), Guest{Count: 60})
			}
		})
		w.Run(20 * time.Second)
		masons := throng.Key[Guild]("masons")
		first := census(t, w, masons)
		same(t, "the guild", first, Roll{first.ID, 600, 1, "masons", nil})
		w.Crash(game, time.Hour)
		same(t, "after a crash", census(t, w, masons), first)
		w.Do(func(w *throng.World) {
			must(t, w.Call(masons, Poke{-1}))
			same(t, "a key that cannot be", w.Call(throng.Key[Guild](""), Poke{}) != nil, true)
		})
		w.Run(time.Second)
		second := census(t, w, masons)
		same(t, "the next", []any{second.ID != first.ID, second.Count, w.Stats().Entities}, "[true 0 11]")
		same(t, "a kind that is not made so", w.Ask(throng.Key[Guest]("nobody"), "k", Census{}, nil), throng.ErrGone)
	}
}

func TestAKeyIsTakenByOneAndFindsItEvenInTheStore(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		w := throngtest.NewWith(t, game, options)
		ada, hers := logIn(w, "ada")
		bob, his := logIn(w, "bob")
		for _, id := range []throng.ID{hers, his} {
			withGuest(w, id, func(g *Guest, _ *throng.Tick) { must(t, g.TakeKey("queen", Poke{1})) })
		}
		w.Run(time.Second)
		same(t, "diaries", []any{census(t, w, hers).Diary, census(t, w, his).Diary}, "[[poke 1 as queen] [is the key is taken]]")

		must(t, ada.Close())
		w.Until("she has gone", func() bool { return bob.Entity(hers) == nil })
		bob.OnEnter = func(e *client.Entity) { t.Error("a stored entity was seen") }
		withGuest(w, his, func(_ *Guest, tick *throng.Tick) {
			must(t, errors.Join(tick.Call(hers, Poke{2}), tick.Call(hers, Poke{3})))
		})
		w.Run(time.Second)
		var count int
		for range 2 {
			must(t, w.Ask(throng.Key[Guest]("queen"), "gift", Add{5}, &count))
			same(t, "her count", count, 5)
			w.Crash(game, time.Minute)
		}
		same(t, "a refusal", w.Ask(hers, "none", Add{}, nil), "nothing to add")
		w.Run(time.Second)
		same(t, "live entities", w.Stats().Entities, 0)
		ada, _ = logIn(w, "ada")
		same(t, "on her return", []any{ada.Avatar().Field("Count"), census(t, w, hers).Diary[1:]}, "[5 [poke 2 as queen poke 3 as queen]]")
	}
}
