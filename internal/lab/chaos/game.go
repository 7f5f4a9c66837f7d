package chaos

import (
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
)

const (
	traders  = 24
	goldEach = 100
	// The fair is a few cells across, so that seams are never far away.
	fairRadius = 110
	wild       = throng.Space("wild")
	kbitLimit  = 64
)

// Trader roams the fair, and does one thing or another every so often. A player is a trader with an owner.
type Trader struct {
	throng.Entity
	Gold      int                  `net:"all"`
	Age       int                  `net:"all"`
	Marks     throng.Map[int, int] `net:"all"`
	Purse     string               `net:"owner"`
	Words     string               `net:"all"`
	Mood      int                  `net:"all,rated"`
	Tale      Tale                 `net:"all,stream=keyframes"`
	Diary     Diary                `net:"all"`
	Binding   []byte
	Standing  throng.Standing
	Veil      Veil
	Abilities ability.Book `net:"all,stream"`
	Secret    string
	Account   string
	Others    []throng.ID
	Target    throng.Vec3
	Shouts    int
	Resting   bool
	Gifts     []int
	Post
}

// Tick roams.
func (x *Trader) Tick(t *throng.Tick) {
	if unlucky(x, t, 97) {
		x.blunder(&t.World)
	}
	if x.Owner() != 0 || x.Resting || x.Mount() != 0 {
		return
	}
	arrived := x.MoveTowards(x.Target, 15*t.Delta)
	if arrived {
		x.Target = x.Rand().InDisc(fairRadius)
	}
}

// OnSpawn starts the timer that the trader acts by.
func (x *Trader) OnSpawn(*throng.Tick) { x.After(0, Act{}) }

// Coins is gold that has been dropped, until a transaction picks it up.
type Coins struct {
	throng.Entity
	Gold int `net:"all"`
	// Posted is as in Post.
	Posted int
}

// OnSpawn has a large heap spill into another.
func (c *Coins) OnSpawn(t *throng.Tick) {
	if c.Gold > 4 {
		c.Gold -= 2
		throng.Spawn(t, c.Rand().InDisc(fairRadius), Coins{Gold: 2})
	}
}

// Spark is transient. It makes one call, and is gone before the answer.
type Spark struct {
	throng.Entity
	Target throng.ID
}

// OnSpawn starts the spark's one timer.
func (s *Spark) OnSpawn(*throng.Tick) { s.After(200*time.Millisecond, Act{}) }

// Deer lives in the wild. Each cell gets one deer, once.
type Deer struct{ throng.Entity }

// The messages.
type (
	Act   struct{}
	Steer struct{ X, Z float32 }
	// Poke is a transient's call and Bid a command. Neither is repeated after a crash, so the ledger follows each by its token.
	Poke  struct{ Token int }
	Bid   struct{ Token int }
	Saved struct{ Age int }
	Shout struct{ N int }
	// Trade moves gold from one trader to another, and may drop some on the way. PickUp ends a drop.
	Trade struct {
		From, To     throng.ID
		Amount, Drop int
	}
	PickUp struct{ By, Coins throng.ID }
)

// newGame makes one build of the fair. add registers what that build has of its own, and returns its part of the start hook.
func (r *run) newGame(add func(*throng.Game) (start func(*throng.World))) *throng.Game {
	game := throng.NewGame("fair")
	s := game.Settings()
	s.TickRate = tickRate
	s.Observer.RescheduleTicks = 5
	s.ClientBandwidth = kbitLimit
	s.RetireAfter = 2 * time.Second
	// A guest that vanishes must be gone before the end.
	s.ClientTimeout = 3 * time.Second
	s.ResumeWindow = 2 * time.Second
	s.Interest.Range = 60
	s.Interest.SubscribeMargin = 8
	start := add(game)
	throng.Register[Trader](game, throng.Kind{Character: true, Shape: geom.Sphere(1)})
	r.arm(game)
	r.addLodges(game)
	throng.OnTransaction(game, r.ride)
	throng.OnAsk(game, takeGift)
	r.addPost(game)
	r.addBlunders(game)
	r.addStones(game)
	r.addRoll(game)
	game.SetBudget("Trader", 6)
	s.Observer.EngagedFullRateBudget = 2
	s.Observer.FullRateCap = 3
	throng.OnFilter(game, unveiled)
	throng.RegisterEvent[Murmur](game)
	throng.Register[Coins](game, throng.Kind{})
	throng.Register[Spark](game, throng.Kind{Transient: true})
	throng.Register[Deer](game, throng.Kind{})
	throng.RegisterEvent[Shout](game)
	throng.OnInput(game, func(x *Trader, t *throng.Tick, s Steer) { s.apply(x.Body(), t.Delta) })
	throng.OnCommand(game, func(x *Trader, t *throng.Tick, b Bid) error {
		if b.Token%50 == 0 {
			x.blunder(&t.World)
		}
		r.noteRan(b.Token)
		return nil
	})
	throng.OnCall(game, r.act)
	throng.OnCall(game, func(_ *Trader, _ *throng.Tick, p Poke) { r.noteRan(p.Token) })
	throng.OnCall(game, func(x *Trader, _ *throng.Tick, s Saved) { r.saved[x.ID()] = max(r.saved[x.ID()], s.Age) })
	throng.OnCall(game, func(s *Spark, t *throng.Tick, _ Act) {
		token := r.noteSent(uint64(s.ID()), s.Target)
		_ = t.Call(s.Target, Poke{token})
		s.Despawn()
	})
	throng.OnTransaction(game, r.trade)
	throng.OnTransaction(game, pickUp)

	game.OnStart(func(w *throng.World) {
		w.OpenSpaceOnDemand(wild)
		r.raiseStones(w)
		// Each trader knows the traders before it, and keeps them as its company for good.
		var others []throng.ID
		for n := range traders {
			at := w.Rand().InDisc(fairRadius)
			trader := Trader{Gold: goldEach, Secret: "secret", Target: at, Others: others}
			if n%4 == 0 {
				trader.giveDiary()
			}
			id := throng.Spawn(w, at, trader)
			others = append(others, id)
		}
		start(w)
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, w.Rand().InDisc(fairRadius), Trader{Account: s.Account, Purse: purseOf(s.Account), Secret: "secret"})
		sign(w, s, 1)
	})
	game.OnLoad(func(w *throng.World, c throng.Cell) {
		if c.First {
			throng.Spawn(w.In(c.Space), c.Min.Add(c.Max).Scale(0.5), Deer{})
		}
	})
	return game
}

func purseOf(account string) string { return fmt.Sprintf("purse<%s>", account) }
