package chaos

import (
	"errors"
	"time"

	"github.com/throng/throng"
)

// This file is the part of the fair that the two builds have in different forms. Relics and idols pay each other coins,
// by calls and by transactions, whichever build each is on.

const (
	relics        = 4
	idols         = 3
	coinsEach     = 50
	copperPerCoin = 100
)

// Hoard is what a relic and an idol have in both builds.
type Hoard struct {
	throng.Entity
	Others []throng.ID
	// Posted is the coins that the entity has sent, less the coins that have come to it.
	Posted int
}

func (h *Hoard) hoard() *Hoard { return h }

// hoarder is a relic or an idol of either build.
type hoarder interface {
	hoard() *Hoard
	coins() int
	earn(coins int)
}

type hoarderOf[T any] interface {
	throng.Embeds[T]
	hoarder
}

// OldRelic has a field that the patch renames and widens, and lacks some fields that the patch adds.
type OldRelic struct {
	Hoard
	Coins     int32 `net:"all"`
	Runes     []OldRune
	Blessings int
}

// OldRune lacks Glow.
type OldRune struct {
	Name string
	Wear int
}

// Relic has a gem for each blessing, and each of its runes glows by the length of its name for each.
type Relic struct {
	Hoard
	Gems      int   `net:"all"`
	Gold      int64 `net:"all" throng:"was=Coins"`
	Runes     []Rune
	Blessings int
}

// Rune is an element that the old build changes and reorders.
type Rune struct {
	Glow int
	Name string
	Wear int
}

// OldIdol has its coins in a field that the patch migrates.
type OldIdol struct {
	Hoard
	Silver int32 `net:"all"`
}

// Idol has its coins in another unit.
type Idol struct {
	Hoard
	Copper int64 `net:"all"`
}

func (x *OldRelic) coins() int { return int(x.Coins) }
func (x *Relic) coins() int    { return int(x.Gold) }
func (x *OldIdol) coins() int  { return int(x.Silver) }
func (x *Idol) coins() int     { return int(x.Copper / copperPerCoin) }

func (x *Relic) earn(n int)   { x.Gold += int64(n) }
func (x *OldIdol) earn(n int) { x.Silver += int32(n) }
func (x *Idol) earn(n int)    { x.Copper += int64(n) * copperPerCoin }

func (x *OldRelic) earn(n int) {
	x.Coins += int32(n)
	x.Runes[0].Wear++
	x.Runes = append(x.Runes[1:], x.Runes[0])
}

// The messages that both builds have alike.
type (
	Stir struct{}
	Swap struct {
		From, To throng.ID
		Coins    int
	}
)

// toll makes and reads a build's own type of payment.
type toll[M any] struct {
	of    func(coins int) M
	coins func(M) int
}

// addHoarders registers a build's relic and idol.
func addHoarders[R, I, M any, PR hoarderOf[R], PI hoarderOf[I]](r *run, game *throng.Game, pay toll[M]) {
	// A view of an idol may need the other build.
	look := func(x *Hoard, t *throng.Tick) {
		for idol := range throng.Near[I, PI](t, x.Position(), 30) {
			idol.State()
		}
	}
	addHoarder[R, M, PR](r, game, "Relic", pay, look)
	addHoarder[I, M, PI](r, game, "Idol", pay, look)
	throng.OnTransaction(game, func(t *throng.Transaction, m Swap) error {
		from, errFrom := member[R, I, PR, PI](t, m.From)
		to, errTo := member[R, I, PR, PI](t, m.To)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		from.earn(-m.Coins)
		to.earn(m.Coins)
		return nil
	})
}

func member[R, I any, PR hoarderOf[R], PI hoarderOf[I]](t *throng.Transaction, id throng.ID) (hoarder, error) {
	if relic, err := throng.Member[R, PR](t, id); err == nil {
		return relic, nil
	}
	return throng.Member[I, PI](t, id)
}

func addHoarder[T, M any, P hoarderOf[T]](r *run, game *throng.Game, name string, pay toll[M], look func(*Hoard, *throng.Tick)) {
	throng.Register[T, P](game, throng.Kind{Name: name})
	throng.OnSpawn(game, func(x P, _ *throng.Tick) { x.hoard().After(0, Stir{}) })
	receive := func(x P, m M) {
		x.earn(pay.coins(m))
		x.hoard().Posted -= pay.coins(m)
	}
	throng.OnCall(game, func(x P, _ *throng.Tick, m M) { receive(x, m) })
	throng.OnFailed(game, func(x P, _ *throng.Tick, m M, _ throng.CallFailure) { receive(x, m) })
	throng.OnCall(game, func(x P, t *throng.Tick, _ Stir) {
		h := x.hoard()
		random := h.Rand()
		h.After(time.Duration(random.Between(100, 700))*time.Millisecond, Stir{})
		if r.still() || len(h.Others) == 0 {
			return
		}
		other := h.Others[random.IntN(len(h.Others))]
		coins := 1 + random.IntN(5)
		switch random.IntN(4) {
		case 0:
			h.Teleport(random.InDisc(fairRadius))
		case 1:
			_ = t.Transact(Swap{From: h.ID(), To: other, Coins: coins}, h.ID(), other)
		case 2:
			look(h, t)
		default:
			x.earn(-coins)
			h.Posted += coins
			_ = t.Call(other, pay.of(coins))
		}
	})
}

// spawnHoarders is given a build's way to spawn a relic and an idol. Each hoarder knows the hoarders before it.
func spawnHoarders(w *throng.World, relic, idol func(throng.Vec3, Hoard) throng.ID) {
	var others []throng.ID
	for i := range relics + idols {
		spawn := relic
		if i%2 == 1 {
			spawn = idol
		}
		id := spawn(w.Rand().InDisc(fairRadius), Hoard{Others: others})
		others = append(others, id)
	}
}
