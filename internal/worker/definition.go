package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/roster"
)

// Definition is a game: its Spec, and the code that runs on workers. Workers only read it.
type Definition struct {
	game.Spec

	// NewContext makes the value that the hooks find in World.Context.
	NewContext func(*World) any

	// The hooks of the world. Any may be nil.
	Start, EachStart    func(*World)
	Join, Return, Leave func(*World, roster.Who)
	Load                func(w *World, space string, cell stream.Cell, first bool)
	Emptied, Closed     func(w *World, space string)

	// Handlers are the functions that the game gave to its kinds, as it gave them. Only the Spec's Checks read them.
	Handlers []any

	kinds  []*Kind
	kindOf map[reflect.Type]*Kind
	// hittable are the kinds that have a shape.
	hittable   []*Kind
	mostFields int
	hasStreams bool
	// code has the handlers of each message, by its Index.
	code  []messageCode
	steps []upgradeStep
}

// Holder, embedded in a public type, lets this module reach the type's Definition without exporting it.
type Holder struct{ held *Definition }

// Hold wraps a definition.
func Hold(d *Definition) Holder { return Holder{held: d} }

func (h Holder) definition() *Definition { return h.held }

// DefinitionOf returns the definition inside a game.
func DefinitionOf(holder interface{ definition() *Definition }) *Definition {
	return holder.definition()
}

// Check returns every mistake in the game.
func (d *Definition) Check() error {
	errs := []error{d.Spec.Check()}
	for _, k := range d.kinds {
		for i, f := range k.Failures {
			switch {
			case d.Message(game.Call, f.Message) == nil:
				errs = append(errs, fmt.Errorf("%s handles the failure of %v, which is no call, transaction or job", k.Name, f.Message))
			case slices.ContainsFunc(k.Failures[:i], func(other Failure) bool { return other.Message == f.Message }):
				errs = append(errs, fmt.Errorf("%s has two handlers for the failure of %s", k.Name, f.Message.Name()))
			}
		}
	}
	return errors.Join(errs...)
}

// Kind is a kind of entity: its description, its hooks, and where its entities keep their structs.
type Kind struct {
	game.KindSpec
	memory

	// Bind makes the methods of an entity's struct work, as each hook does for itself.
	Bind func(*Entity)

	// The hooks that the kind's struct lacks are nil.
	Tick                                    func(e *Entity, delta float64)
	Spawned, Despawned, Slept, Gained, Lost func(e *Entity)
	Woke                                    func(e *Entity, slept time.Duration)
	Abandoned                               func(e *Entity) time.Duration
	Evicted                                 func(e *Entity, from string)
	// CallFailed gets the failures that none of Failures is for.
	CallFailed FailureHandler
	Failures   []Failure
}

// FailureHandler tells an entity of a message of its own that has failed.
type FailureHandler func(e *Entity, target wire.EntityID, message any, cause error)

// Failure is a kind's handler for the failures of one type of message.
type Failure struct {
	Message reflect.Type
	Handler FailureHandler
}

// AddKind adds a kind that [NewKind] has made.
func (d *Definition) AddKind(k *Kind) {
	if members, ok := d.Spec.AddKind(&k.KindSpec); ok {
		k.layOut(members)
	}
	if d.kindOf == nil {
		d.kindOf = map[reflect.Type]*Kind{}
	}
	d.kindOf[k.Type] = k
	d.kinds = append(d.kinds, k)
	if k.Shape != nil {
		d.hittable = append(d.hittable, k)
	}
	d.mostFields = max(d.mostFields, len(k.Carried))
	d.hasStreams = d.hasStreams || len(k.Streams) > 0
}

// FindKind returns the kind of a Go type, or nil.
func (d *Definition) FindKind(t reflect.Type) *Kind { return d.kindOf[t] }

// KindOf returns the kind of a Go type. An unregistered type is a mistake in game code, and panics.
func (d *Definition) KindOf(t reflect.Type) *Kind {
	k := d.kindOf[t]
	if k == nil {
		panic(fmt.Sprintf("%v is not a kind; pass it to throng.Register", t))
	}
	return k
}

// Handler runs a message, given as a pointer, on an entity. Only a command or an ask has a reply or an error.
type Handler func(e *Entity, message any) (reply any, err error)

// messageCode is what the game does with one type of message.
type messageCode struct {
	byKind      map[reflect.Type]Handler
	transaction func(w *World, message any) error
	session     func(w *World, who roster.Who, command any) (reply any, err error)
	// job is the work of a job, and jobResult the type of the call that its result is.
	job       func(ctx context.Context, job any) (result any, err error)
	jobResult reflect.Type
}

func (d *Definition) codeOf(m *game.Message) *messageCode { return &d.code[m.Index] }

// register returns nil if it has recorded a mistake.
func (d *Definition) register(sort game.Sort, t, reply reflect.Type) *game.Message {
	m := d.Register(sort, t, reply)
	for m != nil && len(d.code) <= m.Index {
		d.code = append(d.code, messageCode{byKind: map[reflect.Type]Handler{}})
	}
	return m
}

// AddMessage registers a type of message, and the type of its reply, which may be nil.
// With a handler, it also says what one kind does with the message.
func (d *Definition) AddMessage(sort game.Sort, t, reply, kind reflect.Type, handler Handler) {
	m := d.register(sort, t, reply)
	if m != nil && handler != nil && d.NoteHandler(m, kind) {
		d.codeOf(m).byKind[kind] = handler
	}
}

// AddSessionCommand registers a command that is for no entity.
func (d *Definition) AddSessionCommand(t, reply reflect.Type, handler func(*World, roster.Who, any) (any, error)) {
	m := d.register(game.Command, t, reply)
	if m == nil {
		return
	}
	if m.Unbound {
		d.Fail(fmt.Errorf("the session has two handlers for %s; remove one", t.Name()))
	}
	m.Unbound = true
	d.codeOf(m).session = handler
}

// AddTransaction registers a type of message as a transaction.
func (d *Definition) AddTransaction(t reflect.Type, handler func(w *World, message any) error) {
	m := d.register(game.Call, t, nil)
	if m == nil {
		return
	}
	if m.Unbound {
		d.Fail(fmt.Errorf("the transaction %s has two handlers; remove one", t.Name()))
	}
	m.Unbound = true
	d.codeOf(m).transaction = handler
}

// AddJob registers a type of message as a job.
func (d *Definition) AddJob(t, result reflect.Type, work func(ctx context.Context, job any) (any, error)) {
	m := d.register(game.Call, t, nil)
	if m == nil {
		return
	}
	code := d.codeOf(m)
	if code.job != nil {
		d.Fail(fmt.Errorf("the job %s has two functions; remove one", t.Name()))
	}
	code.job = work
	code.jobResult = result
}

// AddUpgrade registers an upgrade step, to run after those before it.
func (d *Definition) AddUpgrade(name string, hook func(*World)) {
	if err := game.CheckKey(name); err != nil {
		d.Fail(fmt.Errorf("the name of an upgrade step: %w", err))
	}
	if slices.ContainsFunc(d.steps, func(step upgradeStep) bool { return step.name == name }) {
		d.Fail(fmt.Errorf("two upgrade steps are named %q; give each a name of its own", name))
	}
	d.steps = append(d.steps, upgradeStep{name: name, hook: hook})
}
