package acceptance_test

import (
	"fmt"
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
