package cluster_test

import (
	"os"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

// Two builds of one kind. The second has added a field in front of the others.
type (
	HeroV1 struct {
		throng.Entity
		Gold int `net:"all"`
	}
	HeroV2 struct {
		throng.Entity
		Title string `net:"all"`
		Gold  int    `net:"all"`
	}
	// HeroRetyped can read no hero, and HeroNarrowed none with much gold.
	HeroRetyped struct {
		throng.Entity
		Gold string `net:"all"`
	}
	HeroNarrowed struct {
		throng.Entity
		Gold int8 `net:"all"`
	}
	// Hop goes to another cell, and so often to another worker.
	Hop    struct{ X float64 }
	Hopped struct {
		Build, Gold int
		Title       string
	}
	Rock struct{ throng.Entity }
)

const rocks = 64

// fortune is the gold that a hero of the rich build starts with. It does not fit in an int8.
const fortune = 1000

func newGame[Hero any, P throng.Embeds[Hero]](name string, hop func(P, Hop) Hopped) *throng.Game {
	game := throng.NewGame(name)
	game.Settings().Interest.Range = 1100
	game.Settings().GhostBand = 128
	throng.Register[Hero, P](game, throng.Kind{Name: "Hero"})
	throng.Register[Rock](game, throng.Kind{})
	throng.OnRequest(game, func(h P, _ *throng.Tick, m Hop) (Hopped, error) { return hop(h, m), nil })
	game.OnStart(spawnRocks)
	game.OnJoin(func(w *throng.World, s throng.Session) {
		var hero Hero
		throng.SpawnFor[Hero, P](w, s.Client, throng.Vec3{}, hero)
	})
	return game
}

// spawnRocks fills a row of 16 cells, which the workers then share.
func spawnRocks(w *throng.World) {
	for i := range rocks {
		throng.Spawn(w, throng.Vec3{X: float64(i%16)*64 + 32, Z: 32}, Rock{})
	}
}

func hopV1(h *HeroV1, m Hop) Hopped {
	h.Gold++
	if m.X < 0 {
		time.Sleep(time.Hour)
	}
	h.Teleport(throng.Vec3{X: m.X, Z: 32})
	return Hopped{Build: 1, Gold: h.Gold}
}

// patchBuilds are the builds of the games that test patches, by the name that --build gives.
var patchBuilds = map[string]func() *throng.Game{
	"knights-first":     firstKnights,
	"knights-migrating": migratingKnights,
	"knights-extended":  extendedKnights,
	"knights-panicking": func() *throng.Game { return withPanickingStep(firstKnights()) },
	"vault-small":       func() *throng.Game { return firstVault(smallVault) },
	"vault-large":       func() *throng.Game { return firstVault(largeVault) },
	"vault-idle":        func() *throng.Game { return firstVault(idleVault) },
	"vault-panicking":   func() *throng.Game { return withPanickingStep(firstVault(idleVault)) },
	"vault-mended":      func() *throng.Game { return withMendedStep(firstVault(idleVault)) },
	"vault-migrating":   func() *throng.Game { return migratingVault(func() {}) },
	"vault-stalling":    stallingVault,
	"vault-finished":    finishedVault,
}

const stepName = "add a rock"

func withPanickingStep(game *throng.Game) *throng.Game {
	game.OnUpgrade(stepName, func(w *throng.World) {
		throng.Spawn(w, throng.Vec3{}, Rock{})
		panic("the rock is too heavy")
	})
	return game
}

func withMendedStep(game *throng.Game) *throng.Game {
	game.OnUpgrade(stepName, func(w *throng.World) { throng.Spawn(w, throng.Vec3{}, Rock{}) })
	return game
}

// TestMain lets the tests run this binary as any build of the game.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1][0] == '-' {
		os.Exit(m.Run())
	}
	var build string
	for i, arg := range os.Args {
		if arg == "--build" {
			build = os.Args[i+1]
			os.Args = append(os.Args[:i:i], os.Args[i+2:]...)
			break
		}
	}
	switch build {
	case "2":
		server.Main(newGame("heroes", func(h *HeroV2, m Hop) Hopped {
			h.Gold = h.Gold + 1
			h.Title = h.Title + "I"
			h.Teleport(throng.Vec3{X: m.X, Z: 32})
			return Hopped{2, h.Gold, h.Title}
		}))
	case "retyped":
		server.Main(newGame("heroes", func(*HeroRetyped, Hop) Hopped { return Hopped{} }))
	case "narrowed":
		server.Main(newGame("heroes", func(*HeroNarrowed, Hop) Hopped { return Hopped{} }))
	case "rich":
		game := newGame("heroes", hopV1)
		game.OnJoin(func(w *throng.World, s throng.Session) {
			throng.SpawnFor(w, s.Client, throng.Vec3{}, HeroV1{Gold: fortune})
		})
		server.Main(game)
	case "another":
		server.Main(newGame("villains", func(*HeroV1, Hop) Hopped { return Hopped{} }))
	case "":
		server.Main(newGame("heroes", hopV1))
	default:
		server.Main(patchBuilds[build]())
	}
}
