package town

import "github.com/throng/throng"

const (
	runSpeed   = 5 // m/s
	waveRadius = 8
)

// Player is a client's avatar.
type Player struct {
	throng.Entity
	Name  string `net:"all"`
	Party uint32 `net:"all"`
	// Greeted counts the townspeople who have waved back.
	Greeted  int `net:"owner"`
	Standing throng.Standing
}

// Steer is the input: the way to run, of length 1 at most.
type Steer struct{ X, Z float32 }

// Steer runs.
func (p *Player) Steer(t *throng.Tick, s Steer) {
	p.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Limit(1).Scale(runSpeed * t.Delta))
}

// Wave is a command.
type Wave struct{}

// Waved is the event of a wave, a player's or a townsperson's.
type Waved struct{}

// Wave greets the townspeople close by.
func (p *Player) Wave(t *throng.Tick, _ Wave) {
	_ = p.Emit(Waved{})
	for person := range throng.Near[Townsperson](t, p.Position(), waveRadius) {
		_ = t.Call(person.ID(), Greeting{From: p.Position()})
	}
}

// Greet counts a greeting that was returned.
func (p *Player) Greet(*throng.Tick, Greeting) { p.Greeted++ }
