package acceptance_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestAnEntityOverridesItsKindsTimeToSleep(t *testing.T) {
	// Three entities ask for 1 s, 3 s and never, and a fourth asks for nothing.
	for kinds, want := range map[time.Duration]string{0: "[---- z--- z--- zz--]", 2 * time.Second: "[---- z--- z--z zz-z]"} {
		w := throngtest.New(t, newGame(throng.Kind{SleepWhenUnobserved: kinds}))
		var ids []throng.ID
		for _, own := range []time.Duration{time.Second, 3 * time.Second, 0} {
			ids = append(ids, spawn(w, at(0), Thing{}))
			change(w, ids[len(ids)-1], func(x *Thing) { must(t, x.SleepWhenUnobserved(own)) })
		}
		ids = append(ids, spawn(w, at(0), Thing{}))
		w.Run(500 * time.Millisecond)
		seconds := make([]string, 4)
		for i := range seconds {
			for _, id := range ids {
				seconds[i] += map[bool]string{true: "z", false: "-"}[view(t, w, id).Asleep()]
			}
			w.Run(time.Second)
		}
		same(t, fmt.Sprint("sleepers each second, if the kind says ", kinds), seconds, want)
		w.Join("", perfect)
		w.Run(250 * time.Millisecond)
		same(t, "sleepers once they are watched", w.Stats().Asleep, 0)
	}
}

func TestAnUpdateRateIsTheNearestInterval(t *testing.T) {
	for _, c := range []struct {
		tickRate, interval int
		rate               float64
	}{{60, 6, 10}, {30, 3, 10}, {60, 9, 7}, {60, 7, 9}, {60, 120, 0.5}, {60, 1, 1000}} {
		game := newGame(throng.Kind{UpdateInterval: 2})
		game.Settings().TickRate = c.tickRate
		w := throngtest.New(t, game)
		id := spawn(w, at(0), Thing{})
		change(w, id, func(x *Thing) {
			x.SetUpdateRate(c.rate)
			same(t, fmt.Sprintf("%+v: the interval", c), x.UpdateInterval(), c.interval)
		})
		w.Step(c.interval)
		before := view(t, w, id).State().Runs
		w.Step(5 * c.interval)
		same(t, fmt.Sprintf("%+v: runs in five intervals", c), view(t, w, id).State().Runs-before, 5)
	}
}

// Dormouse keeps a diary of its sleep and its handovers.
type Dormouse struct {
	throng.Entity
	Diary []string
}

func (d *Dormouse) OnSleep(*throng.Tick) { d.Diary = append(d.Diary, "sleep") }
func (d *Dormouse) OnAuthorityGained(*throng.Tick) {
	d.Diary = append(d.Diary, fmt.Sprint("gained asleep=", d.Asleep()))
}
func (d *Dormouse) OnWake(_ *throng.Tick, slept time.Duration) {
	d.Diary = append(d.Diary, fmt.Sprint("wake after ", slept.Round(time.Millisecond)))
}

func TestASleeperChangesWorkersAsleepAndIsToldAllThatItSlept(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.Register[Dormouse](game, throng.Kind{})
	w := divided(t, game)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, beside(-5), Dormouse{}) })
	w.Step(10)
	// Each of these takes a second.
	for _, step := range []func(*Dormouse){
		func(d *Dormouse) { d.Diary = nil; must(t, d.Sleep()) },
		func(d *Dormouse) { d.SetPosition(beside(5)) },
		(*Dormouse).Wake,
		func(d *Dormouse) { d.SetPosition(beside(-5)) },
	} {
		throngtest.With(w, id, func(d *Dormouse, _ *throng.Tick) { step(d) })
		w.Step(59)
	}
	v, _ := throngtest.Find[Dormouse](w, id)
	same(t, "diary", v.State().Diary, []string{"sleep", "gained asleep=true", "wake after 2s", "gained asleep=false"})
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
