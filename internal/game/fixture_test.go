package game

import (
	"reflect"
	"strings"
	"testing"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/settings"
)

type (
	Standing struct{ Party uint64 }
	Stealth  struct{ Hidden bool }

	Hero struct {
		Coins    int32
		Health   int32 `net:"all"`
		Mana     int32 `net:"owner"`
		Scratch  int32 `net:"local"`
		Standing Standing
		Stealth  Stealth
	}
	Rock struct{}

	Move    struct{ X int32 }
	Say     struct{ Text string }
	Buy     struct{ Count int32 }
	Receipt struct{ Cost int32 }
)

var (
	hero, rock   = reflect.TypeFor[Hero](), reflect.TypeFor[Rock]()
	move, say    = reflect.TypeFor[Move](), reflect.TypeFor[Say]()
	buy, receipt = reflect.TypeFor[Buy](), reflect.TypeFor[Receipt]()
)

func newSpec() *Spec {
	return &Spec{
		Settings: settings.Default(),
		Forms:    evolve.NewForms(),
		Standing: Beacon{Type: reflect.TypeFor[Standing]()},
		TargetOf: func(target any) Target { return target.(Target) },
	}
}

// addKind adds a kind with the name of its type.
func addKind(s *Spec, t reflect.Type, options ...func(*KindSpec)) *KindSpec {
	k := &KindSpec{Type: t, Kind: schema.Kind{Name: t.Name(), Step: 0.01}, Defaults: Defaults{UpdateInterval: 1}, ClassName: t.Name()}
	for _, set := range options {
		set(k)
	}
	s.AddKind(k)
	return k
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// expectError checks that an error has some words in it. With no words, it checks that there is no error.
func expectError(t *testing.T, what string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got the error %v, want %q", what, err, words)
	}
}
