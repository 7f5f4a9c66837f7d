package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Definition is a game: its kinds, messages and hooks. Workers only read it.
type Definition struct {
	Settings settings.Settings
	Schema   schema.Schema
	Forms    *evolve.Forms

	// NewContext makes the value that the hooks find in Worker.Context.
	NewContext          func(*Worker) any
	Start, EachStart    func(*Worker)
	Admit               func(context.Context, *Login) error
	Join, Return, Leave func(*Worker, Session)
	Load                func(w *Worker, space string, cell stream.Cell, first bool)

	Emptied, Closed func(w *Worker, space string)
	// TargetOf reads the public package's targets.
	TargetOf func(target any) Target

	// Routes are the host's, and mean nothing here.
	Routes      []any
	Page        fs.FS
	LineOfSight func(space string, from, to geom.Vec3) bool
	// Warners describe what is odd about the game under some settings.
	Warners          []func(*settings.Settings) []string
	Filter           *filter.Filter
	Standing, traits Beacon

	// Checks find further mistakes for Check to report, once the whole game is set up.
	Checks []func() error
	// Handlers are the functions that the game gave to its kinds, as it gave them. Only Checks read them.
	Handlers []any

	kinds, shaped []*Kind
	kindOf        map[reflect.Type]*Kind
	tables        [sorts]table
	messages      int
	mostFields    int
	hasStreams    bool
	migrations    []evolve.Migration
	upgrades      []upgrade
	traitsType    *schema.Type
	splitters     map[reflect.Type]func(wire.EntityID) filter.Splitter
	errs          []error
}

// Holder, embedded in a public type, lets this module reach its Definition without exporting it.
type Holder struct{ held *Definition }

// Hold wraps a definition.
func Hold(d *Definition) Holder { return Holder{d} }

func (h Holder) definition() *Definition { return h.held }

// DefinitionOf returns the definition inside a game.
func DefinitionOf(game interface{ definition() *Definition }) *Definition { return game.definition() }

// Fail records a mistake for Check to report.
func (d *Definition) Fail(err error) { d.errs = append(d.errs, err) }

// Check returns every mistake in the game.
func (d *Definition) Check() error {
	errs := append(slices.Concat(d.errs, d.checkClasses(), d.checkForms()), tuning.Validate(&d.Settings))
	for _, table := range d.tables {
		for _, m := range table.list {
			for _, t := range m.handled {
				if d.kindOf[t] == nil {
					errs = append(errs, fmt.Errorf("%s handles %s but is not a kind; pass it to throng.Register", t.Name(), m.goType.Name()))
				}
			}
		}
	}
	for _, k := range d.kinds {
		if ticks := k.interval(&d.Settings); ticks < 1 || ticks > math.MaxUint8 {
			errs = append(errs, fmt.Errorf("%s: an update interval of %d ticks is impossible; use 1 to 255", k.Name, ticks))
		}
		for i, f := range k.Failures {
			if d.tables[Call].of[f.Message] == nil {
				errs = append(errs, fmt.Errorf("%s handles the failure of %v, which is no call, transaction or job", k.Name, f.Message))
			} else if slices.ContainsFunc(k.Failures[:i], func(other Failure) bool { return other.Message == f.Message }) {
				errs = append(errs, fmt.Errorf("%s has two handlers for the failure of %s", k.Name, f.Message.Name()))
			}
		}
	}
	for _, check := range d.Checks {
		errs = append(errs, check())
	}
	return errors.Join(errs...)
}

// Warnings describes what is possible in the game and its settings, but is probably not meant. also are
// classes that it does not have.
func (d *Definition) Warnings(s *settings.Settings, also ...relevance.Class) []string {
	warnings := s.Warnings(slices.Concat(d.Schema.Classes, also))
	for _, warn := range d.Warners {
		warnings = append(warnings, warn(s)...)
	}
	return warnings
}

// FailureHandler tells an entity of a message of its own that has failed.
type FailureHandler func(e *Entity, target wire.EntityID, message any, cause error)

// Failure is a kind's handler for the failures of one type of message.
type Failure struct {
	Message reflect.Type
	Handler FailureHandler
}

// Kind is a kind of entity. The hooks that its struct lacks are nil.
type Kind struct {
	schema.Kind
	Defaults
	Type reflect.Type
	// Transient kinds are never saved.
	Transient bool
	// Unseen kinds are never sent to gateways.
	Unseen    bool
	Create    Creation
	ClassName string
	Character bool
	// Bind makes the methods of an entity's struct work, as each hook does for itself.
	Bind func(*Entity)

	Tick                                    func(e *Entity, delta float64)
	Spawned, Despawned, Slept, Gained, Lost func(e *Entity)
	Woke                                    func(e *Entity, slept time.Duration)
	Abandoned                               func(e *Entity) time.Duration
	Evicted                                 func(e *Entity, from string)
	// CallFailed gets the failures that none of Failures is for.
	CallFailed FailureHandler
	Failures   []Failure

	memory
	layOut func([]schema.Member)

	index              int
	form               *evolve.Form
	carried, published []field
	streams            [][]int // the index of each one's field
	wholeRotation      bool
	yawRotation        bool
	perStep            float64
}

// field is one carried or published field of a kind.
type field struct {
	index []int
	// codec is for workers and the store, and encode for gateways and clients.
	codec  *schema.Codec
	encode func([]byte, reflect.Value) []byte
	// carriedAt is its place among the carried fields, or −1 if it may be a part of one, or be made of several.
	carriedAt int
}

// AddKind adds a kind that [NewKind] has made.
func (d *Definition) AddKind(k *Kind) {
	members, err := schema.Members(k.Type)
	if err == nil {
		k.layOut(members)
	}
	if slices.ContainsFunc(d.kinds, func(other *Kind) bool { return other.Name == k.Name || other.Type == k.Type }) {
		err = fmt.Errorf("%s is registered twice; if two types share the name, set Kind.Name", k.Name)
	}
	d.Fail(err)
	k.Fields = []schema.Field{}
	saved := &schema.Type{Sort: schema.Struct}
	for i, m := range members {
		codec, err := schema.Bind(m.Type, k.Type.FieldByIndex(m.Index).Type, k.Name+"."+m.Name)
		d.Fail(err)
		saved.Fields = append(saved.Fields, schema.Field{Name: m.Name, Type: m.Type, History: m.History})
		f := field{m.Index, codec.WithZones(), codec.Append, i}
		k.carried = append(k.carried, f)
		if m.Delivery.Streams() {
			d.Fail(k.addStream(&m))
		} else if m.Audience != schema.Servers {
			k.published = append(k.published, f)
			k.Fields = append(k.Fields, m.Field)
		}
	}
	d.mostFields = max(d.mostFields, len(members))
	d.hasStreams = d.hasStreams || len(k.streams) > 0
	k.Class = d.class(k.ClassName)
	if k.Character {
		d.Schema.Classes[k.Class].Character = true
	}
	k.index = len(d.kinds)
	k.perStep = 1 / k.Step
	d.addKindForm(k, saved)
	k.wholeRotation = k.Rotation == "whole"
	k.yawRotation = k.Rotation == "yaw"
	if k.Shape != nil {
		d.shaped = append(d.shaped, k)
	}
	if d.kindOf == nil {
		d.kindOf = map[reflect.Type]*Kind{}
	}
	d.kinds = append(d.kinds, k)
	d.kindOf[k.Type] = k
	d.Schema.Kinds = append(d.Schema.Kinds, k.Kind)
	d.relate()
}

// FindKind returns the kind of a Go type, or nil.
func (d *Definition) FindKind(t reflect.Type) *Kind { return d.kindOf[t] }

// KindOf returns the kind of a Go type. An unregistered one is a mistake in game code, and panics.
func (d *Definition) KindOf(t reflect.Type) *Kind {
	k := d.kindOf[t]
	if k == nil {
		panic(fmt.Sprintf("%v is not a kind; pass it to throng.Register", t))
	}
	return k
}
