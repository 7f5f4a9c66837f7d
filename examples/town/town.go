// Package town is the example game: a crowd that is cheap where nobody looks, and lively where they do.
package town

import (
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/relevance"
)

// SquareRadius is the size of the market square, in which players appear.
const SquareRadius = 40

const ground = throng.X | throng.Z

// New returns the town, with a number of walkers. One in six is a townsperson, and the rest are ambient.
func New(walkers int) *throng.Game {
	game := throng.NewGame("town")
	interest := &game.Settings().Interest
	interest.LowTiers = &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 1, MidDivisor: 30, FarDivisor: 120}
	interest.BackgroundTiers = &relevance.Tiers{NearRadius: 25, FarRadius: 60, NearDivisor: 30}

	throng.Register[Townsperson](game, throng.Kind{Axes: ground, Priority: throng.Low, UpdateInterval: townspersonInterval})
	throng.Register[Ambient](game, throng.Kind{
		Axes: ground, Priority: throng.Background, UpdateInterval: ambientInterval, SleepWhenUnobserved: 10 * time.Second,
	})
	body := geom.Capsule(0.45, 1.8)
	throng.Register[Player](game, throng.Kind{Axes: ground, Character: true, Shape: body})
	throng.Register[Guard](game, throng.Kind{Axes: ground, Character: true, Shape: body, UpdateInterval: 3})
	throng.Register[Monster](game, throng.Kind{
		Axes: ground, Character: true, Shape: geom.Sphere(0.6), UpdateInterval: 3, SleepWhenUnobserved: 10 * time.Second,
	})
	throng.Register[Banker](game, throng.Kind{Axes: ground})
	throng.Register[Swarm](game, throng.Kind{Axes: ground, Priority: throng.Low, UpdateInterval: 6, SleepWhenUnobserved: 10 * time.Second})
	throng.OnInput(game, (*Player).Steer)
	throng.OnCommand(game, (*Player).Wave)
	throng.OnCommand(game, (*Player).Select)
	throng.OnCall(game, (*Townsperson).Greet)
	throng.OnCall(game, (*Townsperson).WalkOn)
	throng.OnCall(game, (*Player).Greet)
	throng.RegisterEvent[Waved](game)
	addFights(game)
	addNames(game)
	addParties(game)
	addChat(game)
	addHorses(game)
	addFerry(game)
	addCellars(game)
	addTrade(game)
	game.ServePage(page)

	game.OnStart(func(w *throng.World) {
		populate(w, walkers)
		fillSquare(w)
	})
	return game
}

// The square has these numbers of each kind, whatever the size of the town.
const (
	guards   = 8
	monsters = 24
	swarms   = 3
	horses   = 4
)

// Fixtures is how many entities the town has besides its walkers, players and parties, and the cellars.
const Fixtures = 5 + guards + monsters + swarms + horses

func fillSquare(w *throng.World) {
	ring := func(count int, radius float64, spawn func(Stroll)) {
		for i := range count {
			x, z := math.Sincos(2 * math.Pi * float64(i) / float64(count))
			spawn(strollAt(throng.Vec3{X: x * radius, Z: z * radius}))
		}
	}
	throng.Spawn(w, throng.Vec3{}, Banker{})
	throng.Spawn(w, throng.Vec3{X: -8, Z: -8}, Merchant{})
	throng.Spawn(w, HatchAt, Hatch{})
	throng.Spawn(w, landings[0], Ferry{})
	_ = w.Call(crier, Listen{})
	ring(horses, 14, func(s Stroll) { throng.Spawn(w, s.Home, Horse{}) })
	ring(swarms, SquareRadius/2, func(s Stroll) { throng.Spawn(w, s.Home, Swarm{Stroll: s}) })
	ring(guards, SquareRadius, func(s Stroll) { throng.Spawn(w, s.Home, Guard{Hunter: newHunter(s)}) })
	ring(monsters, SquareRadius+20, func(s Stroll) { throng.Spawn(w, s.Home, Monster{Hunter: newHunter(s)}) })
}

// populate crowds the market, and spreads the rest at the same density whatever the number of walkers. So a larger town is
// mostly a larger sleeping part.
func populate(w *throng.World, walkers int) {
	const (
		marketRadius     = 90
		marketCrowd      = 1500
		squareMetresEach = 100
	)
	inMarket := min(walkers*3/10, marketCrowd)
	radius := max(marketRadius, math.Sqrt(float64(walkers-inMarket)*squareMetresEach/math.Pi))
	trades := []string{"Baker", "Cooper", "Dyer", "Fletcher", "Mason", "Miller", "Smith", "Tanner", "Weaver"}
	for i := range walkers {
		home := w.Rand().InDisc(radius)
		if i < inMarket {
			home = home.Scale(marketRadius / radius)
		}
		stroll := strollAt(home)
		if i%6 == 0 {
			throng.Spawn(w, home, Townsperson{Name: trades[w.Rand().IntN(len(trades))], Stroll: stroll})
		} else {
			throng.Spawn(w, home, Ambient{Stroll: stroll})
		}
	}
}
