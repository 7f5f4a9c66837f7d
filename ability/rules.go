package ability

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

const (
	// bookField is the name of a caster's stream.
	bookField = "Abilities"
	// sharedName is the name under which the game shares its templates with clients.
	sharedName = "abilities"
	// maxKnown keeps a book's keyframe within a message.
	maxKnown = 512
)

// Rules is a game's abilities, on the server.
type Rules struct {
	// CanHit, if set, says whether a cast hits something that is in its way, or passes through it, as it might a friend or a corpse.
	CanHit func(t *throng.Tick, impact *Impact, target throng.Hit) bool

	game      *throng.Game
	templates map[uint32]*Template
	// kinds has each kind that casts or is hit, by the type of a pointer to its struct.
	kinds map[reflect.Type]*kind
}

// kind is what the rules know of one kind of entity.
type kind struct {
	core, book, standing []int // The indexes of those fields, or nil.
	allow                func(Actor, *throng.Tick, Learned) error
	takesImpacts         bool
}

// Actor is the entity whose code is running. A pointer to any kind's struct is one.
type Actor interface {
	throng.Body
	ID() throng.ID
	Owner() throng.Client
	Shape() geom.Shape
	Rand() *throng.Rand
	EmitTo(throng.Client, any) error
}

// Embeds is satisfied by *T when T embeds [throng.Entity].
type Embeds[T any] interface {
	throng.Embeds[T]
	Actor
}

// New gives a game its templates, which clients get as they join. [throng.Game.Check] reports any mistake in a template.
func New(game *throng.Game, templates ...Template) *Rules {
	r := &Rules{game: game, templates: map[uint32]*Template{}, kinds: map[reflect.Type]*kind{}}
	d := worker.DefinitionOf(game)
	for _, t := range templates {
		if r.templates[t.ID] != nil {
			d.Fail(fmt.Errorf("two ability templates have the id %d; give %s another", t.ID, t.Name))
		}
		if err := t.check(game.Settings().TickRate); err != nil {
			d.Fail(err)
		} else if t.Speed == 0 {
			widenGhostBand(game.Settings(), &t)
		}
		r.templates[t.ID] = &t
	}
	d.Warners = append(d.Warners, func(s *settings.Settings) []string { return reachWarnings(s, templates) })
	d.SplitStreams(reflect.TypeFor[Book](), newSplitter)
	game.Share(sharedName, templates)
	throng.Register[projectile](game, throng.Kind{Name: "AbilityProjectile", Transient: true, Unseen: true})
	throng.RegisterEvent[CastRefused](game)
	throng.OnTick(game, r.fly)
	return r
}

// widenGhostBand makes the ghost band cover an instant ability, so that its hit query never has to wait.
func widenGhostBand(s *settings.Settings, t *Template) {
	const margin = 8 // A target may have gone this far since the caster saw it.
	needed := math.Ceil(t.Range + t.Radius + margin)
	s.GhostBand = max(s.GhostBand, int(min(256, needed)))
}

// reachWarnings names the abilities that can hit a player from too far away to be seen.
func reachWarnings(s *settings.Settings, templates []Template) (warnings []string) {
	const warning = "the ability %s reaches %v m, past observer.engagement_range_ceiling of %v, so those that it hits may not hold its caster"
	ceiling := s.Observer.EngagementRangeCeiling
	for _, t := range templates {
		if t.Reach() > ceiling {
			warnings = append(warnings, fmt.Sprintf(warning, t.Name, t.Reach(), ceiling))
		}
	}
	return warnings
}

// kind returns the record of a kind, given the type of a pointer to its struct. It makes the record on first use.
func (r *Rules) kind(pointer reflect.Type) *kind {
	if r.kinds[pointer] == nil {
		r.kinds[pointer] = &kind{core: coreField(pointer.Elem())}
		for _, f := range reflect.VisibleFields(pointer.Elem()) {
			if f.Type == reflect.TypeFor[throng.Standing]() {
				r.kinds[pointer].standing = f.Index
			}
		}
	}
	return r.kinds[pointer]
}

// kindName returns the name of a kind, given the type of a pointer to its struct.
func (r *Rules) kindName(pointer reflect.Type) string {
	return worker.DefinitionOf(r.game).KindOf(pointer.Elem()).Name
}

// Casts says that a T can cast, by its client's request or by [Rules.Cast]. A T needs a [Book].
//
// allow, which may be nil, runs after every other check of a cast, and may charge for the cast. If allow returns an error,
// the cast is refused, and the client is told the error's text.
func Casts[T any, P Embeds[T]](r *Rules, allow func(P, *throng.Tick, Learned) error) {
	k := r.kind(reflect.TypeFor[P]())
	t := reflect.TypeFor[T]()
	book, _ := t.FieldByName(bookField)
	k.book = book.Index
	if book.Type != reflect.TypeFor[Book]() || book.Tag.Get("net") != "all,stream" {
		worker.DefinitionOf(r.game).Fail(fmt.Errorf("%s casts, so it needs the field %s ability.Book `net:\"all,stream\"`", t.Name(), bookField))
	}
	if allow != nil {
		k.allow = func(a Actor, t *throng.Tick, l Learned) error { return allow(a.(P), t, l) }
	}
	throng.OnAction(r.game, func(caster P, t *throng.Tick, request CastRequest) { r.request(caster, t, &request) })
}

func field[F any](a Actor, index []int) *F {
	return reflect.ValueOf(a).Elem().FieldByIndex(index).Addr().Interface().(*F)
}

// caster returns an actor's kind and book. It panics if the actor's kind cannot cast, which is a mistake in the game's code.
func (r *Rules) caster(a Actor) (*kind, *Book) {
	k := r.kinds[reflect.TypeOf(a)]
	if k == nil || k.book == nil {
		panic(fmt.Sprintf("a %T has no abilities; pass its type to ability.Casts", a))
	}
	return k, field[Book](a, k.book)
}

// Learn gives the running entity an ability, under an id of the game's choosing, or replaces the ability that has that id.
// A cooldown that is running under that id goes on. The entity's longest ability sets the AbilityRange of its [throng.Standing].
func (r *Rules) Learn(a Actor, ability uint64, template uint32, events ...uint32) error {
	k, book := r.caster(a)
	known := book.find(ability)
	switch {
	case r.templates[template] == nil:
		return k.refuse(a, "learning refused: there is no such template", fmt.Errorf("there is no ability template %d", template))
	case known == nil && len(book.Known) == maxKnown:
		return k.refuse(a, "learning refused: too many abilities", fmt.Errorf("a caster may know %d abilities", maxKnown))
	}
	learned := Learned{Caster: a.ID(), Ability: ability, Template: template, Events: events}
	if err := book.publish(learned); err != nil {
		return k.refuse(a, "learning refused: too many events", err)
	}
	book.expireCooldowns(k.world(a).UTC())
	if known == nil {
		readyAt := book.takeCooldown(ability)
		book.Known = append(book.Known, Known{Ability: ability, ReadyAt: readyAt})
		known = &book.Known[len(book.Known)-1]
	}
	if known.Template != template {
		// Otherwise a channel could take the last cast for its own, and go on through the cooldown.
		known.LastCast = time.Time{}
	}
	known.Template = template
	known.Events = slices.Clone(events)
	r.setReach(a, k, book)
	if book.Seed != 0 {
		return nil
	}
	book.Seed = int32(a.Rand().IntN(math.MaxInt32))
	return book.publish(NextSeed{Caster: a.ID(), Seed: book.Seed})
}

// Forget takes an ability from the running entity. The ability's cooldown runs on, and applies if the ability is learned again.
func (r *Rules) Forget(a Actor, ability uint64) error {
	k, book := r.caster(a)
	known := book.find(ability)
	if known == nil {
		return k.refuse(a, "forgetting refused: the ability is not learned", ErrUnlearned)
	}
	book.keepCooldown(k.world(a), ability, known.ReadyAt)
	book.Known = slices.DeleteFunc(book.Known, func(k Known) bool { return k.Ability == ability })
	r.setReach(a, k, book)
	return book.publish(Forgot{Caster: a.ID(), Ability: ability})
}

func (r *Rules) setReach(a Actor, k *kind, book *Book) {
	reach := 0.0
	for _, known := range book.Known {
		if t := r.templates[known.Template]; t != nil {
			reach = max(reach, t.Reach())
		}
	}
	if k.standing != nil {
		field[throng.Standing](a, k.standing).AbilityRange = reach
	}
}
