package acceptance_test

import (
	"fmt"
	"hash/fnv"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/settings"
	"github.com/throng/throng/throngtest"
)

// A scene runs a game with some settings, each key=value, and returns what a client got.
type scene func(t *testing.T, pairs ...string) string

func configured(t *testing.T, game *throng.Game, pairs []string) *throng.Game {
	changes, err := tuning.Parse("test", []byte(strings.Join(pairs, "\n")))
	must(t, err)
	warnings, err := tuning.Apply(game.Settings(), changes...)
	must(t, err)
	same(t, "warnings", warnings, "[]")
	return game
}

// listen returns a digest of every packet that the client is sent meanwhile.
func listen(c *throngtest.Client, meanwhile func()) string {
	digest := fnv.New64a()
	c.Tap(func(packet []byte) bool {
		_, _ = digest.Write(packet)
		return true
	})
	meanwhile()
	return fmt.Sprint(digest.Sum64())
}

func overloaded(t *testing.T, pairs ...string) string {
	w := throngtest.New(t, configured(t, heroGame(), pairs))
	w.Do(func(w *throng.World) { throng.Spawn(w, at(90), Thing{Pace: at(0.1)}) })
	ada, _ := play(w, "Ada", perfect)
	for range 6 {
		w.SetLoad(1)
	}
	return listen(ada, func() { w.Step(150) })
}

// fair has a little of everything that relevance decides on. Its settings are changed while it runs.
func fair(t *testing.T, pairs ...string) string {
	game := heroGame()
	game.Settings().Observer.RangeScaleAtHighDensity = 0.3
	game.Settings().Observer.MaxSendInterval = 3
	game.Settings().Observer.EngagedOverflowInterval = 4
	game.Settings().Observer.EngagedFullRateBudget = 4
	w := throngtest.New(t, game)
	w.Do(func(w *throng.World) {
		for i := range 150 {
			standing := throng.Standing{InCombat: i%11 == 0, Party: uint64(i % 13), Guild: uint64(i % 3)}
			throng.Spawn(w, w.Rand().InDisc(125), Hero{Standing: standing})
		}
		for i := range 80 {
			throng.Spawn(w, at(float64(i)*2), Thing{Pace: at(1 + float64(i%5/4)*40), logic: func(x *Thing, _ *throng.Tick) { x.SetPriority(throng.Priority(i % 4)) }})
		}
	})
	ada, avatar := play(w, "Ada", perfect)
	alter(w, avatar, func(h *Hero) { h.Standing = throng.Standing{Party: 1, Guild: 1, AbilityRange: 35} })
	w.Step(30)
	w.Set(pairs...)
	return listen(ada, func() { w.Step(150) })
}

func busyClient(t *testing.T, pairs ...string) string {
	w, _ := lenient(t, configured(t, playerGame(), pairs))
	ada := w.Connect("Ada", throngtest.Link{Delay: 20 * time.Millisecond, Jitter: 90 * time.Millisecond})
	return listen(ada, func() {
		w.Until("she plays", func() bool { return ada.Avatar() != nil })
		must(t, ada.SetInput(Steer{X: 3}))
		for range 30 {
			must(t, ada.Command(ada.Avatar().ID(), Add{1}, nil))
			spawn(w, at(5), Thing{Blob: make([]byte, 300), Pace: at(1)})
		}
		w.Run(2 * time.Second)
	})
}

func quietHive(t *testing.T, pairs ...string) string {
	w := throngtest.New(t, configured(t, hiveGame(throng.Kind{Priority: throng.Low}), pairs))
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(50), Hive{Busy: true}) })
	return listen(keep(t, w, perfect).Client, func() {
		w.Step(100)
		buzz(w, id, func(h *Hive) { h.Busy = false })
		w.Step(100)
	})
}

// sleeper is woken by being watched, and only then walks into view.
func sleeper(t *testing.T, pairs ...string) string {
	w := throngtest.New(t, newGame(throng.Kind{}))
	change(w, spawn(w, at(200), Thing{Pace: at(-60)}), func(x *Thing) { must(t, x.SleepUntilObserved()) })
	ada := w.Join("Ada", perfect)
	w.Set(pairs...)
	w.Run(2 * time.Second)
	return fmt.Sprint(ada.Len())
}

// Scout counts its handovers, and the others that its first search finds.
type Scout struct {
	throng.Entity
	Found   int         `net:"all"`
	Crossed throng.Vec3 `net:"all"`
	Pace    throng.Vec3
}

func (s *Scout) Tick(t *throng.Tick)            { s.Move(s.Pace.Scale(t.Delta)) }
func (s *Scout) OnAuthorityGained(*throng.Tick) { s.Crossed = s.Position() }

func scouts(t *testing.T, pairs ...string) string {
	game := throng.NewGame("scouts")
	throng.Register[Scout](game, throng.Kind{})
	w := throngtest.NewWith(t, configured(t, game, pairs), throngtest.Options{Workers: 4})
	var ids []throng.ID
	w.Do(func(w *throng.World) {
		for range 200 {
			ids = append(ids, throng.Spawn(w, w.Rand().InDisc(100), Scout{Pace: w.Rand().InDisc(3)}))
		}
	})
	ada := w.Join("Ada", perfect)
	w.Run(4 * time.Second)
	throngtest.With(w, ids[0], func(s *Scout, t *throng.Tick) {
		for range throng.Near[Scout](t, s.Position(), 100) {
			s.Found++
		}
	})
	w.Step(1)
	var all []any
	for e := range ada.Entities() {
		all = append(all, e.Field("Found"), e.Field("Crossed"))
	}
	return fmt.Sprint(all, w.Tick())
}

func afterACrash(t *testing.T, pairs ...string) string {
	w := throngtest.New(t, configured(t, newGame(throng.Kind{}), pairs))
	id := spawn(w, at(1), Thing{Pace: at(1)})
	w.Run(2500 * time.Millisecond)
	w.Crash(newGame(throng.Kind{}), 0)
	return fmt.Sprint(latest(hold(w, w.Join("Ada", perfect), id)))
}

func comingBack(t *testing.T, pairs ...string) string {
	game := configured(t, newGame(throng.Kind{Transient: true}), pairs)
	game.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand(throng.Overworld) })
	game.OnLoad(func(w *throng.World, c throng.Cell) { throng.Spawn(w, c.Min, Thing{Name: fmt.Sprint(c.First)}) })
	w := throngtest.New(t, game)
	ada := w.Join("Ada", perfect)
	w.Run(time.Second)
	must(t, ada.Close())
	w.Run(4 * time.Second)
	name := ""
	bob := w.Connect("Bob", perfect)
	bob.OnEnter = func(e *client.Entity) { name = e.Field("Name").(string) }
	w.Run(time.Second)
	return name
}

// shotLag returns how far back the server says that it looked for a shot, which the client may hold back for some ticks.
func shotLag(t *testing.T, pairs []string, wait int) string {
	r := newRange(t, configured(t, rangeGame(), pairs), throngtest.Options{}, throngtest.Link{Delay: 100 * time.Millisecond})
	must(t, r.Act(Shot{Direction: at(1)}, geom.Probe{}))
	r.Frozen = true
	r.w.Step(wait)
	r.Frozen = false
	return fmt.Sprint(r.verdict().Rewind)
}

func laggedShot(t *testing.T, pairs ...string) string { return shotLag(t, pairs, 0) }
func lateShot(t *testing.T, pairs ...string) string   { return shotLag(t, pairs, 7) }

// outage returns whether another client still sees an avatar that has been cut off for a while.
func outage(t *testing.T, pairs ...string) (seen string) {
	w := throngtest.New(t, configured(t, playerGame(), pairs))
	ada, avatar := play(w, "Ada", perfect)
	bob, _ := play(w, "Bob", perfect)
	ada.Frozen = true
	for range 2 {
		w.Run(6 * time.Second)
		seen += fmt.Sprint(heldOf(bob, avatar))
	}
	return seen
}

// doorman hears whether the world turns a client away.
type doorman struct {
	*testing.T
	said string
}

func (d *doorman) Fatalf(format string, args ...any) { d.said = fmt.Sprintf(format, args...) }

func secondClient(t *testing.T, pairs ...string) string {
	d := &doorman{T: t}
	w := throngtest.New(d, configured(t, playerGame(), pairs))
	w.Join("Ada", perfect)
	w.Connect("Bob", perfect)
	return d.said
}

func TestEverySettingChangesWhatAClientGets(t *testing.T) {
	t.Parallel()
	// These two are about sockets, and package server tests them.
	tested := map[string]bool{"joins_per_second": true, "max_pending": true}
	for _, group := range []struct {
		scene scene
		pairs string
	}{
		{busyClient, `tick_rate=30 send_rate=20 client_bandwidth=32 max_entities=9 commands_per_second=5 input_queue_ticks=0
			interpolation_delay=100ms slow_update_max_delay_ticks=5`},
		{laggedShot, "max_rewind=100ms"},
		{lateShot, "rewind_tolerance=0"},
		{quietHive, "keyframe_ticks=15 settle_ticks=60"},
		{sleeper, "interest.subscribe_margin=80"},
		{scouts, "ghost_band=100 handover_margin=2"},
		{afterACrash, "checkpoint_interval=100ms"},
		{comingBack, "retire_after=1s"},
		{outage, "resume_window=0 client_timeout=2s+resume_window=1s"},
		{secondClient, "max_clients=1"},
		{overloaded, "max_thinning=1"},
		{fair, `interest.range=100 interest.exit_margin=40 interest.linger=0 interest.near_radius=10 interest.far_radius=50
			interest.mid_divisor=6 interest.far_divisor=20 interest.max_travel_per_update=0
			interest.high_tiers.near_radius=10+interest.high_tiers.mid_divisor=2 interest.high_tiers.mid_divisor=2 interest.high_tiers.far_radius=50
			interest.high_tiers.near_divisor=2 interest.high_tiers.far_divisor=2
			interest.low_tiers.near_radius=10 interest.low_tiers.far_radius=50+interest.low_tiers.far_divisor=0 interest.low_tiers.far_divisor=0
			interest.low_tiers.near_divisor=2 interest.low_tiers.mid_divisor=2
			interest.background_tiers.near_radius=10 interest.background_tiers.far_radius=50+interest.background_tiers.mid_divisor=2
			interest.background_tiers.near_divisor=2 interest.background_tiers.mid_divisor=2 interest.background_tiers.far_divisor=2
			observer.reschedule_ticks=60 observer.combat_weight=0 observer.party_weight=0 observer.guild_weight=0 observer.distance_weight=500
			observer.visibility_budget=20 observer.visibility_budgets=thing:9 observer.visibility_budget_hysteresis=0+observer.visibility_budget=20
			observer.density_radius=80 observer.low_density=30 observer.high_density=12 observer.range_scale_at_high_density=1
			observer.minimum_range=115 observer.range_change_threshold=90 observer.engagement_range=70 observer.engagement_range_margin=40
			observer.engagement_range_ceiling=30 observer.engaged_full_rate_budget=9 observer.engaged_overflow_interval=2
			observer.full_rate_cap=5 observer.lod_bands=inf:3 observer.max_send_interval=4`},
	} {
		usual := group.scene(t)
		same(t, "the same scene again", group.scene(t), usual)
		for _, entry := range strings.Fields(group.pairs) {
			// Those after a + are set in both runs.
			pairs := strings.Split(entry, "+")
			without := usual
			if len(pairs) > 1 {
				without = group.scene(t, pairs[1:]...)
			}
			key, _, _ := strings.Cut(entry, "=")
			tested[key] = true
			if group.scene(t, pairs...) == without {
				t.Errorf("%s changes nothing", entry)
			}
		}
	}
	for _, k := range new(settings.Default()).Keys() {
		if !tested[k.Name] {
			t.Errorf("%s has no scene", k.Name)
		}
	}
}
