package acceptance_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestATimerThatFallsDueInTheStoreFiresOnceOnReturn(t *testing.T) {
	onDemand := newGame(throng.Kind{})
	deer := throng.ID(0)
	onDemand.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand(throng.Overworld) })
	onDemand.OnLoad(func(w *throng.World, c throng.Cell) {
		if c.First && c.Min == at(0) {
			deer = throng.Spawn(w, beside(5), Thing{})
		}
	})
	for name, game := range map[string]*throng.Game{"with an account": playerGame(), "in a retired cell": onDemand} {
		w := throngtest.NewWith(t, game, throngtest.Options{Workers: 2})
		c := w.LogIn("ada", slow)
		w.Until("it is held", func() bool { return c.Len() == 1 })
		id := deer
		if game != onDemand {
			id = c.Avatar().ID()
		}
		change(w, id, func(x *Thing) {
			x.After(40*time.Second, Poke{1})
			x.After(time.Hour, Poke{2})
		})
		for _, when := range []string{"at its return", "at the next"} {
			must(t, c.Close())
			w.Run(35 * time.Second)
			same(t, name+": entities with nobody there", w.Stats().Entities, 0)
			w.Run(10 * time.Second)
			same(t, name+": and once the timer is due", w.Stats().Entities, 0)
			c = w.LogIn("ada", slow)
			hold(w, c, id)
			w.Run(time.Second)
			same(t, name+": the diary "+when, view(t, w, id).State().Diary, "[poke 1 from 0]")
		}
	}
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
