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
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/schema"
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
	// Create says whether a call on a [Key] that no entity has makes such an entity.
	Create Creation
	// Shape, if set, is what hit queries test. Only kinds with a shape keep a history of their poses.
	Shape geom.Shape

	// Priority decides how often an entity is sent at each distance.
	Priority Priority
	// Range, if set, is the distance at which the kind is seen, in place of the world's range. It may be
	// [Everywhere]. A kind seen from further than the world's range counts as observed while any
	// client looks at its space.
	Range float64

	// Class names the budget that the kind counts against. Upper and lower case are the same. It defaults to the kind's Name.
	Class string
	// Character marks a class of things that fight. Characters are ranked for each client, share a budget unless their class
	// has its own, and are sent at full rate when they matter most. See [Standing].
	Character bool

	// Axes says which axes of an entity's position are sent.
	Axes Axes
	// Precision is the step of a position that is sent, in metres: 0.0001 to 1, and 0.01 by default.
	Precision float64
	// Rotation is how much of an entity's rotation is sent.
	Rotation Rotation
	// Velocity lets clients read an entity's velocity.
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

// Register makes T a kind of entity. [Game.Check] reports any mistake in T or in the options.
func Register[T any, P Embeds[T]](g *Game, options Kind) {
	definition := worker.DefinitionOf(g)
	t := reflect.TypeFor[T]()
	if options.Create == AsSpace {
		options.Range = Everywhere
	}
	k := worker.NewKind[T](reflect.TypeFor[Entity]())
	k.Kind = options.describe(t)
	k.Defaults = game.Defaults{
		UpdateInterval:      cmp.Or(options.UpdateInterval, 1),
		UpdateRate:          options.UpdateRate,
		Priority:            options.Priority,
		SleepWhenUnobserved: options.SleepWhenUnobserved,
	}
	k.Create = game.Creation(options.Create)
	k.Transient = options.Transient
	k.Unseen = options.Unseen
	k.ClassName = cmp.Or(options.Class, k.Name)
	k.Character = options.Character
	k.Bind = func(e *worker.Entity) { stateOf[T, P](e) }
	if err := options.check(); err != nil {
		definition.Fail(fmt.Errorf("%s: %w", k.Name, err))
	}
	definition.Fail(bindHooks[T, P](k))
	definition.AddKind(k)
	definition.Checks = append(definition.Checks, func() error { return checkHooks(k, definition.Handlers) })
}

// describe returns what clients are told of a kind, apart from its fields.
func (k *Kind) describe(t reflect.Type) schema.Kind {
	rotationNames := [...]string{YawOnly: "yaw", NoRotation: "none", WholeRotation: "whole"}
	d := schema.Kind{
		Name:     cmp.Or(k.Name, t.Name()),
		Step:     cmp.Or(k.Precision, 0.01),
		Velocity: k.Velocity,
		Range:    k.Range,
		Rotation: rotationNames[min(k.Rotation, WholeRotation)],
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

// stateOf returns an entity's struct, ready for game code. The link to the core is checked each time, since
// the game may have overwritten the whole struct.
func stateOf[T any, P Embeds[T]](e *worker.Entity) P {
	if handle := (*Entity)(e.Handle()); handle.core != e {
		handle.core = e
	}
	return worker.StateOf[T](e)
}
