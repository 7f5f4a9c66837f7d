package main

import (
	"time"

	"github.com/throng/throng"
)

// Distances are in metres, and speeds in metres a second. web/main.ts has runSpeed too.
const (
	fieldRadius = 150
	runSpeed    = 6
	reach       = 1.2
)

func newGame() *throng.Game {
	game := throng.NewGame("starter")
	throng.Register[Player](game, throng.Kind{Character: true})
	throng.Register[Coin](game, throng.Kind{})
	throng.Register[Walker](game, throng.Kind{UpdateRate: 10, Priority: throng.Low, SleepWhenUnobserved: 10 * time.Second})
	throng.OnInput(game, (*Player).Steer)
	throng.OnTransaction(game, pickUp)

	game.OnStart(func(w *throng.World) {
		for range 1000 {
			throng.Spawn(w, w.Rand().InDisc(fieldRadius), Coin{})
			throng.Spawn(w, w.Rand().InDisc(fieldRadius), Walker{Goal: w.Rand().InDisc(fieldRadius)})
		}
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, w.Rand().InDisc(5), Player{Name: s.Name})
	})
	return game
}

// Walker wanders about.
type Walker struct {
	throng.Entity
	Goal throng.Vec3 // saved, but sent to no client
}

// Tick runs ten times a second, while a client is near.
func (w *Walker) Tick(t *throng.Tick) {
	if arrived := w.MoveTowards(w.Goal, 1.4*t.Delta); arrived {
		w.Goal = w.Rand().InDisc(fieldRadius)
	}
}

// Player is a client's avatar.
type Player struct {
	throng.Entity
	Name  string `net:"all"`   // every client that holds the player gets this
	Coins int32  `net:"owner"` // only its own client does
}

// Steer is the way that a client wants to go. It comes on each tick.
type Steer struct{ X, Z float64 }

// Steer trusts the client for a direction, and never for a speed.
func (p *Player) Steer(t *throng.Tick, s Steer) {
	p.Move(throng.Vec3{X: s.X, Z: s.Z}.Limit(1).Scale(runSpeed * t.Delta))
	for coin := range throng.Near[Coin](t, p.Position(), reach) {
		_ = t.Transact(PickUp{Player: p.ID(), Coin: coin.ID()}, p.ID(), coin.ID())
	}
}

// Coin lies about until it is picked up.
type Coin struct{ throng.Entity }

// PickUp is a transaction, so that one coin pays once, even if two players reach it or the server crashes.
type PickUp struct{ Player, Coin throng.ID }

func pickUp(t *throng.Transaction, m PickUp) error {
	player, err := throng.Member[Player](t, m.Player)
	if err != nil {
		return err
	}
	coin, err := throng.Member[Coin](t, m.Coin)
	if err != nil {
		return err
	}
	player.Coins++
	coin.Despawn()
	throng.Spawn(t, player.Rand().InDisc(fieldRadius), Coin{})
	return nil
}
