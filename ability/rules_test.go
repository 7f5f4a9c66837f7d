package ability_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/throngtest"
)

type vec = throng.Vec3

type Mage struct {
	throng.Entity
	Abilities ability.Book `net:"all,stream"`
	Standing  throng.Standing
	Wounds    []ability.Impact
	Pace      vec
	Silenced  bool
	Veil      Veil
}

type Veil struct{ Drawn bool }

func (m *Mage) Tick(t *throng.Tick) { m.SetPosition(m.Position().Add(m.Pace.Scale(t.Delta))) }

// arena has Ada at the origin, facing +X, with ability 7. Bob watches. There is a wall at x = −2.
type arena struct {
	t           *testing.T
	w           *throngtest.World
	rules       *ability.Rules
	ada, bob    *throngtest.Client
	hands, eyes *ability.Observer
	me          throng.ID
	own, seen   []ability.Effect
	refusals    []string
}

func newArena(t *testing.T, template ability.Template, options throngtest.Options, link throngtest.Link) *arena {
	game := throng.NewGame("arena")
	a := &arena{t: t, rules: ability.New(game, template)}
	throng.Register[Mage](game, throng.Kind{Character: true, Shape: geom.Sphere(0.5)})
	ability.Casts(a.rules, func(m *Mage, _ *throng.Tick, _ ability.Learned) error {
		if m.Silenced {
			return errors.New("silenced")
		}
		return nil
	})
	ability.OnImpact(a.rules, func(m *Mage, _ *throng.Tick, hit ability.Impact) { m.Wounds = append(m.Wounds, hit) })
	throng.OnFilter(game, func(_, e throng.Subject[Veil]) throng.Verdict {
		return map[bool]throng.Verdict{true: throng.Hide}[e.Traits.Drawn]
	})
	game.OnLineOfSight(func(_ throng.Space, from, to vec) bool { return from.X < -2 == (to.X < -2) })
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if s.Name == "Ada" {
			a.me = throng.SpawnFor(w, s.Client, vec{}, Mage{})
		} else {
			_ = w.SetFocus(s.Client, throng.Overworld, vec{})
		}
	})
	a.w = throngtest.NewWith(t, game, options)
	a.ada = a.w.Connect("Ada", link)
	a.hands = ability.Observe(a.ada.Client)
	a.hands.OnCast = func(e ability.Effect) { a.own = append(a.own, e) }
	a.hands.OnRefused = func(r ability.CastRefused) { a.refusals = append(a.refusals, r.Reason) }
	a.w.Until("Ada has an avatar", func() bool { return a.ada.Avatar() != nil })
	a.with(a.me, func(m *Mage) {
		m.SetYaw(math.Pi / 2)
		a.must(a.rules.Learn(m, 7, template.ID, 11, 12))
	})
	a.w.Run(time.Second)
	a.bob = a.w.Connect("Bob", link)
	a.eyes = ability.Observe(a.bob.Client)
	a.eyes.OnCast = func(e ability.Effect) { a.seen = append(a.seen, e) }
	a.eyes.OnError = a.must
	a.w.Run(time.Second)
	return a
}

var lagging = throngtest.Link{Delay: 150 * time.Millisecond}

func (a *arena) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *arena) same(what string, got, want any) {
	a.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		a.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (a *arena) with(id throng.ID, f func(*Mage)) {
	throngtest.With(a.w, id, func(m *Mage, _ *throng.Tick) { f(m) })
}

func (a *arena) spawn(m Mage, places ...vec) (ids []throng.ID) {
	a.w.Do(func(w *throng.World) {
		for _, at := range places {
			ids = append(ids, throng.Spawn(w, at, m))
		}
	})
	a.w.Run(time.Second)
	return ids
}

func (a *arena) wounds(ids ...throng.ID) (counts []int) {
	for _, id := range ids {
		a.with(id, func(m *Mage) { counts = append(counts, len(m.Wounds)) })
	}
	return counts
}

func TestEachModeStartsWhereItShouldForCasterAndObserver(t *testing.T) {
	muzzle := vec{X: 0.2, Z: 0.6}
	east := vec{X: 1}
	for name, c := range map[string]struct {
		template      ability.Template
		targeted      bool
		start, facing vec
		wounds        string // of Ada, two in a row ahead of her, and one to the side, where she aims
	}{
		"self":        {ability.Template{Mode: ability.Self}, true, vec{}, east, "[1 0 0 0]"},
		"point blank": {ability.Template{Mode: ability.PointBlank, Range: 7}, false, vec{}, east, "[0 1 0 1]"},
		"cone":        {ability.Template{Mode: ability.PointBlank, Range: 20, Angle: 0.3}, false, vec{}, east, "[0 1 1 0]"},
		"target":      {ability.Template{Mode: ability.Target, Range: 20}, true, vec{X: 10}, east, "[0 0 1 0]"},
		"ground":      {ability.Template{Mode: ability.Target, Range: 20, Radius: 1}, false, vec{Z: 6}, east, "[0 0 0 1]"},
		"forward":     {ability.Template{Mode: ability.Forward, Range: 20, Radius: 0.1}, false, vec{X: 0.65}, east, "[0 1 0 0]"},
		"camera":      {ability.Template{Mode: ability.Camera, Range: 20}, false, vec{Z: -1}, vec{Z: 1}, "[0 0 0 1]"},
		"spawner":     {ability.Template{Mode: ability.Spawner, Speed: 300, Lifetime: time.Second / 4, Muzzle: muzzle}, false, vec{X: 0.6, Z: -0.2}, east, "[0 1 0 0]"},
		"turned":      {ability.Template{Mode: ability.Spawner, Range: 9, MuzzleRotation: geom.FromYaw(-math.Pi / 2)}, false, vec{}, vec{Z: 1}, "[0 0 0 1]"},
		"aimed":       {ability.Template{Mode: ability.SpawnerWithCameraRotation, Range: 9, Muzzle: muzzle}, false, vec{X: 0.6, Z: -0.2}, vec{X: -0.6, Z: 7.2}.Unit(), "[0 0 0 1]"},
	} {
		a := newArena(t, c.template, throngtest.Options{}, lagging)
		ids := a.spawn(Mage{}, vec{X: 5}, vec{X: 10}, vec{Z: 6})
		aim := ability.AimAt(vec{Z: -2}, vec{Z: 6})
		if c.targeted {
			aim.Target = ids[1]
		}
		a.must(a.hands.Cast(7, aim))
		a.same(name+": shown to the caster at once", len(a.own), 1)
		a.w.Run(time.Second)
		a.same(name+": shown, and refusals", fmt.Sprint(len(a.own), len(a.seen), a.refusals), "1 1 []")
		for _, e := range append(a.own, a.seen...) {
			if start, rotation := e.Start(); start.Distance(c.start) > 0.001 || rotation.Forward().Distance(c.facing) > 0.0004 {
				t.Errorf("%s: it starts at %v, facing %v", name, start, rotation.Forward())
			}
			a.same(name+": the cast", fmt.Sprint(e.Caster, e.Seed, e.Events, e.SpawnTick), fmt.Sprint(a.me, a.own[0].Seed, []int{11, 12}, a.own[0].SpawnTick))
		}
		a.same(name+": wounds", a.wounds(append([]throng.ID{a.me}, ids...)...), c.wounds)
	}
}

func TestAProjectileMeetsWhatItsCasterSawItMeetOnce(t *testing.T) {
	for _, options := range []throngtest.Options{{}, {Workers: 4}, {Churn: true}} {
		a := newArena(t, ability.Template{Mode: ability.Camera, Speed: 120, Lifetime: 750 * time.Millisecond}, options, lagging)
		// The target is throttled, and so is drawn further back than the rest.
		a.w.Set("observer.engagement_range_ceiling=40", "observer.full_rate_cap=0", "observer.lod_bands=inf:8", "observer.max_send_interval=8")
		for _, lead := range []float64{0, 0.36} {
			id := a.spawn(Mage{Pace: vec{Z: 8}}, vec{X: 70, Z: -20})[0]
			a.w.Run(time.Second)
			// Leading by the lag as well would be right only if there were no compensation.
			target := a.ada.Entity(id)
			a.must(a.hands.Cast(7, ability.AimAt(vec{}, target.Pose().Position.Add(vec{Z: 8 * (69.0/120 + lead)}))))
			a.w.Run(2 * time.Second)
			a.same(fmt.Sprint("wounds with a lead of ", lead), a.wounds(id), map[float64]string{0: "[1]", 0.36: "[0]"}[lead])
			a.with(id, func(m *Mage) {
				e := a.seen[len(a.seen)-1]
				if len(m.Wounds) > 0 {
					at, flying := e.At(float64(e.SpawnTick) + 60*68.5/120)
					a.same("the observer's rebuild", fmt.Sprint(at.Distance(m.Wounds[0].Point) < 0.6, flying, m.Standing.Attackers), fmt.Sprint(true, true, []throng.ID{a.me}))
				}
				m.Despawn()
			})
		}
		a.same("entities left", a.w.Stats().Entities, 1)
	}
}

func TestBadCastsAreRefusedCountedAndToldOf(t *testing.T) {
	a := newArena(t, ability.Template{Mode: ability.Target, Range: 20, Radius: 1, Cooldown: time.Second}, throngtest.Options{}, lagging)
	ids := a.spawn(Mage{}, vec{X: 5}, vec{X: 21}, vec{X: -5})
	ask := func(request ability.CastRequest) {
		a.must(a.ada.Act(request, geom.Probe{}))
		a.w.Step(1)
	}
	for _, request := range []ability.CastRequest{
		{Ability: 8}, {Ability: 7, Origin: vec{X: 5}}, {Ability: 7, Target: a.spawn(Mage{Veil: Veil{true}}, vec{Z: 3})[0]}, {Ability: 7, Target: ids[1]}, {Ability: 7, Direction: [3]float32{21}},
		{Ability: 7, Target: ids[2]}, {Ability: 7, Target: ids[0]}, {Ability: 7, Target: ids[0]},
	} {
		ask(request)
	}
	a.w.Run(2 * time.Second)
	a.with(a.me, func(m *Mage) { m.Silenced = true })
	ask(ability.CastRequest{Ability: 7, Target: ids[0]})
	a.w.Run(time.Second)
	want := []error{ability.ErrUnlearned, ability.ErrAim, ability.ErrNoTarget, ability.ErrOutOfRange, ability.ErrOutOfRange, ability.ErrBlocked, ability.ErrCooldown}
	a.same("refusals", a.refusals, append(want, errors.New("silenced")))
	a.same("wounds, and casts seen", fmt.Sprint(a.wounds(ids...), len(a.seen)), "[1 0 0] 1")
	faults := a.w.Stats().Faults
	a.same("counts", fmt.Sprint(len(faults), faults["cast refused: "+ability.ErrOutOfRange.Error()], faults["cast refused by the game"]), "7 2 1")
}

func TestCastingEarlyGainsNothing(t *testing.T) {
	a := newArena(t, ability.Template{Mode: ability.Self, Cooldown: 500 * time.Millisecond}, throngtest.Options{}, throngtest.Link{})
	for range 590 {
		a.must(a.hands.Cast(7, ability.Aim{}))
		a.w.Step(1)
	}
	a.w.Step(2)
	a.same("casts in 9.83 s", a.wounds(a.me), "[20]")
}

func TestAChannelCastsEachTickUntilItsLifetimeEnds(t *testing.T) {
	beam := ability.Template{Mode: ability.Camera, Range: 20, Channelled: true, Lifetime: 2 * time.Second, Cooldown: 5 * time.Second}
	for _, options := range []throngtest.Options{{}, {Churn: true}} {
		a := newArena(t, beam, options, lagging)
		ids := a.spawn(Mage{}, vec{X: 5})
		a.hands.Hold(7, ability.AimAt(vec{}, vec{X: 1}))
		a.w.Run(time.Second)
		late := ability.Observe(a.w.Connect("Cyd", throngtest.Link{}).Client)
		var last ability.Effect
		late.OnCast = func(e ability.Effect) { last = e }
		late.OnError = a.must
		a.w.Run(3 * time.Second)
		if n := a.wounds(ids...)[0]; n < 119 || n > 121 || n != len(a.seen) || len(a.own) != n+len(a.refusals) || last.Cast != a.seen[n-1].Cast {
			t.Fatalf("%d wounds; %d seen, %d shown and %d refused; the latecomer last saw %+v", n, len(a.seen), len(a.own), len(a.refusals), last)
		}
		for i, e := range a.seen {
			a.same("the seed that the caster showed", a.own[i].Seed, e.Seed)
		}
	}
}

func TestObserversFollowWhatIsLearnedAndItSetsTheEngagementRadius(t *testing.T) {
	a := newArena(t, ability.Template{ID: 3, Mode: ability.Forward, Speed: 30, Lifetime: 2 * time.Second}, throngtest.Options{}, lagging)
	other := a.spawn(Mage{}, vec{Z: 70})[0]
	why, _ := a.w.Explain(a.ada, other)
	a.same("learned on entry, and why", fmt.Sprint(a.eyes.Known(a.me), why.Reason), fmt.Sprintf("[{%d 7 3 [11 12]}]in range; engaged, and among the first 12 within 70 m", a.me))
	a.with(a.me, func(m *Mage) {
		a.same("errors", []error{a.rules.Learn(m, 8, 4), a.rules.Learn(m, 8, 3, make([]uint32, 65)...), a.rules.Forget(m, 8), a.rules.Forget(m, 7)},
			[]any{"there is no ability template 4", ability.ErrTooManyEvents, ability.ErrUnlearned, nil})
	})
	why, _ = a.w.Explain(a.ada, other)
	a.same("afterwards", fmt.Sprint(a.eyes.Known(a.me), strings.Contains(why.Reason, "engaged"), a.hands.Cast(7, ability.Aim{})), fmt.Sprint("[] false ", ability.ErrUnlearned))
}

func TestMistakesAndWarningsAtStartUp(t *testing.T) {
	type Bookless struct{ throng.Entity }
	game := throng.NewGame("wrong")
	throng.Register[Bookless](game, throng.Kind{})
	ability.Casts[Bookless](ability.New(game,
		ability.Template{ID: 1, Name: "rocket", Mode: ability.Forward, Speed: 60, Lifetime: 2 * time.Second}, ability.Template{ID: 1, Name: "twin"},
		ability.Template{ID: 2, Mode: ability.Forward}, ability.Template{ID: 3, Mode: ability.Forward, Speed: 1}, ability.Template{ID: 4, Radius: -1}), nil)
	said := fmt.Sprint(game.Check(), worker.DefinitionOf(game).Warnings(game.Settings()))
	for _, want := range []string{"give twin another", "2 (): it needs a Range", "3 (): a projectile needs", "4 (): its numbers", "Bookless casts", "rocket reaches 120 m"} {
		if !strings.Contains(said, want) {
			t.Errorf("there is no %q in %s", want, said)
		}
	}
}

func TestCastsThatAreLostAreTakenBackAndTheSeedsAgreeAgain(t *testing.T) {
	a := newArena(t, ability.Template{Mode: ability.Self, Channelled: true}, throngtest.Options{}, throngtest.Link{})
	a.hands.Hold(7, ability.Aim{})
	a.ada.SetLink(throngtest.Link{Loss: 1})
	a.w.Step(30)
	a.ada.SetLink(throngtest.Link{})
	a.hands.Release()
	for range 3 {
		a.w.Run(time.Second)
		a.must(a.hands.Cast(7, ability.Aim{}))
	}
	a.w.Run(time.Second)
	a.same("shown, and the last seed", fmt.Sprint(len(a.own), a.own[32].Seed), fmt.Sprint(len(a.seen)+len(a.refusals), a.seen[len(a.seen)-1].Seed))
	a.same("why", a.refusals[0], ability.ErrLost)
}

func TestAnObserverMustComeBeforeTheAvatar(t *testing.T) {
	a := newArena(t, ability.Template{Mode: ability.Self}, throngtest.Options{}, throngtest.Link{})
	cyd := ability.Observe(a.w.LogIn("Cyd", throngtest.Link{}).Client)
	a.w.Until("one made straight after joining knows Ada's ability", func() bool { return len(cyd.Known(a.me)) == 1 })
	if err := ability.Observe(a.ada.Client).Cast(7, ability.Aim{}); !errors.Is(err, ability.ErrNoAvatar) || !strings.Contains(err.Error(), "Observe was called after") {
		t.Errorf("a late one's cast gave %v", err)
	}
}

func TestAnEntityCanCastOnItselfAsItSpawns(t *testing.T) {
	for _, mode := range []ability.Mode{ability.Self, ability.Target} {
		game := throng.NewGame("newborn")
		rules := ability.New(game, ability.Template{Mode: mode, Range: 1})
		throng.Register[Mage](game, throng.Kind{Name: "Wizard"})
		ability.Casts[Mage](rules, nil)
		ability.OnImpact(rules, func(m *Mage, _ *throng.Tick, hit ability.Impact) { m.Wounds = append(m.Wounds, hit) })
		a := &arena{t: t}
		throng.OnSpawn(game, func(m *Mage, tick *throng.Tick) {
			a.must(rules.Learn(m, 7, 0))
			a.must(rules.Cast(m, tick, 7, ability.Aim{Target: m.ID()}))
		})
		a.w = throngtest.New(t, game)
		a.same("wounds", a.wounds(a.spawn(Mage{}, vec{})...), "[1]")
	}
}
