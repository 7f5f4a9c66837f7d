package acceptance_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func alterTrader(w *throngtest.World, id throng.ID, f func(*Trader)) {
	throngtest.With(w, id, func(x *Trader, _ *throng.Tick) { f(x) })
}

// lend gives one trader the very slices and maps of another.
func lend(from, to *Trader) {
	to.Gold = from.Gold
	to.Bag = from.Bag
	to.Shelves = from.Shelves
	to.Items = from.Items
	to.Chests = from.Chests
}

// sharings are the ways for two traders to be given the same memory, which holds startingGoods.
var sharings = map[string]func(t *testing.T, w *throngtest.World) (a, b throng.ID){
	"spawned from one struct": func(_ *testing.T, w *throngtest.World) (a, b throng.ID) {
		template := stocked()
		w.Do(func(w *throng.World) {
			a = throng.Spawn(w, west, template)
			b = throng.Spawn(w, west, template)
		})
		return a, b
	},
	"assigned from one variable": func(_ *testing.T, w *throngtest.World) (a, b throng.ID) {
		template := stocked()
		a = spawnTrader(w, west, Trader{})
		b = spawnTrader(w, west, Trader{})
		alterTrader(w, a, func(x *Trader) { lend(&template, x) })
		alterTrader(w, b, func(x *Trader) { lend(&template, x) })
		return a, b
	},
	"spawned from the other": func(_ *testing.T, w *throngtest.World) (a, b throng.ID) {
		a = spawnTrader(w, west, stocked())
		throngtest.With(w, a, func(x *Trader, tick *throng.Tick) { b = throng.Spawn(tick, west, *x) })
		return a, b
	},
	"assigned from a view": func(_ *testing.T, w *throngtest.World) (a, b throng.ID) {
		a = spawnTrader(w, west, stocked())
		b = spawnTrader(w, west, Trader{})
		throngtest.With(w, b, func(x *Trader, tick *throng.Tick) {
			other, _ := throng.Find[Trader](tick, a)
			lend(new(other.State()), x)
		})
		return a, b
	},
	"assigned in a transaction": func(t *testing.T, w *throngtest.World) (a, b throng.ID) {
		a = spawnTrader(w, west, stocked())
		b = spawnTrader(w, west, Trader{})
		w.Do(func(w *throng.World) { must(t, w.Transact(Barter{a, b}, a, b)) })
		return a, b
	},
}

func lendingGame(t *testing.T) *throng.Game {
	game := traderGame()
	throng.OnTransaction(game, func(tx *throng.Transaction, m Barter) error {
		from, err := throng.Member[Trader](tx, m.A)
		must(t, err)
		to, err := throng.Member[Trader](tx, m.B)
		must(t, err)
		lend(from, to)
		return nil
	})
	return game
}

func TestEntitiesThatAreGivenTheSameSlicesAndMapsShareNoMemory(t *testing.T) {
	for name, share := range sharings {
		t.Run(name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				w := throngtest.NewWith(t, lendingGame(t), options)
				a, b := share(t, w)
				w.Step(20)
				alterTrader(w, a, rummage)
				alterTrader(w, b, func(x *Trader) { same(t, "the other's goods", goodsOf(*x), startingGoods) })
				alterTrader(w, b, rummage)
				w.Restart(lendingGame(t), 0)
				same(t, "the first's stored goods", goodsOf(traderOf(t, w, a)), rummagedGoods)
				same(t, "the other's stored goods", goodsOf(traderOf(t, w, b)), rummagedGoods)
			})
		})
	}
}

func TestWritingToAViewOrToWhatWasAssignedChangesNoEntity(t *testing.T) {
	w := throngtest.New(t, traderGame())
	id := spawnTrader(w, west, Trader{})
	template := stocked()
	alterTrader(w, id, func(x *Trader) { lend(&template, x) })
	rummage(&template)
	rummage(new(traderOf(t, w, id)))
	same(t, "goods in a view", goodsOf(traderOf(t, w, id)), startingGoods)
	alterTrader(w, id, func(x *Trader) { same(t, "goods", goodsOf(*x), startingGoods) })
}

func TestAnEmptySliceBecomesNilOnAnyNumberOfWorkers(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		w := throngtest.NewWith(t, traderGame(), options)
		id := spawnTrader(w, west, stocked())
		alterTrader(w, id, func(x *Trader) {
			x.Bag = x.Bag[:0]
			x.Letters = []string{}
		})
		alterTrader(w, id, func(x *Trader) { same(t, "which are nil", []bool{x.Bag == nil, x.Letters == nil}, "[true true]") })
	})
}

// Appointment carries a time in a call or a timer.
type Appointment struct{ At time.Time }

// describeTime also gives the time half a year on, which shows whether its zone still has summer time.
func describeTime(moment time.Time) string {
	return fmt.Sprint(moment, ", ", moment.Location(), ", ", moment.AddDate(0, 6, 0))
}

func TestATimeKeepsItsZoneOverSeamsInCallsAndInTheStore(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	must(t, err)
	game := traderGame()
	throng.OnCall(game, func(x *Trader, _ *throng.Tick, a Appointment) { x.Letters = append(x.Letters, describeTime(a.At)) })
	for _, zone := range []*time.Location{newYork, time.FixedZone("Nepal", 20700), time.FixedZone("", -1), time.UTC, time.Local} {
		t.Run(zone.String(), func(t *testing.T) {
			due := time.Date(2031, 1, 15, 23, 30, 0, 7, zone)
			want := describeTime(due)
			w := populated(t, game, throngtest.Options{Workers: 2})
			id := spawnTrader(w, west, Trader{Due: due})
			alterTrader(w, id, func(x *Trader) {
				x.After(time.Hour, Appointment{due})
				x.Teleport(east)
			})
			throngtest.With(w, spawnTrader(w, west, Trader{}), func(_ *Trader, tick *throng.Tick) { must(t, tick.Call(id, Appointment{due})) })
			w.Step(10)
			same(t, "after a handover", describeTime(traderOf(t, w, id).Due), want)
			w.Restart(game, 2*time.Hour)
			w.Step(10)
			same(t, "after a restart", describeTime(traderOf(t, w, id).Due), want)
			same(t, "in a call and in a stored timer", traderOf(t, w, id).Letters, []string{want, want})
		})
	}
}

func TestWideNumbersInClaimsAndSharedValuesSurviveSeamsAndACrash(t *testing.T) {
	numbers := map[string]any{"steam": int64(76561198000000001), "most": uint64(math.MaxUint64), "float": 1e18}
	describe := func(m map[string]any) string {
		return fmt.Sprintf("%T %[1]v, %T %[2]v, %T %[3]v", m["steam"], m["most"], m["float"])
	}
	const want = "int64 76561198000000001, uint64 18446744073709551615, float64 1e+18"
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		var atLeave string
		game := traderGame()
		game.Share("numbers", numbers)
		game.OnLeave(func(_ *throng.World, s throng.Session) { atLeave = describe(s.Claims) })
		throng.OnSessionCommand(game, func(_ *throng.World, s throng.Session, _ Census) (string, error) { return describe(s.Claims), nil })
		w := populated(t, game, options)
		ada, err := w.Admit(throng.Login{Account: "ada", Claims: numbers}, perfect)
		must(t, err)
		w.Until("the avatar has entered", func() bool { return ada.Avatar() != nil })
		alterTrader(w, ada.Avatar().ID(), func(x *Trader) { x.Teleport(east) })
		w.Run(time.Second)

		var shared map[string]any
		must(t, ada.Shared("numbers", &shared))
		same(t, "the shared value", describe(shared), want)
		same(t, "claims in a session command", ask(t, w, ada, 0, Census{}), want+" <nil>")
		w.Crash(game, 0)
		w.Until("the leave hook has run", func() bool { return atLeave != "" })
		same(t, "claims after a crash", atLeave, want)
	})
}

func TestAssigningToAnEntitysStructResetsItsFieldsAndNothingElse(t *testing.T) {
	resets := map[string]func(x *Trader, other Trader){
		"a new struct":        func(x *Trader, _ Trader) { *x = Trader{Gold: 7} },
		"the state of a view": func(x *Trader, other Trader) { *x = other },
	}
	for name, reset := range resets {
		t.Run(name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				w := populated(t, traderGame(), options)
				ada, id := logIn(w, "ada")
				model := spawnTrader(w, east, Trader{Gold: 7})
				throngtest.With(w, id, func(x *Trader, tick *throng.Tick) {
					x.After(100*time.Millisecond, Letter{"timer"})
					other, _ := throng.Find[Trader](tick, model)
					reset(x, other.State())
					x.Move(at(1))
					x.Name = fmt.Sprint(x.ID())
				})
				w.Run(time.Second)

				const want = "7 [] [] map[] map[]"
				var seen Trader
				must(t, ada.Avatar().Decode(&seen))
				same(t, "what the client has", goodsOf(seen), want)
				same(t, "the model's place", traderView(t, w, model).Position(), east)
				logOut(t, w, ada)
				logIn(w, "ada")
				v := traderView(t, w, id)
				same(t, "goods", goodsOf(v.State()), want)
				same(t, "its own id, place and timers", []any{v.State().Name, v.Position(), v.State().Letters}, []any{id, beside(-49), "[timer]"})
			})
		})
	}
}

// keptWrites each take something from a trader in its own run, and return a write to make later.
var keptWrites = map[string]func(*Trader) func(){
	"pointer": func(x *Trader) func() { return func() { x.Gold++ } },
	"slice": func(x *Trader) func() {
		bag := x.Bag
		return func() { bag[0]++ }
	},
	"inner slice": func(x *Trader) func() {
		shelf := x.Shelves[1]
		return func() { shelf[0]++ }
	},
	"map": func(x *Trader) func() {
		items := x.Items
		return func() { items.Set("rope", 0) }
	},
}

func TestAWriteThroughAKeptPointerIsReportedOnce(t *testing.T) {
	for name, keep := range keptWrites {
		t.Run(name, func(t *testing.T) {
			w, mistakes := lenient(t, traderGame())
			victim := spawnTrader(w, west, stocked())
			thief := spawnTrader(w, west, Trader{})
			var write func()
			alterTrader(w, victim, func(x *Trader) { write = keep(x) })
			w.Step(5)
			same(t, "mistakes before the write", *mistakes, "[]")
			alterTrader(w, thief, func(*Trader) { write() })
			w.Step(5)
			if len(*mistakes) != 1 {
				t.Fatalf("want one report, and got %v", *mistakes)
			}
			mentions(t, (*mistakes)[0], fmt.Sprint("Trader ", victim))
			mentions(t, (*mistakes)[0], "keep its ID instead")
			same(t, "writes counted", w.Stats().Faults["write through a kept pointer"], 1)
		})
	}
}

func TestAKeptPointerIsReportedThoughItsEntityRunsOnEveryTick(t *testing.T) {
	for _, order := range []string{"the writer runs first", "the writer runs last"} {
		t.Run(order, func(t *testing.T) {
			w, _ := lenient(t, newGame(throng.Kind{}))
			writer := spawn(w, west, Thing{})
			victim := spawn(w, west, Thing{})
			if order == "the writer runs last" {
				writer, victim = victim, writer
			}
			var kept *Thing
			change(w, victim, func(x *Thing) { kept = x })
			change(w, writer, func(x *Thing) {
				x.logic = func(x *Thing, _ *throng.Tick) {
					kept.Count++
					x.logic = nil
				}
			})
			w.Step(5)
			same(t, "writes counted", w.Stats().Faults["write through a kept pointer"], 1)
		})
	}
}

func TestChangingTheWorldWhenNoHookIsRunningPanics(t *testing.T) {
	w := throngtest.New(t, traderGame())
	var kept *throng.World
	w.Do(func(w *throng.World) { kept = w })
	func() {
		defer func() { mentions(t, fmt.Errorf("%v", recover()), "hook") }()
		throng.Spawn(kept, west, Trader{})
	}()
	w.Step(2)
	same(t, "entities", w.Stats().Entities, 0)
}
