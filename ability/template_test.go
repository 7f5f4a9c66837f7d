package ability_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

func TestATemplateWhoseQueryIsTooLargeFailsAtStartUp(t *testing.T) {
	type template = ability.Template
	const instant, projectile = "lower its Range or its Radius", "lower its Speed or its Radius"
	for name, c := range map[string]struct {
		largest, tooLarge template
		cure              string
	}{
		"ball":      {template{Mode: ability.PointBlank, Range: 256}, template{Mode: ability.PointBlank, Range: 257}, instant},
		"cone":      {template{Mode: ability.Forward, Range: 256, Angle: 0.1}, template{Mode: ability.Forward, Range: 257, Angle: 0.1}, instant},
		"ray":       {template{Mode: ability.Spawner, Range: 512}, template{Mode: ability.Spawner, Range: 512, Radius: 1}, instant},
		"camera":    {template{Mode: ability.Camera, Range: 513}, template{Mode: ability.Camera, Range: 514}, instant},
		"blast":     {template{Mode: ability.Target, Range: 900, Radius: 256}, template{Mode: ability.Target, Range: 9, Radius: 257}, instant},
		"bullet":    {template{Mode: ability.Camera, Speed: 512 * 60, Lifetime: time.Second}, template{Mode: ability.Camera, Speed: 513 * 60, Lifetime: time.Second}, projectile},
		"avalanche": {template{Mode: ability.Forward, Speed: 60, Lifetime: time.Hour, Radius: 255}, template{Mode: ability.Forward, Speed: 60, Lifetime: time.Hour, Radius: 256}, projectile},
	} {
		check := func(one template) error {
			game := throng.NewGame("sizes")
			ability.New(game, one)
			return game.Check()
		}
		if err := check(c.largest); err != nil {
			t.Errorf("the largest %s: %v", name, err)
		}
		if err := check(c.tooLarge); !strings.Contains(fmt.Sprint(err), c.cure) {
			t.Errorf("a %s that is too large gave %v", name, err)
		}
	}
}

func TestAProjectileIsSweptInPiecesAtALowerTickRate(t *testing.T) {
	game := throng.NewGame("railgun")
	a := &arena{t: t, rules: ability.New(game, ability.Template{Mode: ability.Forward, Speed: 30_000, Lifetime: time.Second})}
	game.Settings().TickRate = 20
	throng.Register[Mage](game, throng.Kind{Shape: geom.Sphere(0.5)})
	ability.Casts[Mage](a.rules, nil)
	ability.OnImpact(a.rules, func(m *Mage, _ *throng.Tick, hit ability.Impact) { m.Wounds = append(m.Wounds, hit) })
	a.w = throngtest.New(t, game)
	ids := a.spawn(Mage{}, vec{}, vec{Z: 900}, vec{Z: 1400})
	throngtest.With(a.w, ids[0], func(m *Mage, tick *throng.Tick) {
		a.must(a.rules.Learn(m, 7, 0))
		a.must(a.rules.Cast(m, tick, 7, ability.Aim{}))
	})
	a.w.Run(time.Second)
	a.same("wounds", a.wounds(ids...), "[0 1 0]")
}
