package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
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

func TestCallsAreDeferredOrderedAndHandledBetweenRuns(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 255}))
	c := w.Join("", perfect)
	from := spawn(w, at(0), Thing{})
	to := spawn(w, at(1), Thing{})
	held := hold(w, c, to)
	throngtest.With(w, from, func(_ *Thing, tick *throng.Tick) {
		must(t, errors.Join(tick.Call(to, Poke{1}), tick.Call(to, Poke{2}), tick.Call(to+100, Poke{3})))
	})
	same(t, "in the caller's tick", view(t, w, to).State().Count, 0)
	w.Step(1)
	same(t, "a tick later", view(t, w, to).State().Diary, []string{fmt.Sprint("poke 1 from ", from), fmt.Sprint("poke 2 from ", from)})
	same(t, "on the client, in that tick", held.Field("Count"), 2)
	w.Step(3) // the store is asked first
	same(t, "the sender is told", view(t, w, from).State().Diary, []string{"failed {3} gone=true"})
}

func TestTimers(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	id := spawn(w, at(0), Thing{})
	doomed := spawn(w, at(0), Thing{})
	change(w, doomed, func(x *Thing) {
		x.After(time.Second, Poke{})
		x.Despawn()
	})
	var fired throng.Timer
	change(w, id, func(x *Thing) {
		x.After(time.Second, Poke{2})
		fired = x.After(0, Poke{1})
		x.After(time.Second, Poke{3})
		same(t, "cancelling", x.Cancel(x.After(time.Second/2, Poke{9})), true)
		must(t, x.Sleep())
	})
	w.Step(59)
	same(t, "before the second is up", view(t, w, id).State().Diary, []string{"sleep", "poke 1 from 0"})
	w.Step(1)
	same(t, "after", view(t, w, id).State().Diary, []string{"sleep", "poke 1 from 0", "poke 2 from 0", "poke 3 from 0"})
	same(t, "still asleep", view(t, w, id).Asleep(), true)
	change(w, id, func(x *Thing) { same(t, "cancelling one that fired", x.Cancel(fired), false) })
}

func TestClientsKnowEachTicksTime(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	w.Run(10 * time.Second)
	w.Do(func(w *throng.World) {
		near(t, "seconds apart", c.TimeOf(w.TickNumber()).Sub(w.Time()).Seconds(), 0, 1e-5)
	})
}

func TestSleepStopsTheTickingAndNothingElse(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{Velocity: true, Priority: throng.Background}))
	c := w.Join("", awful)
	id := spawn(w, at(50), Thing{Pace: throng.Vec3{Z: 2}})
	held := hold(w, c, id)
	w.Run(time.Second)
	change(w, id, func(x *Thing) { must(t, x.Sleep()) })
	runs := w.Stats().Runs
	lived := view(t, w, id).State().Lived
	w.Step(118)
	change(w, id, func(x *Thing) { x.Name = "dreaming" })
	same(t, "runs while asleep", w.Stats().Runs, runs)
	same(t, "asleep", w.Stats().Asleep, 1)
	w.Until("the change arrives", func() bool { return held.Field("Name") == "dreaming" })
	pose, _ := held.Latest()
	near(t, "the final pose, though quiet", pose.Position.Distance(view(t, w, id).Position()), 0, 0.01)
	same(t, "its velocity", pose.Velocity, throng.Vec3{})

	fell := int64(lived*60+0.5) + 1
	change(w, id, func(x *Thing) { x.Wake() })
	w.Step(1)
	state := view(t, w, id).State()
	near(t, "time simulated since falling asleep", state.Lived-lived, 2.0/60, 1e-9)
	if len(state.Diary) != 2 || state.Diary[0] != "sleep" || !strings.HasPrefix(state.Diary[1], "wake after 2") {
		t.Errorf("asleep after %d ticks, the hooks were %q", fell, state.Diary)
	}
}

func TestSleepWhenUnobserved(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{SleepWhenUnobserved: 2 * time.Second}))
	c := w.Join("", perfect)
	seen := spawn(w, at(100), Thing{})
	margin := spawn(w, at(150), Thing{})
	far := spawn(w, at(1000), Thing{})
	stubborn := spawn(w, at(1000), Thing{})
	change(w, stubborn, func(x *Thing) { must(t, x.Sleep()) })
	asleep := func() (all []bool) {
		for _, id := range []throng.ID{seen, margin, far, stubborn} {
			all = append(all, view(t, w, id).Asleep())
		}
		return all
	}
	w.Step(115)
	same(t, "just under 2 s on", asleep(), []bool{false, false, false, true})
	w.Step(5)
	same(t, "just over", asleep(), []bool{false, false, true, true})
	same(t, "held in the margin", c.Entity(margin) != nil, false)

	w.Do(func(w *throng.World) { must(t, w.SetFocus(c.ID(), throng.Overworld, at(1000))) })
	w.Run(250 * time.Millisecond)
	same(t, "250 ms after the client moves", asleep(), []bool{false, false, false, true})
	w.Run(2 * time.Second)
	same(t, "2 s later", asleep(), []bool{true, true, false, true})

	change(w, far, func(x *Thing) { must(t, x.SleepUntilObserved()) })
	w.Step(1)
	same(t, "told to sleep until observed, while observed", view(t, w, far).Asleep(), false)
}

func TestAnOwnedEntityCannotSleep(t *testing.T) {
	w, _ := lenient(t, playerGame())
	_, avatar := play(w, "Ada", perfect)
	change(w, avatar, func(x *Thing) {
		for _, err := range []error{x.Sleep(), x.SleepUntilObserved(), x.SleepWhenUnobserved(time.Second)} {
			same(t, "error", err, throng.ErrOwned)
		}
		same(t, "asleep", x.Asleep(), false)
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

func TestAFailureGoesToTheHandlerOfItsTypeOrElseToTheHook(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.OnCall(game, func(*Thing, *throng.Tick, Shout) {})
	throng.OnFailed(game, func(x *Thing, _ *throng.Tick, s Shout, f throng.CallFailure) {
		x.note("shout %d gone=%v", s.N, errors.Is(f.Err, throng.ErrGone))
	})
	w := throngtest.New(t, game)
	sender := spawn(w, at(0), Thing{})
	gone := spawn(w, at(1), Thing{})
	change(w, gone, (*Thing).Despawn)
	throngtest.With(w, sender, func(_ *Thing, tick *throng.Tick) {
		must(t, errors.Join(tick.Call(gone, Shout{N: 1}), tick.Call(gone, Poke{2})))
	})
	w.Run(time.Second)
	same(t, "the diary", view(t, w, sender).State().Diary, "[shout 1 gone=true failed {2} gone=true]")
}

func TestAHandlerForOneFailureHidesNoOther(t *testing.T) {
	type Mute struct{ throng.Entity }
	game := newGame(throng.Kind{})
	mistakes := 0
	throng.Register[Mute](game, throng.Kind{})
	throng.OnCall(game, func(*Thing, *throng.Tick, Shout) {})
	throng.OnFailed(game, func(*Mute, *throng.Tick, Shout, throng.CallFailure) {})
	w := throngtest.NewWith(t, game, throngtest.Options{OnMistake: func(error) { mistakes++ }})
	var mute throng.ID
	w.Do(func(w *throng.World) { mute = throng.Spawn(w, at(0), Mute{}) })
	for want, message := range []any{Shout{}, Poke{}} {
		throngtest.With(w, mute, func(_ *Mute, tick *throng.Tick) { must(t, tick.Call(mute, message)) })
		w.Run(time.Second)
		same(t, "mistakes", mistakes, want)
	}
}
