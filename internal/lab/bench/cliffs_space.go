package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Bystander sways about its place, so that the index and its history change on every tick.
type Bystander struct {
	throng.Entity
	Home throng.Vec3
}

// Tick moves it at about a walking pace, or teleports it if its home has moved.
func (b *Bystander) Tick(t *throng.Tick) {
	to := b.Home.Add(throng.Vec3{X: 0.1 * math.Sin(float64(t.TickNumber())/6)})
	if b.Position().Distance(to) > 1 {
		b.Teleport(to)
	} else {
		b.SetPosition(to)
	}
}

// bystanderScene is a square crowd in the middle of one cell. It is as dense at any size, so a small query finds as much.
type bystanderScene struct {
	*scene
	ids   []throng.ID
	homes []throng.Vec3
	// half is half of the side of the square.
	half float64
}

// bystanderRoom is each one's share of the ground, in square metres. A cell holds 5,000.
const bystanderRoom = 0.8

// spot returns a random place in the square, at least some way from its edge.
func (s *bystanderScene) spot(w *throng.World, inset float64) throng.Vec3 {
	low := stream.CellSize/2 - s.half + inset
	high := stream.CellSize/2 + s.half - inset
	return throng.Vec3{X: w.Rand().Between(low, high), Z: w.Rand().Between(low, high)}
}

func newBystanderScene(count int) (*bystanderScene, error) {
	s := &bystanderScene{half: math.Sqrt(float64(count)*bystanderRoom) / 2}
	game := throng.NewGame("bystanders")
	throng.Register[Bystander](game, throng.Kind{Shape: geom.Sphere(0.3)})
	game.OnStart(func(w *throng.World) {
		for range count {
			home := s.spot(w, 0)
			s.ids = append(s.ids, throng.Spawn(w, home, Bystander{Home: home}))
			s.homes = append(s.homes, home)
		}
	})
	var err error
	if s.scene, err = newScene(game); err != nil {
		return nil, err
	}
	s.start()
	s.run(s.Settings.TickRate / 2)
	return s, s.err
}

// question asks something from a place, and returns how many entities were in the answer.
type question func(t *throng.Tick, from throng.Vec3, n int) (found int)

// ask steps one tick, and returns the time that some questions took in it. Their answers must have a usual size between two bounds.
func (s *bystanderScene) ask(count int, q question, fewest, most float64) time.Duration {
	var m meter
	found := 0
	askAll := func(t *throng.Tick) {
		// No place comes twice, or the processor would learn the small crowd's branches by heart.
		places := make([]throng.Vec3, count)
		for n := range places {
			places[n] = s.spot(&t.World, 4)
		}
		m.processor(func() {
			for n, from := range places {
				found += q(t, from, n)
			}
		})
	}
	s.fail(s.Step(func(w *worker.Worker) {
		w.RunWorld(func() { askAll(w.World().Context.(*throng.Tick)) })
	}))
	if mean := float64(found) / float64(count); mean < fewest || mean > most {
		s.fail(fmt.Errorf("a query finds %.1f entities, and should find from %v to %v", mean, fewest, most))
	}
	return m.cpu
}

func askNear(t *throng.Tick, from throng.Vec3, _ int) (found int) {
	for range throng.Near[Bystander](t, from, math.Sqrt(16*bystanderRoom/math.Pi)) {
		found++
	}
	return found
}

func askNearest(t *throng.Tick, from throng.Vec3, _ int) (found int) {
	for range throng.Nearest[Bystander](t, from, 100, 16) {
		found++
	}
	return found
}

// shoot returns a question that casts a ray of 4 m, a different way each time.
func shoot(lag time.Duration) question {
	return func(t *throng.Tick, from throng.Vec3, n int) int {
		return len(t.HitsWith(throng.Rewind{Lag: lag}, geom.Ray(from, geom.FromYaw(float64(n)).Forward(), 4)))
	}
}

func crowdedCellCliffs(repeats int) (cliffs []Cliff, _ error) {
	large, errLarge := newBystanderScene(5000)
	small, errSmall := newBystanderScene(500)
	if err := cmp.Or(errLarge, errSmall); err != nil {
		return nil, err
	}
	for _, c := range []struct {
		name         string
		question     question
		fewest, most float64
	}{
		{name: "Near that finds 16, among 5,000 in one cell", question: askNear, fewest: 14, most: 18},
		{name: "A short ray among them", question: shoot(0), fewest: 2, most: 5},
		{name: "The nearest 16 of them within 100 m", question: askNearest, fewest: 16, most: 16},
	} {
		cost := func(s *bystanderScene) func() time.Duration {
			return func() time.Duration { return s.ask(2000, c.question, c.fewest, c.most) }
		}
		cliffs = append(cliffs, Cliff{Name: c.name, Value: overTwin(repeats, cost(large), cost(small)), Limit: 1.5, Unit: timesTwin})
	}
	return cliffs, cmp.Or(large.err, small.err)
}

// shotsAfter has the last 1,000 of the crowd move house by some way from where they began, and returns the time of the shots in the next ticks.
func (s *bystanderScene) shotsAfter(way throng.Vec3) (cost time.Duration) {
	first := len(s.ids) - 1000
	s.fail(s.Step(func(w *worker.Worker) {
		for i := first; i < len(s.ids); i++ {
			e := w.Find(wire.EntityID(s.ids[i]))
			w.RunEntity(e, func() { worker.StateOf[Bystander](e).Home = s.homes[i].Add(way) })
		}
	}))
	if s.See(wire.EntityID(s.ids[first])).Position().Distance(s.homes[first].Add(way)) > 1 {
		s.fail(errors.New("a bystander has not teleported"))
	}
	for range 10 {
		cost += s.ask(100, shoot(100*time.Millisecond), 1, 4)
	}
	return cost
}

// teleportCliffs has half of each crowd live far away, so that the shots meet the same entities in both.
func teleportCliffs(repeats int) ([]Cliff, error) {
	restless, errRestless := newBystanderScene(2000)
	settled, errSettled := newBystanderScene(2000)
	if err := cmp.Or(errRestless, errSettled); err != nil {
		return nil, err
	}
	away := throng.Vec3{X: 5000}
	restless.shotsAfter(away)
	settled.shotsAfter(away)
	settled.run(settled.Settings.TickRate)
	restless.run(restless.Settings.TickRate)
	way := away
	teleport := func() time.Duration {
		way.X = -way.X
		return restless.shotsAfter(way)
	}
	ratio := overTwin(repeats, teleport, func() time.Duration { return settled.shotsAfter(away) })
	cliff := Cliff{Name: "100 rewound shots a tick, just after 1,000 entities teleport far away", Value: ratio, Limit: 1.5, Unit: timesTwin}
	return []Cliff{cliff}, cmp.Or(restless.err, settled.err)
}
