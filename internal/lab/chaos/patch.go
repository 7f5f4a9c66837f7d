package chaos

import (
	"time"

	"github.com/throng/throng"
)

// This file has what each of the two builds adds to the fair. The patch registers its own kinds and messages first, so that all the rest have other numbers.

const wisps = 3

// Wisp is a kind that only the patch has. An upgrade step spawns some wisps, which bless relics.
type Wisp struct {
	throng.Entity
	Sent int `net:"all"`
}

// The messages that only the patch has. Wish is a command like Bid.
type (
	Flicker struct{}
	Bless   struct{}
	Wish    struct{ Token int }
	Chime   struct{}
)

// addOld returns the old build's part of the start hook. With wayBack, that build can undo the patch's migrations.
func (r *run) addOld(game *throng.Game, wayBack bool) (start func(*throng.World)) {
	type Toll struct{ Silver int32 }
	addHoarders[OldRelic, OldIdol](r, game, toll[Toll]{
		of:    func(coins int) Toll { return Toll{int32(coins)} },
		coins: func(m Toll) int { return int(m.Silver) },
	})
	if wayBack {
		throng.MigrateBack(game, []string{"Silver"}, func(old struct{ Copper int64 }, x *OldIdol) { x.Silver += int32(old.Copper / copperPerCoin) })
		throng.MigrateBack(game, []string{"Silver"}, func(old struct{ Copper int64 }, m *Toll) { m.Silver += int32(old.Copper / copperPerCoin) })
	}
	return func(w *throng.World) {
		relic := func(at throng.Vec3, h Hoard) throng.ID {
			runes := []OldRune{{Name: "a"}, {Name: "bb"}, {Name: "ccc"}}
			return throng.Spawn(w, at, OldRelic{Hoard: h, Coins: coinsEach, Runes: runes})
		}
		idol := func(at throng.Vec3, h Hoard) throng.ID {
			return throng.Spawn(w, at, OldIdol{Hoard: h, Silver: coinsEach})
		}
		spawnHoarders(w, relic, idol)
	}
}

// addPatch is addOld for the other build.
func (r *run) addPatch(game *throng.Game) (start func(*throng.World)) {
	type Toll struct{ Copper int64 }
	r.addWisps(game)
	addHoarders[Relic, Idol](r, game, toll[Toll]{
		of:    func(coins int) Toll { return Toll{int64(coins) * copperPerCoin} },
		coins: func(m Toll) int { return int(m.Copper / copperPerCoin) },
	})
	throng.Migrate(game, func(old struct{ Silver int32 }, x *Idol) { x.Copper += int64(old.Silver) * copperPerCoin })
	throng.MigrateMessage(game, func(old struct{ Silver int32 }, m *Toll) { m.Copper += int64(old.Silver) * copperPerCoin })
	throng.RegisterCosmeticEvent[Chime](game, 20)
	throng.OnCommand(game, func(x *Trader, _ *throng.Tick, w Wish) error {
		r.noteRan(w.Token)
		r.wishes++
		return x.EmitTo(x.Owner(), Chime{})
	})
	return func(w *throng.World) {
		relic := func(at throng.Vec3, h Hoard) throng.ID {
			runes := []Rune{{Name: "a"}, {Name: "bb"}, {Name: "ccc"}}
			return throng.Spawn(w, at, Relic{Hoard: h, Gold: coinsEach, Runes: runes})
		}
		idol := func(at throng.Vec3, h Hoard) throng.ID {
			return throng.Spawn(w, at, Idol{Hoard: h, Copper: coinsEach * copperPerCoin})
		}
		spawnHoarders(w, relic, idol)
	}
}

func (r *run) addWisps(game *throng.Game) {
	throng.Register[Wisp](game, throng.Kind{})
	game.OnUpgrade("wisps", func(w *throng.World) {
		for range wisps {
			throng.Spawn(w, w.Rand().InDisc(fairRadius), Wisp{})
		}
	})
	throng.OnSpawn(game, func(x *Wisp, _ *throng.Tick) { x.After(0, Flicker{}) })
	throng.OnCall(game, func(x *Wisp, t *throng.Tick, _ Flicker) {
		x.After(time.Duration(x.Rand().Between(200, 900))*time.Millisecond, Flicker{})
		if r.still() {
			return
		}
		for relic := range throng.Near[Relic](t, x.Position(), 80) {
			x.Sent++
			_ = t.Call(relic.ID(), Bless{})
			break
		}
		x.Teleport(x.Rand().InDisc(fairRadius))
	})
	throng.OnFailed(game, func(x *Wisp, _ *throng.Tick, _ Bless, _ throng.CallFailure) { x.Sent-- })
	throng.OnCall(game, func(x *Relic, _ *throng.Tick, _ Bless) {
		x.Blessings++
		x.Gems++
		for i := range x.Runes {
			x.Runes[i].Glow += len(x.Runes[i].Name)
		}
	})
}
