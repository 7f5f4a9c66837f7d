package compat_test

import (
	"errors"
	"fmt"

	"github.com/throng/throng"
)

// The game in this file was run on the first release, to make testdata/1/unanswered.db. Change nothing that it has.

// Correspondent lists the notes that it gets, and those of its own that have failed.
type Correspondent struct {
	throng.Entity
	Name            string
	Notes, Failures []string
}

type Note struct{ Text string }

func (c *Correspondent) OnSpawn(*throng.Tick) { _ = c.TakeKey(c.Name, Keyed{}) }

func (c *Correspondent) OnCallFailed(_ *throng.Tick, f throng.CallFailure) {
	c.Failures = append(c.Failures, fmt.Sprint(f.Message, " unknown=", errors.Is(f.Err, throng.ErrUnknown)))
}

func newPostGame() *throng.Game {
	game := throng.NewGame("post")
	throng.Register[Correspondent](game, throng.Kind{})
	throng.OnCall(game, func(*Correspondent, *throng.Tick, Keyed) {})
	throng.OnCall(game, func(c *Correspondent, _ *throng.Tick, n Note) { c.Notes = append(c.Notes, n.Text) })
	throng.OnAsk(game, func(c *Correspondent, _ *throng.Tick, _ Describe) (string, error) {
		return fmt.Sprint("notes ", c.Notes, ", failures ", c.Failures), nil
	})
	game.OnStart(func(w *throng.World) {
		throng.Spawn(w, throng.Vec3{X: -5000}, Correspondent{Name: "sender"})
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{X: -5000}, Correspondent{Name: s.Name})
	})
	return game
}
