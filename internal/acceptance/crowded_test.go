package acceptance_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

func nearestCairns(in throng.Scope, radius float64, k int) (numbers []int) {
	for cairn := range throng.Nearest[Cairn](in, viewpoint, radius, k) {
		numbers = append(numbers, cairn.State().Number)
	}
	return numbers
}

func TestNearestIsTheStartOfNearOnAnyNumberOfWorkers(t *testing.T) {
	onFewAndManyWorkers(t, func(t *testing.T, options throngtest.Options) {
		m := newMoor(t, moorGame(), options)
		for _, k := range []int{-1, 0, 1, 3, 20, 1000} {
			var got []int
			m.w.Do(func(w *throng.World) { got = nearestCairns(w, 200, k) })
			want := m.within(200)
			same(t, fmt.Sprint("the nearest ", k), got, want[:max(0, min(k, len(want)))])
		}
	})
}

// Every worker checks its trees against its lists as the crowd walks over the seams, and as some of it teleports and despawns.
func TestQueriesInACrowdFollowItsMoves(t *testing.T) {
	for _, workers := range []int{1, 3} {
		w := throngtest.NewWith(t, newGame(throng.Kind{Shape: geom.Sphere(0.3)}), throngtest.Options{Workers: workers})
		ids := make([]throng.ID, 300)
		w.Do(func(w *throng.World) {
			for i := range ids {
				// Half of the crowd stands on a few spots, where only ids can order it.
				pace := geom.FromYaw(float64(i)).Forward().Scale(float64(i % 2 * 4))
				ids[i] = throng.Spawn(w, throng.Vec3{X: float64(i%6*2 - 5), Z: float64(i%5*2 - 4)}, Thing{Pace: pace})
			}
		})
		w.Run(time.Second)
		for round := range 30 {
			change(w, ids[0], (*Thing).Despawn)
			ids = ids[1:]
			change(w, ids[round], func(x *Thing) { x.Teleport(at(float64(round - 15))) })
			var got, want []throng.ID
			var met, inBall int
			throngtest.With(w, ids[len(ids)-1], func(x *Thing, tick *throng.Tick) {
				// A cell gets its trees only when it is asked often.
				for range 10 {
					got = got[:0]
					for v := range throng.Nearest[Thing](tick, viewpoint, 30, 25) {
						got = append(got, v.ID())
					}
				}
				distances := map[throng.ID]float64{}
				inBall = 0
				want = slices.Clone(ids[:len(ids)-1])
				for _, id := range want {
					v, _ := throng.Find[Thing](tick, id)
					way := v.Position().Sub(viewpoint)
					distances[id] = way.Dot(way)
					if way.Length() <= 6.3 {
						inBall++
					}
				}
				slices.SortFunc(want, func(a, b throng.ID) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b)) })
				met = len(tick.Hits(geom.Ball(viewpoint, 6)))
			})
			same(t, "the nearest", got, want[:25])
			same(t, "those in a ball", met, inBall)
		}
	}
}

func TestARewoundShotMeetsWhatHasSinceLeaptAway(t *testing.T) {
	for name, leap := range map[string]func(*Thing){
		"a hop":       func(x *Thing) { x.Teleport(x.Position().Add(at(1.9))) },
		"a dash":      func(x *Thing) { x.Pace = at(50) },
		"a bullet":    func(x *Thing) { x.Pace = throng.Vec3{X: -900, Z: -700} },
		"a long move": func(x *Thing) { x.SetPosition(throng.Vec3{X: -5000, Z: 3000}) },
	} {
		w := throngtest.New(t, rangeGame())
		id := spawn(w, at(63), Thing{Pace: throng.Vec3{Z: 5}})
		judge := spawn(w, at(-5), Thing{})
		w.Step(40)
		change(w, id, leap)
		w.Step(8)
		throngtest.With(w, judge, func(_ *Thing, tick *throng.Tick) {
			for lag := 150 * time.Millisecond; lag < 500*time.Millisecond; lag += 7 * time.Millisecond {
				rewind := throng.Rewind{Lag: lag}
				wide := tick.HitsWith(rewind, geom.Ball(at(63), 200))
				if len(wide) == 0 {
					continue // it was already far along its way
				}
				hits := tick.HitsWith(rewind, geom.Ball(wide[0].Position, 0.01))
				same(t, fmt.Sprint("the hits, ", lag, " before ", name), len(hits), 1)
			}
			same(t, "the hits before "+name, len(tick.HitsWith(throng.Rewind{Lag: 400 * time.Millisecond}, geom.Ray(at(63), throng.Vec3{Z: 1}, 9))), 1)
		})
	}
}

func TestSpacesThatEmptyTogetherAreClosedOverManyTicks(t *testing.T) {
	const spaces = 1000
	game := newGame(throng.Kind{})
	closedOn := map[int64]int{}
	closed := 0
	game.OnSpaceEmpty(func(w *throng.World, s throng.Space) { must(t, w.CloseSpace(s)) })
	game.OnSpaceClosed(func(w *throng.World, _ throng.Space) {
		closedOn[w.TickNumber()]++
		closed++
	})
	w := throngtest.New(t, game)
	w.Do(func(w *throng.World) {
		for n := range spaces {
			w.OpenSpace(throng.Space(fmt.Sprint(n)))
		}
	})
	w.Run(8 * time.Second)
	same(t, "closed", closed, spaces)
	for tick, count := range closedOn {
		if count > 16 {
			t.Errorf("%d spaces closed on tick %d", count, tick)
		}
	}
}

func TestEachOfATicksClosingsFindsThoseWhoCameInThatTick(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	id := spawn(w, at(0), Thing{})
	w.Do(func(w *throng.World) {
		for _, name := range []throng.Space{"first", "second", "third"} {
			w.OpenSpace(name)
		}
	})
	// The entity runs twice in one tick, and the first run closes a space while the entity is still at home.
	throngtest.With(w, id, func(x *Thing, tick *throng.Tick) {
		must(t, tick.CloseSpace("first"))
		x.logic = func(x *Thing, tick *throng.Tick) {
			must(t, x.TeleportTo("second", at(0)))
			must(t, tick.CloseSpace("second"))
			throng.Spawn(tick.In("third"), at(0), Thing{})
			must(t, tick.CloseSpace("third"))
		}
	})
	w.Step(2)
	same(t, "entities", w.Stats().Entities, 0)
}
