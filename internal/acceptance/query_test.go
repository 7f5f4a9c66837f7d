package acceptance_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

// Cairn stands still, and has a shape for hit queries to meet.
type Cairn struct {
	throng.Entity
	Number int
}

// Survey asks for the cairns within a radius.
type Survey struct{ Radius float64 }

func cairnsNear(in throng.Scope, centre throng.Vec3, radius float64) (numbers []int) {
	for cairn := range throng.Near[Cairn](in, centre, radius) {
		numbers = append(numbers, cairn.State().Number)
	}
	return numbers
}

// moor is a world with a grid of cairns, 700 m across, that every worker has a part of.
type moor struct {
	w *throngtest.World
	// ids and places are by the cairns' numbers.
	ids    []throng.ID
	places []throng.Vec3
}

// viewpoint is at a different distance from each cairn, and is near the corner of four cells.
var viewpoint = throng.Vec3{X: 3.1, Z: -1.37}

func moorGame() *throng.Game {
	game := traderGame()
	throng.Register[Cairn](game, throng.Kind{Shape: geom.Sphere(0.01)})
	throng.OnCall(game, func(x *Trader, t *throng.Tick, s Survey) {
		x.Letters = append(x.Letters, "survey")
		x.Bag = cairnsNear(t, x.Position(), s.Radius)
	})
	return game
}

func newMoor(t *testing.T, game *throng.Game, options throngtest.Options) *moor {
	m := &moor{w: throngtest.NewWith(t, game, options)}
	for i := range 15 * 15 {
		m.places = append(m.places, throng.Vec3{X: float64(i%15-7) * 50, Z: float64(i/15-7) * 50})
	}
	m.ids = make([]throng.ID, len(m.places))
	m.w.Do(func(w *throng.World) {
		for number, place := range m.places {
			m.ids[number] = throng.Spawn(w, place, Cairn{Number: number})
		}
	})
	m.w.Until("every worker has cairns", func() bool { return slices.Min(m.w.Stats().PerWorker) > 0 })
	m.w.Step(10)
	return m
}

// within works out what a query from the viewpoint should find, nearest first.
func (m *moor) within(radius float64) (numbers []int) {
	for number, place := range m.places {
		if place.Distance(viewpoint) <= radius {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int {
		return cmp.Compare(m.places[a].Distance(viewpoint), m.places[b].Distance(viewpoint))
	})
	return numbers
}

func onFewAndManyWorkers(t *testing.T, test func(*testing.T, throngtest.Options)) {
	for _, workers := range []int{1, 4, 16} {
		t.Run(fmt.Sprint(workers, " workers"), func(t *testing.T) { test(t, throngtest.Options{Workers: workers}) })
	}
}

func TestTheFirstQueryOfEachWidthIsWholeAndNearestFirst(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		surveyor := spawnTrader(m.w, viewpoint, Trader{})
		for _, radius := range []float64{10, 60, 150, 256} {
			var found []int
			throngtest.With(m.w, surveyor, func(_ *Trader, tick *throng.Tick) { found = cairnsNear(tick, viewpoint, radius) })
			same(t, fmt.Sprint("cairns within ", radius), found, m.within(radius))
		}
	})
}

func TestTheFirstWideHitQueryIsWhole(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		var hits []throng.Hit
		throngtest.With(m.w, spawnTrader(m.w, viewpoint, Trader{}), func(_ *Trader, tick *throng.Tick) {
			hits = tick.Hits(geom.Ball(viewpoint, 240))
		})
		var found []int
		for _, hit := range hits {
			found = append(found, slices.Index(m.ids, hit.ID))
		}
		same(t, "cairns hit", found, m.within(240))
	})
}

func TestAHandlerThatWaitsForItsQueryRunsOnceAndInItsTurn(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		surveyor := spawnTrader(m.w, viewpoint, Trader{})
		m.w.Do(func(w *throng.World) {
			for _, message := range []any{Letter{"before"}, Survey{256}, Letter{"after"}} {
				must(t, w.Call(surveyor, message))
			}
		})
		m.w.Step(30)
		same(t, "what it handled", traderOf(t, m.w, surveyor).Letters, "[before survey after]")
		same(t, "cairns", traderOf(t, m.w, surveyor).Bag, m.within(256))
	})
}

func TestAWideQueryIsWholeInTheJoinAndSpawnHooks(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		game := moorGame()
		game.OnJoin(func(w *throng.World, s throng.Session) {
			throng.Spawn(w, viewpoint, Thing{})
			throng.SpawnFor(w, s.Client, viewpoint, Trader{Bag: cairnsNear(w, viewpoint, 120)})
		})
		throng.OnSpawn(game, func(x *Trader, tick *throng.Tick) {
			x.Shelves = append(x.Shelves, cairnsNear(tick, viewpoint, 256))
		})
		m := newMoor(t, game, options)
		_, avatar := logIn(m.w, "ada")
		same(t, "what OnJoin found", traderOf(t, m.w, avatar).Bag, m.within(120))
		same(t, "what OnSpawn found", traderOf(t, m.w, avatar).Shelves, [][]int{m.within(256)})
		same(t, "entities that OnJoin made", m.w.Stats().Entities-len(m.ids), 2)
	})
}

func TestATickThatWaitsForItsQueryLosesNoTime(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		id := spawn(m.w, viewpoint, Thing{})
		m.w.Step(5)
		before := view(t, m.w, id).State().Lived
		change(m.w, id, func(x *Thing) {
			x.logic = func(x *Thing, tick *throng.Tick) { x.note("%d", len(cairnsNear(tick, viewpoint, 256))) }
		})
		m.w.Step(29)
		after := view(t, m.w, id).State()
		near(t, "seconds lived in 30 ticks", after.Lived-before, 0.5, 1e-9)
		same(t, "the counts of all its runs", slices.Compact(after.Diary), []int{len(m.within(256))})
	})
}

func TestAQueryBeyondTheLimitIsRefusedAlikeOnAnyNumberOfWorkers(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		mistakes := collectMistakes(&options)
		m := newMoor(t, moorGame(), options)
		surveyor := spawnTrader(m.w, viewpoint, Trader{})
		throngtest.With(m.w, surveyor, func(x *Trader, tick *throng.Tick) {
			x.Bag = []int{
				len(cairnsNear(tick, viewpoint, 256.01)),
				len(cairnsNear(tick, viewpoint, math.Inf(1))),
				len(tick.Hits(geom.Ball(viewpoint, 257))),
				len(cairnsNear(tick, viewpoint, math.NaN())),
				len(cairnsNear(tick, at(math.NaN()), 10)),
				len(cairnsNear(tick, viewpoint, 256)),
			}
		})
		same(t, "cairns found", traderOf(t, m.w, surveyor).Bag, []int{0, 0, 0, 0, 0, len(m.within(256))})
		faults := m.w.Stats().Faults
		same(t, "queries counted as too wide, and as bad", []uint64{faults["query too wide"], faults["bad query"]}, "[3 2]")
		if len(*mistakes) == 0 {
			t.Fatal("no refusal is reported")
		}
		mentions(t, (*mistakes)[0], "a query within 256.01 m is refused, and finds nothing: the limit is 256 m")
	})
}

func TestFindReachesAnyDistanceAndSpace(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		ada, stored := logIn(m.w, "ada")
		logOut(t, m.w, ada)
		var distant, caved, placeless throng.ID
		m.w.Do(func(w *throng.World) {
			w.OpenSpace("cave")
			distant = throng.Spawn(w, at(90_000), Trader{Gold: 1})
			caved = throng.Spawn(w.In("cave"), at(-7), Trader{Gold: 2})
			placeless = throng.Spawn(w.In(throng.Nowhere), at(0), Trader{Gold: 3})
		})
		gone := spawn(m.w, at(-300), Thing{})
		surveyor := spawnTrader(m.w, viewpoint, Trader{})
		change(m.w, gone, (*Thing).Despawn)

		throngtest.With(m.w, surveyor, func(x *Trader, tick *throng.Tick) {
			for _, id := range m.ids {
				if cairn, found := throng.Find[Cairn](tick, id); found {
					x.Bag = append(x.Bag, cairn.State().Number)
				}
			}
			for _, id := range []throng.ID{distant, caved, placeless, stored, m.ids[0]} {
				if v, found := throng.Find[Trader](tick, id); found {
					x.Letters = append(x.Letters, fmt.Sprint(v.State().Gold, " ", v.Space(), " ", v.Position().X))
				}
			}
			if _, found := throng.Find[throng.Entity](tick, gone); found {
				x.Letters = append(x.Letters, "one that has despawned")
			}
		})
		got := traderOf(t, m.w, surveyor)
		same(t, "cairns", got.Bag, slices.Sorted(slices.Values(m.within(math.Inf(1)))))
		same(t, "others", got.Letters, []string{"1  90000", "2 cave -7", fmt.Sprint("3 ", throng.Nowhere, " 0")})
	})
}

// Dial writes the tick's number into each part of itself, and notes how many ticks old each part of the other dials looks.
type Dial struct {
	throng.Entity
	Number int64
	List   []int64
	Table  throng.Map[string, int64]

	Others []throng.ID
	Ages   throng.Map[string, bool]
}

func (d *Dial) Tick(t *throng.Tick) {
	now := t.TickNumber()
	d.Number = now
	d.List[0] = now
	d.Table.Set("now", now)
	d.SetPosition(throng.Vec3{X: d.Position().X, Y: float64(now) / 1000, Z: d.Position().Z})
	d.SetYaw(float64(now) / 1000)
	for _, id := range d.Others {
		other, found := throng.Find[Dial](t, id)
		if !found {
			d.Ages.Set("missing", true)
			continue
		}
		state := other.State()
		height := int64(math.Round(other.Position().Y * 1000))
		yaw := int64(math.Round(other.Yaw() * 1000))
		d.Ages.Set(fmt.Sprint(now-state.Number, now-state.List[0], now-state.Table.Get("now"), now-height, now-yaw), true)
	}
}

func TestAViewShowsTheEndOfTheLastTickWhoeverRunsFirst(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		game := traderGame()
		throng.Register[Dial](game, throng.Kind{})
		w := populated(t, game, options)
		// One reader runs before the dials and one after. Two dials are over the seam, one of them beyond the ghost band.
		var readers [2]throng.ID
		w.Do(func(w *throng.World) { readers[0] = throng.Spawn(w, beside(-2), Dial{List: []int64{0}}) })
		var dials [3]throng.ID
		w.Do(func(w *throng.World) {
			for i, x := range []float64{-1, 1, 100} {
				dials[i] = throng.Spawn(w, beside(x), Dial{List: []int64{0}})
			}
			readers[1] = throng.Spawn(w, beside(-3), Dial{List: []int64{0}})
		})
		w.Step(5)
		for _, id := range readers {
			throngtest.With(w, id, func(d *Dial, _ *throng.Tick) { d.Others = dials[:] })
		}
		w.Step(30)
		for _, id := range readers {
			throngtest.With(w, id, func(d *Dial, _ *throng.Tick) {
				same(t, "the ages seen", slices.Collect(maps.Keys(maps.Collect(d.Ages.All()))), "[1 1 1 1 1]")
			})
		}
	})
}

func TestAQueryIgnoresTheSpawnsMovesAndDespawnsOfItsOwnTick(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		var changeAt int64
		game := moorGame()
		throng.OnTick(game, func(c *Cairn, tick *throng.Tick) {
			switch {
			case tick.TickNumber() != changeAt:
			case c.Number == 1:
				throng.Spawn(tick, beside(4), Cairn{Number: 4})
				c.Despawn()
			case c.Number == 2:
				c.Teleport(beside(100))
			case c.Number == 3:
				c.Teleport(beside(3))
			}
		})
		throng.OnTick(game, func(x *Trader, tick *throng.Tick) {
			if tick.TickNumber() == changeAt || tick.TickNumber() == changeAt+1 {
				x.Shelves = append(x.Shelves, cairnsNear(tick, beside(0), 10))
			}
		})
		w := populated(t, game, options)
		first := spawnTrader(w, beside(-1), Trader{})
		w.Do(func(w *throng.World) {
			throng.Spawn(w, beside(-1), Cairn{Number: 1})
			throng.Spawn(w, beside(2), Cairn{Number: 2})
			throng.Spawn(w, beside(-100), Cairn{Number: 3})
		})
		last := spawnTrader(w, beside(1), Trader{})
		changeAt = w.Tick() + 2
		w.Run(time.Second)
		for _, id := range []throng.ID{first, last} {
			same(t, "cairns in that tick and the next", traderOf(t, w, id).Shelves, "[[1 2] [3 4]]")
		}
	})
}

func TestQueriesAreReadOnlyAndFindWhatIsNear(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.Register[Rock](game, throng.Kind{})
	w := throngtest.New(t, game)
	shared := Thing{Blob: []byte{1}}
	shared.Items.Set("a", 1)
	me := spawn(w, at(60), shared)
	edge := spawn(w, at(70), shared)
	other := spawn(w, throng.Vec3{X: 55, Z: -5}, shared)
	spawn(w, at(70.01), Thing{})
	var rock throng.ID
	w.Do(func(w *throng.World) {
		rock = throng.Spawn(w, at(61), Rock{})
		w.OpenSpace("cave")
		throng.Spawn(w.In("cave"), at(60), Thing{})
	})
	throngtest.With(w, me, func(x *Thing, tick *throng.Tick) {
		x.Blob[0] = 2
		x.Items.Set("a", 2)
		var things, all []throng.ID
		for v := range throng.Near[Thing](tick, x.Position(), 10) {
			copied := v.State()
			copied.Blob[0] = 3
			copied.Items.Set("a", 3)
			things = append(things, v.ID())
		}
		for v := range throng.Near[throng.Entity](tick, x.Position(), 10) {
			all = append(all, v.ID())
		}
		same(t, "things", slices.Sorted(slices.Values(things)), []throng.ID{edge, other})
		same(t, "all kinds", slices.Sorted(slices.Values(all)), []throng.ID{edge, other, rock})
		same(t, "the widest radius", len(slices.Collect(throng.Near[Thing](tick, at(0), 256))), 3)
		same(t, "another space", len(slices.Collect(throng.Near[Thing](tick.In("cave"), at(60), 1))), 1)
		_, found := throng.Find[Thing](tick, rock)
		same(t, "found as the wrong kind", found, false)
	})
	state := view(t, w, edge).State()
	same(t, "an entity spawned from the same value, then viewed", []int{int(state.Blob[0]), state.Items.Get("a")}, []int{1, 1})
}
