package acceptance_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/throngtest"
)

// Nomad uses all the state that must cross a seam: its generator, interval, timers and sleep.
type Nomad struct {
	throng.Entity
	Target       throng.Vec3
	Steps, Pokes int
	Gained, Lost int
	cache        bool `net:"local"`
}

func (n *Nomad) OnSpawn(*throng.Tick) {
	n.cache = true
	n.After(time.Second, Poke{})
}

func (n *Nomad) OnAuthorityGained(*throng.Tick) { n.Gained++ }
func (n *Nomad) OnAuthorityLost(*throng.Tick)   { n.Lost++ }

func (n *Nomad) Tick(t *throng.Tick) {
	n.Steps++
	if n.MoveTowards(n.Target, 40*t.Delta) {
		n.Target = n.Rand().InDisc(300)
		n.SetUpdateInterval(1 + n.Rand().IntN(9))
	}
}

func (n *Nomad) Poke(*throng.Tick, Poke) {
	n.Pokes++
	if n.Asleep() {
		n.Wake()
	} else if n.Rand().IntN(4) == 0 {
		_ = n.Sleep()
	}
	n.After(time.Duration(n.Rand().IntN(700))*time.Millisecond, Poke{})
}

func nomads(t *testing.T, options throngtest.Options) (*throngtest.World, []throng.ID) {
	var ids []throng.ID
	game := throng.NewGame("nomads")
	throng.Register[Nomad](game, throng.Kind{})
	throng.OnCall(game, (*Nomad).Poke)
	w := throngtest.NewWith(t, game, options)
	// More workers take more ticks to start, and the nomads must all begin on the same one.
	w.Step(int(20 - w.Tick()))
	w.Do(func(w *throng.World) {
		for range 100 {
			ids = append(ids, throng.Spawn(w, w.Rand().InDisc(300), Nomad{}))
		}
	})
	return w, ids
}

func TestAWalkerEndsAtTheVerySamePlaceOnAnyNumberOfWorkers(t *testing.T) {
	var want []string
	for _, options := range []throngtest.Options{{Workers: 1}, {Workers: 16}, {Churn: true}} {
		w, ids := nomads(t, options)
		w.Step(int(1500 - w.Tick()))
		var got []string
		for _, id := range ids {
			v, _ := throngtest.Find[Nomad](w, id)
			n := v.State()
			got = append(got, fmt.Sprint(v.Position(), v.Yaw(), v.Asleep(), n.Steps, n.Pokes))
			if open := n.Lost - n.Gained; open < 0 || open > 1 {
				t.Errorf("authority was lost %d times and gained %d", n.Lost, n.Gained)
			}
		}
		if want == nil {
			want = got
		} else if w.Stats().Handovers < 500 || !slices.Equal(got, want) {
			t.Errorf("%+v, with %d handovers:\n%v\nwant\n%v", options, w.Stats().Handovers, got[:3], want[:3])
		}
		same(t, "entities", w.Stats().Entities, 100)
	}
}

func TestChurnFindsStateThatDoesNotTravel(t *testing.T) {
	for churn, want := range map[bool]bool{false: true, true: false} {
		w, ids := nomads(t, throngtest.Options{Churn: churn})
		w.Step(5)
		throngtest.With(w, ids[0], func(n *Nomad, _ *throng.Tick) { same(t, "the local field", n.cache, want) })
	}
}

// divided returns a world of two workers, with a seam at x = 0.
func divided(t *testing.T, game *throng.Game) *throngtest.World {
	w := throngtest.NewWith(t, game, throngtest.Options{Workers: 2, Gateways: 2})
	w.Do(func(w *throng.World) {
		for range 50 {
			throng.Spawn(w, throng.Vec3{X: -60, Z: 60}, Thing{})
			throng.Spawn(w, throng.Vec3{X: 60, Z: 60}, Thing{})
		}
	})
	w.Run(2 * time.Second)
	same(t, "entities on each worker", w.Stats().PerWorker, []int{50, 50})
	return w
}

func beside(x float64) throng.Vec3 { return throng.Vec3{X: x, Z: 30} }

func TestAnEntityIsHandedOverPastTheHysteresisAndNoClientNotices(t *testing.T) {
	w := divided(t, newGame(throng.Kind{}))
	id := spawn(w, beside(-5), Thing{Name: "x"})
	c := w.Join("", slow)
	held := hold(w, c, id)
	log := record(t, c)
	before := w.Stats().Handovers
	for _, step := range []struct {
		x         float64
		handovers int
	}{{0.3, 0}, {0.4, 1}, {-0.3, 1}, {-0.4, 2}} {
		change(w, id, func(x *Thing) { x.SetPosition(beside(step.x)) })
		w.Step(10)
		same(t, fmt.Sprint("handovers at ", step.x), w.Stats().Handovers-before, step.handovers)
	}
	change(w, id, func(x *Thing) {
		x.Teleport(throng.Vec3{X: -3, Z: 5})
		x.Pace = at(3)
	})
	w.Step(30)
	for range 200 {
		from := held.Pose().Position.X
		w.Frame(frame)
		near(t, "a step across the seam", held.Pose().Position.X-from, 3.0/144, 0.006)
	}
	*log = slices.DeleteFunc(*log, func(line string) bool { return line == "enter " })
	same(t, "log", *log, "[]")
}

func TestQueriesFindGhostsWithinTheBandAndBeyondIt(t *testing.T) {
	w := divided(t, newGame(throng.Kind{}))
	me := spawn(w, beside(-1), Thing{})
	nearby := spawn(w, beside(10), Thing{})
	distant := spawn(w, beside(30), Thing{Secret: "distant"})
	w.Step(3)
	change(w, nearby, func(x *Thing) {
		x.Secret = "changed"
		must(t, x.Sleep())
	})
	found := func(radius float64) (secrets []string) {
		throngtest.With(w, me, func(x *Thing, tick *throng.Tick) {
			for v := range throng.Near[Thing](tick, x.Position(), radius) {
				secrets = append(secrets, fmt.Sprint(v.State().Secret, " ", v.Position().X, v.Asleep()))
			}
		})
		return slices.Sorted(slices.Values(secrets))
	}
	same(t, "within the band", found(15), "[changed 10 true]")
	found(32)
	w.Step(2)
	same(t, "beyond it, once it has widened", found(32), "[changed 10 true distant 30 false]")
	change(w, distant, (*Thing).Despawn)
	same(t, "after a despawn", found(32), "[changed 10 true]")
}

func TestCommandsCallsAndInputRunOnceWhileAnAvatarPacesASeam(t *testing.T) {
	w := divided(t, playerGame())
	c, avatar := play(w, "Ada", awful)
	caller := spawn(w, throng.Vec3{X: 900}, Thing{})
	change(w, avatar, func(x *Thing) { x.Teleport(beside(-1)) })
	before := w.Stats().Handovers
	done := 0
	var adds, pokes []string
	for i := range 400 {
		must(t, c.SetInput(Steer{X: []float32{12, -12}[i/10%2], Z: 1}))
		must(t, c.Command(avatar, Add{i}, func(_ client.Payload, err error) {
			must(t, err)
			done++
		}))
		throngtest.With(w, caller, func(_ *Thing, tick *throng.Tick) { must(t, tick.Call(avatar, Poke{i})) })
		adds = append(adds, fmt.Sprint("add ", i))
		pokes = append(pokes, fmt.Sprint("poke ", i, " from ", caller))
	}
	must(t, c.SetInput(Steer{}))
	w.Run(3 * time.Second)
	diary := view(t, w, avatar).State().Diary
	only := func(letter byte) []string {
		return slices.DeleteFunc(slices.Clone(diary), func(line string) bool { return line[0] != letter })
	}
	same(t, "commands", only('a'), adds)
	same(t, "calls", only('p'), pokes)
	same(t, "results", done, 400)
	if crossings := w.Stats().Handovers - before; crossings < 20 {
		t.Errorf("it crossed only %d times", crossings)
	}
	near(t, "metres of input", view(t, w, avatar).Position().Z, 30+400.0/60, 0.2)
}

func TestACallOnAnotherWorkersEntityFailsIfThatIsGoneAndOutlastsACrash(t *testing.T) {
	w := divided(t, newGame(throng.Kind{}))
	me := spawn(w, beside(-50), Thing{})
	gone := spawn(w, beside(50), Thing{})
	doomed := spawn(w, beside(1), Thing{Name: "kept"})
	c := w.Join("", slow)
	w.Run(2 * time.Second)
	change(w, gone, (*Thing).Despawn)
	throngtest.With(w, me, func(_ *Thing, tick *throng.Tick) { must(t, tick.Call(gone, Poke{1})) })
	w.Run(2 * time.Second)
	log := record(t, c)
	throngtest.With(w, me, func(_ *Thing, tick *throng.Tick) { must(t, tick.Call(doomed, Poke{2})) })
	w.CrashWorkerOf(doomed)
	w.Run(3 * time.Second)
	same(t, "the sender's diary", view(t, w, me).State().Diary, []string{"failed {1} gone=true"})
	same(t, "after recovery", []any{w.Stats().PerWorker, view(t, w, doomed).State().Name, c.Err, *log}, "[[102] kept <nil> [Count=1]]")
}

func TestAClientThatDropsAtEachStepOfAHandoverReturnsToOneAvatar(t *testing.T) {
	w := divided(t, playerGame())
	var avatar throng.ID
	for delay := range 6 {
		c := w.LogIn("ada", perfect)
		w.Until("the avatar has entered", func() bool { return c.Avatar() != nil })
		if avatar == 0 {
			avatar = c.Avatar().ID()
		}
		same(t, "the avatar", []any{c.Avatar().ID(), c.Avatar().Field("Count"), w.Stats().Entities}, []any{avatar, delay, 101})
		w.Step(5)
		change(w, avatar, func(x *Thing) {
			x.Count++
			x.Teleport(beside(float64(delay%2*20 - 10)))
		})
		w.Step(delay / 2)
		// Half of the time the server does not hear that it went.
		c.Frozen = true
		if delay%2 == 0 {
			must(t, c.Close())
		}
	}
}

func TestCellsMoveOffABusyWorkerWithTheirSleepersAndThenStay(t *testing.T) {
	w := throngtest.NewWith(t, newGame(throng.Kind{}), throngtest.Options{Workers: 4})
	var sleepers []throng.ID
	crowd := func(centre throng.Vec3) {
		w.Do(func(w *throng.World) {
			for range 400 {
				throng.Spawn(w, centre.Add(w.Rand().InDisc(200)), Thing{})
			}
		})
	}
	for range 20 {
		sleepers = append(sleepers, spawn(w, at(float64(len(sleepers)*20-200)), Thing{}))
		change(w, sleepers[len(sleepers)-1], func(x *Thing) { must(t, x.Sleep()) })
	}
	crowd(at(0))
	w.Run(10 * time.Second)
	crowd(at(5000))
	w.Run(10 * time.Second)
	for _, n := range w.Stats().PerWorker {
		near(t, "a worker's share", float64(n), 205, 45)
	}
	handovers := w.Stats().Handovers
	w.Run(30 * time.Second)
	same(t, "handovers once it is level", w.Stats().Handovers-handovers, 0)
	for _, id := range sleepers {
		same(t, "a sleeper", []any{view(t, w, id).Asleep(), view(t, w, id).State().Diary}, "[true [sleep]]")
	}
}

func TestSpacesAreOneAcrossWorkers(t *testing.T) {
	w := throngtest.NewWith(t, playerGame(), throngtest.Options{Churn: true, Workers: 3})
	c, avatar := play(w, "Ada", slow)
	throngtest.With(w, avatar, func(x *Thing, tick *throng.Tick) {
		tick.OpenSpace("cave")
		throng.Spawn(tick.In("cave"), at(1), Thing{})
		must(t, x.TeleportTo("cave", at(0)))
	})
	w.Run(time.Second)
	same(t, "inside", []any{c.Len(), c.Avatar().Space()}, "[2 cave]")
	w.Do(func(w *throng.World) { must(t, w.CloseSpace("cave")) })
	w.Run(time.Second)
	same(t, "after it closes", []any{c.Len(), c.Avatar().Space() == throng.Overworld, w.Stats().Entities}, "[1 true 1]")
}

// brokenLink holds back all that one worker sends another, as a broken link does until it is mended.
type brokenLink struct {
	from, to wire.Node
	left     time.Duration
}

func (o *brokenLink) Carry(from, to *sim.Node, records []byte) (time.Duration, []byte) {
	if from.ID == o.from && to.ID == o.to {
		return o.left, records
	}
	return 0, records
}

func (*brokenLink) Isolated(*sim.Node) bool { return false }

func (*brokenLink) Write(*sim.Node, *store.Request) (time.Duration, bool, bool) { return 0, true, true }

func TestACallWhoseReplyIsLostWhileItsTargetMovesOnRunsOnce(t *testing.T) {
	for link := range 9 {
		o := &brokenLink{}
		w, err := sim.New(worker.DefinitionOf(newGame(throng.Kind{})), sim.Config{Workers: 3, Churn: true, Faults: o})
		for must(t, err); !w.Ready(); {
			must(t, w.Step())
		}
		var target throng.ID
		first := w.Workers[0].Worker
		step := func(do func(*throng.World)) {
			must(t, w.Step(func(core *worker.Worker) {
				if core == first {
					core.RunWorld(func() { do(&core.World().Context.(*throng.Tick).World) })
				}
			}))
		}
		step(func(w *throng.World) { target = throng.Spawn(w, at(0), Thing{}) })
		for tick := range 400 {
			o.left = max(0, o.left-time.Second/60)
			if tick == 20 {
				*o = brokenLink{w.Workers[link/3].ID, w.Workers[link%3].ID, time.Second}
			}
			step(func(w *throng.World) {
				if tick < 40 {
					must(t, w.Call(target, Poke{tick}))
				}
			})
		}
		var thing Thing
		w.See(wire.EntityID(target)).CopyState(&thing)
		same(t, "calls run", thing.Count, 40)
	}
}
