// Minimal is a whole server: a thousand walkers, and a player for each client.
//
//	go run ./examples/minimal serve
package main

import (
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

// Walker wanders about.
type Walker struct {
	throng.Entity
	Name   string      `net:"all"` // every client that holds it sees this
	Target throng.Vec3 // no client does
}

// Tick runs once in each update interval.
func (w *Walker) Tick(t *throng.Tick) {
	if arrived := w.MoveTowards(w.Target, 1.4*t.Delta); arrived {
		w.Target = w.Rand().InDisc(200)
	}
}

// Player belongs to a client.
type Player struct {
	throng.Entity
	Name string `net:"all"`
}

// Steer is what a client sends on each tick.
type Steer struct{ X, Z float32 }

// Steer never trusts the client for its speed.
func (p *Player) Steer(t *throng.Tick, s Steer) {
	p.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Limit(1).Scale(5 * t.Delta))
}

func main() {
	game := throng.NewGame("minimal")
	throng.Register[Walker](game, throng.Kind{UpdateInterval: 6, Priority: throng.Low, SleepWhenUnobserved: 10 * time.Second})
	throng.Register[Player](game, throng.Kind{})
	throng.OnInput(game, (*Player).Steer)
	game.OnStart(func(w *throng.World) {
		for range 1000 {
			home := w.Rand().InDisc(200)
			throng.Spawn(w, home, Walker{Name: "Baker", Target: home})
		}
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, Player{Name: s.Name})
	})
	server.Main(game)
}
