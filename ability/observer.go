package ability

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
)

// Observer is a client's side of abilities: it follows what the characters in view know and cast, and casts for
// the avatar. Its callbacks may be nil, and run inside the client's Update or inside Cast.
type Observer struct {
	// OnCast gets each cast once. The avatar's own come at once, before the server has agreed.
	OnCast func(Effect)
	// OnRefused names one of those that did not happen, by its ability and its seed.
	OnRefused func(CastRefused)
	// OnError hears of a message that could not be read, which is left out.
	OnError func(error)

	client    *client.Client
	templates []Template
	casters   map[throng.ID]*seen
	held      *holding
	late      bool // entities had entered before it was made
	// asked are the requests that the server has yet to answer, oldest first.
	asked []request
}

// seen is what an observer knows of one caster.
type seen struct {
	codec Codec
	known []Learned
	seed  int32
	// since is about when it entered. Of the casts that come from before, only projectiles are still to be seen.
	since int64
}

type request struct {
	ability uint64
	seed    int32
	tick    int64
}

type holding struct {
	ability uint64
	aim     Aim
}

// Effect is a cast, with all that it takes to show it.
type Effect struct {
	Cast
	Template *Template
	Events   []uint32

	tickRate int
}

// Start returns the pose at which it begins.
func (e *Effect) Start() (throng.Vec3, throng.Quat) { return e.Template.Start(&e.Cast) }

// At returns where a projectile is at a tick, such as the client's DrawnTick, and whether its lifetime covers that.
// Drawn so on its caster's client, it meets an entity that was near its path where the server has them meet.
func (e *Effect) At(tick float64) (position throng.Vec3, flying bool) {
	start, rotation := e.Start()
	age, lifetime := (tick-float64(e.SpawnTick))/float64(e.tickRate), e.Template.Lifetime.Seconds()
	return start.Add(rotation.Forward().Scale(e.Template.Speed * max(0, min(age, lifetime)))), e.Template.Speed > 0 && age <= lifetime
}

// Observe returns the observer for a client. Call it before any entity has entered, as straight after [client.Dial], since it
// would never learn the abilities of those.
func Observe(c *client.Client) *Observer {
	o := &Observer{client: c, casters: map[throng.ID]*seen{}, late: c.Len() > 0}
	c.AddHooks(client.Hooks{
		OnChunk: o.read, OnEvent: o.hear, OnTick: o.tick,
		OnLeave: func(e *client.Entity) { delete(o.casters, e.ID()) },
		// The server may now run another build.
		OnReconnect: func(bool) { o.templates = nil },
	})
	return o
}

// Known returns the abilities of a character that the client holds.
func (o *Observer) Known(caster throng.ID) []Learned {
	if s := o.casters[caster]; s != nil {
		return slices.Clone(s.known)
	}
	return nil
}

// Template returns one of the server's templates, or nil.
func (o *Observer) Template(id uint32) *Template {
	if o.templates == nil {
		_ = o.client.Shared(sharedName, &o.templates) // until the client has joined, there are none
	}
	if i := slices.IndexFunc(o.templates, func(t Template) bool { return t.ID == id }); i >= 0 {
		return &o.templates[i]
	}
	return nil
}

func (o *Observer) read(chunk client.Chunk) {
	if chunk.Stream != bookField {
		return
	}
	id := chunk.Entity.ID()
	if chunk.Keyframe {
		o.casters[id] = &seen{codec: Codec{Caster: id}, since: int64(o.client.DrawnTick())}
	}
	s := o.casters[id]
	for rest := chunk.Data; s != nil && len(rest) > 0; {
		var message Message
		var err error
		s.codec.Near = o.client.Tick()
		if message, rest, err = s.codec.Parse(rest); err != nil && o.OnError != nil {
			o.OnError(err)
		}
		switch m := message.(type) {
		case Learned:
			s.known = append(s.without(m.Ability), m)
		case Forgot:
			s.known = s.without(m.Ability)
		case NextSeed:
			s.seed = m.Seed
		case Cast:
			s.seed = after(m.Seed)
			if m.Requested && chunk.Entity.Owned() {
				o.answered()
			} else if effect, known := o.effect(s, m.Ability); known && (m.ServerTick >= s.since || effect.Template.Speed > 0) {
				effect.Cast = m
				o.show(&effect)
			}
		}
	}
}

func (s *seen) without(ability uint64) []Learned {
	return slices.DeleteFunc(s.known, func(l Learned) bool { return l.Ability == ability })
}

func (o *Observer) effect(s *seen, ability uint64) (e Effect, known bool) {
	if i := slices.IndexFunc(s.known, func(l Learned) bool { return l.Ability == ability }); i >= 0 {
		e = Effect{Template: o.Template(s.known[i].Template), Events: s.known[i].Events, tickRate: o.client.TickRate()}
	}
	return e, e.Template != nil
}

func (o *Observer) show(e *Effect) {
	if o.OnCast != nil {
		o.OnCast(*e)
	}
}

func (o *Observer) hear(event client.Event) {
	var m CastRefused
	if event.Name != "CastRefused" || event.Decode(&m) != nil {
		return
	}
	o.answered()
	o.refuse(m)
}

func (o *Observer) answered() { o.asked = o.asked[min(1, len(o.asked)):] }

func (o *Observer) refuse(m CastRefused) {
	if o.held != nil && o.held.ability == m.Ability {
		o.held = nil
	}
	if o.OnRefused != nil {
		o.OnRefused(m)
	}
}

// ErrLost is the reason that OnRefused gets for a request that the server never answered.
var ErrLost = errors.New("the request was lost")

// ErrNoAvatar refuses a cast by a client that has no avatar with abilities.
var ErrNoAvatar = errors.New("the client has no avatar that casts")

// Cast shows a cast by the avatar at once, and asks the server for it. It is judged against the world as it is drawn
// now. An error is for what the client can tell by itself; the server's refusals, as for a cooldown, come to OnRefused.
func (o *Observer) Cast(ability uint64, aim Aim) error {
	c, avatar := o.client, o.client.Avatar()
	if avatar == nil || o.casters[avatar.ID()] == nil {
		if o.late {
			return fmt.Errorf("%w, or Observe was called after that had entered", ErrNoAvatar)
		}
		return ErrNoAvatar
	}
	e, known := o.effect(o.casters[avatar.ID()], ability)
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
	cast, err := e.Template.start(&stance{pose.Position, pose.Rotation, avatar.Shape()}, &aim, target)
	if err != nil {
		return err
	}
	cast.Caster, cast.Ability, cast.Seed, cast.Requested = avatar.ID(), ability, o.nextSeed(o.casters[avatar.ID()]), true
	cast.ServerTick, cast.SpawnTick = c.Tick(), int64(math.Round(c.DrawnTick()))
	e.Cast = cast.Rounded()
	direction := [3]float32{float32(aim.Direction.X), float32(aim.Direction.Y), float32(aim.Direction.Z)}
	if err := c.Act(CastRequest{ability, cast.Seed, aim.Target, aim.Origin, direction}, e.Template.Probe(&e.Cast)); err != nil {
		return err
	}
	o.asked = append(o.asked, request{ability, cast.Seed, c.Tick()})
	o.show(&e)
	return nil
}

// nextSeed expects every request that is on its way to be granted.
func (o *Observer) nextSeed(s *seen) int32 {
	seed := s.seed
	for range o.asked {
		seed = after(seed)
	}
	return seed
}

// Hold casts a channelled ability on each tick, until Release or a refusal. Call it again to move the aim.
func (o *Observer) Hold(ability uint64, aim Aim) { o.held = &holding{ability, aim} }

// Release ends a Hold.
func (o *Observer) Release() { o.held = nil }

func (o *Observer) tick() {
	// An answer that is lost twice takes three round trips.
	patience := int64((3*o.client.Stats().RoundTrip + time.Second).Seconds() * float64(o.client.TickRate()))
	for len(o.asked) > 0 && o.client.Tick()-o.asked[0].tick > patience {
		lost := o.asked[0]
		o.answered()
		if o.OnRefused != nil {
			o.OnRefused(CastRefused{lost.ability, lost.seed, ErrLost.Error()})
		}
	}
	if h := o.held; h != nil {
		if err := o.Cast(h.ability, h.aim); err != nil && !errors.Is(err, client.ErrBusy) {
			o.refuse(CastRefused{Ability: h.ability, Reason: err.Error()})
		}
	}
}
