package acceptance_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

const degree = math.Pi / 180

// attitude is in degrees. Lean tips the plane of a loop, so that the nose misses the vertical by that much.
type attitude struct{ Heading, Lean, Pitch, Roll float64 }

func (a attitude) rotation() throng.Quat {
	about := func(axis throng.Vec3, degrees float64) throng.Quat { return geom.AxisAngle(axis, degrees*degree) }
	return geom.FromYaw(a.Heading * degree).Mul(about(throng.Vec3{Z: 1}, a.Lean)).Mul(about(throng.Vec3{X: 1}, -a.Pitch)).Mul(about(throng.Vec3{Z: 1}, a.Roll))
}

// Plane flies where its nose points, and pitches up by Climb degrees on each tick.
type Plane struct {
	throng.Entity
	Attitude attitude
	Climb    float64
}

// Pull is a pilot's input: the degrees to pitch up by.
type Pull struct{ Degrees float32 }

func (p Pull) step(body throng.Body) {
	body.SetRotation(body.Rotation().Mul(geom.AxisAngle(throng.Vec3{X: 1}, -float64(p.Degrees)*degree)))
}

func (p *Plane) Tick(t *throng.Tick) {
	if p.Climb != 0 {
		p.Attitude.Pitch += p.Climb
		p.SetRotation(p.Attitude.rotation())
		p.SetPosition(p.Position().Add(p.Rotation().Forward().Scale(10 * t.Delta)))
	}
}

func planeGame(game *throng.Game) *throng.Game {
	throng.Register[Plane](game, throng.Kind{Rotation: throng.WholeRotation})
	throng.OnInput(game, func(p *Plane, _ *throng.Tick, pull Pull) { pull.step(p.Body()) })
	return shipGame(game)
}

// seat is where the passenger sits, 3 m from the plane's centre across the ground.
var seat = throng.Vec3{X: 1.8, Y: 1, Z: 2.4}

// mostSwing is how far a seat may go in a tick in which the plane turns by a degree. In these loops the frame turns up to seven times as fast as
// the plane pitches, and rounding adds to that.
const mostSwing = 3 * 8 * degree

func seatPassenger(t *testing.T, w *throngtest.World, plane throng.ID) (passenger throng.ID) {
	w.Do(func(w *throng.World) { passenger = throng.Spawn(w, throng.Vec3{}, Sailor{}) })
	board(t, w, passenger, plane)
	throngtest.With(w, passenger, func(s *Sailor, _ *throng.Tick) { s.Body().SetPosition(seat) })
	w.Run(time.Second)
	return passenger
}

func launchPlane(t *testing.T, w *throngtest.World, at throng.Vec3, a attitude) (plane, passenger throng.ID) {
	w.Do(func(w *throng.World) { plane = throng.Spawn(w, at, Plane{Attitude: a}) })
	throngtest.With(w, plane, func(p *Plane, _ *throng.Tick) { p.SetRotation(a.rotation()) })
	return plane, seatPassenger(t, w, plane)
}

// seatOnServer returns where the passenger is from the plane's centre.
func seatOnServer(w *throngtest.World, plane, passenger throng.ID) throng.Vec3 {
	mount, _ := throngtest.Find[Plane](w, plane)
	rider, _ := throngtest.Find[Sailor](w, passenger)
	return rider.Position().Sub(mount.Position())
}

func seatAsDrawn(c *throngtest.Client, plane, passenger throng.ID) throng.Vec3 {
	return c.Entity(passenger).Pose().Position.Sub(c.Entity(plane).Pose().Position)
}

func TestARiderNeverJumpsInALoopAndIsDrawnWhereItIs(t *testing.T) {
	for name, options := range map[string]throngtest.Options{"one worker": {}, "four workers": {Workers: 4, Gateways: 2}, "churn": {Churn: true}} {
		for _, a := range []attitude{{}, {Heading: 40, Roll: 30}, {Heading: 200, Roll: 90}, {Roll: 170}, {Heading: 77, Roll: 180}, {Roll: -120}, {Lean: 1}, {Lean: 3, Roll: 30}, {Lean: -4, Roll: 60}, {Lean: 15}} {
			t.Run(fmt.Sprintf("%s/%+v", name, a), func(t *testing.T) { flyLoop(t, options, a) })
		}
	}
}

func flyLoop(t *testing.T, options throngtest.Options, a attitude) {
	game := planeGame(playerGame())
	game.Settings().Interest.MidDivisor = 1
	game.Settings().Interest.FarDivisor = 1
	w := throngtest.NewWith(t, game, options)
	c, _ := play(w, "Ada", slow)
	plane, passenger := launchPlane(t, w, throng.Vec3{Z: -3}, a)
	throngtest.With(w, plane, func(p *Plane, _ *throng.Tick) { p.Climb = 1 })
	truth := map[int64]throng.Vec3{w.Tick(): seatOnServer(w, plane, passenger)}
	drawn := seatAsDrawn(c, plane, passenger)
	compared := 0
	for i := 0; i < 400 && !t.Failed(); i++ {
		w.Step(1)
		now := seatOnServer(w, plane, passenger)
		truth[w.Tick()] = now
		near(t, "metres that the seat went on the server", now.Distance(truth[w.Tick()-1]), 0, mostSwing)
		near(t, "the seat's height", now.Y, seat.Y, 1e-9)
		if mount, _ := throngtest.Find[Plane](w, plane); math.Abs(mount.Rotation().Forward().Y) < 0.7 {
			near(t, "metres from where the nose puts the seat", now.Distance(geom.FromYaw(mount.Yaw()).Rotate(seat)), 0, 0.01)
		}

		before := drawn
		drawn = seatAsDrawn(c, plane, passenger)
		near(t, "metres that the seat went as drawn", drawn.Distance(before), 0, mostSwing)
		tick, part := math.Modf(c.Entity(plane).DrawnTick())
		if from, known := truth[int64(tick)]; known {
			between := from.Add(truth[int64(tick)+1].Sub(from).Scale(part))
			near(t, "metres between the drawn seat and the server's", drawn.Distance(between), 0, 0.05)
			compared++
		}
		newest, sent := c.Entity(plane).Latest()
		if want, known := truth[sent]; known {
			near(t, "metres between the latest seat and the server's", latest(c.Entity(passenger)).Sub(newest.Position).Distance(want), 0, 1e-6)
		}
	}
	same(t, "a whole loop was compared", compared > 360, true)
}

func TestARiderOfASteepMountAtRestIsDrawnWhereItIsAndTurnsWithIt(t *testing.T) {
	for _, pitch := range []float64{0, 60, 87, 89.9, 90, 91, -90, 120} {
		for _, roll := range []float64{0, 45, 180} {
			w := throngtest.New(t, planeGame(playerGame()))
			a := attitude{Pitch: pitch, Roll: roll}
			plane, passenger := launchPlane(t, w, at(5), a)
			c, _ := play(w, "Ada", slow)
			first := seatOnServer(w, plane, passenger)
			for a.Heading = 0; a.Heading < 360; a.Heading += 70 {
				throngtest.With(w, plane, func(p *Plane, _ *throng.Tick) { p.SetRotation(a.rotation()) })
				w.Run(time.Second)
				now := seatOnServer(w, plane, passenger)
				near(t, fmt.Sprintf("%+v: metres drawn off", a), seatAsDrawn(c, plane, passenger).Distance(now), 0, 1e-6)
				near(t, fmt.Sprintf("%+v: metres turned off", a), now.Distance(geom.FromYaw(a.Heading*degree).Rotate(first)), 0, 0.1)
			}
		}
	}
}

func TestAShotAtTheRiderOfALoopingMountIsExact(t *testing.T) {
	for _, roll := range []float64{0, 100} {
		r := newRange(t, planeGame(rangeGame()), throngtest.Options{Workers: 2}, throngtest.Link{Delay: 80 * time.Millisecond})
		plane, passenger := launchPlane(t, r.w, throng.Vec3{X: -20}, attitude{Roll: roll})
		throngtest.With(r.w, plane, func(p *Plane, _ *throng.Tick) { p.Climb = 1 })
		r.w.Run(time.Second)
		for range 60 {
			r.w.Frame(5 * time.Millisecond)
			v, off := r.shoot(passenger, throng.Vec3{}, true)
			same(t, "hits", v.Hits, []throng.ID{passenger})
			near(t, "metres between the drawn place and the tested", off, 0, 1e-6)
		}
	}
}

func TestAPilotWhoPredictsALoopSeesNoRiderJump(t *testing.T) {
	for _, roll := range []float64{0, 3, -3, 20, 180} {
		game := planeGame(newGame(throng.Kind{}))
		game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Plane{}) })
		w := throngtest.New(t, game)
		c, plane := play(w, "Ada", slow)
		client.Predict(c.Client, func(body throng.Body, _ *struct{}, input any, _ float64) { input.(Pull).step(body) })
		must(t, c.SetInput(Pull{}))
		throngtest.With(w, plane, func(p *Plane, _ *throng.Tick) { p.SetRotation(attitude{Roll: roll}.rotation()) })
		passenger := seatPassenger(t, w, plane)
		must(t, c.SetInput(Pull{1}))
		drawn := seatAsDrawn(c, plane, passenger)
		for range 475 {
			w.Step(1)
			before := drawn
			drawn = seatAsDrawn(c, plane, passenger)
			near(t, "metres that the seat went as drawn", drawn.Distance(before), 0, mostSwing)
		}
		must(t, c.SetInput(Pull{}))
		w.Run(time.Second)
		near(t, "metres drawn off, at rest past the vertical", seatAsDrawn(c, plane, passenger).Distance(seatOnServer(w, plane, passenger)), 0, 0.03)
	}
}
