package ability

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/throng/throng"
)

// CastRequest is the action with which a client asks to cast. [Observer.Cast] sends it.
type CastRequest struct {
	Ability uint64
	// Seed is the seed with which the client has shown the cast. The server uses it only to name the request.
	Seed   int32
	Target throng.ID
	Origin throng.Vec3
	// Direction needs less precision than Origin, which may be far from the world's origin.
	Direction [3]float32
}

// CastRefused is the event that tells a client to take back a cast that it has shown.
type CastRefused struct {
	Ability uint64
	Seed    int32
	Reason  string
}

// request runs a client's request to cast, and tells that client if the cast is refused.
func (r *Rules) request(a Actor, t *throng.Tick, m *CastRequest) {
	direction := throng.Vec3{X: float64(m.Direction[0]), Y: float64(m.Direction[1]), Z: float64(m.Direction[2])}
	aim := Aim{Origin: m.Origin, Direction: direction, Target: m.Target}
	err := r.cast(a, t, m.Ability, &aim, true)
	if err == nil {
		return
	}
	builtIn := []error{ErrUnlearned, ErrCooldown, ErrAim, ErrNoTarget, ErrOutOfRange, ErrBlocked}
	if slices.ContainsFunc(builtIn, func(reason error) bool { return errors.Is(err, reason) }) {
		t.CountRefusal("cast refused: " + err.Error())
	} else {
		t.CountRefusal("cast refused by the game")
	}
	refusal := CastRefused{Ability: m.Ability, Seed: m.Seed, Reason: err.Error()}
	_ = a.EmitTo(a.Owner(), refusal) // This fails only if the client has gone.
}

// Cast has the running entity use an ability. In the handler of an input, the cast is compensated for that client's lag.
// For a channelled ability, call Cast on each tick.
func (r *Rules) Cast(a Actor, t *throng.Tick, ability uint64, aim Aim) error {
	return r.cast(a, t, ability, &aim, false)
}

func (r *Rules) cast(a Actor, t *throng.Tick, ability uint64, aim *Aim, requested bool) error {
	k, book := r.caster(a)
	known := book.find(ability)
	if known == nil || r.templates[known.Template] == nil {
		return ErrUnlearned
	}
	template := r.templates[known.Template]
	spent := *known
	ready := spent.use(template, t.Time())
	if !ready {
		return ErrCooldown
	}
	c, target, err := template.aim(a, t, aim)
	if err == nil && k.allow != nil {
		err = k.allow(a, t, Learned{Caster: a.ID(), Ability: ability, Template: spent.Template, Events: spent.Events})
	}
	if err != nil {
		return err
	}
	if target.ID == a.ID() {
		target.Kind = r.kindName(reflect.TypeOf(a))
	}
	lagTicks := int64(math.Round(t.Rewind().Lag.Seconds() * float64(t.TickRate())))
	c.Caster = a.ID()
	c.Ability = ability
	c.Seed = book.Seed
	c.Requested = requested
	c.ServerTick = t.TickNumber()
	c.SpawnTick = c.ServerTick - lagTicks
	if err := book.publish(c); err != nil {
		return err
	}
	book.Seed = seedAfter(book.Seed)
	book.spend(k.world(a), &spent)
	impact := Impact{Caster: c.Caster, Ability: ability, Template: spent.Template, Events: spent.Events, Seed: c.Seed, Point: c.Position}
	r.release(t, template, new(c.Rounded()), impact, target)
	return nil
}

// The reasons for which a cast is refused. The server counts each refusal of a client's request under "cast refused: "
// followed by the error's text.
var (
	ErrUnlearned  = errors.New("the ability is not learned")
	ErrCooldown   = errors.New("the ability is cooling down")
	ErrAim        = errors.New("the aim starts too far from the caster, or points nowhere")
	ErrNoTarget   = errors.New("the target is not there")
	ErrOutOfRange = errors.New("the target is out of range")
	ErrBlocked    = errors.New("a wall is in the way")
)
