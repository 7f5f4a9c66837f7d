package throng

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Kind holds the choices for one kind of entity. The zero value is a good start.
type Kind struct {
	// Name is what clients and the store know the kind by. It defaults to the name of the Go type.
	Name string

	// UpdateInterval is the ticks between two runs of an entity's Tick: 1 to 255, and 1 by default.
	UpdateInterval int
	// UpdateRate is the same thing in runs a second. Set one or the other.
	UpdateRate float64
	// SleepWhenUnobserved, if set, is how long a server-owned entity stays awake with no client near.
	SleepWhenUnobserved time.Duration

	// Transient kinds, such as projectiles, are never saved.
	Transient bool
	// Unseen kinds, such as triggers, are never sent to clients.
	Unseen bool
	// Create says whether a call on a [Key] that no entity has makes one.
	Create Creation
	// Shape, if set, is what hit queries test. Only kinds with one keep a history of their poses.
	Shape geom.Shape

	// Priority decides how often an entity is sent at each distance.
	Priority Priority
	// Range, if set, is the distance at which the kind is seen, in place of the world's. It may be
	// [Everywhere]. A kind seen from further than the world's range counts as observed while any
	// client looks at its space.
	Range float64

	// Class names the budget that the kind counts against, whatever its case. It defaults to the kind's Name.
	Class string
	// Character marks a class of things that fight. Those are ranked, share a budget unless they have their own, and
	// come at full rate when they matter most. See [Standing].
	Character bool

	// Axes are those of its position that are sent.
	Axes Axes
	// Precision is the step of a position that is sent, in metres: 0.0001 to 1, and 0.01 by default.
	Precision float64
	// Rotation is how much of its rotation is sent.
	Rotation Rotation
	// Velocity lets clients read its velocity.
	Velocity bool
}

// Everywhere is the Range of a kind that is seen from anywhere in its space.
const Everywhere = math.MaxFloat64

// Axes is a set of axes, such as X|Z. The zero value is all three. An axis that never changes costs nothing.
type Axes uint8

// The axes.
const (
	X Axes = 1 << iota
	Y
	Z
)

// Rotation is how much of a rotation is sent.
type Rotation uint8

// The choices of rotation.
const (
	YawOnly       Rotation = iota // the heading, to 0.35°
	NoRotation                    // nothing
	WholeRotation                 // all of it, to 0.1°
)

// Embeds is satisfied by *T when T embeds [Entity]. Go infers it, so it is never written out.
type Embeds[T any] interface {
	*T
	entity() *Entity
}

// Register makes T a kind of entity. Its mistakes are reported by [Game.Check].
func Register[T any, P Embeds[T]](g *Game, options Kind) {
	game, t := worker.DefinitionOf(g), reflect.TypeFor[T]()
	if options.Create == AsSpace {
		options.Range = Everywhere
	}
	k := &worker.Kind{Type: t, Create: worker.Creation(options.Create), Transient: options.Transient, Unseen: options.Unseen, Kind: options.describe(t), Defaults: worker.Defaults{
		UpdateInterval: cmp.Or(options.UpdateInterval, 1), UpdateRate: options.UpdateRate,
		Priority: options.Priority, SleepWhenUnobserved: options.SleepWhenUnobserved,
	}}
	k.ClassName, k.Character = cmp.Or(options.Class, k.Name), options.Character
	k.New = func() *worker.Entity {
		// One allocation keeps all that a run touches together.
		both := new(struct {
			state T
			core  worker.Entity
		})
		both.core.State = &both.state
		return &both.core
	}
	k.Bind = func(e *worker.Entity) { stateOf[T, P](e) }
	if err := options.check(); err != nil {
		game.Fail(fmt.Errorf("%s: %w", k.Name, err))
	}
	game.Fail(bindHooks[T, P](k))
	game.AddKind(k)
}

// OnTick gives a registered kind its logic as a function, in place of a Tick method. It is for logic that needs
// something of the game's, such as a table or a map, which a field cannot hold.
func OnTick[T any, P Embeds[T]](g *Game, logic func(P, *Tick)) {
	game, t := worker.DefinitionOf(g), reflect.TypeFor[T]()
	if k := game.FindKind(t); k == nil || k.Tick != nil {
		game.Fail(fmt.Errorf("%s cannot be given logic: it must be registered first, and have none yet", t.Name()))
	} else {
		k.Tick = func(e *worker.Entity, delta float64) { logic(stateOf[T, P](e), tickOf(e.Worker(), delta)) }
	}
}

// OnSpawn is [OnTick] for a kind's OnSpawn hook, such as one that teaches abilities. Any number may be added, and
// they run in order, after the method.
func OnSpawn[T any, P Embeds[T]](g *Game, hook func(P, *Tick)) {
	k := registered[T](g, "a spawn hook")
	earlier := k.Spawned
	k.Spawned = func(e *worker.Entity) {
		if earlier != nil {
			earlier(e)
		}
		hook(stateOf[T, P](e), tickOf(e.Worker(), 0))
	}
}

// registered returns a kind that is to be given something. If there is none, the game fails, and this is a stand-in.
func registered[T any](g *Game, given string) *worker.Kind {
	game, t := worker.DefinitionOf(g), reflect.TypeFor[T]()
	if k := game.FindKind(t); k != nil {
		return k
	}
	game.Fail(fmt.Errorf("%s cannot be given %s: it must be registered first", t.Name(), given))
	return &worker.Kind{}
}

func (k *Kind) describe(t reflect.Type) schema.Kind {
	d := schema.Kind{
		Name: cmp.Or(k.Name, t.Name()), Step: cmp.Or(k.Precision, 0.01), Velocity: k.Velocity, Range: k.Range,
		Rotation: [...]string{"yaw", "none", "whole"}[min(k.Rotation, WholeRotation)],
	}
	if k.Shape != (geom.Shape{}) {
		d.Shape = new(k.Shape)
	}
	for i, name := range "xyz" {
		if k.Axes == 0 || k.Axes&(1<<i) != 0 {
			d.Axes += string(name)
		}
	}
	return d
}

func (k *Kind) check() error {
	switch {
	case k.UpdateInterval != 0 && k.UpdateRate != 0:
		return errors.New("both UpdateInterval and UpdateRate are set; choose one")
	case strings.ContainsAny(k.Class, ".,: "):
		return fmt.Errorf("the Class %q could not be named in a setting; leave out dots, commas, colons and spaces", k.Class)
	case !k.Shape.Valid():
		return fmt.Errorf("the Shape %+v is impossible; its sizes must be finite, and not negative", k.Shape)
	case k.SleepWhenUnobserved < 0:
		return errors.New("SleepWhenUnobserved is negative")
	case k.Priority > Background || k.Rotation > WholeRotation || k.Axes > X|Y|Z || k.Create > AsSpace:
		return errors.New("Priority, Rotation, Axes or Create is none of its constants")
	case k.Transient && k.Create != Never:
		return errors.New("a transient kind cannot have keys, so leave Create out")
	case !(k.Range >= 0):
		return fmt.Errorf("a Range of %v is impossible; use a distance, or 0 for the world's", k.Range)
	case k.Precision != 0 && !(k.Precision >= 0.0001 && k.Precision <= 1):
		return fmt.Errorf("a Precision of %v is impossible; use 0.0001 to 1 metres", k.Precision)
	}
	return nil
}

// stateOf returns an entity's struct, ready for game code. The link to the core is set each time, since
// the game may have overwritten the whole struct.
func stateOf[T any, P Embeds[T]](e *worker.Entity) P {
	state := P(e.State.(*T))
	state.entity().core = e
	return state
}

func bindHooks[T any, P Embeds[T]](k *worker.Kind) error {
	var errs []error
	plain := func(name string) func(*worker.Entity) {
		hook := method[func(*T, *Tick)](k, name, &errs)
		if hook == nil {
			return nil
		}
		return func(e *worker.Entity) { hook(stateOf[T, P](e), tickOf(e.Worker(), 0)) }
	}
	k.Spawned, k.Despawned, k.Slept = plain("OnSpawn"), plain("OnDespawn"), plain("OnSleep")
	k.Gained, k.Lost = plain("OnAuthorityGained"), plain("OnAuthorityLost")
	if hook := method[func(*T, *Tick)](k, "Tick", &errs); hook != nil {
		k.Tick = func(e *worker.Entity, delta float64) { hook(stateOf[T, P](e), tickOf(e.Worker(), delta)) }
	}
	if hook := method[func(*T, *Tick, time.Duration)](k, "OnWake", &errs); hook != nil {
		k.Woke = func(e *worker.Entity, slept time.Duration) { hook(stateOf[T, P](e), tickOf(e.Worker(), 0), slept) }
	}
	if hook := method[func(*T, *Tick, CallFailure)](k, "OnCallFailed", &errs); hook != nil {
		k.CallFailed = func(e *worker.Entity, target wire.EntityID, message any, cause error) {
			hook(stateOf[T, P](e), tickOf(e.Worker(), 0), CallFailure{ID(target), message, cause})
		}
	}
	if hook := method[func(*T, *Tick) time.Duration](k, "OnAbandoned", &errs); hook != nil {
		k.Abandoned = func(e *worker.Entity) time.Duration { return hook(stateOf[T, P](e), tickOf(e.Worker(), 0)) }
	}
	if hook := method[func(*T, *Tick, Space)](k, "OnEvicted", &errs); hook != nil {
		k.Evicted = func(e *worker.Entity, from string) { hook(stateOf[T, P](e), tickOf(e.Worker(), 0), Space(from)) }
	}
	return errors.Join(errs...)
}

// method finds a hook by name. One that would silently never run, or run on a copy, is an error.
func method[F any](k *worker.Kind, name string, errs *[]error) (hook F) {
	m, found := reflect.PointerTo(k.Type).MethodByName(name)
	if !found {
		return hook
	}
	hook, ok := m.Func.Interface().(F)
	if _, onValue := k.Type.MethodByName(name); !ok || onValue {
		*errs = append(*errs, fmt.Errorf("%s.%s would not work as a hook; give it a pointer receiver, and the form %v", k.Name, name, reflect.TypeFor[F]()))
	}
	return hook
}
