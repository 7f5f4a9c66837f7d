package acceptance_test

import (
	"fmt"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// flyBy has a player and an entity pass 5 m from each other, at several moments between two rankings. Whichever of the
// two moves, the player must hold the entity while that is still a third of its range ahead.
func flyBy(t *testing.T, options throngtest.Options, kind throng.Kind, velocity throng.Vec3, playerMoves bool) {
	game := newGame(kind)
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Thing{}) })
	w := throngtest.NewWith(t, game, options)
	ada, avatar := play(w, "Ada", perfect)
	way := velocity.Scale(1 / velocity.Length())
	for pass := range 5 {
		here := view(t, w, avatar).Position()
		away := 400 + velocity.Length()*float64(4*pass)/60
		other := spawn(w, here.Add(way.Scale(away)).Add(throng.Vec3{Z: 5}), Thing{})
		if playerMoves {
			change(w, avatar, func(x *Thing) { x.Pace = velocity })
		} else {
			change(w, other, func(x *Thing) { x.Pace = velocity.Scale(-1) })
		}
		ahead := func() float64 { return view(t, w, other).Position().Sub(view(t, w, avatar).Position()).Dot(way) }
		w.Until("it is held, or has passed", func() bool { return ada.Entity(other) != nil || ahead() < 0 })
		// The client hears of it a tick after the server has decided.
		if left := ahead() + velocity.Length()/60; ada.Entity(other) == nil || left < game.Settings().Interest.Range/3 {
			t.Errorf("on pass %d it was %.0f m ahead, and held: %v", pass, ahead(), ada.Entity(other) != nil)
		}
		change(w, avatar, func(x *Thing) { x.Pace = throng.Vec3{} })
		change(w, other, func(x *Thing) { x.Despawn() })
	}
}

func TestAFastPassIsSeenInTime(t *testing.T) {
	for _, options := range []throngtest.Options{{}, {Workers: 4, Gateways: 2}} {
		for _, velocity := range []throng.Vec3{{X: 340}, {X: 2000}, {Y: -2000}} {
			for _, playerMoves := range []bool{false, true} {
				t.Run(fmt.Sprintf("%d workers at %v, player moves %v", options.Workers, velocity, playerMoves), func(t *testing.T) {
					flyBy(t, options, throng.Kind{}, velocity, playerMoves)
				})
			}
		}
	}
	t.Run("a character", func(t *testing.T) {
		flyBy(t, throngtest.Options{}, throng.Kind{Class: "jet", Character: true}, at(2000), false)
	})
}
