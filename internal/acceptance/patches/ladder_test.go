package patches_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng"
)

// This file is a game's history. Each build keeps some facts about a hero, and shows them under the same names.

// visitor is given a fact's name and value, and returns its next value.
type visitor func(name string, value int) int

func visit[N int | int16 | int32 | int64](v visitor, name string, value *N) {
	*value = N(v(name, int(*value)))
}

// Buffs adds up the timers that have fired, in every build.
type Buffs struct {
	throng.Entity
	Fired int
}

func (b *Buffs) buffs() *Buffs { return b }

type (
	firstItem struct {
		Name  string
		Count int16
	}
	firstQuest struct{ Step int }
	firstHero  struct {
		Buffs
		Coins  int32
		Played int32
		Bag    []firstItem
		Quests throng.Map[int32, firstQuest]
	}

	// The second adds fields at each depth.
	secondItem struct {
		Charm int
		Name  string
		Count int16
	}
	secondQuest struct{ Step, Note int }
	secondHero  struct {
		Buffs
		Gems   int
		Coins  int32
		Played int32
		Bag    []secondItem
		Quests throng.Map[int32, secondQuest]
	}

	// The third renames and widens some.
	thirdItem struct {
		Name   string
		Amount int64 `throng:"was=Count"`
		Charm  int
	}
	thirdHero struct {
		Buffs
		Quests throng.Map[int64, secondQuest]
		Pack   []thirdItem `throng:"was=Bag"`
		Gold   int64       `throng:"was=Coins"`
		Played int32
		Gems   int
	}

	// The fourth changes what one means.
	fourthHero struct {
		Buffs
		Quests throng.Map[int64, secondQuest]
		Pack   []thirdItem `throng:"was=Bag"`
		Gold   int64       `throng:"was=Coins"`
		Played int32       `throng:"version=2"`
		Gems   int
	}

	// The fifth drops the gems, and only removes the quests' notes.
	fifthHero struct {
		Buffs
		Quests throng.Map[int64, firstQuest]
		Pack   []thirdItem `throng:"was=Bag"`
		Gold   int64       `throng:"was=Coins"`
		Played int32       `throng:"version=2"`
	}

	levelledPet struct {
		throng.Entity
		Level int
	}
)

const questCount, millis = 3, 1000

func (x *firstItem) visit(v visitor) { visit(v, x.Name+" count", &x.Count) }

func (x *secondItem) visit(v visitor) {
	visit(v, x.Name+" count", &x.Count)
	visit(v, x.Name+" charm", &x.Charm)
}

func (x *thirdItem) visit(v visitor) {
	visit(v, x.Name+" count", &x.Amount)
	visit(v, x.Name+" charm", &x.Charm)
}

func (q *firstQuest) visit(v visitor) { visit(v, "step", &q.Step) }

func (q *secondQuest) visit(v visitor) {
	visit(v, "step", &q.Step)
	visit(v, "note", &q.Note)
}

type visited[T any] interface {
	*T
	visit(visitor)
}

// visitBag also turns the bag round by one.
func visitBag[T any, P visited[T]](v visitor, bag *[]T) {
	for i := range *bag {
		P(&(*bag)[i]).visit(v)
	}
	*bag = slices.Concat((*bag)[1:], (*bag)[:1])
}

func visitQuests[K int32 | int64, T any, P visited[T]](v visitor, quests *throng.Map[K, T]) {
	for key := K(0); key < questCount; key++ {
		quest := quests.Get(key)
		P(&quest).visit(func(name string, value int) int { return v(fmt.Sprint("quest ", key, " ", name), value) })
		quests.Set(key, quest)
	}
}

func visitMillis(v visitor, played *int32) {
	*played = int32(v("played", int(*played)/millis) * millis)
}

func (h *firstHero) visit(v visitor) {
	visit(v, "money", &h.Coins)
	visit(v, "played", &h.Played)
	visitBag(v, &h.Bag)
	visitQuests(v, &h.Quests)
}

func (h *secondHero) visit(v visitor) {
	visit(v, "money", &h.Coins)
	visit(v, "gems", &h.Gems)
	visit(v, "played", &h.Played)
	visitBag(v, &h.Bag)
	visitQuests(v, &h.Quests)
}

func (h *thirdHero) visit(v visitor) {
	visit(v, "money", &h.Gold)
	visit(v, "gems", &h.Gems)
	visit(v, "played", &h.Played)
	visitBag(v, &h.Pack)
	visitQuests(v, &h.Quests)
}

func (h *fourthHero) visit(v visitor) {
	visit(v, "money", &h.Gold)
	visit(v, "gems", &h.Gems)
	visitMillis(v, &h.Played)
	visitBag(v, &h.Pack)
	visitQuests(v, &h.Quests)
}

func (h *fifthHero) visit(v visitor) {
	visit(v, "money", &h.Gold)
	visitMillis(v, &h.Played)
	visitBag(v, &h.Pack)
	visitQuests(v, &h.Quests)
}

// Probe asks for an entity's facts. Each then grows, and a hero sets a timer.
type Probe struct {
	Salt  int
	Delay time.Duration
}

func (p Probe) growth(name string) int { return (p.Salt + len(name) + int(name[0])) % 4 }

// Facts is what a probe found. Buff is what the timer that it has set will add to Fired.
type Facts struct {
	Names       []string
	Values      []int
	Buff, Fired int
}

func (f *Facts) take(p Probe) visitor {
	return func(name string, value int) int {
		f.Names = append(f.Names, name)
		f.Values = append(f.Values, value)
		return value + p.growth(name)
	}
}

type hero[T any] interface {
	throng.Embeds[T]
	visit(visitor)
	buffs() *Buffs
}

// newBuild is given a timer's message and its worth.
func newBuild[T any, P hero[T], M any](buff M, worth func(M) int) *throng.Game {
	game := throng.NewGame("ladder")
	game.Settings().TickRate = 10
	game.Settings().RetireAfter = time.Second
	throng.Register[T, P](game, throng.Kind{Name: "Hero"})
	throng.OnCall(game, func(h P, _ *throng.Tick, m M) { h.buffs().Fired += worth(m) })
	throng.OnAsk(game, func(h P, _ *throng.Tick, p Probe) (Facts, error) {
		facts := Facts{Fired: h.buffs().Fired, Buff: worth(buff)}
		h.visit(facts.take(p))
		h.buffs().After(p.Delay, buff)
		return facts, nil
	})
	return game
}

func withLevelledPets(game *throng.Game) *throng.Game {
	throng.Register[levelledPet](game, throng.Kind{Name: "Pet"})
	throng.OnAsk(game, func(pet *levelledPet, _ *throng.Tick, p Probe) (facts Facts, _ error) {
		visit(facts.take(p), "level", &pet.Level)
		return facts, nil
	})
	return game
}

func firstBuild() *throng.Game {
	type Buff struct{ Power int32 }
	return newBuild[firstHero](Buff{1}, func(b Buff) int { return int(b.Power) })
}

func secondBuild() *throng.Game {
	type Buff struct{ Bonus, Power int32 }
	return withLevelledPets(newBuild[secondHero](Buff{10, 1}, func(b Buff) int { return int(b.Power + b.Bonus) }))
}

// Buff is as it is from the third build on.
type Buff struct {
	Might int64 `throng:"was=Power"`
	Bonus int32
}

func laterBuild[T any, P hero[T]]() *throng.Game {
	return newBuild[T, P](Buff{Might: 100}, func(b Buff) int { return int(b.Might) + int(b.Bonus) })
}

// rung is one build. inMillis says that it has had the migration, and readsMillis that it can read what that has made.
type rung struct {
	name                         string
	game                         *throng.Game
	inMillis, readsMillis, drops bool
}

func ladder() []rung {
	type (
		seconds      struct{ Played int32 }
		milliseconds struct {
			Played int32 `throng:"version=2"`
		}
	)
	back := withLevelledPets(laterBuild[thirdHero]())
	fourth := withLevelledPets(laterBuild[fourthHero]())
	fifth := laterBuild[fifthHero]()
	throng.Migrate(back, func(old milliseconds, h *thirdHero) { h.Played += old.Played / millis })
	throng.Migrate(fourth, func(old seconds, h *fourthHero) { h.Played += old.Played * millis })
	throng.Migrate(fifth, func(old seconds, h *fifthHero) { h.Played += old.Played * millis })
	throng.Drop(fifth, "Hero.Gems", "Pet")
	return []rung{
		{name: "first", game: firstBuild()},
		{name: "second", game: secondBuild()},
		{name: "third", game: withLevelledPets(laterBuild[thirdHero]())},
		{name: "third, with a way back", game: back, readsMillis: true},
		{name: "fourth", game: fourth, inMillis: true, readsMillis: true},
		{name: "fifth", game: fifth, inMillis: true, readsMillis: true, drops: true},
	}
}
