package town

import (
	"time"

	"github.com/throng/throng"
)

const (
	walkSpeed  = 1.4 // m/s
	roamRadius = 12

	townspersonInterval = 6
	ambientInterval     = 60
	// A walker within livelyRadius of a player runs at a shorter interval. It slows down again only beyond
	// calmRadius, so that a walker at the edge does not keep switching.
	livelyRadius = 12
	calmRadius   = 16
)

// Stroll is a walk between random points near a home.
type Stroll struct{ Home, Target throng.Vec3 }

func strollAt(home throng.Vec3) Stroll { return Stroll{Home: home, Target: home} }

func (s *Stroll) step(e *throng.Entity, t *throng.Tick) {
	if arrived := e.MoveTowards(s.Target, walkSpeed*t.Delta); arrived {
		s.Target = s.Home.Add(e.Rand().InDisc(roamRadius))
	}
}

func (s *Stroll) walk(e *throng.Entity, t *throng.Tick, usualInterval, livelyInterval int) {
	s.step(e, t)
	if distance := e.NearestClient(); distance <= livelyRadius {
		e.SetUpdateInterval(livelyInterval)
	} else if distance > calmRadius {
		e.SetUpdateInterval(usualInterval)
	}
}

// Ambient fills the streets. It is sent only to clients close by, and sleeps when nobody is near.
type Ambient struct {
	throng.Entity
	Stroll Stroll
}

// Tick strolls.
func (a *Ambient) Tick(t *throng.Tick) { a.Stroll.walk(&a.Entity, t, ambientInterval, 6) }

// Townsperson has a name, and stops to wave back.
type Townsperson struct {
	throng.Entity
	Name   string `net:"all"`
	Stroll Stroll
	Pause  throng.Timer // set while it stands still
}

// Tick strolls.
func (p *Townsperson) Tick(t *throng.Tick) {
	if p.Pause == 0 {
		p.Stroll.walk(&p.Entity, t, townspersonInterval, 2)
	}
}

// Greeting is a call, from someone standing at From.
type Greeting struct{ From throng.Vec3 }

// Greet turns, waves, and greets the caller in return.
func (p *Townsperson) Greet(t *throng.Tick, g Greeting) {
	p.SetYaw(g.From.Sub(p.Position()).Yaw())
	p.Cancel(p.Pause)
	p.Pause = p.After(2*time.Second, WalkOn{})
	_ = p.Emit(Waved{})
	_ = t.Call(t.Caller(), Greeting{From: p.Position()})
}

// WalkOn is the timer that ends a pause.
type WalkOn struct{}

// WalkOn ends the pause.
func (p *Townsperson) WalkOn(*throng.Tick, WalkOn) { p.Pause = 0 }
