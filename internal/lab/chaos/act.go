package chaos

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
)

// act is a trader's timer. The trader does one thing, chosen at random.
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
	peek(x, t)
	x.Age++
	x.writeDiary()
	x.Mood = random.IntN(1000)
	x.Tale.Length += random.IntN(9)
	roll := random.IntN(21)
	switch {
	case roll < 3 && len(x.Others) > 0:
		target := x.Others[random.IntN(len(x.Others))]
		for range roll + 1 {
			x.write(t, target)
		}
	case roll < 6 && len(x.Others) > 0:
		other := x.Others[random.IntN(len(x.Others))]
		trade := Trade{From: x.ID(), To: other}
		trade.Amount = random.IntN(40)
		trade.Drop = random.IntN(2) * random.IntN(5)
		_ = t.Transact(trade, x.ID(), other)
	case roll < 8 && (x.Owner() == 0 || x.Account != ""):
		tradeNearby(x, t)
	case roll == 8:
		_ = x.Save(Saved{x.Age})
	case roll == 9 && len(x.Others) > 0:
		throng.Spawn(t, random.InDisc(fairRadius), Spark{Target: x.Others[0]})
	case roll == 10 && x.Owner() != 0:
		space := []throng.Space{throng.Overworld, wild}[random.IntN(2)]
		if t.SpaceOpen(space) {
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
		x.Standing.Party = uint64(random.IntN(6))
		x.Standing.InCombat = random.IntN(3) == 0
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
		_ = t.Transact(PickUp{By: x.ID(), Coins: coins.ID()}, x.ID(), coins.ID())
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
	// The check for enough gold comes last, so that a failure has something to undo.
	fromGold := from.Gold - m.Amount - m.Drop
	toGold := to.Gold + m.Amount
	from.Gold = fromGold
	to.Gold = toGold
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

// mingle is the part of a trader's acting that uses keys and mounts.
func (r *run) mingle(x *Trader, t *throng.Tick) {
	if x.Owner() != 0 {
		_ = t.Call(throng.Key[Lodge]("first"), Visit{x.Owner()})
	}
	roll := x.Rand().IntN(40)
	switch {
	case x.Resting:
		if x.Owner() != 0 {
			x.Detach()
		}
	case roll < 3:
		_ = t.Call(throng.Key[Lodge](fmt.Sprint(roll%2)), Visit{})
	case roll == 3:
		_ = x.TakeKey(fmt.Sprint(x.Rand().IntN(12)), Titled{})
	case roll < 6:
		for other := range throng.Near[Trader](t, x.Position(), 40) {
			// A veil hides nothing from a player who rides it.
			if other.Owner() == 0 && !mayVeil(other.ID()) {
				_ = t.Transact(Ride{Rider: x.ID(), Mount: other.ID()}, x.ID(), other.ID())
				break
			}
		}
	case roll < 10:
		x.Detach()
	}
}
