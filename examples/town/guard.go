package town

import (
	"math"

	"github.com/throng/throng"
)

const (
	guardSpeed, monsterSpeed = 4, 3 // m/s
	// A hunter notices prey within sightRadius of its post, and closes to armsLength.
	sightRadius, armsLength = 14, 1.5
)

// hunt goes for the nearest T to a post, or else strolls about it.
func hunt[T any, P throng.Embeds[T]](e *throng.Entity, t *throng.Tick, post *Stroll, standing *throng.Standing, speed float64) {
	var prey throng.View[T]
	nearest := math.Inf(1)
	for other := range throng.Near[T, P](t, post.Home, sightRadius) {
		if distance := other.Position().Distance(e.Position()); distance < nearest {
			prey, nearest = other, distance
		}
	}
	if standing.InCombat = nearest < math.Inf(1); standing.InCombat {
		standing.Target = prey.ID()
		e.MoveTowards(prey.Position(), max(0, min(speed*t.Delta, nearest-armsLength)))
	} else {
		standing.Target = 0
		post.step(e, t)
	}
}

// Guard keeps monsters from its post at the edge of the square.
type Guard struct {
	throng.Entity
	Standing throng.Standing
	Post     Stroll
}

// Tick hunts monsters.
func (g *Guard) Tick(t *throng.Tick) { hunt[Monster](&g.Entity, t, &g.Post, &g.Standing, guardSpeed) }

// Monster goes for the players who come near its lair.
type Monster struct {
	throng.Entity
	Standing throng.Standing
	Lair     Stroll
}

// Tick hunts players.
func (m *Monster) Tick(t *throng.Tick) {
	hunt[Player](&m.Entity, t, &m.Lair, &m.Standing, monsterSpeed)
}

// Banker stands in the middle of the square. It is no character, so no crowd of those can push it out of view.
type Banker struct{ throng.Entity }
