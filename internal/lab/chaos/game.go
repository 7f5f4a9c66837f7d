package chaos

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
)

const (
	traders, goldEach = 24, 100
	// The fair is a few cells across, so that seams are never far away.
	fairRadius = 110
	wild       = throng.Space("wild")
	kbitLimit  = 64
)

// Trader roams the fair, and does one thing or another every so often. A player is one with an owner.
type Trader struct {
	throng.Entity
	Gold      int                  `net:"all"`
	Age       int                  `net:"all"`
	Marks     throng.Map[int, int] `net:"all"`
	Purse     string               `net:"owner"`
	Words     string               `net:"all"`
	Mood      int                  `net:"all,rated"`
	Tale      Tale                 `net:"all,stream=keyframes"`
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
	if x.Owner() == 0 && !x.Resting && x.Mount() == 0 && x.MoveTowards(x.Target, 15*t.Delta) {
		x.Target = x.Rand().InDisc(fairRadius)
	}
}

// OnSpawn starts the timer that it acts by.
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

// OnSpawn lights it.
func (s *Spark) OnSpawn(*throng.Tick) { s.After(200*time.Millisecond, Act{}) }

// Deer lives in the wild. Each cell gets one, once.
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
	// Trade moves gold from one to another, and may drop some on the way. PickUp ends a drop.
	Trade struct {
		From, To     throng.ID
		Amount, Drop int
	}
	PickUp struct{ By, Coins throng.ID }
)

// newGame is given what its build adds to the fair, which returns that build's part of the start hook.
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
	r.addRest(game)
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
		r.ran(b.Token)
		return nil
	})
	throng.OnCall(game, r.act)
	throng.OnCall(game, func(_ *Trader, _ *throng.Tick, p Poke) { r.ran(p.Token) })
	throng.OnCall(game, func(x *Trader, _ *throng.Tick, s Saved) { r.saved[x.ID()] = max(r.saved[x.ID()], s.Age) })
	throng.OnCall(game, func(s *Spark, t *throng.Tick, _ Act) {
		_ = t.Call(s.Target, Poke{r.send(uint64(s.ID()), s.Target)})
		s.Despawn()
	})
	throng.OnTransaction(game, r.trade)
	throng.OnTransaction(game, pickUp)

	game.OnStart(func(w *throng.World) {
		w.OpenSpaceOnDemand(wild)
		r.raiseStones(w)
		// Each knows those before it. The first of them are its company for good.
		var others []throng.ID
		for range traders {
			at := w.Rand().InDisc(fairRadius)
			others = append(others, throng.Spawn(w, at, Trader{Gold: goldEach, Secret: "secret", Target: at, Others: others}))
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

func (r *run) act(x *Trader, t *throng.Tick, _ Act) {
	random := x.Rand()
	x.After(time.Duration(random.Between(50, 600))*time.Millisecond, Act{})
	x.Resting = r.still()
	r.mingle(x, t)
	if x.Resting {
		return
	}
	if unlucky(x, t, 23) {
		x.blunder(&t.World)
	}
	x.Age++
	x.Mood, x.Tale.Length = random.IntN(1000), x.Tale.Length+random.IntN(9)
	switch roll := random.IntN(21); {
	case roll < 3 && len(x.Others) > 0:
		for target := x.Others[random.IntN(len(x.Others))]; roll >= 0; roll-- {
			x.write(t, target)
		}
	case roll < 6 && len(x.Others) > 0:
		other := x.Others[random.IntN(len(x.Others))]
		_ = t.Transact(Trade{x.ID(), other, random.IntN(40), random.IntN(2) * random.IntN(5)}, x.ID(), other)
	case roll < 8 && (x.Owner() == 0 || x.Account != ""):
		tradeNearby(x, t)
	case roll == 8:
		_ = x.Save(Saved{x.Age})
	case roll == 9 && len(x.Others) > 0:
		throng.Spawn(t, random.InDisc(fairRadius), Spark{Target: x.Others[0]})
	case roll == 10 && x.Owner() != 0:
		if space := []throng.Space{throng.Overworld, wild}[random.IntN(2)]; t.SpaceOpen(space) {
			_ = x.TeleportTo(space, random.InDisc(fairRadius))
		}
	case roll == 11 && x.Owner() == 0:
		x.SetUpdateInterval(1 + random.IntN(6))
		if x.Asleep() || random.IntN(2) == 0 {
			x.Wake()
		} else {
			_ = x.Sleep()
		}
	case roll == 12:
		x.Standing.Party, x.Standing.InCombat = uint64(random.IntN(6)), random.IntN(3) == 0
		x.Veil.Drawn = x.Owner() == 0 && mayVeil(x.ID()) && random.IntN(2) == 0
		x.Words = ""
		if x.Veil.Drawn {
			x.Words = veiledWords
		}
	case roll == 13:
		r.throw(x, t)
	case roll == 14:
		x.payNearby(t)
	case roll == 15:
		x.drop(t)
	case roll < 18:
		r.survey(x, t)
	case x.Veil.Drawn:
		_ = x.Emit(Murmur{veiledWords})
	default:
		x.Shouts++
		x.Marks.Set(random.IntN(6), x.Age)
		x.Marks.Delete(random.IntN(6))
		_ = x.Emit(Shout{x.Shouts})
	}
}

func tradeNearby(x *Trader, t *throng.Tick) {
	for coins := range throng.Near[Coins](t, x.Position(), 40) {
		_ = t.Transact(PickUp{x.ID(), coins.ID()}, x.ID(), coins.ID())
		return
	}
	for other := range throng.Near[Trader](t, x.Position(), 40) {
		if other.Owner() == 0 {
			_ = t.Transact(Trade{From: other.ID(), To: x.ID(), Amount: other.State().Gold / 4}, x.ID(), other.ID())
			return
		}
	}
}

func (r *run) trade(t *throng.Transaction, m Trade) error {
	from, errFrom := throng.Member[Trader](t, m.From)
	to, errTo := throng.Member[Trader](t, m.To)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	// It checks last, so that a failure has something to undo.
	from.Gold, to.Gold = from.Gold-m.Amount-m.Drop, to.Gold+m.Amount
	if m.Drop > 0 {
		throng.Spawn(t, from.Rand().InDisc(fairRadius), Coins{Gold: m.Drop})
	}
	if from.Gold < 0 {
		to.spoil(&t.World)
		return errors.New("not enough gold")
	}
	r.trades++
	_, _ = fmt.Fprint(r.digest, m)
	return nil
}

func pickUp(t *throng.Transaction, m PickUp) error {
	by, errBy := throng.Member[Trader](t, m.By)
	coins, errCoins := throng.Member[Coins](t, m.Coins)
	if err := errors.Join(errBy, errCoins); err != nil {
		return err
	}
	by.Gold += coins.Gold
	by.Posted += coins.Posted
	coins.Despawn()
	return nil
}
