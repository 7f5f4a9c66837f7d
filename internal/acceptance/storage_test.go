package acceptance_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type Smoke struct{ throng.Entity }

func TestARestartKeepsEverythingButWhatIsTransient(t *testing.T) {
	starts := 0
	build := func() *throng.Game {
		game := newGame(throng.Kind{Rotation: throng.WholeRotation})
		throng.Register[Smoke](game, throng.Kind{Transient: true})
		game.OnStart(func(*throng.World) { starts++ })
		return game
	}
	w := throngtest.NewWith(t, build(), throngtest.Options{Workers: 3})
	var id, smoke throng.ID
	w.Do(func(w *throng.World) {
		w.OpenSpace("cave")
		id = throng.Spawn(w.In("cave"), at(7), Thing{Secret: "kept"})
		smoke = throng.Spawn(w, at(0), Smoke{})
	})
	var random throng.Rand
	change(w, id, func(x *Thing) {
		x.SetUpdateInterval(9)
		x.SetPriority(throng.Low)
		x.SetRotation(throng.Quat{X: 1})
		x.Items.Set("rope", 2)
		x.After(time.Minute, Poke{1})
		x.After(time.Hour+10*time.Second, Poke{2})
		must(t, x.Sleep())
		random = *x.Rand()
	})
	w.Restart(build(), time.Hour)
	change(w, id, func(x *Thing) {
		same(t, "state", []any{x.Secret, x.Items.Get("rope"), x.Space(), x.Position(), x.Rotation(), x.UpdateInterval(), x.Priority(), x.Asleep(), *x.Rand()},
			[]any{"kept", 2, "cave", at(7), throng.Quat{X: 1}, 9, throng.Low, true, random})
	})
	w.Run(9 * time.Second)
	same(t, "a timer that fell due meanwhile", view(t, w, id).State().Diary, []string{"sleep", "poke 1 from 0"})
	w.Run(2 * time.Second)
	same(t, "one that had not", len(view(t, w, id).State().Diary), 3)
	_, found := throngtest.Find[Smoke](w, smoke)
	same(t, "starts, smoke, and a fresh id", []any{starts, found, spawn(w, at(0), Thing{}) > smoke}, "[1 false true]")
}

func TestACrashResumesFromTheLastSecondAndASaveWaitsForTheStore(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{UpdateInterval: 6}))
	walker := spawn(w, at(0), Thing{Pace: at(1)})
	dead := spawn(w, at(0), Thing{})
	w.Run(2 * time.Second)
	change(w, dead, (*Thing).Despawn)
	w.Run(3500 * time.Millisecond)
	was := view(t, w, walker).Position().X
	w.Crash(newGame(throng.Kind{}), 0)
	near(t, "metres undone", was-view(t, w, walker).Position().X, 0.5, 0.55)
	same(t, "entities", w.Stats().Entities, 1)

	w.FailStore(true)
	change(w, walker, func(x *Thing) {
		x.Name = "paid"
		must(t, x.Save(Poke{1}))
	})
	w.Run(time.Minute)
	same(t, "told while the store fails", view(t, w, walker).State().Count, 0)
	near(t, "the world goes on", view(t, w, walker).Position().X, was+60, 1.1)
	w.FailStore(false)
	w.Until("it is told", func() bool { return view(t, w, walker).State().Count == 1 })
	w.Crash(newGame(throng.Kind{}), 0)
	same(t, "after a crash", view(t, w, walker).State().Name, "paid")
}

func TestAnAccountsEntityIsStoredAndComesBack(t *testing.T) {
	returns := 0
	build := func() *throng.Game {
		game := playerGame()
		game.OnReturn(func(*throng.World, throng.Session) { returns++ })
		return game
	}
	w := throngtest.NewWith(t, build(), throngtest.Options{Workers: 2, Gateways: 2})
	logIn := func() *throngtest.Client {
		c := w.LogIn("ada", slow)
		w.Until("the avatar has entered", func() bool { return c.Avatar() != nil })
		return c
	}
	first := logIn()
	id := first.Avatar().ID()
	change(w, id, func(x *Thing) { x.Purse = "full" })
	second := logIn()
	w.Run(time.Second)
	same(t, "a second login", []any{first.Err, second.Avatar().ID(), w.Stats().Entities}, []any{"dropped by the server: the account has joined from somewhere else", id, 1})

	play(w, "a guest", slow)
	w.Run(2 * time.Second)
	w.Crash(build(), time.Hour)
	w.Step(5)
	same(t, "entities with nobody there", w.Stats().Entities, 0)
	third := logIn()
	same(t, "after a crash", []any{third.Avatar().ID(), third.Avatar().Field("Purse"), returns}, []any{id, "full", 2})
}

func TestALoginThatACrashUndoesIsDoneAgain(t *testing.T) {
	var w *throngtest.World
	game := playerGame()
	returns := 0
	game.OnReturn(func(*throng.World, throng.Session) {
		returns++
		w.FailStore(returns == 1)
	})
	w = throngtest.NewWith(t, game, throngtest.Options{Workers: 2})
	first := w.LogIn("ada", perfect)
	w.Run(time.Second)
	id := first.Avatar().ID()
	must(t, first.Close())
	w.Run(time.Second)
	c := w.LogIn("ada", perfect)
	hold(w, c, id)
	w.CrashWorkerOf(id)
	w.Run(time.Second)
	w.FailStore(false)
	w.Run(5 * time.Second)
	same(t, "returns, avatar and entities", []any{returns, c.Entity(id) != nil && c.Avatar() == c.Entity(id), w.Stats().Entities}, "[2 true 1]")
}

type Give struct {
	From, To throng.ID
	N        int
}

func give(t *throng.Transaction, m Give) error {
	from, errFrom := throng.Member[Thing](t, m.From)
	to, errTo := throng.Member[Thing](t, m.To)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	from.Count, to.Count = from.Count-m.N, to.Count+m.N
	throng.Spawn(t, to.Position(), Thing{Name: "receipt"})
	from.After(0, Poke{})
	if from.Count < 0 {
		from.Despawn()
		return errors.New("too poor")
	}
	return nil
}

func TestATransactionHappensWholeOrNotAtAll(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.OnTransaction(game, give)
	w := divided(t, game)
	a := spawn(w, beside(-50), Thing{Count: 10})
	b := spawn(w, beside(50), Thing{})
	transact := func(m Give, members ...throng.ID) string {
		throngtest.With(w, a, func(x *Thing, tick *throng.Tick) {
			x.Diary = nil
			must(t, tick.Transact(m, members...))
		})
		w.Run(time.Second)
		return fmt.Sprint(view(t, w, a).State().Count, view(t, w, b).State().Count, w.Stats().PerWorker[0]+w.Stats().PerWorker[1], len(view(t, w, a).State().Diary))
	}
	// The giver's timer adds one to its count, and a line to its diary, as each failure does.
	same(t, "one that works", transact(Give{a, b, 4}, a, b), "7 4 103 1")
	same(t, "one that fails late", transact(Give{a, b, 50}, a, b), "7 4 103 1")
	same(t, "one that names too few", transact(Give{a, b, 1}, a), "7 4 103 1")
	same(t, "one with an entity that is gone", transact(Give{a, b, 1}, a, b, b+1000), "7 4 103 1")
	same(t, "its failure", strings.HasSuffix(view(t, w, a).State().Diary[0], "gone=true"), true)
}

func TestCellsLoadOnDemandAndRetire(t *testing.T) {
	var loads []bool
	var deer throng.ID
	build := func() *throng.Game {
		game := newGame(throng.Kind{})
		throng.Register[Smoke](game, throng.Kind{Transient: true})
		game.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand(throng.Overworld) })
		game.OnLoad(func(w *throng.World, c throng.Cell) {
			if c.Min == at(0) {
				loads = append(loads, c.First)
				if c.First {
					deer = throng.Spawn(w.In(c.Space), beside(5), Thing{})
				}
				throng.Spawn(w.In(c.Space), beside(5), Smoke{})
			}
		})
		return game
	}
	w := throngtest.NewWith(t, build(), throngtest.Options{Workers: 2})
	w.Run(time.Second)
	same(t, "entities before anyone comes", w.Stats().Entities, 0)
	c := w.Join("", slow)
	w.Until("both are held", func() bool { return c.Len() == 2 })
	change(w, deer, func(x *Thing) {
		x.Name = "tagged"
		must(t, x.Sleep())
	})
	must(t, c.Close())
	w.Run(29 * time.Second)
	same(t, "entities after 29 s", w.Stats().Entities, 2)
	w.Run(2 * time.Second)
	same(t, "after 31 s", w.Stats().Entities, 0)
	for range 2 {
		c = w.Join("", slow)
		w.Run(3 * time.Second)
		same(t, "when it is wanted again", []any{c.Len(), c.Entity(deer).Field("Name"), view(t, w, deer).Asleep()}, "[2 tagged true]")
		w.Restart(build(), time.Minute)
	}
	same(t, "loads", loads, "[true false false]")
}
