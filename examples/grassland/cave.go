package main

import (
	"errors"
	"fmt"

	"github.com/throng/throng"
)

func addCaves(game *throng.Game) {
	throng.Register[Cave](game, throng.Kind{Create: throng.AsSpace})
	throng.OnCommand(game, func(h *Hunter, _ *throng.Tick, j JoinParty) error {
		h.Party = j.Party
		return nil
	})
	throng.OnCommand(game, (*Hunter).EnterCave)
	throng.OnCommand(game, (*Hunter).LeaveCave)
	throng.OnCall(game, (*Cave).Knock)
	throng.OnCall(game, (*Hunter).ComeIn)
	game.OnSpaceEmpty(func(w *throng.World, s throng.Space) { _ = w.CloseSpace(s) })
}

// The commands. A party is open to anyone who knows its number.
type (
	JoinParty struct{ Party uint32 }
	EnterCave struct{}
	LeaveCave struct{}
)

// The calls. A hunter cannot teleport until the cave's space is open, so it knocks and waits.
type (
	Knock  struct{}
	ComeIn struct{ Space throng.Space }
)

// Cave is one party's instance. The first knock makes it.
type Cave struct{ throng.Entity }

// OnSpawn stocks each new cave afresh.
func (*Cave) OnSpawn(t *throng.Tick) {
	den := throng.Vec3{Z: 30}
	throng.Spawn(t, den, Deer{Pasture: den, Goal: den})
}

// Knock lets the caller in.
func (c *Cave) Knock(t *throng.Tick, _ Knock) { _ = t.Call(t.Caller(), ComeIn{c.Space()}) }

// EnterCave knocks at the party's cave.
func (h *Hunter) EnterCave(t *throng.Tick, _ EnterCave) error {
	if h.Party == 0 {
		return errors.New("join a party first")
	}
	return t.Call(throng.Key[Cave](fmt.Sprint("cave-", h.Party)), Knock{})
}

// ComeIn ignores a second answer, which would lose the way out.
func (h *Hunter) ComeIn(_ *throng.Tick, in ComeIn) {
	if h.Space() == throng.Overworld {
		h.Outside = h.Position()
		_ = h.TeleportTo(in.Space, throng.Vec3{})
	}
}

// LeaveCave goes back to where the hunter came in.
func (h *Hunter) LeaveCave(*throng.Tick, LeaveCave) error {
	if h.Space() == throng.Overworld {
		return errors.New("you are in no cave")
	}
	return h.TeleportTo(throng.Overworld, h.Outside)
}

// OnEvicted puts a hunter who logged out in a cave back where they came in.
func (h *Hunter) OnEvicted(*throng.Tick, throng.Space) { h.Teleport(h.Outside) }
