package town

import "github.com/throng/throng"

// RunSpeed is a player's, in metres a second.
const RunSpeed = 5

const waveRadius = 8

// Player is a client's avatar.
type Player struct {
	throng.Entity
	Name  string `net:"all"`
	Party uint32 `net:"all"`
	// Greeted counts the townspeople who have waved back.
	Greeted int `net:"owner"`
	Fighter
}

// Steer is the input: the way to run, of length 1 at most.
type Steer struct{ X, Z float32 }

// Predicted is the fields of a player that its movement depends on.
type Predicted struct{ Dead bool }

// Step is what an input does. The server and a predicting client both call it, and so agree.
func Step(body throng.Body, fields *Predicted, input any, delta float64) {
	if s, is := input.(Steer); is && !fields.Dead {
		body.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Limit(1).Scale(RunSpeed * delta))
	}
}

// Steer runs.
func (p *Player) Steer(t *throng.Tick, s Steer) { Step(p, &Predicted{p.Dead}, s, t.Delta) }

func (p *Player) home() throng.Vec3 { return p.Rand().InDisc(SquareRadius) }

// Arm is the call that teaches a new player its abilities.
type Arm struct{}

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
