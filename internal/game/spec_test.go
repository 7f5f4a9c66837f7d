package game

import (
	"errors"
	"reflect"
	"testing"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

func setFilter(s *Spec) {
	stealth := reflect.TypeFor[Stealth]()
	codec, err := schema.For(stealth)
	s.Fail(err)
	s.SetFilter(stealth, codec, &filter.Filter{})
}

// keyframesOnly is a stream that cannot tell of changes.
type keyframesOnly struct{ Cells []byte }

func (*keyframesOnly) AppendKeyframe(b []byte) []byte { return b }

func TestCheckNamesEachMistake(t *testing.T) {
	type (
		Twins  struct{ A, B Standing }
		Nested struct{ Inner struct{ Standing Standing } }
		Piped  struct{ Pipe chan int }
		Whole  struct {
			Map keyframesOnly `net:"all,stream=whole"`
		}
		Chunked struct {
			Map keyframesOnly `net:"all,stream"`
		}
	)
	inRocksClass := func(k *KindSpec) { k.ClassName = "ROCK" }
	asCharacter := func(k *KindSpec) { k.Character = true }
	// Each game already has the kind Rock.
	for words, setUp := range map[string]func(*Spec){
		"": func(s *Spec) { addKind(s, reflect.TypeFor[Whole]()) },

		"Rock is registered twice":             func(s *Spec) { addKind(s, hero, func(k *KindSpec) { k.Name = "Rock" }) },
		"Stone is registered twice":            func(s *Spec) { addKind(s, rock, func(k *KindSpec) { k.Name = "Stone" }) },
		"Piped.Pipe":                           func(s *Spec) { addKind(s, reflect.TypeFor[Piped]()) },
		"Chunked.Map is tagged as a stream":    func(s *Spec) { addKind(s, reflect.TypeFor[Chunked]()) },
		"Hero: an update interval of 0 ticks":  func(s *Spec) { addKind(s, hero, func(k *KindSpec) { k.UpdateInterval = 0 }) },
		"Twins has 2 fields":                   func(s *Spec) { addKind(s, reflect.TypeFor[Twins]()) },
		"Nested.Inner has a game.Standing":     func(s *Spec) { addKind(s, reflect.TypeFor[Nested]()) },
		"Rock is not a character":              func(s *Spec) { addKind(s, hero, inRocksClass, asCharacter) },
		"cannot have a budget of -1":           func(s *Spec) { s.SetBudget("rock", -1) },
		"class tree has a budget, and no kind": func(s *Spec) { s.SetBudget("Tree", 1) },
		"the filter reads game.Stealth":        setFilter,
		"two filters": func(s *Spec) {
			setFilter(s)
			setFilter(s)
		},

		"must be a named type":               func(s *Spec) { s.Register(Event, reflect.TypeFor[struct{}](), nil) },
		"Hero handles Say but is not a kind": func(s *Spec) { s.NoteHandler(s.Register(Call, say, nil), hero) },
		"Buy has two different replies": func(s *Spec) {
			s.Register(Command, buy, receipt)
			s.Register(Command, buy, nil)
		},
		"Rock has two handlers for Say": func(s *Spec) {
			s.NoteHandler(s.Register(Call, say, nil), rock)
			s.NoteHandler(s.Register(Call, say, nil), rock)
		},
		"Move is both an input and an action": func(s *Spec) {
			for _, k := range []*KindSpec{addKind(s, hero), s.KindNamed("Rock")} {
				s.NoteHandler(s.Register(Input, move, nil), k.Type)
				s.SetAction(move, k.Type == hero)
			}
		},

		"Hero has a migration, but is not a kind": func(s *Spec) { s.AddMigration(evolve.Migration{Of: hero, Old: buy}) },
		"cannot be dropped":                       func(s *Spec) { s.Drop("Hero.") },
		"drops Rock, and still has that":          func(s *Spec) { s.Drop("Rock") },
		"tick_rate":                               func(s *Spec) { s.Settings.TickRate = 0 },
		"a later check": func(s *Spec) {
			s.Checks = append(s.Checks, func() error { return errors.New("a later check") })
		},
	} {
		s := newSpec()
		addKind(s, rock)
		setUp(s)
		expectError(t, "Check", s.Check(), words)
	}
}

func TestRegistrationsMayComeInAnyOrder(t *testing.T) {
	steps := []func(*Spec){
		func(s *Spec) { addKind(s, hero) },
		func(s *Spec) { s.NoteHandler(s.Register(Input, move, nil), hero) },
		func(s *Spec) {
			s.Register(Command, buy, nil)
			s.Register(Command, say, nil)
			s.OpenCommand(say, hero)
		},
		func(s *Spec) { s.AddMigration(evolve.Migration{Of: hero, Old: buy}) },
		setFilter,
	}
	for first := range steps {
		s := newSpec()
		for i := range steps {
			steps[(first+i)%len(steps)](s)
		}
		expectError(t, "Check", s.Check(), "")
		k := s.Schema.Kinds[0]
		expect(t, "steered", k.Steered, true)
		expect(t, "open", k.Open, []bool{false, true})
		expect(t, "has a standing and traits", k.HasStanding && k.HasTraits, true)
		expect(t, "migrations", len(s.Forms.Kinds["Hero"].Moves), 1)
	}
}

func TestWhichChangesMayRunBesideTheLastBuild(t *testing.T) {
	last := newSpec()
	addKind(last, rock)
	for words, change := range map[string]func(*Spec, *KindSpec){
		"":                     func(s *Spec, _ *KindSpec) { addKind(s, hero) },
		"tick_rate":            func(s *Spec, _ *KindSpec) { s.Settings.TickRate++ },
		"its filter reads":     func(s *Spec, _ *KindSpec) { setFilter(s) },
		"the options of Rock":  func(_ *Spec, k *KindSpec) { k.Transient = true },
		"whether Rock is seen": func(s *Spec, k *KindSpec) { k.Range = s.Settings.Interest.Range + 1 },
	} {
		next := newSpec()
		change(next, addKind(next, rock))
		err := last.Build().Check(next.Build())
		expectError(t, "Check", err, words)
	}
}

func TestABuildSaysWhatTakesEachMessage(t *testing.T) {
	s := newSpec()
	addKind(s, hero, func(k *KindSpec) { k.Name = "Knight" })
	s.NoteHandler(s.Register(Input, move, nil), hero)
	s.SetAction(move, true)
	s.Register(Call, buy, receipt).Unbound = true
	b := s.Build()
	expect(t, "Move's handlers", b.Inputs[0].Handlers, []string{"Knight"})
	expect(t, "Move is an action", b.Inputs[0].Action, true)
	expect(t, "Buy is unbound", b.Call("Buy").Unbound, true)
	expect(t, "Buy has a reply", b.Call("Buy").Reply != nil, true)
}

func TestTheFilterGetsASplitterOnlyForAStreamThatHasOne(t *testing.T) {
	type (
		radar    struct{ keyframesOnly }
		splitter struct {
			filter.Splitter
			id wire.EntityID
		}
		Tower struct {
			Map   keyframesOnly `net:"all,stream=whole"`
			Radar radar         `net:"all,stream=whole"`
		}
	)
	s := newSpec()
	addKind(s, reflect.TypeFor[Tower]())
	s.SplitStreams(reflect.TypeFor[radar](), func(id wire.EntityID) filter.Splitter { return splitter{id: id} })
	setFilter(s)
	expect(t, "the map's", s.Filter.NewSplitter(0, 0, 7), nil)
	expect(t, "the radar's", s.Filter.NewSplitter(0, 1, 7), splitter{id: 7})
}
