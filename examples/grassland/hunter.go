package main

import (
	"github.com/throng/throng"
	"github.com/throng/throng/ability"
)

const runSpeed = 6

func addHunters(game *throng.Game) {
	throng.Register[Hunter](game, throng.Kind{Character: true})
	throng.OnInput(game, (*Hunter).Steer)
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, w.Rand().InDisc(5), Hunter{Name: s.Name, Bag: Goods{Coins: 10}})
	})
}

// Hunter is a client's avatar.
type Hunter struct {
	throng.Entity
	Name      string       `net:"all"`
	Abilities ability.Book `net:"all,stream"`
	Bag       Goods        `net:"owner"`
	Offer     Offer        `net:"all"` // the other side must see it to agree
	Party     uint32       `net:"all"`
	Outside   throng.Vec3  // where to come out of a cave
}

// Steer is the way that a client wants to go.
type Steer struct{ X, Z float64 }

// Steer trusts the client for a direction, and never for a speed.
func (h *Hunter) Steer(t *throng.Tick, s Steer) {
	h.Move(throng.Vec3{X: s.X, Z: s.Z}.Limit(1).Scale(runSpeed * t.Delta))
}
