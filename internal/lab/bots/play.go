package bots

import (
	"math"
	"strings"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
)

const (
	// fightRadius is how near a foe must be for a bot to attack it.
	fightRadius = 20
	// beamRadius is how near a foe must be for a bot to use its beam.
	beamRadius = 10
)

// PartySize is how many bots share a party.
const PartySize = 5

// PartyOf returns the party that a bot joins, by its number.
func PartyOf(number int) uint32 { return uint32(number/PartySize + 1) }

const namePrefix = "Bot "

// player is how a bot plays the town.
type player struct {
	client    *client.Client
	abilities *ability.Observer
	random    throng.Rand
	goal      throng.Vec3
	party     uint32
	inParty   bool
	// nextAttack and beamEnds are ticks.
	nextAttack, beamEnds int64
	foe                  *client.Entity
}

func newPlayer(c *client.Client, number int) *player {
	p := &player{client: c, abilities: ability.Observe(c), random: throng.Rand(number), party: PartyOf(number)}
	p.goal = p.random.InDisc(roamRadius)
	client.Predict(c, town.Step)
	return p
}

// play runs from point to point, waves at each, and attacks whoever is near on the way.
func (p *player) play() {
	avatar := p.client.Avatar()
	if avatar == nil {
		return
	}
	if !p.inParty {
		err := p.client.Command(avatar.ID(), town.JoinParty{Party: p.party}, nil)
		p.inParty = err == nil
	}
	here := avatar.Predicted().Position
	way := p.goal.Sub(here)
	if way.Length() < 2 {
		p.goal = p.random.InDisc(roamRadius)
		_ = p.client.Command(avatar.ID(), town.Wave{}, nil)
	}
	way = way.Unit()
	_ = p.client.SetInput(town.Steer{X: float32(way.X), Z: float32(way.Z)})
	if avatar.Field("Dead") == false {
		p.fight(avatar, here)
	}
}

func (p *player) fight(avatar *client.Entity, here throng.Vec3) {
	now := p.client.Tick()
	second := int64(p.client.TickRate())
	if now < p.beamEnds {
		p.abilities.Hold(town.Beam, ability.AimAt(here, p.foe.Pose().Position))
		return
	}
	p.abilities.Release()
	if now < p.nextAttack {
		return
	}
	p.nextAttack = now + 2*second + int64(p.random.IntN(int(2*second)))
	foe, distance := p.nearestFoe(avatar, here)
	if distance > fightRadius {
		return
	}
	_ = p.client.Command(avatar.ID(), town.Select{Target: foe.ID()}, nil)
	roll := p.random.IntN(4)
	switch {
	case roll == 0 && distance < beamRadius:
		p.foe = foe
		p.beamEnds = now + second
		p.nextAttack = now + 6*second
	case roll == 1:
		_ = p.abilities.Cast(town.Fireball, ability.AimAt(here, foe.Pose().Position))
	default:
		_ = p.abilities.Cast(town.Shot, ability.AimAt(here, foe.Pose().Position))
	}
}

func (p *player) nearestFoe(avatar *client.Entity, here throng.Vec3) (foe *client.Entity, nearest float64) {
	nearest = math.Inf(1)
	for e := range p.client.Entities() {
		// People are left in peace to look around.
		name, _ := e.Field("Name").(string)
		rivalBot := strings.HasPrefix(name, namePrefix) && e.Field("Party") != avatar.Field("Party")
		if e.Kind() != "Monster" && !rivalBot {
			continue
		}
		distance := e.Pose().Position.Distance(here)
		if distance < nearest && e.Field("Dead") == false {
			foe = e
			nearest = distance
		}
	}
	return foe, nearest
}
