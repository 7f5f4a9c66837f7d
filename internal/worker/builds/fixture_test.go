package builds

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/worker/faults"
)

// The first build's types. A type is known to other builds by its name alone, so the later builds declare theirs within functions.
type (
	Hero    struct{ Coins int32 }
	Pay     struct{ Coins int32 }
	Receipt struct{ Total int32 }
)

// first has heroes that answer Pay.
func first() *game.Spec { return newSpec[Hero, Pay, Receipt]() }

// wider has added a field to each type, and a message that takes Pay's number.
func wider() *game.Spec {
	type (
		Hero    struct{ Gems, Coins int32 }
		Pay     struct{ Tip, Coins int32 }
		Receipt struct{ Tax, Total int32 }
		Wave    struct{}
	)
	return newSpec[Hero, Pay, Receipt](reflect.TypeFor[Wave]())
}

// retyped has changed each field to a type that cannot be converted.
func retyped() *game.Spec {
	type (
		Hero    struct{ Coins string }
		Pay     struct{ Coins string }
		Receipt struct{ Total string }
	)
	return newSpec[Hero, Pay, Receipt]()
}

// newSpec returns a game with one kind, which handles one call. The unhandled calls have no reply, and are numbered first.
func newSpec[Kind, Call, Reply any](unhandled ...reflect.Type) *game.Spec {
	s := &game.Spec{Forms: evolve.NewForms()}
	kind := reflect.TypeFor[Kind]()
	s.AddKind(&game.KindSpec{Type: kind, Kind: schema.Kind{Name: kind.Name()}})
	for _, t := range unhandled {
		s.Register(game.Call, t, nil)
	}
	s.NoteHandler(s.Register(game.Call, reflect.TypeFor[Call](), reflect.TypeFor[Reply]()), kind)
	return s
}

// worker is one worker's Builds, with the faults that it has reported.
type worker struct {
	*Builds
	reported []string
}

// newWorker returns a worker of one build, in a world that some others have had.
func newWorker(own *game.Spec, others ...*game.Spec) *worker {
	w := &worker{}
	listener := func(sort string) faults.Listener {
		return func(reason string, _ error) { w.reported = append(w.reported, sort+": "+reason) }
	}
	w.Builds = New(own, faults.New(nil, listener("mistake"), listener("refusal")), nil)
	for _, other := range others {
		w.Learn(other.Forms.Layouts())
	}
	return w
}

// valueOf returns a value in a form, given its fields in order.
func valueOf(form *evolve.Form, fields ...any) record.Value {
	v := reflect.New(form.GoType()).Elem()
	for i, field := range fields {
		v.Field(i).Set(reflect.ValueOf(field).Convert(v.Field(i).Type()))
	}
	codec, err := schema.For(v.Type())
	if err != nil {
		panic(err)
	}
	return record.Value{Layout: form.Hash(), Data: codec.Append(nil, v)}
}

func hero(s *game.Spec, fields ...any) record.Value { return valueOf(s.Forms.Kinds["Hero"], fields...) }
func pay(s *game.Spec, fields ...any) record.Value  { return valueOf(s.Forms.Calls["Pay"], fields...) }
func receipt(s *game.Spec, fields ...any) record.Value {
	return valueOf(s.Forms.Replies["Pay"], fields...)
}
func wave() record.Value { return valueOf(wider().Forms.Calls["Wave"]) }

// load returns a stored message as the worker has it in memory.
func (w *worker) load(t *testing.T, stored record.Value) []byte {
	t.Helper()
	message, err := w.FromStored(stored)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func expectValue(t *testing.T, what string, got, want record.Value) {
	t.Helper()
	expect(t, what, got.Append(nil), want.Append(nil))
}
