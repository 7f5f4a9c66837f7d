package cluster_test

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/throng/throng"
)

// The vault game has one kind for each thing that a patch can do with a record. Rocks stay as they are.
type (
	// A chest's weight goes from kilograms to grams. It has a payout timer too.
	Chest struct {
		throng.Entity
		Number, Weight int
	}
	ChestInGrams struct {
		throng.Entity
		Number int
		Weight int `throng:"version=2"`
	}
	// A clock changes only in its payout timer.
	Clock struct {
		throng.Entity
		Number int
	}
	// A sign loses its field.
	Sign struct {
		throng.Entity
		Text string
	}
	BlankSign struct{ throng.Entity }
	// The later builds have no barrels.
	Barrel struct{ throng.Entity }
)

const (
	clocks     = 2
	signs      = 4
	barrels    = 3
	vaultRocks = 6
)

var accounts = []string{"ada", "bob"}

// vault is what a world of the first build holds.
type vault struct {
	build                        string
	liveChests, chestsPerAccount int
	payoutInterval               time.Duration
}

var (
	smallVault = vault{"vault-small", 20, 5, time.Second}
	largeVault = vault{"vault-large", 2000, 1000, time.Second}
	// Nothing changes in idleVault while a test runs.
	idleVault = vault{"vault-idle", 20, 5, time.Hour}
)

func (v vault) chests() int  { return v.liveChests + len(accounts)*v.chestsPerAccount }
func (v vault) live() int    { return v.liveChests + clocks + signs + barrels + vaultRocks }
func (v vault) records() int { return v.live() + len(accounts)*v.chestsPerAccount }

// payouts counts the entities that have a payout timer. They are the ones that need migrating.
func (v vault) payouts() int { return v.chests() + clocks }

func newVault[C, S any, PC throng.Embeds[C], PS throng.Embeds[S]]() *throng.Game {
	game := throng.NewGame("vault")
	game.Settings().CheckpointInterval = time.Second / 2
	throng.Register[C, PC](game, throng.Kind{Name: "Chest"})
	throng.Register[S, PS](game, throng.Kind{Name: "Sign"})
	throng.Register[Clock](game, throng.Kind{})
	throng.Register[Rock](game, throng.Kind{})
	return game
}

func firstVault(v vault) *throng.Game {
	// Payout is in coins. It sets itself again, so that one is always stored.
	type Payout struct{ Amount int }
	game := newVault[Chest, Sign]()
	throng.Register[Barrel](game, throng.Kind{})
	throng.OnSpawn(game, func(c *Chest, _ *throng.Tick) { c.After(v.payoutInterval, Payout{c.Number}) })
	throng.OnSpawn(game, func(c *Clock, _ *throng.Tick) { c.After(v.payoutInterval, Payout{c.Number}) })
	throng.OnCall(game, func(c *Chest, _ *throng.Tick, p Payout) { c.After(v.payoutInterval, p) })
	throng.OnCall(game, func(c *Clock, _ *throng.Tick, p Payout) { c.After(v.payoutInterval, p) })
	game.OnStart(func(w *throng.World) {
		for i := range v.liveChests {
			throng.Spawn(w, throng.Vec3{X: float64(i)}, Chest{Number: i + 1, Weight: i + 1})
		}
		for i := range clocks {
			throng.Spawn(w, throng.Vec3{}, Clock{Number: i + 1})
		}
		for range signs {
			throng.Spawn(w, throng.Vec3{}, Sign{Text: "keep out"})
		}
		for range barrels {
			throng.Spawn(w, throng.Vec3{}, Barrel{})
		}
		for range vaultRocks {
			throng.Spawn(w, throng.Vec3{}, Rock{})
		}
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		for i := range v.chestsPerAccount {
			throng.SpawnFor(w, s.Client, throng.Vec3{X: float64(i)}, Chest{Number: i + 1, Weight: i + 1})
		}
	})
	return game
}

// Payout is in cents, in the later builds.
type Payout struct {
	Amount int `throng:"version=2"`
}

const paidMessage = "paid out"

// finishedVault has no migrations. It logs each payout, and whether the values are those that one migration gives.
func finishedVault() *throng.Game {
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	game := newVault[ChestInGrams, BlankSign]()
	throng.OnCall(game, func(c *ChestInGrams, _ *throng.Tick, p Payout) {
		right := c.Number > 0 && c.Weight == c.Number*1000 && p.Amount == c.Number*100
		log.Info(paidMessage, "entity", uint64(c.ID()), "right", right, "number", c.Number, "grams", c.Weight, "cents", p.Amount)
	})
	throng.OnCall(game, func(c *Clock, _ *throng.Tick, p Payout) {
		right := c.Number > 0 && p.Amount == c.Number*100
		log.Info(paidMessage, "entity", uint64(c.ID()), "right", right, "number", c.Number, "cents", p.Amount)
	})
	return game
}

func migratingVault(beforeEachChest func()) *throng.Game {
	game := finishedVault()
	throng.Migrate(game, func(old struct{ Weight int }, c *ChestInGrams) {
		beforeEachChest()
		c.Weight = old.Weight * 1000
	})
	throng.MigrateMessage(game, func(old struct{ Amount int }, p *Payout) { p.Amount = old.Amount * 100 })
	return game
}

const (
	chestsBeforeStall = 1700
	stalledMessage    = "the migration has stalled"
)

// stallingVault hangs in the middle of a migration, so that a test can kill it there.
func stallingVault() *throng.Game {
	chests := 0
	return migratingVault(func() {
		chests++
		if chests > chestsBeforeStall {
			fmt.Fprintln(os.Stderr, stalledMessage)
			time.Sleep(time.Hour)
		}
	})
}
