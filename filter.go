package throng

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/relevance"
)

// Verdict is what a game's filter says of an entity, for one client.
type Verdict = relevance.Verdict

// The verdicts.
const (
	Allow = relevance.Allow // range and budgets decide
	Hide  = relevance.Hide  // no byte about the entity reaches the client, whatever else pins it
	Pin   = relevance.Pin   // the client holds the entity whatever its rank, anywhere within the world's range or the kind's
)

// Subject is a client's avatar or another entity, as a filter sees it. A client with no avatar has only its
// Owner, and the Space and Position of its first focus.
type Subject[T any] struct {
	ID           ID
	Kind         string
	Owner        Client
	Space        Space
	Position     Vec3
	Party, Guild uint64
	// Traits is the entity's field of type T, or the zero value if its kind has none.
	Traits T
}

// OnFilter sets the function that hides entities from a client, or pins them, for such things as stealth, walls and phasing.
//
// T is a type of the game's own, which holds what the function needs to know. Give a kind a field of that type, and assign to it.
// A change to that field takes effect on the same tick. A change of position takes effect at the client's next reschedule.
//
// The function runs in gateways, on several goroutines at once, so it must only read. It is never asked about a
// client's own entities. If it panics, the entity is hidden.
func OnFilter[T any](g *Game, judge func(viewer, entity Subject[T]) Verdict) {
	game := worker.DefinitionOf(g)
	t := reflect.TypeFor[T]()
	codec, err := schema.For(t)
	if err != nil {
		game.Fail(fmt.Errorf("the filter's traits: %w", err))
		return
	}
	game.SetFilter(t, codec, &filter.Filter{
		Decode: func(data []byte) any {
			traits := new(T)
			_ = codec.Decode(data, reflect.ValueOf(traits).Elem()) // A worker of this game encoded the data.
			return traits
		},
		Judge: func(viewer, entity *filter.Subject) Verdict { return judge(subjectOf[T](viewer), subjectOf[T](entity)) },
	})
}

func subjectOf[T any](s *filter.Subject) Subject[T] {
	subject := Subject[T]{
		ID:       ID(s.ID),
		Kind:     s.Kind,
		Owner:    Client(s.Owner),
		Space:    Space(s.Space),
		Position: s.Position,
		Party:    s.Party,
		Guild:    s.Guild,
	}
	if traits, has := s.Traits.(*T); has {
		subject.Traits = *traits
	}
	return subject
}
