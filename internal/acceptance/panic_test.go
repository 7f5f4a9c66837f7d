package acceptance_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// Stow puts a number in each of a trader's containers, and then may panic.
type Stow struct {
	N     int
	Panic bool
}

func stow(x *Trader, _ *throng.Tick, s Stow) {
	x.Gold += s.N
	x.Bag[0] += s.N
	x.Shelves[1] = append(x.Shelves[1], s.N)
	x.Items.Set("rope", x.Items.Get("rope")+s.N)
	x.Chests.Set("oak", append(x.Chests.Get("oak"), s.N))
	x.Move(at(float64(s.N) / 100))
	x.After(0, Letter{fmt.Sprint(s.N)})
	_ = x.Emit(Shout{N: s.N})
	if s.Panic {
		panic("stowing")
	}
}

func TestAPanicKeepsTheOtherRunsOfItsTick(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		collectMistakes(&options)
		game := traderGame()
		throng.OnCall(game, stow)
		w := populated(t, game, options)
		ada, id := logIn(w, "ada")
		sender := spawnTrader(w, east, Trader{})
		var shouts []any
		ada.OnEvent = func(e client.Event) {
			var shout Shout
			must(t, e.Decode(&shout))
			shouts = append(shouts, shout.N)
		}
		throngtest.With(w, sender, func(_ *Trader, tick *throng.Tick) {
			for _, s := range []Stow{{10, false}, {20, true}, {40, false}, {80, true}} {
				must(t, tick.Call(id, s))
			}
		})
		w.Run(2 * time.Second)

		const want = "150 [51 2] [[3] [4 10 40]] map[rope:55 salt:6] map[oak:[7 10 40]]"
		same(t, "goods", goodsOf(traderOf(t, w, id)), want)
		near(t, "x", traderView(t, w, id).Position().X, west.X+0.5, 1e-9)
		same(t, "timers", traderOf(t, w, id).Letters, "[10 40]")
		same(t, "events", shouts, "[10 40]")
		same(t, "failures", traderOf(t, w, sender).Failures, "[{20 true} is [the game's code panicked] {80 true} is [the game's code panicked]]")
		var seen Trader
		must(t, ada.Avatar().Decode(&seen))
		same(t, "what the client has", goodsOf(seen), "150 [51 2] [] map[rope:55 salt:6] map[]")

		w.Crash(game, 0)
		logIn(w, "ada")
		same(t, "goods in the store", goodsOf(traderOf(t, w, id)), want)
	})
}

func TestAPanicUndoesTheRandomNumbersThatItDrew(t *testing.T) {
	w, _ := lenient(t, traderGame())
	id := spawnTrader(w, west, Trader{})
	var lost, kept uint64
	throngtest.With(w, id, func(x *Trader, _ *throng.Tick) {
		lost = x.Rand().Uint64()
		panic("rolling")
	})
	throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { kept = x.Rand().Uint64() })
	same(t, "the next number", kept, lost)
}

// brokenTick is a game in which the Tick of a trader called "broken" panics.
type brokenTick struct{ tries int }

func (b *brokenTick) game() *throng.Game {
	game := traderGame()
	throng.OnTick(game, func(x *Trader, _ *throng.Tick) {
		x.Gold++
		if x.Name == "broken" {
			b.tries++
			panic("a broken Tick")
		}
	})
	return game
}

func TestATickThatPanicsThreeTimesIsPausedForAMinute(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		collectMistakes(&options)
		var b brokenTick
		w := throngtest.NewWith(t, b.game(), options)
		id := spawnTrader(w, west, Trader{Name: "broken"})
		sound := spawnTrader(w, west, Trader{})
		before := traderOf(t, w, sound).Gold
		w.Do(func(w *throng.World) { must(t, w.Call(id, Letter{"call"})) })
		throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { x.After(time.Second, Letter{"timer"}) })
		w.Run(59 * time.Second)
		same(t, "tries in the first minute", b.tries, 3)
		same(t, "its gold", traderOf(t, w, id).Gold, 0)
		same(t, "what it handled meanwhile", traderOf(t, w, id).Letters, "[call timer]")
		same(t, "runs of another of its kind", traderOf(t, w, sound).Gold-before, 2+59*60)
		same(t, "pauses counted", w.Stats().Faults["logic paused"], 1)

		w.Run(2 * time.Second)
		same(t, "tries after a minute", b.tries, 4)
		throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { x.Name = "mended" })
		w.Run(58 * time.Second)
		same(t, "its gold in the second minute", traderOf(t, w, id).Gold, 0)
		w.Until("it runs again", func() bool { return traderOf(t, w, id).Gold > 0 })
		w.Step(10)
		same(t, "its gold", traderOf(t, w, id).Gold, 11)
		same(t, "paused", w.Stats().Paused, 0)
	})
}

func TestAPausedEntityIsCountedWhereverItGoesUntilItDespawns(t *testing.T) {
	options := throngtest.Options{Workers: 2}
	collectMistakes(&options)
	var b brokenTick
	w := populated(t, b.game(), options)
	id := spawnTrader(w, west, Trader{Name: "broken"})
	same(t, "paused", w.Stats().Paused, 1)
	handovers := w.Stats().Handovers
	throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { x.Teleport(east) })
	w.Run(time.Second)
	same(t, "handovers, paused and tries", []int{w.Stats().Handovers - handovers, w.Stats().Paused, b.tries}, "[1 1 3]")
	throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { x.Despawn() })
	w.Step(2)
	same(t, "paused after its despawn", w.Stats().Paused, 0)
}

func TestPanicsThatAreNotInARowPauseNothing(t *testing.T) {
	game := traderGame()
	throng.OnTick(game, func(x *Trader, t *throng.Tick) {
		x.Gold++
		if t.TickNumber()%3 != 0 {
			panic("two ticks in three")
		}
	})
	w, _ := lenient(t, game)
	id := spawnTrader(w, west, Trader{})
	before := traderOf(t, w, id).Gold
	w.Step(60)
	same(t, "runs kept, and paused", []int{traderOf(t, w, id).Gold - before, w.Stats().Paused}, "[20 0]")
}

func TestEveryPanicIsCountedButOnePlaceIsReportedOnceInTenSeconds(t *testing.T) {
	var b brokenTick
	game := b.game()
	throng.OnCall(game, stow)
	w, mistakes := lenient(t, game)
	w.Do(func(w *throng.World) {
		for range 100 {
			throng.Spawn(w, west, Trader{Name: "broken"})
		}
		must(t, w.Call(throng.Spawn(w, west, stocked()), Stow{Panic: true}))
	})
	w.Run(10 * time.Second)
	spawnTrader(w, west, Trader{Name: "broken"})

	var headlines []string
	for _, err := range *mistakes {
		_, report, _ := strings.Cut(err.Error(), "panicked in ")
		headline, stack, _ := strings.Cut(report, "\n")
		headlines = append(headlines, headline)
		if !errors.Is(err, throng.ErrPanicked) || !strings.Contains(stack, "panic_test.go") {
			t.Errorf("a report does not lead to its panic: %v", err)
		}
	}
	same(t, "reports", headlines, []string{
		"Trader.Stow: stowing",
		"Trader.Tick: a broken Tick",
		"Trader.Tick: a broken Tick (and 299 more times since the last report)",
	})
	same(t, "panics counted", w.Stats().Faults["panic"], 304)
}

func TestAStartHookThatPanicsKeepsNothing(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		mistakes := collectMistakes(&options)
		broken := traderGame()
		broken.OnStart(func(w *throng.World) {
			w.OpenSpace("half")
			throng.Spawn(w, west, Trader{})
			panic("starting")
		})
		w := throngtest.NewWith(t, broken, options)
		w.Run(3 * time.Second)
		same(t, "reports and entities", []int{len(*mistakes), w.Stats().Entities}, "[1 0]")

		mended := traderGame()
		mended.OnStart(func(w *throng.World) {
			throng.Spawn(w, west, Trader{})
			throng.Spawn(w, east, Trader{})
		})
		w.Crash(mended, time.Minute)
		w.Run(time.Second)
		same(t, "entities", w.Stats().Entities, 2)
		w.Do(func(w *throng.World) { same(t, "the first start's space is open", w.SpaceOpen("half"), false) })
	})
}
