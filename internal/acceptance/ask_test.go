package acceptance_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestAnAnswerWaitsForTheStoreAndSurvivesItsWorker(t *testing.T) {
	w := throngtest.NewWith(t, guestGame(), throngtest.Options{Workers: 2})
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	w.Run(2 * time.Second)
	w.CrashWorkerOf(id)
	var count int
	must(t, w.Ask(id, "once", Add{1}, &count))
	same(t, "count", count, 1)
	same(t, "a reply of another type", w.Ask(id, "k", Add{1}, new(string)), "the reply to acceptance_test.Add needs a *int, not *string")
	same(t, "no such message", w.Ask(id, "k", Poke{}, nil), "acceptance_test.Poke cannot be asked; pass its handler to throng.OnAsk")
}

func TestAnAskThatPanickedIsTriedAgainAfterAMinute(t *testing.T) {
	type Pay struct{}
	broken := true
	game := traderGame()
	throng.OnAsk(game, func(x *Trader, _ *throng.Tick, _ Pay) (int, error) {
		x.Gold++
		if broken {
			panic("on purpose")
		}
		return x.Gold, nil
	})
	w := throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(error) {}})
	id := spawnTrader(w, west, Trader{})
	pay := func() string {
		var gold int
		err := w.Ask(id, "order", Pay{}, &gold)
		return fmt.Sprint(gold, errors.Is(err, throng.ErrPanicked))
	}
	same(t, "the first try", pay(), "0 true")
	broken = false
	same(t, "a repeat within the minute", pay(), "0 true")
	w.Restart(game, time.Minute)
	same(t, "a repeat after it", pay(), "1 false")
	same(t, "another", pay(), "1 false")
}

func TestAnIdempotencyKeyIsRefusedForADifferentMessage(t *testing.T) {
	const reused = "the idempotency key has been used for a different message; give each request a key of its own"
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		w := throngtest.NewWith(t, guestGame(), options)
		_, id := logIn(w, "ada")
		add := func(key string, n int) string {
			var count int
			err := w.Ask(id, key, Add{n}, &count)
			return fmt.Sprint(count, err)
		}
		for range 2 {
			same(t, "a message, and its repeat", []string{add("order", 5), add("order", 5)}, "[5 <nil> 5 <nil>]")
			same(t, "another value", add("order", 6), "0 "+reused)
			same(t, "another type", w.Ask(id, "order", Census{}, nil), reused)
			same(t, "refusals counted", w.Stats().Faults["ask refused"], 2)
			w.Restart(guestGame(), time.Minute)
		}
		same(t, "another key", add("next order", 6), "11 <nil>")
	})
}
