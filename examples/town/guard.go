package town

import (
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
)

const (
	guardSpeed, monsterSpeed = 4, 3.5 // m/s
	// A hunter notices prey within sightRadius of its post, follows an attacker to leashRadius, and closes to armsLength.
	sightRadius, leashRadius, armsLength = 14, 30, 1.5
)

// Hunter is a fighter that the server runs, which keeps to a post.
type Hunter struct {
	Fighter
	Post Stroll
}

func (h *Hunter) home() throng.Vec3 { return h.Post.Home }

// prey returns whoever attacked it last, or else the nearest living T to its post.
func prey[T any, P fights[T]](h *Hunter, e *throng.Entity, t *throng.Tick) (id throng.ID, at throng.Vec3) {
	if attackers := h.Standing.Attackers; len(attackers) > 0 {
		if v, near := throng.Find[T, P](t, attackers[len(attackers)-1]); near && v.Position().Distance(h.Post.Home) < leashRadius && !P(new(v.State())).fighter().Dead {
			return v.ID(), v.Position()
		}
	}
	nearest := math.Inf(1)
	for v := range throng.Near[T, P](t, h.Post.Home, sightRadius) {
		if distance := v.Position().Distance(e.Position()); distance < nearest && !P(new(v.State())).fighter().Dead {
			id, at, nearest = v.ID(), v.Position(), distance
		}
	}
	return id, at
}

// hunt goes for its prey and strikes, or else strolls.
func hunt[T any, P fights[T]](rules *ability.Rules, self ability.Actor, h *Hunter, e *throng.Entity, t *throng.Tick, speed float64, weapon uint64) {
	if h.Dead {
		return
	}
	if len(h.Abilities.Known) == 0 {
		_ = rules.Learn(self, weapon, uint32(weapon))
	}
	var at throng.Vec3
	h.Standing.Target, at = prey[T, P](h, e, t)
	if h.Standing.Target == 0 {
		h.Post.step(e, t)
		return
	}
	way := at.Sub(e.Position())
	e.SetYaw(way.Yaw())
	if way.Length() > armsLength {
		e.MoveTowards(at, speed*t.Delta)
	} else {
		_ = rules.Cast(self, t, weapon, ability.Aim{Target: h.Standing.Target}) // it is mostly cooling down
	}
}

// Guard keeps monsters from its post at the edge of the square.
type Guard struct {
	throng.Entity
	Hunter
}

// Monster goes for the players who come near its lair, or who attack it.
type Monster struct {
	throng.Entity
	Hunter
}

func sendHunting(game *throng.Game, rules *ability.Rules) {
	throng.OnTick(game, func(g *Guard, t *throng.Tick) { hunt[Monster](rules, g, &g.Hunter, &g.Entity, t, guardSpeed, Cleave) })
	throng.OnTick(game, func(m *Monster, t *throng.Tick) { hunt[Player](rules, m, &m.Hunter, &m.Entity, t, monsterSpeed, Bite) })
}

// Banker stands in the middle of the square. It is no character, so no crowd of those can push it out of view.
type Banker struct{ throng.Entity }
