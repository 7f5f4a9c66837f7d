package ability_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng/ability"
	"github.com/throng/throng/throngtest"
)

func TestACastFromTooOldAViewIsCountedAsClampedOnce(t *testing.T) {
	for name, template := range map[string]ability.Template{
		"a ray":        {Mode: ability.Camera, Range: 20},
		"a projectile": {Mode: ability.Camera, Speed: 20, Lifetime: time.Second},
	} {
		for trip, each := range map[time.Duration]int{300 * time.Millisecond: 0, 700 * time.Millisecond: 1} {
			a := newArena(t, template, throngtest.Options{}, throngtest.Link{Delay: trip / 2})
			id := a.spawn(Mage{}, vec{X: 10})[0]
			for casts := 1; casts <= 2; casts++ {
				a.must(a.hands.Cast(7, ability.AimAt(vec{}, vec{X: 10})))
				a.w.Run(2 * time.Second)
				a.same(fmt.Sprint(name, " at ", trip, ": wounds and clamps"), []any{a.wounds(id)[0], a.w.Stats().Faults["rewind clamped"]}, []int{casts, casts * each})
			}
		}
	}
}
