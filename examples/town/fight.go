package town

import (
	"errors"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
)

// The abilities. Nothing is crafted in the town, so each has its template's id.
const (
	Shot = iota + 1
	Fireball
	Beam
	Bite
	Cleave
)

var templates = []ability.Template{
	{ID: Shot, Name: "shot", Mode: ability.SpawnerWithCameraRotation, Range: 40, Cooldown: 400 * time.Millisecond},
	{ID: Fireball, Name: "fireball", Mode: ability.Camera, Speed: 18, Lifetime: 2 * time.Second, Radius: 0.3, Cooldown: 1500 * time.Millisecond},
	{ID: Beam, Name: "beam", Mode: ability.Camera, Range: 14, Radius: 0.2, Channelled: true, Lifetime: 1500 * time.Millisecond, Cooldown: 4 * time.Second},
	{ID: Bite, Name: "bite", Mode: ability.Target, Range: 2, Cooldown: time.Second},
	{ID: Cleave, Name: "cleave", Mode: ability.PointBlank, Range: 2.5, Angle: math.Pi / 4, Cooldown: 1200 * time.Millisecond},
}

var damage = map[uint32]int{Shot: 12, Fireball: 35, Beam: 1, Bite: 8, Cleave: 20}

const (
	// FullHealth is what everyone starts with.
	FullHealth = 100
	// combatLasts is how long a fight lasts after the last blow given or taken. Then wounds heal.
	combatLasts  = 8 * time.Second
	respawnAfter = 3 * time.Second
)

var errDead = errors.New("the dead cannot cast")

// Fighter is what players, guards and monsters have in common.
type Fighter struct {
	Health    int          `net:"all,rated"`
	Dead      bool         `net:"all"`
	Abilities ability.Book `net:"all,stream"`
	Standing  throng.Standing
	Recovery  throng.Timer
}

func (f *Fighter) fighter() *Fighter { return f }

// Recover is the timer that ends a fight, or a death.
type Recover struct{}

// Hurt is the event of a hit. A beam has none, since it hits on every tick.
type Hurt struct {
	By     throng.ID
	Damage int
}

// fights is a pointer to a kind that embeds Fighter.
type fights[T any] interface {
	ability.Embeds[T]
	fighter() *Fighter
	// home is where the fighter comes back to life.
	home() throng.Vec3
	After(time.Duration, any) throng.Timer
	Cancel(throng.Timer) bool
	Emit(any) error
	Teleport(throng.Vec3)
}

func addFights(game *throng.Game) {
	rules := ability.New(game, templates...)
	rules.CanHit = canHit
	enlist[Player](game, rules)
	enlist[Guard](game, rules)
	enlist[Monster](game, rules)
	sendHunting(game, rules)
	throng.RegisterEvent[Hurt](game)
	throng.OnSpawn(game, func(p *Player, _ *throng.Tick) {
		for _, id := range []uint32{Shot, Fireball, Beam} {
			_ = rules.Learn(p, uint64(id), id) // These templates exist.
		}
	})
}

// enlist lets a kind cast, be hurt, die and come back.
func enlist[T any, P fights[T]](game *throng.Game, rules *ability.Rules) {
	recoverIn := func(e P, wait time.Duration) {
		f := e.fighter()
		e.Cancel(f.Recovery)
		f.Standing.InCombat = !f.Dead
		f.Recovery = e.After(wait, Recover{})
	}
	ability.Casts(rules, func(e P, _ *throng.Tick, _ ability.Learned) error {
		if e.fighter().Dead {
			return errDead
		}
		recoverIn(e, combatLasts)
		return nil
	})
	ability.OnImpact(rules, func(e P, _ *throng.Tick, hit ability.Impact) {
		f := e.fighter()
		wait := combatLasts
		if f.Dead {
			return
		}
		f.Health = max(0, f.Health-damage[hit.Template])
		if f.Health == 0 {
			f.Dead = true
			wait = respawnAfter
		}
		recoverIn(e, wait)
		if hit.Template != Beam {
			_ = e.Emit(Hurt{By: hit.Caster, Damage: damage[hit.Template]})
		}
	})
	throng.OnCall(game, func(e P, _ *throng.Tick, _ Recover) {
		f := e.fighter()
		if f.Dead {
			e.Teleport(e.home())
		}
		f.Health = FullHealth
		f.Dead = false
		f.Standing.InCombat = false
		f.Standing.Attackers = nil
	})
}

// canHit lets a cast pass through the dead and the caster's own party, and keeps the guards and the players from hurting each other.
func canHit(t *throng.Tick, impact *ability.Impact, target throng.Hit) bool {
	if monster, is := throng.Find[Monster](t, target.ID); is {
		return !monster.State().Dead
	}
	if guard, is := throng.Find[Guard](t, target.ID); is {
		return impact.Template == Bite && !guard.State().Dead
	}
	player, is := throng.Find[Player](t, target.ID)
	if !is {
		return true
	}
	state := player.State()
	caster, byPlayer := throng.Find[Player](t, impact.Caster)
	if state.Dead || impact.Template == Cleave {
		return false
	}
	sameParty := byPlayer && state.Party != 0 && caster.State().Party == state.Party
	return !sameParty
}
