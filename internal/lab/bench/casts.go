package bench

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// The cast that is measured. The entities' numbers are their counts within their ids.
const (
	casterNumber = 40
	targetNumber = 77
	abilityID    = 8842001337
	castSeed     = -1713468379
	serverTick   = 123456
	spawnTick    = 123450
	channelTicks = 120
)

// Mage runs in a circle, so that a channel's place and way both change.
type Mage struct {
	throng.Entity
	Abilities ability.Book `net:"all,stream"`
}

// Tick runs.
func (m *Mage) Tick(t *throng.Tick) {
	m.Move(geom.FromYaw(m.Yaw() + t.Delta).Forward().Scale(5 * t.Delta))
}

// Dummy takes up an id.
type Dummy struct{ throng.Entity }

// CastsResult is what each message adds to one observer's traffic.
type CastsResult struct {
	CameraBytes      float64 `json:"camera_bytes"`
	PoseBytes        float64 `json:"pose_bytes"`
	RepeatBytes      float64 `json:"channelled_repeat_bytes"`
	LearnedBytes     float64 `json:"learned_3_events_bytes"`
	MaxAngleErrorDeg float64 `json:"max_angle_error_deg"`
}

// duel is one run: a client that may learn or cast, and another that watches.
type duel struct {
	mode  ability.Mode
	casts int
	learn bool
	// first is the world's first tick, and delay is the delay of the caster's link.
	first wire.Tick
	delay time.Duration
}

// Casts runs the same scene with and without each message, and takes the difference.
func Casts() (r CastsResult, err error) {
	// The first tick and the delay are adjusted until the cast falls on the ticks that are wanted.
	d := duel{mode: ability.Camera, casts: 1, first: serverTick - 100}
	for tries := 0; ; tries++ {
		_, seen, err := d.run()
		if err != nil || len(seen) != 1 || tries == 100 {
			return r, errors.Join(err, errors.New("the cast cannot be made on its ticks"))
		}
		if seen[0].ServerTick == serverTick && seen[0].SpawnTick == spawnTick {
			break
		}
		d.first += wire.Tick(serverTick - seen[0].ServerTick)
		if seen[0].ServerTick-seen[0].SpawnTick < serverTick-spawnTick {
			d.delay += time.Millisecond
		}
	}
	bytes := func(mode ability.Mode, casts int, learn bool) float64 {
		variant := duel{mode: mode, casts: casts, learn: learn, first: d.first, delay: d.delay}
		total, seen, failure := variant.run()
		err = errors.Join(err, failure)
		if len(seen) != casts {
			err = errors.Join(err, fmt.Errorf("the observer saw %d of %d casts", len(seen), casts))
		} else if casts > 0 {
			const count = 1<<wire.CountBits - 1
			c := seen[0]
			got := [...]int64{int64(c.Caster & count), int64(c.Target & count), int64(c.Ability), int64(c.Seed), c.ServerTick, c.SpawnTick}
			if got != [...]int64{casterNumber, targetNumber, abilityID, castSeed, serverTick, spawnTick} {
				err = errors.Join(err, fmt.Errorf("the observer saw %+v", c))
			}
		}
		return float64(total)
	}
	none := bytes(ability.Camera, 0, false)
	r.CameraBytes = bytes(ability.Camera, 1, false) - none
	r.PoseBytes = bytes(ability.Spawner, 1, false) - none
	r.LearnedBytes = bytes(ability.Camera, 0, true) - none
	cameraRepeats := bytes(ability.Camera, 1+channelTicks, false) - r.CameraBytes
	poseRepeats := bytes(ability.Spawner, 1+channelTicks, false) - r.PoseBytes
	r.RepeatBytes = figure.Round(max(cameraRepeats, poseRepeats)/channelTicks - none/channelTicks)
	r.MaxAngleErrorDeg = figure.Round(maxAngleError() * 180 / math.Pi)
	return r, err
}

// run returns the bytes that the observer got from just before the cast on, and the casts.
func (d duel) run() (bytes uint64, seen []ability.Cast, err error) {
	place := throng.Vec3{X: 700, Y: 1.5, Z: -650}
	game := throng.NewGame("casts")
	rules := ability.New(game, ability.Template{ID: 1, Mode: d.mode, Range: 30, Channelled: true})
	throng.Register[Mage](game, throng.Kind{Character: true})
	throng.Register[Dummy](game, throng.Kind{Shape: geom.Sphere(0.5)})
	ability.Casts[Mage](rules, nil)
	var caster, target throng.ID
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if caster != 0 {
			err = w.SetFocus(s.Client, throng.Overworld, place)
		}
		for n := 1; n <= targetNumber && target&(1<<wire.CountBits-1) != targetNumber; n++ {
			if n == casterNumber {
				caster = throng.SpawnFor(w, s.Client, place, Mage{})
			} else {
				target = throng.Spawn(w, place, Dummy{})
			}
		}
	})
	s, failure := newSceneWith(game, sim.Config{Ephemeral: true, FirstTick: d.first})
	if failure != nil {
		return 0, nil, failure
	}
	withMage := func(do func(*Mage) error) {
		s.fail(s.Step(func(w *worker.Worker) {
			e := w.Find(wire.EntityID(caster))
			w.RunEntity(e, func() { s.fail(do(worker.StateOf[Mage](e))) })
		}))
		s.observe()
	}
	s.start()
	player := s.join(sim.Link{Delay: d.delay})
	casting := ability.Observe(player)
	s.run(20)
	watcher := s.join(sim.Link{})
	observer := ability.Observe(watcher)
	observer.OnCast = func(e ability.Effect) { seen = append(seen, e.Cast) }
	observer.OnError = s.fail
	withMage(func(m *Mage) error {
		m.Abilities.Seed = castSeed
		return errors.Join(rules.Learn(m, abilityID+1, 1), d.learnFirst(rules, m))
	})
	s.run(90)
	before := watcher.Stats().BytesIn
	withMage(func(m *Mage) error {
		if d.learn {
			return rules.Learn(m, abilityID, 1, ability.EventID("burn"), ability.EventID("chain"), ability.EventID("pierce"))
		}
		return nil
	})
	for tick := range channelTicks + 60 {
		if tick < d.casts {
			s.fail(casting.Cast(abilityID, aimAhead(player.Avatar(), target)))
		}
		s.run(1)
	}
	if known := observer.Known(caster); len(known) != 2 || d.learn && len(known[1].Events) != 3 {
		s.fail(fmt.Errorf("the observer knows %v", known))
	}
	return watcher.Stats().BytesIn - before, seen, errors.Join(err, s.err)
}

func (d duel) learnFirst(rules *ability.Rules, m *Mage) error {
	if d.learn {
		return nil
	}
	return rules.Learn(m, abilityID, 1)
}

func aimAhead(avatar *client.Entity, target throng.ID) ability.Aim {
	pose := avatar.Pose()
	return ability.Aim{Origin: pose.Position, Direction: pose.Rotation.Forward().Add(throng.Vec3{Y: 0.2}), Target: target}
}

// maxAngleError sends random directions and rotations through the codec.
func maxAngleError() (worst float64) {
	var codec ability.Codec
	random := throng.Rand(1)
	between := func() float64 { return random.Between(-1, 1) }
	through := func(c ability.Cast) ability.Cast {
		b, _ := codec.Append(nil, c)
		m, _, _ := codec.Parse(b)
		return m.(ability.Cast)
	}
	for range 500_000 {
		d := throng.Vec3{X: between(), Y: between(), Z: between()}.Unit()
		q := throng.Quat{X: between(), Y: between(), Z: between(), W: between()}.Unit()
		off := q.Inverse().Mul(through(ability.Cast{Rotation: q}).Rotation)
		decoded := through(ability.Cast{Mode: ability.Camera, Direction: d}).Direction
		directionError := math.Asin(d.Cross(decoded).Length())
		rotationError := 2 * math.Asin(throng.Vec3{X: off.X, Y: off.Y, Z: off.Z}.Length())
		worst = max(worst, directionError, rotationError)
	}
	return worst
}
