package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

// Each of these has the stage's actor meddle, from a different sort of handler.
type (
	MeddleCall        struct{}
	MeddleCommand     struct{}
	MeddleAction      struct{}
	MeddleAsk         struct{}
	MeddleJob         struct{}
	MeddleTransaction struct{ Refuse bool }
)

// stage is a world in which one run does everything that a run can do, and then may panic.
type stage struct {
	t        *testing.T
	w        *throngtest.World
	mistakes *[]error
	panics   bool
	// meddleAt is the tick in which the actor's Tick meddles.
	meddleAt int64

	// ada owns the actor, and bob is there to be kicked.
	ada, bob *throngtest.Client
	shouts   []int
	// The witness is called, the tenant lives in a space that is closed, and Ada can hold the other two only by a subscription and a focus.
	actor, witness, tenant, hermit, lookout throng.ID
	// entities is how many there were to begin with.
	entities int
}

func newStage(t *testing.T, options throngtest.Options, panics bool) *stage {
	s := &stage{t: t, panics: panics, mistakes: collectMistakes(&options)}
	s.w = populated(t, s.game(), options)
	s.ada, s.actor = logIn(s.w, "ada")
	s.bob, _ = logIn(s.w, "bob")
	s.ada.OnEvent = func(e client.Event) {
		var shout Shout
		must(t, e.Decode(&shout))
		s.shouts = append(s.shouts, shout.N)
	}
	throngtest.With(s.w, s.actor, func(x *Trader, tick *throng.Tick) {
		tick.OpenSpace("old")
		s.witness = throng.Spawn(tick, east, Trader{})
		s.tenant = throng.Spawn(tick.In("old"), at(0), Trader{})
		s.hermit = throng.Spawn(tick.In(throng.Nowhere), at(0), Trader{})
		s.lookout = throng.Spawn(tick, at(5000), Trader{})
		x.Alarm = x.After(1500*time.Millisecond, Letter{"old timer"})
	})
	s.w.Step(10)
	s.entities = s.w.Stats().Entities
	return s
}

func (s *stage) game() *throng.Game {
	game := traderGame()
	throng.OnTick(game, func(x *Trader, t *throng.Tick) {
		if x.ID() == s.actor && t.TickNumber() == s.meddleAt {
			s.meddle(x, &t.World)
		}
	})
	throng.OnSpawn(game, func(x *Trader, t *throng.Tick) {
		if x.Name == "meddler" {
			s.meddle(x, &t.World)
		}
	})
	throng.OnCall(game, func(x *Trader, t *throng.Tick, _ MeddleCall) { s.meddle(x, &t.World) })
	throng.OnAction(game, func(x *Trader, t *throng.Tick, _ MeddleAction) { s.meddle(x, &t.World) })
	throng.OnCommand(game, func(x *Trader, t *throng.Tick, _ MeddleCommand) error {
		s.meddle(x, &t.World)
		return nil
	})
	throng.OnAsk(game, func(x *Trader, t *throng.Tick, _ MeddleAsk) (bool, error) {
		s.meddle(x, &t.World)
		return true, nil
	})
	throng.OnJob(game, func(context.Context, MeddleJob) (MeddleCall, error) { return MeddleCall{}, nil })
	throng.OnTransaction(game, func(t *throng.Transaction, m MeddleTransaction) error {
		x, err := throng.Member[Trader](t, s.actor)
		must(s.t, err)
		s.meddle(x, &t.World)
		if m.Refuse {
			return errTooPoor
		}
		return nil
	})
	game.OnJoin(func(w *throng.World, session throng.Session) {
		throng.SpawnFor(w, session.Client, west, stocked())
		if session.Name == "meddler" {
			s.meddleWithWorld(w)
		}
	})
	return game
}

func (s *stage) meddle(x *Trader, w *throng.World) {
	rummage(x)
	x.SetPosition(beside(-40))
	x.SetYaw(1)
	x.Cancel(x.Alarm)
	x.After(100*time.Millisecond, Letter{"new timer"})
	_ = x.Emit(Shout{N: 1})
	s.meddleWithWorld(w)
}

func (s *stage) meddleWithWorld(w *throng.World) {
	throng.Spawn(w, at(1), Trader{})
	throng.Spawn(w, at(2), Trader{})
	throng.Spawn(w, at(3), Trader{})
	w.OpenSpace("new")
	_ = w.CloseSpace("old")
	_ = w.Call(s.witness, Letter{"call"})
	_ = w.Send(s.ada.ID(), Shout{N: 2})
	_ = w.Subscribe(s.ada.ID(), s.hermit)
	_ = w.SetFocus(s.ada.ID(), throng.Overworld, at(5000))
	_ = w.Kick(s.bob.ID(), "out")
	if s.panics {
		panic("meddling")
	}
}

// effects is all that a meddling run can change.
type effects struct {
	Goods                string
	Position             throng.Vec3
	Yaw                  float64
	Timers, Calls        []string
	Shouts               []int
	MoreEntities         int
	NewOpen, OldOpen     bool
	TenantLives          bool
	Subscribed, Focussed bool
	Kicked               bool
}

var (
	noEffects = effects{Goods: startingGoods, Position: west, Timers: []string{"old timer"}, OldOpen: true, TenantLives: true}
	// Three entities are spawned, and the tenant and Bob's avatar go.
	allEffects = effects{
		Goods: rummagedGoods, Position: beside(-40), Yaw: 1, Timers: []string{"new timer"}, Calls: []string{"call"}, Shouts: []int{1, 2},
		MoreEntities: 1, NewOpen: true, Subscribed: true, Focussed: true, Kicked: true,
	}
)

// expect lets every effect arrive, and then compares them.
func (s *stage) expect(want effects) {
	s.t.Helper()
	s.w.Run(2 * time.Second)
	actor := traderView(s.t, s.w, s.actor)
	got := effects{
		Goods: goodsOf(actor.State()), Position: actor.Position(), Yaw: actor.Yaw(),
		Timers: actor.State().Letters, Calls: traderOf(s.t, s.w, s.witness).Letters, Shouts: s.shouts,
		MoreEntities: s.w.Stats().Entities - s.entities,
		Subscribed:   s.ada.Entity(s.hermit) != nil, Focussed: s.ada.Entity(s.lookout) != nil, Kicked: s.bob.Err != nil,
	}
	_, got.TenantLives = throngtest.Find[Trader](s.w, s.tenant)
	s.w.Do(func(w *throng.World) {
		got.NewOpen = w.SpaceOpen("new")
		got.OldOpen = w.SpaceOpen("old")
	})
	same(s.t, "effects", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	same(s.t, "the end of Ada's connection", s.ada.Err, nil)
	same(s.t, "the gold that Ada sees", s.ada.Entity(s.actor).Field("Gold"), actor.State().Gold)
}

func (s *stage) expectOnePanic() {
	s.t.Helper()
	if len(*s.mistakes) != 1 || !errors.Is((*s.mistakes)[0], throng.ErrPanicked) {
		s.t.Errorf("want one panic to be reported, and got %v", *s.mistakes)
	}
	same(s.t, "panics counted", s.w.Stats().Faults["panic"], 1)
}

// failuresOf waits for the news of a failure to reach an entity.
func (s *stage) failuresOf(id throng.ID) string {
	s.w.Step(20)
	return fmt.Sprint(traderOf(s.t, s.w, id).Failures)
}

func (s *stage) transact(m MeddleTransaction) (told string) {
	throngtest.With(s.w, s.witness, func(_ *Trader, t *throng.Tick) { must(s.t, t.Transact(m, s.actor, s.witness)) })
	return s.failuresOf(s.witness)
}

// meddlings are the ways to run an entity's code. Each returns what its sender is told.
var meddlings = []struct {
	name                   string
	start                  func(*stage) (told string)
	toldOfKept, toldOfLost string
}{
	{"Tick", func(s *stage) string {
		s.meddleAt = s.w.Tick() + 3
		return s.failuresOf(s.actor)
	}, "[]", "[]"},
	{"call", func(s *stage) string {
		throngtest.With(s.w, s.witness, func(_ *Trader, t *throng.Tick) { must(s.t, t.Call(s.actor, MeddleCall{})) })
		return s.failuresOf(s.witness)
	}, "[]", "[{} is [the game's code panicked]]"},
	{"command", func(s *stage) string {
		return ask(s.t, s.w, s.ada, s.actor, MeddleCommand{})
	}, "<nil> <nil>", "<nil> refused: the game's code panicked"},
	{"action", func(s *stage) string {
		must(s.t, s.ada.Act(MeddleAction{}, geom.Probe{}))
		return s.failuresOf(s.actor)
	}, "[]", "[]"},
	{"ask", func(s *stage) string {
		err := s.w.Ask(s.actor, "key", MeddleAsk{}, nil)
		return fmt.Sprint(err, errors.Is(err, throng.ErrPanicked))
	}, "<nil> false", "the game's code panicked true"},
	{"timer", func(s *stage) string {
		throngtest.With(s.w, s.actor, func(x *Trader, _ *throng.Tick) { x.After(50*time.Millisecond, MeddleCall{}) })
		return s.failuresOf(s.actor)
	}, "[]", "[{} is [the game's code panicked]]"},
	{"job result", func(s *stage) string {
		throngtest.With(s.w, s.actor, func(x *Trader, _ *throng.Tick) {
			_, err := x.StartJob(MeddleJob{}, time.Minute)
			must(s.t, err)
		})
		return s.failuresOf(s.actor)
	}, "[]", "[{} is [the game's code panicked]]"},
	{"transaction", func(s *stage) string {
		return s.transact(MeddleTransaction{})
	}, "[]", "[{false} is [the game's code panicked]]"},
}

func TestARunThatReturnsHasEveryEffect(t *testing.T) {
	for _, m := range meddlings {
		t.Run(m.name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				s := newStage(t, options, false)
				same(t, "what the sender is told", m.start(s), m.toldOfKept)
				s.expect(allEffects)
				same(t, "mistakes", *s.mistakes, "[]")
			})
		})
	}
}

func TestARunThatPanicsHasNoEffectAndItsSenderIsTold(t *testing.T) {
	for _, m := range meddlings {
		t.Run(m.name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				s := newStage(t, options, true)
				same(t, "what the sender is told", m.start(s), m.toldOfLost)
				s.expect(noEffects)
				s.expectOnePanic()
			})
		})
	}
}

func TestATransactionThatReturnsAnErrorHasNoEffect(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		s := newStage(t, options, false)
		same(t, "what the sender is told", s.transact(MeddleTransaction{Refuse: true}), "[{true} is [too poor]]")
		s.expect(noEffects)
		same(t, "mistakes", *s.mistakes, "[]")
		same(t, "failures counted", s.w.Stats().Faults["transaction failed"], 1)
	})
}

func TestAnEntityWhoseSpawnHookPanicsLivesAsItWasSpawned(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		s := newStage(t, options, true)
		meddler := stocked()
		meddler.Name = "meddler"
		s.actor = spawnTrader(s.w, west, meddler)
		want := noEffects
		want.Timers = nil
		want.MoreEntities = 1
		s.expect(want)
		s.expectOnePanic()
	})
}

func TestAJoinHookThatPanicsHasNoEffectAndItsClientIsTold(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		s := newStage(t, options, true)
		c := s.w.Connect("meddler", perfect)
		s.expect(noEffects)
		s.expectOnePanic()
		same(t, "the end of the newcomer's connection", c.Err, "dropped by the server: the server could not let you in")
	})
}

// Barter is a transaction between two traders.
type Barter struct{ A, B throng.ID }

func TestAFailedTransactionRestoresEveryMember(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		game := traderGame()
		throng.OnTransaction(game, func(tx *throng.Transaction, m Barter) error {
			a, errA := throng.Member[Trader](tx, m.A)
			b, errB := throng.Member[Trader](tx, m.B)
			must(t, errors.Join(errA, errB))
			a.Bag, b.Bag = b.Bag, a.Bag
			a.Items, b.Items = b.Items, a.Items
			rummage(a)
			rummage(b)
			must(t, a.TeleportTo(throng.Nowhere, at(0)))
			b.Despawn()
			return errTooPoor
		})
		w := populated(t, game, options)
		a := spawnTrader(w, west, stocked())
		b := spawnTrader(w, east, stocked())
		throngtest.With(w, a, func(_ *Trader, tick *throng.Tick) { must(t, tick.Transact(Barter{a, b}, a, b)) })
		w.Run(time.Second)
		same(t, "failures", len(traderOf(t, w, a).Failures), 1)
		for id, place := range map[throng.ID]throng.Vec3{a: west, b: east} {
			v := traderView(t, w, id)
			same(t, "a member", []any{goodsOf(v.State()), v.Space(), v.Position()}, []any{startingGoods, throng.Overworld, place})
		}
	})
}

func TestATransactionSpawnsInItsMembersSpace(t *testing.T) {
	onEachLayout(t, func(t *testing.T, options throngtest.Options) {
		var a, b, broker, loot throng.ID
		game := traderGame()
		throng.OnTransaction(game, func(tx *throng.Transaction, _ Barter) error {
			loot = throng.Spawn(tx, at(1), Trader{})
			return nil
		})
		w := populated(t, game, options)
		w.Do(func(w *throng.World) {
			w.OpenSpace("cave")
			broker = throng.Spawn(w.In(throng.Nowhere), at(0), Trader{})
			a = throng.Spawn(w.In("cave"), west, Trader{})
			b = throng.Spawn(w.In("cave"), east, Trader{})
		})
		outsider := spawnTrader(w, west, Trader{})
		for caller, id := range map[string]throng.ID{"a member": a, "a member with no place": broker, "an outsider": outsider} {
			loot = 0
			throngtest.With(w, id, func(_ *Trader, tick *throng.Tick) { must(t, tick.Transact(Barter{}, broker, a, b)) })
			w.Run(time.Second)
			same(t, "the loot's space, when the caller is "+caller, traderView(t, w, loot).Space(), "cave")
		}
	})
}
