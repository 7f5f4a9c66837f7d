package town

import (
	"time"

	"github.com/throng/throng"
)

// RunSpeed is a player's speed, in metres a second.
const RunSpeed = 5

// Reach is how near a player must be to use something.
const Reach = 6

const waveRadius = 8

// Player is a client's avatar.
type Player struct {
	throng.Entity
	Name  string `net:"all"`
	Party uint32 `net:"all"`
	// Greeted counts the townspeople who have waved back.
	Greeted int                     `net:"owner"`
	Gold    int                     `net:"owner"`
	Items   throng.Map[string, int] `net:"owner"`
	Spoke   time.Time               // When the player last said something.
	Knocked time.Time               // When the player last used the hatch.
	Client  throng.Client           // The client that was last subscribed to the chat.
	Fighter
}

// OnSpawn claims the player's name.
func (p *Player) OnSpawn(t *throng.Tick) {
	p.claimName(0)
	p.OnAuthorityGained(t)
}

// OnAuthorityGained subscribes a client that is new to the player, as after a login, to the town's chat and to its party.
func (p *Player) OnAuthorityGained(t *throng.Tick) {
	if p.Client != p.Owner() {
		p.Client = p.Owner()
		_ = t.Call(crier, Listen{p.Client})
		p.enrol(t, p.Client)
	}
}

// OnAbandoned keeps a player from getting out of a fight by leaving.
func (p *Player) OnAbandoned(t *throng.Tick) time.Duration {
	p.enrol(t, 0)
	if p.Standing.InCombat {
		return 3 * time.Second
	}
	return 0
}

func (p *Player) reaches(e *throng.Entity) bool {
	return !p.Dead && p.Space() == e.Space() && p.Position().Distance(e.Position()) <= Reach
}

// Select is a command that picks a target. A Target of 0 picks none.
type Select struct{ Target throng.ID }

// Select has the player's client hold its target.
func (p *Player) Select(_ *throng.Tick, s Select) error {
	p.Standing.Target = s.Target
	return nil
}

// Steer is the input: the way to run, of length 1 at most.
type Steer struct{ X, Z float32 }

// Move moves a body, by a distance at most.
func (s Steer) Move(body throng.Body, distance float64) {
	body.Move(throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Limit(1).Scale(distance))
}

// Predicted is the fields of a player that its movement depends on.
type Predicted struct{ Dead bool }

// Step is what an input does. The server and a predicting client both call it, and so agree.
func Step(body throng.Body, fields *Predicted, input any, delta float64) {
	if s, is := input.(Steer); is && !fields.Dead {
		s.Move(body, RunSpeed*delta)
	}
}

// Steer moves the player by one tick's input.
func (p *Player) Steer(t *throng.Tick, s Steer) {
	Step(p.Body(), &Predicted{p.Dead}, s, t.Delta)
	p.keepAboard()
}

func (p *Player) home() throng.Vec3 { return p.Rand().InDisc(SquareRadius) }

// Wave is a command.
type Wave struct{}

// Waved is the event of a wave, by a player or by a townsperson.
type Waved struct{}

// Wave greets the townspeople close by.
func (p *Player) Wave(t *throng.Tick, _ Wave) error {
	_ = p.Emit(Waved{})
	for person := range throng.Near[Townsperson](t, p.Position(), waveRadius) {
		_ = t.Call(person.ID(), Greeting{From: p.Position()})
	}
	return nil
}

// Greet counts a greeting that was returned.
func (p *Player) Greet(*throng.Tick, Greeting) { p.Greeted++ }
