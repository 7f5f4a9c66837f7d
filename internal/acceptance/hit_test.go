package acceptance_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
	"github.com/throng/throng/throngtest"
)

type (
	// Shot is a ray from the avatar. Verdict is what it hit, and where the server saw the entity named.
	Shot struct {
		Direction throng.Vec3
		Of        throng.ID
	}
	Verdict struct {
		Hits   []throng.ID
		Seen   throng.Vec3
		Rewind throng.Rewind
	}
)

// rangeGame's Things are spheres, and there is a wall at z = −50.
func rangeGame() *throng.Game {
	game := newGame(throng.Kind{Shape: geom.Sphere(0.3)})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Thing{}) })
	game.OnLineOfSight(func(_ throng.Space, from, to throng.Vec3) bool { return from.Z < -50 == (to.Z < -50) })
	throng.RegisterEvent[Verdict](game)
	throng.OnAction(game, func(x *Thing, t *throng.Tick, s Shot) {
		seen, _ := t.Seen(s.Of)
		v := Verdict{Seen: seen.Position, Rewind: t.Rewind()}
		for _, hit := range t.Hits(geom.Ray(x.Position(), s.Direction, 100)) {
			v.Hits = append(v.Hits, hit.ID)
			_ = t.Call(hit.ID, Poke{})
		}
		x.note("%v %v", v.Rewind, v.Seen)
		_ = x.Emit(v)
	})
	return game
}

type shootingRange struct {
	*throngtest.Client
	t        *testing.T
	w        *throngtest.World
	verdicts []Verdict
}

func newRange(t *testing.T, game *throng.Game, options throngtest.Options, link throngtest.Link) *shootingRange {
	r := &shootingRange{t: t, w: throngtest.NewWith(t, game, options)}
	r.Client, _ = play(r.w, "Ada", link)
	r.OnEvent = func(e client.Event) {
		r.verdicts = append(r.verdicts, Verdict{})
		must(t, e.Decode(&r.verdicts[len(r.verdicts)-1]))
	}
	r.w.Run(2 * time.Second)
	return r
}

func (r *shootingRange) verdict() (v Verdict) {
	r.w.Until("the shot is judged", func() bool { return len(r.verdicts) > 0 })
	v = r.verdicts[0]
	r.verdicts = r.verdicts[1:]
	return v
}

// shoot aims at where a target is drawn, plus a lead. It returns the verdict, and how far from that the server saw it.
func (r *shootingRange) shoot(id throng.ID, lead throng.Vec3, named bool) (Verdict, float64) {
	drawn := r.Entity(id).Pose().Position
	from := r.Avatar().Predicted().Position
	way := drawn.Add(lead).Sub(from)
	aim := geom.Probe{}
	if named {
		aim = geom.Ray(from, way, 100)
	}
	must(r.t, r.Act(Shot{way, id}, aim))
	v := r.verdict()
	return v, v.Seen.Distance(drawn)
}

func circling(x *Thing, t *throng.Tick) { x.Pace = geom.FromYaw(3 * t.Delta).Rotate(x.Pace) }

func TestTheEstimateOfAClaim(t *testing.T) {
	s := settings.Default()
	s.TickRate = 30
	for trip, want := range map[time.Duration]string{0: "2 0", 100: "5 0", 150: "6 128"} {
		same(t, fmt.Sprint(int(trip), " ms"), fmt.Sprint(s.EstimateClaim(trip*time.Millisecond)), want)
	}
}

func TestAShotAtTheDrawnPlaceHitsAndOneATickAheadMisses(t *testing.T) {
	for _, named := range []bool{false, true} {
		r := newRange(t, rangeGame(), throngtest.Options{FirstTick: 10_000_000}, throngtest.Link{Delay: 150 * time.Millisecond})
		for lead, hits := range map[float64]int{0: 1, 1: 0, -1: 0} {
			id := spawn(r.w, throng.Vec3{X: 20, Z: -45}, Thing{Pace: throng.Vec3{Z: 60}})
			r.w.Run(time.Second)
			r.w.Frame(5 * time.Millisecond)
			v, off := r.shoot(id, throng.Vec3{Z: lead}, named)
			same(t, fmt.Sprint("hits with a lead of ", lead), len(v.Hits), hits)
			near(t, "metres between the drawn place and the tested", off, 0, 0.001)
			near(t, "lag", v.Rewind.Lag.Seconds(), 0.38, 0.04)
			change(r.w, id, (*Thing).Despawn)
		}
	}
}

func TestAThrottledTargetIsTestedWhereItWasDrawn(t *testing.T) {
	r := newRange(t, rangeGame(), throngtest.Options{}, throngtest.Link{Delay: 50 * time.Millisecond, Jitter: 10 * time.Millisecond})
	id := spawn(r.w, at(90), Thing{Pace: at(6), logic: circling})
	r.w.Run(3 * time.Second)
	for range 20 {
		_, off := r.shoot(id, throng.Vec3{}, true)
		near(t, "when the client says how it drew it", off, 0, 1e-9)
		_, off = r.shoot(id, throng.Vec3{}, false)
		near(t, "when it does not", off, 1, 0.5)
	}
}

func TestCompensationFallsOffWithNoCliff(t *testing.T) {
	for _, named := range []bool{false, true} {
		last := 0.0
		for trip := 300 * time.Millisecond; trip <= 1200*time.Millisecond; trip += 50 * time.Millisecond {
			r := newRange(t, rangeGame(), throngtest.Options{}, throngtest.Link{Delay: trip / 2})
			id := spawn(r.w, throng.Vec3{X: 10, Z: -15}, Thing{Pace: throng.Vec3{Z: 5}})
			r.w.Run(3 * time.Second)
			v, off := r.shoot(id, throng.Vec3{}, named)
			clamped := r.w.Stats().Faults["rewind clamped"]
			if trip <= 400*time.Millisecond {
				same(t, fmt.Sprint("exact at ", trip), fmt.Sprint(off < 0.001, v.Rewind.Clamped, clamped), "true false 0")
			} else if trip >= 500*time.Millisecond {
				same(t, fmt.Sprint("clamped at ", trip), fmt.Sprint(v.Rewind.Lag, v.Rewind.Clamped, clamped), "500ms true 1")
				near(t, fmt.Sprint("the growth of the error at ", trip), off-last, 0.25, 0.18)
			}
			last = off
		}
	}
}

func TestHitsComeInTheOrderOfThePastAndStopAtWalls(t *testing.T) {
	r := newRange(t, rangeGame(), throngtest.Options{}, throngtest.Link{Delay: 150 * time.Millisecond})
	down := func(z float64) throng.ID { return spawn(r.w, throng.Vec3{Z: -z}, Thing{}) }
	leaper := down(5)
	shoved := down(10)
	still := down(20)
	covered := down(60)
	r.w.Run(time.Second)
	change(r.w, leaper, func(x *Thing) { x.Teleport(at(70)) })
	change(r.w, shoved, func(x *Thing) { x.SetPosition(throng.Vec3{Z: -40}) })
	v, off := r.shoot(shoved, throng.Vec3{}, false)
	same(t, "as they were drawn, less the one that has teleported", fmt.Sprint(v.Hits, off), fmt.Sprint([]throng.ID{shoved, still}, 0))
	same(t, "the live world", view(t, r.w, leaper).Position(), at(70))
	throngtest.With(r.w, r.Avatar().ID(), func(x *Thing, tick *throng.Tick) {
		hits := tick.Hits(geom.Cone(x.Position(), throng.Vec3{Z: -1}, 100, 0.1))
		same(t, "with no input", fmt.Sprint(tick.Rewind(), len(hits), hits[0].ID, hits[0].Distance, hits[1].ID), fmt.Sprint(throng.Rewind{}, 2, still, 19.7, shoved))
		_, found := tick.Seen(covered)
		same(t, "the one behind the wall", fmt.Sprint(found, tick.LineOfSight(x.Position(), throng.Vec3{Z: -60})), "true false")
	})
}

func TestNoPathIsRewoundThroughATeleport(t *testing.T) {
	w := throngtest.New(t, rangeGame())
	id := spawn(w, at(10), Thing{Pace: at(1)})
	judge := spawn(w, at(-5), Thing{})
	w.Step(30)
	change(w, id, func(x *Thing) { x.Teleport(at(12)) })
	w.Step(5)
	throngtest.With(w, judge, func(_ *Thing, tick *throng.Tick) {
		for lag := range 400 {
			hits := tick.HitsWith(throng.Rewind{Lag: time.Duration(lag) * time.Millisecond}, geom.Ball(at(11), 5))
			if len(hits) != 1 || math.Abs(hits[0].Position.X-11.3) < 0.69 {
				t.Fatalf("%d ms ago: %v", lag, hits)
			}
		}
	})
}

func TestAHitAcrossASeamHurtsOnceWhileBothAreHandedOver(t *testing.T) {
	for _, options := range []throngtest.Options{{Workers: 4}, {Churn: true, Workers: 3}} {
		game := rangeGame()
		game.Settings().GhostBand = 128
		r := newRange(t, game, options, slow)
		var ids []throng.ID
		for i := range 8 {
			ids = append(ids, spawn(r.w, geom.FromYaw(float64(i)*math.Pi/4).Forward().Scale(15), Thing{Pace: throng.Vec3{Y: 0.2}}))
		}
		r.w.Run(4 * time.Second)
		handovers := r.w.Stats().Handovers
		for i := range 40 {
			must(t, r.SetInput(Steer{X: float32(4 - i%2*8)}))
			change(r.w, ids[i%8], func(x *Thing) { x.Pace.X = float64(1 - i/8%2*2) })
			v, off := r.shoot(ids[i%8], throng.Vec3{}, i%3 == 0)
			same(t, "hits", fmt.Sprint(v.Hits, off < 0.001), fmt.Sprint(ids[i%8:][:1], true))
		}
		r.w.Run(time.Second)
		for _, id := range ids {
			same(t, "wounds", view(t, r.w, id).State().Count, 5)
		}
		if r.w.Stats().Handovers == handovers {
			t.Error("nobody changed workers")
		}
	}
}

func TestABadProbeIsRefused(t *testing.T) {
	w, mistakes := lenient(t, rangeGame())
	spawn(w, at(1), Thing{})
	throngtest.With(w, spawn(w, at(0), Thing{}), func(_ *Thing, tick *throng.Tick) {
		for _, probe := range []geom.Probe{{}, geom.Ray(at(0), at(0), 5), geom.Ray(at(math.NaN()), at(1), 5), geom.Ball(at(0), math.Inf(1)), geom.Cone(at(0), at(1), 5, 2), geom.Cone(at(0), at(1), 5, 0)} {
			same(t, "hits", tick.Hits(probe), "[]")
		}
	})
	same(t, "mistakes", len(*mistakes), 6)
}

// A cheat speaks the protocol itself, to say what the Go client never would.
func TestACheatsViewIsCutAndCounted(t *testing.T) {
	for name, c := range map[string]struct {
		trip  time.Duration
		forge func(in *protocol.Input)
		fault string
		// lag is in ticks, and seen is how far behind the target the server is made to look, in ticks of its travel.
		lag, seen float64
	}{
		"honest": {100, func(*protocol.Input) {}, "", 10, 10},
		"an action made to stand": {100, func(in *protocol.Input) {
			in.Message = in.Action
			in.Action = nil
		}, "input refused", 0, 0},
		"an input as an action too": {100, func(in *protocol.Input) { in.Action = []byte{0, 0, 0, 0, 0, 0, 0, 0, 0} }, "input refused", 0, 0},
		"no clock":                  {100, func(in *protocol.Input) { in.HasView = false }, "", 0, 1},
		"absurd":                    {100, func(in *protocol.Input) { in.View -= pose.At(30_000) }, "view cut", 20, 20},
		"in the future":             {100, func(in *protocol.Input) { in.View += pose.At(500) }, "view in the future", 1, 1},
		"past a second":             {1200, func(in *protocol.Input) { in.View -= pose.At(500) }, "view capped", 30, 30},
		"an early time": {100, func(in *protocol.Input) {
			from := int64(in.View/pose.Fine) - 15
			in.Sightings = []protocol.Sighting{{Slot: 1, Sight: pose.Sight{Time: in.View - pose.At(15), From: wire.Tick(from), To: wire.Tick(from)}}}
		}, "sighting cut", 10, 22},
		"a far offset": {100, func(in *protocol.Input) {
			from := wire.Tick(in.View / pose.Fine)
			in.Sightings = []protocol.Sighting{{Slot: 1, Sight: pose.Sight{Time: in.View, From: from, To: from, Offset: [4]int64{-1 << 40}}}}
		}, "sighting cut", 10, 16},
		"an update that never was": {100, func(in *protocol.Input) {
			in.Sightings = []protocol.Sighting{{Slot: 1, Sight: pose.Sight{Time: in.View, From: 1 << 20, To: 1 << 20}}, {Slot: 999}}
		}, "sighting refused", 10, 10},
	} {
		game := newGame(throng.Kind{Shape: geom.Sphere(0.3), Priority: throng.High})
		var target throng.ID
		var lag, seen float64
		game.OnJoin(func(w *throng.World, s throng.Session) {
			throng.SpawnFor(w, s.Client, throng.Vec3{}, Thing{})
			target = throng.Spawn(w, at(1), Thing{Pace: at(6)})
		})
		throng.OnAction(game, func(_ *Thing, t *throng.Tick, _ Add) {
			then, _ := t.Seen(target)
			now, _ := throng.Find[Thing](t, target)
			lag = t.Rewind().Lag.Seconds() * 60
			seen = 1 + (now.Position().X-then.Position.X)*10
		})
		w, err := sim.New(worker.DefinitionOf(game), sim.Config{Report: func(_ string, err error) { t.Error(err) }})
		for must(t, err); !w.Ready(); {
			must(t, w.Step())
		}
		end, err := w.Connect(stream.Identity{}, sim.Link{Delay: c.trip * time.Millisecond / 2})
		must(t, err)
		conn := connection.New(connection.Config{Bandwidth: 1 << 20, Period: time.Second / 60, MaxMessage: 1 << 20}, 0)
		conn.Write(protocol.AppendHello(nil, ""))
		for tick := range 400 {
			must(t, w.Step())
			now := w.Settings.Duration(int64(tick))
			for data, _ := end.Receive(); data != nil; data, _ = end.Receive() {
				if packet, fresh, _ := conn.Open(now, data); fresh {
					conn.Accept(packet)
				}
			}
			conn.Update(now)
			packet, _ := conn.Begin(nil, 100, false)
			if tick == 300 {
				in := protocol.Input{Action: []byte{1, 0}, HasView: true, View: pose.At(w.Tick() - 6)}
				c.forge(&in)
				packet = protocol.AppendInputs(packet, 0, []protocol.Input{in})
			}
			conn.Finish(now, packet)
			must(t, end.Send(packet))
		}
		near(t, name+": lag", lag, c.lag, 1.01)
		near(t, name+": seen", seen, c.seen, 1.3)
		if faults := w.Gateways[0].Gateway.Stats().Faults; c.fault == "" && len(faults) > 0 || c.fault != "" && (faults[c.fault] == 0 || len(faults) > 1) {
			t.Errorf("%s: counted %v", name, faults)
		}
	}
}

func TestAShotDoesNotHitWhatCameAfterIt(t *testing.T) {
	r := newRange(t, rangeGame(), throngtest.Options{}, throngtest.Link{Delay: 150 * time.Millisecond})
	id := spawn(r.w, at(10), Thing{})
	r.w.Run(time.Second)
	must(t, r.Act(Shot{Direction: at(1)}, geom.Probe{}))
	r.w.Step(3)
	spawn(r.w, at(5), Thing{})
	same(t, "hits", r.verdict().Hits, []throng.ID{id})
}

func TestASlowTargetThatIsDrawnTooFarBackIsCountedAsClamped(t *testing.T) {
	r := newRange(t, rangeGame(), throngtest.Options{}, slow)
	id := spawn(r.w, at(10), Thing{Pace: throng.Vec3{Z: 2}, logic: func(x *Thing, _ *throng.Tick) { x.SetUpdateInterval(30) }})
	r.w.Run(4 * time.Second)
	v, _ := r.shoot(id, throng.Vec3{}, true)
	same(t, "clamped", fmt.Sprint(v.Rewind.Clamped, r.w.Stats().Faults["rewind clamped"]), "true 1")
}

func TestAShotAtACorpseDoesNotHurtWhoHasRespawned(t *testing.T) {
	fates := map[string]struct {
		befall func(*Thing)
		wounds int
	}{
		"it lies still":          {func(*Thing) {}, 1},
		"it teleports 1.5 m":     {func(x *Thing) { x.Teleport(throng.Vec3{X: 10, Z: 1.5}) }, 1},
		"it dashes 10 m":         {func(x *Thing) { x.SetPosition(throng.Vec3{X: 10, Z: 10}) }, 1},
		"it respawns 3 m away":   {func(x *Thing) { x.Teleport(throng.Vec3{X: 10, Z: 3}) }, 0},
		"it respawns far away":   {func(x *Thing) { x.Teleport(at(-900)) }, 0},
		"it respawns in a crypt": {func(x *Thing) { _ = x.TeleportTo("crypt", at(10)) }, 0},
	}
	for name, fate := range fates {
		t.Run(name, func(t *testing.T) {
			onEachLayout(t, func(t *testing.T, options throngtest.Options) {
				game := rangeGame()
				game.OnStart(func(w *throng.World) { w.OpenSpace("crypt") })
				r := newRange(t, game, options, slow)
				corpse := spawn(r.w, at(10), Thing{})
				r.w.Run(time.Second)
				change(r.w, corpse, fate.befall)
				same(t, "where it is drawn", r.Entity(corpse).Pose().Position, at(10))
				v, _ := r.shoot(corpse, throng.Vec3{}, true)
				r.w.Step(10)
				same(t, "hits and wounds", []int{len(v.Hits), view(t, r.w, corpse).State().Count}, []int{fate.wounds, fate.wounds})
			})
		})
	}
}
