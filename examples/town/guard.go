package town

import (
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
)

const (
	guardSpeed   = 4   // m/s
	monsterSpeed = 3.5 // m/s

	sightRadius = 14  // A hunter notices prey this near to its post.
	leashRadius = 30  // It follows an attacker this far from its post.
	armsLength  = 1.5 // It strikes from this near.
)

// Hunter is a fighter that the server runs, which keeps to a post.
type Hunter struct {
	Fighter
	Post Stroll
}

func newHunter(post Stroll) Hunter { return Hunter{Fighter: Fighter{Health: FullHealth}, Post: post} }

func (h *Hunter) home() throng.Vec3 { return h.Post.Home }

// alive reports whether a fighter that a query has found is alive.
func alive[T any, P fights[T]](state T) bool { return !P(&state).fighter().Dead }

// prey returns whoever attacked the hunter last, or else the nearest living T that is in sight of the hunter's post.
func prey[T any, P fights[T]](h *Hunter, e *throng.Entity, t *throng.Tick) (id throng.ID, at throng.Vec3) {
	if attackers := h.Standing.Attackers; len(attackers) > 0 {
		v, near := throng.Find[T, P](t, attackers[len(attackers)-1])
		if near && v.Position().Distance(h.Post.Home) < leashRadius && alive[T, P](v.State()) {
			return v.ID(), v.Position()
		}
	}
	nearest := math.Inf(1)
	for v := range throng.Near[T, P](t, h.Post.Home, sightRadius) {
		distance := v.Position().Distance(e.Position())
		if distance < nearest && alive[T, P](v.State()) {
			id = v.ID()
			at = v.Position()
			nearest = distance
		}
	}
	return id, at
}

// hunt has a hunter go for its prey and strike, or else stroll.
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
		_ = rules.Cast(self, t, weapon, ability.Aim{Target: h.Standing.Target}) // Most casts are refused for the cooldown.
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

// Banker stands in the middle of the square. It is no character, so no crowd of characters can push it out of view.
type Banker struct{ throng.Entity }
