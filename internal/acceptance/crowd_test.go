package acceptance_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// Hero is a character that paces on the spot.
type Hero struct {
	throng.Entity
	Name     string `net:"all"`
	Standing throng.Standing
	Aura     Aura
}

// Aura is what the filter reads.
type Aura struct{ Stealth, Sees, Beacon, Cursed bool }

func (h *Hero) Tick(t *throng.Tick) {
	if h.Owner() == 0 {
		h.Move(throng.Vec3{Y: 0.02 * float64(1-t.TickNumber()/4%2*2)})
	}
}

// heroGame gives each client a Hero at the origin, and has a wall at x = −50.
func heroGame() *throng.Game {
	game := newGame(throng.Kind{})
	throng.OnFilter(game, func(viewer, e throng.Subject[Aura]) throng.Verdict {
		switch {
		case e.Traits.Cursed:
			panic("cursed")
		case e.Traits.Stealth && !viewer.Traits.Sees, e.Position.X < -50 != (viewer.Position.X < -50):
			return throng.Hide
		case e.Traits.Beacon:
			return throng.Pin
		}
		return throng.Allow
	})
	throng.Register[Hero](game, throng.Kind{Character: true})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Hero{}) })
	return game
}

// crowd spawns heroes a tenth of a metre apart, from a distance on.
func crowd(w *throngtest.World, n int, from float64, hero Hero) (ids []throng.ID) {
	w.Do(func(w *throng.World) {
		for i := range n {
			ids = append(ids, throng.Spawn(w, at(from+float64(i)/10), hero))
		}
	})
	return ids
}

func alter(w *throngtest.World, id throng.ID, f func(*Hero)) {
	throngtest.With(w, id, func(h *Hero, _ *throng.Tick) { f(h) })
}

func heldOf(c *throngtest.Client, ids ...throng.ID) (n int) {
	for _, id := range ids {
		if c.Entity(id) != nil {
			n++
		}
	}
	return n
}

// rates runs a second, and returns each entity's updates in it.
func rates(w *throngtest.World, c *throngtest.Client) map[throng.ID]int {
	counts := map[throng.ID]int{}
	c.OnMove = func(e *client.Entity) { counts[e.ID()]++ }
	w.Run(time.Second)
	c.OnMove = nil
	return counts
}

// slowLooks makes sure that what happens at once is not down to a reschedule.
func slowLooks(w *throngtest.World) {
	w.Set("observer.reschedule_ticks=600")
	w.Run(time.Second)
}

func TestACrowdCostsItsBudgetAndKeepsThoseWhoMatter(t *testing.T) {
	for _, options := range []throngtest.Options{{}, {Workers: 4, Gateways: 2}} {
		w := throngtest.NewWith(t, heroGame(), options)
		mob := crowd(w, 500, 1, Hero{})
		far := crowd(w, 20, 90, Hero{})
		banker := spawn(w, at(60), Thing{})
		ada, avatar := play(w, "Ada", perfect)
		alter(w, far[0], func(h *Hero) { h.Standing.Party = 7 })
		alter(w, far[1], func(h *Hero) { h.Standing.InCombat = true })
		alter(w, avatar, func(h *Hero) {
			h.Standing.Party = 7
			h.Standing.Target = far[2]
			for _, id := range far[3:] {
				h.Standing.AttackedBy(id)
				h.Standing.AttackedBy(id)
			}
		})
		w.Run(2 * time.Second)
		same(t, "the banker, the mob, the friend, fighter and target, and the 16 latest attackers",
			[]int{heldOf(ada, banker), heldOf(ada, mob...), heldOf(ada, far[:3]...), heldOf(ada, far[3]), heldOf(ada, far[4:]...)}, []int{1, 40, 3, 0, 16})
		r := rates(w, ada)
		same(t, "updates of the 12th and 13th engaged, the friend, the fighter and the target", []int{r[mob[11]], r[mob[12]], r[far[0]], r[far[1]], r[far[2]]}, []int{60, 30, 60, 60, 30})

		why, cost := w.Explain(ada, mob[12])
		same(t, "why", why, "{"+fmt.Sprint(mob[12])+" true false 49.08 14 120 2 30 in range; engaged, but not among the first 12 within 40 m}")
		near(t, "its bytes a second", cost, 75, 50)
		why, cost = w.Explain(ada, mob[300])
		same(t, "why not", fmt.Sprint(why.Held, cost, " ", why.Reason), "false 0 over budget: rank 302, and the budget for characters is 40 (50 once held)")
	}
}

func TestPinsSpawnsAndDespawnsCountAtOnce(t *testing.T) {
	w := throngtest.New(t, heroGame())
	mob := crowd(w, 200, 20, Hero{})
	ada, avatar := play(w, "Ada", perfect)
	slowLooks(w)
	for i, pin := range []func(id throng.ID){
		func(id throng.ID) { alter(w, avatar, func(h *Hero) { h.Standing.Target = id }) },
		func(id throng.ID) { alter(w, avatar, func(h *Hero) { h.Standing.AttackedBy(id) }) },
		func(id throng.ID) { alter(w, id, func(h *Hero) { h.Aura.Beacon = true }) },
		func(id throng.ID) {
			alter(w, avatar, func(h *Hero) { h.Standing.Party = 1 })
			alter(w, id, func(h *Hero) { h.Standing.Party = 1 })
		},
		func(id throng.ID) { alter(w, id, func(h *Hero) { h.Teleport(at(2)) }) },
	} {
		id := mob[150+i]
		same(t, "held before", heldOf(ada, id), 0)
		pin(id)
		same(t, fmt.Sprint("held on the tick of pin ", i), heldOf(ada, id), 1)
	}
	alter(w, avatar, func(h *Hero) { h.Standing.Target = 0 })
	same(t, "the former target", heldOf(ada, mob[150]), 0)

	for _, id := range mob[:3] {
		alter(w, id, (*Hero).Despawn)
	}
	same(t, "those next in line", []int{heldOf(ada, mob[40]), heldOf(ada, mob[41])}, []int{1, 0})
	arrivals := crowd(w, 30, 1, Hero{})
	same(t, "arrivals, and all that are held: itself, 50 and two pins beyond those", []int{heldOf(ada, arrivals...), ada.Len()}, []int{30, 53})
}

func TestEqualScoresNeverFlicker(t *testing.T) {
	w := throngtest.NewWith(t, heroGame(), throngtest.Options{Workers: 3})
	w.Do(func(w *throng.World) {
		for i := range 100 {
			x, z := math.Sincos(float64(i))
			throng.Spawn(w, throng.Vec3{X: 45 * x, Z: 45 * z}, Hero{})
		}
	})
	w.Set("observer.distance_weight=0", "observer.visibility_budget_hysteresis=0")
	ada, _ := play(w, "Ada", awful)
	w.Run(3 * time.Second)
	log := record(t, ada)
	w.Run(10 * time.Second)
	same(t, "held, and changes", fmt.Sprint(ada.Len(), *log), "41 []")
}

func TestNoByteOfAHiddenEntityIsSent(t *testing.T) {
	for _, options := range []throngtest.Options{{}, {Churn: true}} {
		w := throngtest.NewWith(t, heroGame(), options)
		ada, avatar := play(w, "Ada", perfect)
		bob, seer := play(w, "Bob", perfect)
		alter(w, seer, func(h *Hero) { h.Aura.Sees = true })
		ada.Tap(func(packet []byte) bool {
			if bytes.Contains(packet, []byte("lurk")) {
				t.Errorf("Ada was sent %q", packet)
			}
			return true
		})
		lurk := func(h *Hero) {
			h.Aura.Stealth = true
			h.Name = "lurker"
			must(t, h.Emit(Shout{Data: []byte("lurking")}))
			must(t, h.EmitTo(ada.ID(), Shout{Data: []byte("lurking")}))
		}
		ids := append(crowd(w, 3, 5, Hero{Standing: throng.Standing{Party: 1}}), crowd(w, 1, 5, Hero{Name: "lurker", Aura: Aura{Stealth: true}})...)
		alter(w, avatar, func(h *Hero) {
			h.Standing.Party = 1
			h.Standing.Target = ids[3]
		})
		slowLooks(w)
		log := record(t, ada)
		alter(w, ids[0], lurk)
		same(t, "on the tick of hiding", *log, "[leave ]")
		alter(w, ids[1], func(h *Hero) {
			lurk(h)
			h.Despawn()
		})
		alter(w, ids[2], func(h *Hero) {
			h.Name = "lurker"
			h.Teleport(at(-51))
		})
		alter(w, avatar, func(h *Hero) { must(t, h.Emit(Shout{N: 1, About: ids[3]})) })
		w.Run(time.Second)
		same(t, "what Ada heard", *log, "[leave  leave  leave  shout 1]")
		same(t, "held by Ada and by Bob", []int{heldOf(ada, ids...), heldOf(bob, ids...)}, []int{0, 2})
		why, _ := w.Explain(ada, ids[0])
		same(t, "why", why.Reason, "hidden by the game's filter")
		alter(w, seer, func(h *Hero) {
			h.Aura.Sees = false
			h.Aura.Stealth = true
		})
		same(t, "held by Bob once he sees no more, and his own", []int{heldOf(bob, ids...), heldOf(bob, seer)}, []int{0, 1})
	}
}

func TestHiddenAndShownLeavesOneLiveCopy(t *testing.T) {
	w := throngtest.New(t, heroGame())
	ada, _ := play(w, "Ada", awful)
	id := crowd(w, 1, 5, Hero{})[0]
	hold(w, ada, id)
	log := record(t, ada)
	alter(w, id, func(h *Hero) { h.Aura.Stealth = true; h.Aura.Stealth = false })
	alter(w, id, func(h *Hero) { h.Name = "a" })
	alter(w, id, func(h *Hero) { h.Aura.Stealth = true })
	alter(w, id, func(h *Hero) { h.Aura.Stealth = false })
	alter(w, id, func(h *Hero) { h.Name = "b" })
	w.Run(2 * time.Second)
	same(t, "log", *log, "[Name=a leave a enter a Name=b]")
}

func TestAFilterThatPanicsHides(t *testing.T) {
	w, mistakes := lenient(t, heroGame())
	ada, _ := play(w, "Ada", perfect)
	cursed := crowd(w, 1, 5, Hero{Aura: Aura{Cursed: true}})
	plain := crowd(w, 1, 5, Hero{})
	same(t, "held", []int{heldOf(ada, cursed...), heldOf(ada, plain...)}, []int{0, 1})
	if len(*mistakes) == 0 || !strings.Contains((*mistakes)[0].Error(), "panicked on Hero") || w.Stats().Faults["filter panicked"] == 0 {
		t.Errorf("got %v", *mistakes)
	}
}

func TestDensityShrinksARangeWithinATrueDisc(t *testing.T) {
	w := throngtest.New(t, heroGame())
	w.Set("interest.range=100", "observer.range_scale_at_high_density=0.5", "observer.minimum_range=25", "observer.visibility_budget=0")
	ada, _ := play(w, "Ada", perfect)
	middle := crowd(w, 1, 95, Hero{})[0]
	add := func(n int, offset throng.Vec3) float64 {
		w.Do(func(w *throng.World) {
			for range n {
				throng.Spawn(w, at(95).Add(offset), Hero{})
				throng.Spawn(w, at(95), Thing{})
			}
		})
		w.Run(time.Second)
		why, _ := w.Explain(ada, middle)
		return why.Range
	}
	same(t, "ranges", []float64{add(8, at(40)), add(30, throng.Vec3{X: 29, Z: 29}), add(16, at(39)), add(16, at(1))}, []float64{100, 100, 75, 50})
	same(t, "held", heldOf(ada, middle), 0)
	w.Set("observer.range_scale_at_high_density=1")
	hold(w, ada, middle)
}

func TestEngagedCharactersGoFirstOnANarrowLink(t *testing.T) {
	game := heroGame()
	game.Settings().ClientBandwidth = 64
	w := throngtest.New(t, game)
	var things []throng.ID
	for i := range 400 {
		things = append(things, spawn(w, at(10), Thing{Pace: throng.Vec3{Z: 0.5 + float64(i)/1000}}))
	}
	ada, _ := play(w, "Ada", slow)
	w.Run(4 * time.Second)
	foes := crowd(w, 8, 5, Hero{})
	w.Run(2 * time.Second)
	r := rates(w, ada)
	for _, id := range foes {
		near(t, "a foe's updates", float64(r[id]), 60, 2)
	}
	for _, id := range things {
		near(t, "another's updates", float64(r[id]), 15, 14)
	}
}

func TestAKindKeepsItsOwnRangeWhenTheWorldsChanges(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{Range: 110}))
	id := spawn(w, at(105), Thing{})
	w.Set("interest.range=10", "interest.subscribe_margin=0")
	hold(w, w.Join("Ada", perfect), id)
}

func TestHidingHoldsAtAnyDistanceAndSize(t *testing.T) {
	w, _ := lenient(t, heroGame())
	ada, _ := play(w, "Ada", perfect)
	ids := crowd(w, 2, 5, Hero{})
	log := record(t, ada)
	alter(w, ids[0], func(h *Hero) {
		h.Teleport(at(-3000))
		h.Name = "lurker"
		must(t, h.Emit(Shout{}))
	})
	alter(w, ids[1], func(h *Hero) { h.Name = strings.Repeat("x", 300<<10) })
	alter(w, ids[1], func(h *Hero) { h.Aura.Stealth = true })
	same(t, "what Ada heard", *log, "[leave  leave ]")
}

func TestAStreamTellsNothingOfTheTimeThatItWasHidden(t *testing.T) {
	type Spy struct {
		throng.Entity
		Aura Aura
		Off  Tally `net:"all,stream"`
	}
	game := heroGame()
	throng.Register[Spy](game, throng.Kind{})
	w := throngtest.New(t, game)
	ada, _ := play(w, "Ada", perfect)
	var id throng.ID
	var got [][]byte
	ada.OnChunk = func(c client.Chunk) { got = append(got, c.Data) }
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Spy{Aura: Aura{Stealth: true}}) })
	set := func(n int, stealth bool) {
		throngtest.With(w, id, func(s *Spy, _ *throng.Tick) {
			s.Off.N = n
			s.Aura.Stealth = stealth
		})
	}
	for n := range 40 {
		set(n, true)
	}
	set(50, false)
	w.Step(1)
	// With nothing to keep back, the change that gives it away comes as a change.
	set(50, true)
	set(60, false)
	same(t, "chunks, with each count doubled", got, "[[100] [100] [100 120]]")
}

func TestABlastThatEmptiesTheShortListIsFollowedByAWholeLook(t *testing.T) {
	w := throngtest.New(t, heroGame())
	mob := crowd(w, 300, 5, Hero{})
	ada, _ := play(w, "Ada", perfect)
	slowLooks(w)
	for _, id := range mob[:25] {
		alter(w, id, (*Hero).Despawn)
	}
	far := crowd(w, 1, 115, Hero{})
	same(t, "held of the mob, and the newcomer", []int{heldOf(ada, mob...), heldOf(ada, far...)}, []int{40, 0})
}

func TestPinsReachPastDensityAndAShortRange(t *testing.T) {
	type Boss struct{ Hero }
	game := heroGame()
	throng.Register[Boss](game, throng.Kind{Character: true, Range: 150})
	w := throngtest.New(t, game)
	w.Set("observer.range_scale_at_high_density=0.5")
	ada, avatar := play(w, "Ada", perfect)
	crowd(w, 45, 138, Hero{})
	var boss throng.ID
	w.Do(func(w *throng.World) { boss = throng.Spawn(w, at(140), Boss{Hero{Aura: Aura{Beacon: true}}}) })
	same(t, "the boss", heldOf(ada, boss), 1)

	w.Set("interest.range=10", "interest.subscribe_margin=0")
	attacker := crowd(w, 1, 90, Hero{})[0]
	slowLooks(w)
	w.Run(10 * time.Second)
	alter(w, avatar, func(h *Hero) { h.Standing.AttackedBy(attacker) })
	same(t, "the attacker", heldOf(ada, attacker), 1)
}
