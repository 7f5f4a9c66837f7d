package acceptance_test

import (
	"fmt"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

func TestAGhostHasItsEntitysWholeRotation(t *testing.T) {
	for name, shape := range map[string]geom.Shape{"no shape": {}, "a shape": geom.Sphere(1)} {
		w := divided(t, newGame(throng.Kind{Rotation: throng.WholeRotation, Shape: shape}))
		me := spawn(w, beside(-1), Thing{})
		local := spawn(w, beside(-5), Thing{})
		ghost := spawn(w, beside(5), Thing{})
		w.Step(10)
		for _, turn := range []throng.Quat{geom.FromYaw(1), {X: 0.6, W: 0.8}, {X: 0.5, Y: 0.5, Z: -0.5, W: 0.5}, geom.FromYaw(2)} {
			for _, id := range []throng.ID{local, ghost} {
				change(w, id, func(x *Thing) { x.SetRotation(turn) })
			}
			w.Step(2)
			throngtest.With(w, me, func(_ *Thing, tick *throng.Tick) {
				for which, id := range map[string]throng.ID{"the local one": local, "the ghost": ghost} {
					v, _ := throng.Find[Thing](tick, id)
					axis := throng.Vec3{X: 1, Y: 2, Z: 3}
					near(t, fmt.Sprintf("with %s, the error of %s at %v", name, which, turn), v.Rotation().Rotate(axis).Distance(turn.Rotate(axis)), 0, 1e-9)
				}
			})
		}
	}
}
