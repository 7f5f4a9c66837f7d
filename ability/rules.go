package ability

import (
	"errors"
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
	// bookField is the name of a caster's stream, and sharedName that of the templates.
	bookField, sharedName = "Abilities", "abilities"
	// maxKnown keeps a book's keyframe within a message.
	maxKnown = 512
)

// Rules is a game's abilities, on the server.
type Rules struct {
	// CanHit, if set, says whether a cast hits something that is in its way, or passes through: a friend, a corpse.
	CanHit func(t *throng.Tick, impact *Impact, target throng.Hit) bool

	game      *throng.Game
	templates map[uint32]*Template
	// kinds has each that casts or is hit, by the type of a pointer to it.
	kinds map[reflect.Type]*kind
}

type kind struct {
	core, book, standing []int // the indexes of those fields, or nil
	allow                func(Actor, *throng.Tick, Learned) error
	hurt                 bool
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

// New gives a game its templates, which clients get as they join. Its mistakes are reported by [throng.Game.Check].
func New(game *throng.Game, templates ...Template) *Rules {
	r, d := &Rules{game: game, templates: map[uint32]*Template{}, kinds: map[reflect.Type]*kind{}}, worker.DefinitionOf(game)
	for _, t := range templates {
		if r.templates[t.ID] != nil {
			d.Fail(fmt.Errorf("two ability templates have the id %d; give %s another", t.ID, t.Name))
		}
		if err := t.check(game.Settings().TickRate); err != nil {
			d.Fail(err)
		} else if s := game.Settings(); t.Speed == 0 {
			// The margin is for how far a target may have gone since the caster saw it.
			s.GhostBand = max(s.GhostBand, int(min(256, math.Ceil(t.Range+t.Radius+8))))
		}
		r.templates[t.ID] = &t
	}
	d.Warners = append(d.Warners, func(s *settings.Settings) (warnings []string) {
		for _, t := range templates {
			if ceiling := s.Observer.EngagementRangeCeiling; t.Reach() > ceiling {
				warnings = append(warnings, fmt.Sprintf(
					"the ability %s reaches %v m, past observer.engagement_range_ceiling of %v, so those that it hits may not hold its caster", t.Name, t.Reach(), ceiling))
			}
		}
		return warnings
	})
	d.SplitStreams(reflect.TypeFor[Book](), newSplitter)
	game.Share(sharedName, templates)
	throng.Register[projectile](game, throng.Kind{Name: "AbilityProjectile", Transient: true, Unseen: true})
	throng.RegisterEvent[CastRefused](game)
	throng.OnTick(game, r.fly)
	return r
}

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

// Casts says that a T can cast, by its client's request or by [Rules.Cast]. It needs a [Book]. allow, which may be
// nil, has the last word on each cast, and may charge for it. The client is told the text of its error.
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

// OnImpact says what a T does when a cast hits it: once for each hit, on whichever worker has it. If it has a
// [throng.Standing], the caster has by then become its latest attacker. A kind with a shape and no handler only stops what hits it.
func OnImpact[T any, P Embeds[T]](r *Rules, handler func(P, *throng.Tick, Impact)) {
	k := r.kind(reflect.TypeFor[P]())
	k.hurt = true
	throng.OnCall(r.game, func(victim P, t *throng.Tick, impact Impact) {
		if k.standing != nil && impact.Caster != victim.ID() {
			field[throng.Standing](victim, k.standing).AttackedBy(impact.Caster)
		}
		handler(victim, t, impact)
	})
}

func field[F any](a Actor, index []int) *F {
	return reflect.ValueOf(a).Elem().FieldByIndex(index).Addr().Interface().(*F)
}

// caster panics if the actor's kind cannot cast, which is a mistake in the game's code.
func (r *Rules) caster(a Actor) (*kind, *Book) {
	k := r.kinds[reflect.TypeOf(a)]
	if k == nil || k.book == nil {
		panic(fmt.Sprintf("a %T has no abilities; pass its type to ability.Casts", a))
	}
	return k, field[Book](a, k.book)
}

// Learn gives the running entity an ability, under an id of the game's choosing, or crafts one that it has afresh.
// A cooldown that is running under that id goes on. Its longest ability sets the AbilityRange of its [throng.Standing].
func (r *Rules) Learn(a Actor, ability uint64, template uint32, events ...uint32) error {
	k, book := r.caster(a)
	known := book.find(ability)
	switch {
	case r.templates[template] == nil:
		return k.refuse(a, "learning refused: there is no such template", fmt.Errorf("there is no ability template %d", template))
	case known == nil && len(book.Known) == maxKnown:
		return k.refuse(a, "learning refused: too many abilities", fmt.Errorf("a caster may know %d abilities", maxKnown))
	}
	if err := book.tell(Learned{a.ID(), ability, template, events}); err != nil {
		return k.refuse(a, "learning refused: too many events", err)
	}
	book.expireCooldowns(k.worker(a).UTC())
	if known == nil {
		book.Known = append(book.Known, Known{Ability: ability, ReadyAt: book.takeCooldown(ability)})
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
	return book.tell(NextSeed{a.ID(), book.Seed})
}

// Forget takes an ability from the running entity. Its cooldown runs on, and applies if it is learned again.
func (r *Rules) Forget(a Actor, ability uint64) error {
	k, book := r.caster(a)
	known := book.find(ability)
	if known == nil {
		return k.refuse(a, "forgetting refused: the ability is not learned", ErrUnlearned)
	}
	book.keepCooldown(k.worker(a), ability, known.ReadyAt)
	book.Known = slices.DeleteFunc(book.Known, func(k Known) bool { return k.Ability == ability })
	r.setReach(a, k, book)
	return book.tell(Forgot{a.ID(), ability})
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

// The reasons for which a cast is refused. The server counts a client's under "cast refused: " and the text.
var (
	ErrUnlearned  = errors.New("the ability is not learned")
	ErrCooldown   = errors.New("the ability is cooling down")
	ErrAim        = errors.New("the aim starts too far from the caster, or points nowhere")
	ErrNoTarget   = errors.New("the target is not there")
	ErrOutOfRange = errors.New("the target is out of range")
	ErrBlocked    = errors.New("a wall is in the way")
)
