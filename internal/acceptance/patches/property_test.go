package patches_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// subject is what must be true of one entity.
type subject struct {
	id    throng.ID
	isPet bool
	facts map[string]int
	buffs int
	// mayBeInMillis and mayBeDropped say that a build which migrates, or one which drops, may have loaded it.
	mayBeInMillis, mayBeDropped bool
}

// history is a world that goes from build to build.
type history struct {
	*testing.T
	world    *throngtest.World
	random   *rand.Rand
	running  []rung
	subjects []*subject
	probes   int
}

func newHistory(t *testing.T, seed uint64, start rung) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0)), running: []rung{start}}
	newcomer := secondHero{Bag: []secondItem{{Name: "axe"}, {Name: "bread"}, {Name: "candle"}}}
	start.game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, newcomer) })
	h.world = throngtest.NewWith(t, start.game, throngtest.Options{Seed: seed, Workers: 1 + int(seed%3), OnMistake: func(err error) {
		if !strings.Contains(err.Error(), "Hero.Played") {
			t.Errorf("a mistake: %v", err)
		}
	}})
	add := func(id throng.ID, isPet bool) {
		h.subjects = append(h.subjects, &subject{id: id, isPet: isPet, facts: map[string]int{}})
	}
	// Some are live, one is in a retired cell, and one is an account's.
	h.world.Do(func(w *throng.World) {
		w.OpenSpaceOnDemand("wilds")
		for i := range 3 {
			add(throng.Spawn(w, throng.Vec3{X: float64(i) * 500}, newcomer), false)
		}
		add(throng.Spawn(w.In("wilds"), throng.Vec3{}, newcomer), false)
		add(throng.Spawn(w, throng.Vec3{Z: 500}, levelledPet{}), true)
		add(throng.Spawn(w.In("wilds"), throng.Vec3{}, levelledPet{}), true)
	})
	ada := h.world.LogIn("ada", throngtest.Link{})
	h.world.Until("she has an avatar", func() bool { return ada.Avatar() != nil })
	add(ada.Avatar().ID(), false)
	if err := ada.Close(); err != nil {
		t.Fatal(err)
	}
	h.world.Run(8 * time.Second)
	return h
}

// expose notes what the running builds may do to any record at any time.
func (h *history) expose() {
	for _, r := range h.running {
		for _, s := range h.subjects {
			s.mayBeInMillis = s.mayBeInMillis || r.inMillis
			s.mayBeDropped = s.mayBeDropped || r.drops
		}
	}
}

func (h *history) anyRunning(is func(rung) bool) bool { return slices.ContainsFunc(h.running, is) }

// probe compares an entity with what it must be. An answer is durable, so no crash can undo what the probe has changed.
func (h *history) probe(s *subject) (facts Facts, answered bool) {
	h.expose()
	h.probes++
	p := Probe{Salt: h.random.IntN(4), Delay: time.Duration(h.random.IntN(300)) * time.Second}
	err := h.world.Ask(s.id, fmt.Sprint(h.probes), p, &facts)
	lacksPets := h.anyRunning(func(r rung) bool { return r.name == "first" })
	lacksMillis := h.anyRunning(func(r rung) bool { return !r.readsMillis })
	switch {
	case err == nil:
		h.compare(s, p, facts)
	case errors.Is(err, throng.ErrUnreadable) && (s.isPet && lacksPets || !s.isPet && s.mayBeInMillis && lacksMillis):
	case errors.Is(err, throng.ErrGone) && s.isPet && s.mayBeDropped:
	default:
		h.Fatalf("entity %d gives %v", s.id, err)
	}
	return facts, err == nil
}

func (h *history) compare(s *subject, p Probe, facts Facts) {
	for i, name := range facts.Names {
		got := facts.Values[i]
		if dropped := name == "gems" && s.mayBeDropped && got == 0; got != s.facts[name] && !dropped {
			h.Fatalf("entity %d has %s of %d, not %d", s.id, name, got, s.facts[name])
		}
		s.facts[name] = got + p.growth(name)
	}
	s.buffs += facts.Buff
	if slices.Contains(facts.Names, "gems") {
		s.mayBeDropped = false
	} else if len(h.running) == 1 && h.running[0].drops {
		s.facts["gems"] = 0
	}
}

func (h *history) probeSome() {
	for _, s := range h.subjects {
		if h.random.IntN(2) == 0 {
			h.probe(s)
		}
	}
}

func (h *history) goTo(next rung) {
	way := h.random.IntN(4)
	h.Log("to the", next.name, "build, in way", way)
	switch way {
	case 0:
		h.world.Restart(next.game, time.Minute)
	case 1:
		h.world.Crash(next.game, time.Minute)
	default:
		h.roll(next, way == 3)
		return
	}
	h.running = []rung{next}
	h.expose()
	h.world.Step(h.random.IntN(12))
}

func (h *history) roll(next rung, crash bool) {
	err := h.world.ReplaceWorker(next.game)
	if mustRefuse := h.running[0].inMillis && !next.readsMillis; mustRefuse != (err != nil) {
		h.Fatalf("the roll gives %v", err)
	}
	if err != nil {
		return
	}
	h.running = append(h.running, next)
	h.probeSome()
	if crash {
		h.expose()
		h.world.Crash(next.game, time.Second)
	} else if err := h.world.Deploy(next.game); err != nil {
		h.Fatal(err)
	}
	h.expose()
	h.running = []rung{next}
}

func TestEachValueIsKeptOrDroppedByDeclarationOverRandomBuilds(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			builds := ladder()
			second := builds[1]
			fourth := builds[4]
			h := newHistory(t, seed, second)
			for range 12 {
				h.probeSome()
				h.goTo(builds[h.random.IntN(len(builds))])
			}
			// The fourth knows everything, and by now every timer is due.
			h.world.Restart(fourth.game, time.Hour)
			h.running = []rung{fourth}
			h.world.Run(time.Second)
			for _, s := range h.subjects {
				want := s.buffs
				if facts, answered := h.probe(s); answered && facts.Fired != want {
					t.Errorf("the timers of entity %d have given %d, not %d", s.id, facts.Fired, want)
				}
			}
		})
	}
}
