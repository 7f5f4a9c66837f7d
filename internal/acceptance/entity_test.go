package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

func TestStartHookRunsOnceAndIDsNeverRepeat(t *testing.T) {
	game := newGame(throng.Kind{})
	starts := 0
	game.OnStart(func(*throng.World) { starts++ })
	w := throngtest.New(t, game)
	seen := map[throng.ID]bool{0: true}
	for range 50 {
		id := spawn(w, at(0), Thing{})
		change(w, id, (*Thing).Despawn)
		same(t, "id seen before", seen[id], false)
		seen[id] = true
	}
	same(t, "starts", starts, 1)
	same(t, "entities", w.Stats().Entities, 0)
}

func TestEntitiesOfOneIntervalAreSpreadOverItsTicks(t *testing.T) {
	for _, interval := range []int{2, 6, 60, 255} {
		w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: interval}))
		w.Do(func(w *throng.World) {
			for range 20 * interval {
				throng.Spawn(w, w.Rand().InDisc(500), Thing{})
			}
		})
		for range interval {
			before := w.Stats().Runs
			w.Step(1)
			near(t, fmt.Sprint("runs in a tick at interval ", interval), float64(w.Stats().Runs-before), 20, 3)
		}
	}
}

func TestNoTimeIsLostOrGainedWhenTheIntervalChanges(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateRate: 10}))
	id := spawn(w, at(0), Thing{Pace: at(3)})
	born := w.Tick()
	change(w, id, func(x *Thing) { same(t, "interval at 10 a second", x.UpdateInterval(), 6) })
	for _, interval := range []int{255, 7, 1, 60, 13, 1} {
		change(w, id, func(x *Thing) { x.SetUpdateInterval(interval) })
		w.Step(100)
	}
	seconds := float64(w.Tick()-born) / 60
	near(t, "seconds simulated", view(t, w, id).State().Lived, seconds, 1e-9)
	near(t, "distance", view(t, w, id).Position().X, 3*seconds, 1e-9)
}

func TestClientsKnowEachTicksTime(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	w.Run(10 * time.Second)
	w.Do(func(w *throng.World) {
		near(t, "seconds apart", c.TimeOf(w.TickNumber()).Sub(w.Time()).Seconds(), 0, 1e-5)
	})
}

func TestNearestClient(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	a := w.Join("", perfect)
	b := w.Join("", perfect)
	w.Do(func(w *throng.World) {
		must(t, errors.Join(w.SetFocus(a.ID(), throng.Overworld, at(-20)), w.SetFocus(b.ID(), throng.Overworld, at(500), at(70))))
	})
	w.Step(16)
	for x, want := range map[float64]float64{1: 21, 63: 7, 30: 40, 420: 80, 5000: math.Inf(1)} {
		change(w, spawn(w, at(x), Thing{}), func(x *Thing) { same(t, "distance", x.NearestClient(), want) })
	}
}

func TestBadPosesAreRefusedWhereTheyAreSet(t *testing.T) {
	w, mistakes := lenient(t, newGame(throng.Kind{Rotation: throng.WholeRotation}))
	c := w.Join("", perfect)
	id := spawn(w, at(5), Thing{})
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		*mistakes = nil
		change(w, id, func(x *Thing) {
			x.SetPosition(at(bad))
			x.Move(throng.Vec3{Y: bad})
			x.MoveTowards(at(bad), 1)
			x.MoveTowards(at(9), math.NaN())
			x.Teleport(at(bad))
			x.SetYaw(bad)
			x.SetRotation(throng.Quat{X: bad})
			x.SetPosition(at(1e12))
		})
		same(t, "spawned", spawn(w, at(bad), Thing{}), 0)
		same(t, "refusals", len(*mistakes), 9)
	}
	w.Step(5)
	same(t, "on the server", view(t, w, id).Position(), at(5))
	same(t, "on the client", c.Entity(id).Pose().Position, at(5))
	same(t, "rotation", c.Entity(id).Pose().Rotation, geom.Identity())
}

func TestEachKindChoosesWhatItSends(t *testing.T) {
	far := throng.Vec3{X: 100_000.1234, Y: 12.3456, Z: -99_999.9876}
	turn := geom.AxisAngle(throng.Vec3{X: 1, Y: 2, Z: 3}, 2)
	for name, c := range map[string]struct {
		kind     throng.Kind
		position throng.Vec3
		rotation throng.Quat
	}{
		"default": {throng.Kind{}, throng.Vec3{X: 100_000.12, Y: 12.35, Z: -99_999.99}, geom.FromYaw(turn.Yaw())},
		"flat":    {throng.Kind{Axes: throng.X | throng.Z, Precision: 0.5, Rotation: throng.NoRotation}, throng.Vec3{X: 100_000, Z: -100_000}, geom.Identity()},
		"fine":    {throng.Kind{Precision: 0.001, Rotation: throng.WholeRotation}, throng.Vec3{X: 100_000.123, Y: 12.346, Z: -99_999.988}, turn},
	} {
		w := throngtest.New(t, newGame(c.kind))
		viewer := w.Join("", slow)
		w.Do(func(w *throng.World) { must(t, w.SetFocus(viewer.ID(), throng.Overworld, far)) })
		id := spawn(w, far.Add(at(3)), Thing{})
		held := hold(w, viewer, id)
		change(w, id, func(x *Thing) {
			x.SetPosition(far)
			x.SetRotation(turn)
		})
		w.Run(time.Second)
		near(t, name+" position", held.Pose().Position.Distance(c.position), 0, 1e-9)
		for _, v := range []throng.Vec3{{X: 1}, {Z: 1}} {
			near(t, name+" rotation", held.Pose().Rotation.Rotate(v).Distance(c.rotation.Rotate(v)), 0, 0.004)
		}
	}
}

func TestVelocityIsReadableOnlyIfTheKindSaysSo(t *testing.T) {
	for readable, want := range map[bool]float64{true: 3, false: 0} {
		w := throngtest.New(t, newGame(throng.Kind{Velocity: readable, UpdateInterval: 6}))
		held := hold(w, w.Join("", slow), spawn(w, at(0), Thing{Pace: at(3)}))
		w.Run(time.Second)
		near(t, "speed", held.Pose().Velocity.X, want, 0.02)
	}
}

type Rock struct{ throng.Entity }

func TestAMethodCalledThroughAKeptPointerPanics(t *testing.T) {
	w, mistakes := lenient(t, newGame(throng.Kind{}))
	c := w.Join("", perfect)
	var leaked *Thing
	before := spawn(w, at(0), Thing{logic: func(x *Thing, _ *throng.Tick) { leaked = x }})
	bad := spawn(w, at(0), Thing{logic: func(x *Thing, _ *throng.Tick) {
		if x.Runs == 5 {
			leaked.SetPosition(at(9))
		}
	}})
	after := spawn(w, at(0), Thing{})
	w.Step(20)
	same(t, "runs of the one after it", view(t, w, after).State().Runs, 20)
	same(t, "the one it tried to move", view(t, w, before).Position(), at(0))
	same(t, "held", []bool{c.Entity(before) != nil, c.Entity(bad) != nil, c.Entity(after) != nil}, []bool{true, true, true})
	same(t, "panics counted before the pause", w.Stats().Faults["panic"], 3)
	if report := fmt.Sprint(*mistakes); !strings.Contains(report, "its own hooks") || !strings.Contains(report, "entity_test.go") {
		t.Errorf("the report lacks the cause or the stack: %s", report)
	}
}

func TestTheSameSeedGivesTheSameWorld(t *testing.T) {
	run := func(seed uint64) throng.Vec3 {
		w := throngtest.NewWith(t, newGame(throng.Kind{UpdateInterval: 7}), throngtest.Options{Seed: seed})
		id := spawn(w, at(0), Thing{logic: func(x *Thing, _ *throng.Tick) { x.Move(x.Rand().InDisc(1)) }})
		w.Step(100)
		return view(t, w, id).Position()
	}
	if run(1) != run(1) || run(1) == run(2) {
		t.Errorf("seeds 1, 1 and 2 gave %v, %v and %v", run(1), run(1), run(2))
	}
}

func TestMapLoopsMayWrite(t *testing.T) {
	var m throng.Map[int, string]
	for _, key := range []int{5, -1, 3, 9} {
		m.Set(key, "x")
	}
	var seen []int
	for key := range m.All() {
		seen = append(seen, key)
		if key == 3 {
			m.Delete(3)
			m.Delete(-1)
			m.Set(7, "y")
		}
	}
	same(t, "keys", seen, []int{-1, 3, 5, 7, 9})
	same(t, "length", m.Len(), 3)
}
