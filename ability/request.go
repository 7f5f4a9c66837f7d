package ability

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
)

// ErrLost is the reason that OnRefused gets for a request that the server never answered.
var ErrLost = errors.New("the request was lost")

// ErrNoAvatar refuses a cast by a client that has no avatar with abilities.
var ErrNoAvatar = errors.New("the client has no avatar that casts")

type request struct {
	ability uint64
	seed    int32
	tick    int64
}

// channel is a channelled ability that is being held.
type channel struct {
	ability uint64
	aim     Aim
}

// Cast shows a cast by the avatar at once, and asks the server for it. The cast is judged against the world as it is drawn
// now. Cast returns an error only for what the client can tell by itself. The server's refusals, such as for a cooldown,
// come to OnRefused.
func (o *Observer) Cast(ability uint64, aim Aim) error {
	c := o.client
	avatar := c.Avatar()
	if avatar == nil || o.casters[avatar.ID()] == nil {
		if o.madeLate {
			return fmt.Errorf("%w, or Observe was called after that had entered", ErrNoAvatar)
		}
		return ErrNoAvatar
	}
	caster := o.casters[avatar.ID()]
	e, known := o.effect(caster, ability)
	if !known {
		return ErrUnlearned
	}
	var target throng.Vec3
	if held := c.Entity(aim.Target); held != nil {
		target = held.Pose().Position
	} else if aim.Target != 0 && e.Template.Mode == Target {
		return ErrNoTarget
	}
	pose := avatar.Predicted()
	cast, err := e.Template.start(&stance{position: pose.Position, rotation: pose.Rotation, shape: avatar.Shape()}, &aim, target)
	if err != nil {
		return err
	}
	cast.Caster = avatar.ID()
	cast.Ability = ability
	cast.Seed = o.nextSeed(caster)
	cast.Requested = true
	cast.ServerTick = c.Tick()
	cast.SpawnTick = int64(math.Round(c.DrawnTick()))
	e.Cast = cast.Rounded()
	direction := [3]float32{float32(aim.Direction.X), float32(aim.Direction.Y), float32(aim.Direction.Z)}
	action := CastRequest{Ability: ability, Seed: cast.Seed, Target: aim.Target, Origin: aim.Origin, Direction: direction}
	if err := c.Act(action, e.Template.Probe(&e.Cast)); err != nil {
		return err
	}
	o.unanswered = append(o.unanswered, request{ability: ability, seed: cast.Seed, tick: c.Tick()})
	o.show(&e)
	return nil
}

// nextSeed returns the seed of the avatar's next cast, supposing that the server grants every unanswered request.
func (o *Observer) nextSeed(avatar *observed) int32 {
	seed := avatar.seed
	for range o.unanswered {
		seed = seedAfter(seed)
	}
	return seed
}

// Hold casts a channelled ability on each tick, until Release or a refusal. Call it again to move the aim.
func (o *Observer) Hold(ability uint64, aim Aim) { o.channel = &channel{ability: ability, aim: aim} }

// Release ends a Hold.
func (o *Observer) Release() { o.channel = nil }

// tick gives up on requests that are long overdue, and casts the channel that is being held.
func (o *Observer) tick() {
	// An answer that is lost twice takes three round trips.
	timeout := 3*o.client.Stats().RoundTrip + time.Second
	timeoutTicks := int64(timeout.Seconds() * float64(o.client.TickRate()))
	for len(o.unanswered) > 0 && o.client.Tick()-o.unanswered[0].tick > timeoutTicks {
		lost := o.unanswered[0]
		o.dropOldestRequest()
		if o.OnRefused != nil {
			o.OnRefused(CastRefused{Ability: lost.ability, Seed: lost.seed, Reason: ErrLost.Error()})
		}
	}
	if h := o.channel; h != nil {
		if err := o.Cast(h.ability, h.aim); err != nil && !errors.Is(err, client.ErrBusy) {
			o.refuse(CastRefused{Ability: h.ability, Reason: err.Error()})
		}
	}
}

func (o *Observer) readEvent(event client.Event) {
	var m CastRefused
	if event.Name != "CastRefused" {
		return
	}
	if err := event.Decode(&m); err != nil {
		return
	}
	o.dropOldestRequest()
	o.refuse(m)
}

func (o *Observer) dropOldestRequest() { o.unanswered = o.unanswered[min(1, len(o.unanswered)):] }

func (o *Observer) refuse(m CastRefused) {
	if o.channel != nil && o.channel.ability == m.Ability {
		o.channel = nil
	}
	if o.OnRefused != nil {
		o.OnRefused(m)
	}
}
