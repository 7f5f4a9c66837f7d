package ability_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/throngtest"
)

// The templates of a study.
const trinket, wand, torch, scroll = 1, 2, 3, 4

type Scholar struct {
	throng.Entity
	Abilities ability.Book `net:"all,stream"`
}

// study has one scholar, who knows a trinket as ability 7.
type study struct {
	t     *testing.T
	game  *throng.Game
	w     *throngtest.World
	rules *ability.Rules
	id    throng.ID
}

func studyGame() (*throng.Game, *ability.Rules) {
	game := throng.NewGame("study")
	rules := ability.New(game,
		ability.Template{ID: trinket, Cooldown: 10 * time.Second}, ability.Template{ID: wand},
		ability.Template{ID: torch, Channelled: true}, ability.Template{ID: scroll, Cooldown: 10 * time.Second})
	throng.Register[Scholar](game, throng.Kind{})
	ability.Casts(rules, func(s *Scholar, _ *throng.Tick, l ability.Learned) error {
		if l.Template == scroll {
			return rules.Forget(s, l.Ability)
		}
		return nil
	})
	return game, rules
}

func newStudy(t *testing.T, options throngtest.Options) *study {
	s := &study{t: t}
	s.game, s.rules = studyGame()
	s.w = throngtest.NewWith(t, s.game, options)
	s.w.Do(func(w *throng.World) { s.id = throng.Spawn(w, vec{}, Scholar{}) })
	s.learn(trinket)
	return s
}

func (s *study) expect(want error, f func(*Scholar, *throng.Tick) error) {
	s.t.Helper()
	var got error
	throngtest.With(s.w, s.id, func(x *Scholar, tick *throng.Tick) { got = f(x, tick) })
	if !errors.Is(got, want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s *study) learn(template uint32) {
	s.t.Helper()
	s.expect(nil, func(x *Scholar, _ *throng.Tick) error { return s.rules.Learn(x, 7, template) })
}

func (s *study) forget() {
	s.t.Helper()
	s.expect(nil, func(x *Scholar, _ *throng.Tick) error { return s.rules.Forget(x, 7) })
}

func (s *study) cast(want error) {
	s.t.Helper()
	s.expect(want, func(x *Scholar, tick *throng.Tick) error { return s.rules.Cast(x, tick, 7, ability.Aim{}) })
}

func (s *study) cooling() (kept []ability.Cooling) {
	throngtest.With(s.w, s.id, func(x *Scholar, _ *throng.Tick) { kept = append(kept, x.Abilities.Cooling...) })
	return kept
}

func TestACooldownOutlastsForgettingAndLearning(t *testing.T) {
	for world, options := range everyWorld {
		for name, template := range map[string]uint32{"the same": trinket, "one with no cooldown": wand, "a channel": torch} {
			for how, forgets := range map[string]bool{"forgotten": true, "crafted afresh": false} {
				t.Run(world+"/"+name+"/"+how, func(t *testing.T) {
					s := newStudy(t, options)
					s.cast(nil)
					if forgets {
						s.forget()
					}
					s.learn(template)
					s.cast(ability.ErrCooldown)
					s.w.Run(9 * time.Second)
					s.cast(ability.ErrCooldown)
					s.w.Run(time.Second)
					s.cast(nil)
				})
			}
		}
	}
}

func TestAnAbilityThatIsForgottenAsItIsCastCoolsDown(t *testing.T) {
	s := newStudy(t, throngtest.Options{})
	s.learn(scroll)
	s.cast(nil)
	s.cast(ability.ErrUnlearned)
	s.learn(scroll)
	s.cast(ability.ErrCooldown)
}

func TestAForgottenCooldownIsSaved(t *testing.T) {
	s := newStudy(t, throngtest.Options{})
	s.cast(nil)
	s.forget()
	s.w.Restart(s.game, time.Second)
	s.learn(trinket)
	s.cast(ability.ErrCooldown)
}

func TestForgottenCooldownsAreBoundedAndExpire(t *testing.T) {
	s := newStudy(t, throngtest.Options{})
	for id := uint64(100); id < 700; id++ {
		s.expect(nil, func(x *Scholar, tick *throng.Tick) error {
			return errors.Join(s.rules.Learn(x, id, trinket), s.rules.Cast(x, tick, id, ability.Aim{}), s.rules.Forget(x, id))
		})
	}
	if kept := s.cooling(); len(kept) != 512 || kept[0].Ability != 700-512 {
		t.Fatalf("%d are kept, from %v on", len(kept), kept[0])
	}
	if dropped := s.w.Stats().Faults["cooldown dropped"]; dropped != 600-512 {
		t.Errorf("%d are counted as dropped", dropped)
	}
	s.w.Run(10 * time.Second)
	s.forget()
	if kept := s.cooling(); len(kept) != 0 {
		t.Errorf("%d are kept after they have ended", len(kept))
	}
}

// firstBook is a book as the first release stored it.
type firstBook struct {
	Known []struct {
		Ability                      uint64
		Template                     uint32
		Events                       []uint32
		ReadyAt, LastCast, HeldSince time.Time
	}
	Seed   int32
	Unsent []byte
}

func TestABookOfTheFirstReleaseOpens(t *testing.T) {
	type FirstScholar struct {
		throng.Entity
		Abilities firstBook
	}
	first := throng.NewGame("study")
	throng.Register[FirstScholar](first, throng.Kind{Name: "Scholar"})
	s := &study{t: t, w: throngtest.New(t, first)}
	s.w.Do(func(w *throng.World) {
		book := firstBook{Seed: 5}
		book.Known = append(book.Known, ability.Known{Ability: 7, Template: trinket, ReadyAt: w.Time().Add(10 * time.Second)})
		s.id = throng.Spawn(w, vec{}, FirstScholar{Abilities: book})
	})
	s.game, s.rules = studyGame()
	s.w.Restart(s.game, time.Second)
	s.cast(ability.ErrCooldown)
	s.w.Run(10 * time.Second)
	s.cast(nil)
}

func TestRefusalsToLearnAndForgetAreCounted(t *testing.T) {
	s := newStudy(t, throngtest.Options{Workers: 4})
	throngtest.With(s.w, s.id, func(x *Scholar, _ *throng.Tick) {
		_ = s.rules.Forget(x, 8)
		_ = s.rules.Learn(x, 8, 99)
		_ = s.rules.Learn(x, 8, wand, make([]uint32, 65)...)
		for id := range uint64(513) {
			_ = s.rules.Learn(x, id, wand)
		}
	})
	for _, reason := range []string{
		"forgetting refused: the ability is not learned", "learning refused: there is no such template",
		"learning refused: too many events", "learning refused: too many abilities",
	} {
		if n := s.w.Stats().Faults[reason]; n != 1 {
			t.Errorf("%q is counted %d times", reason, n)
		}
	}
}
