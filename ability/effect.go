package ability

import (
	"github.com/throng/throng"
)

// Effect is a cast, with all that it takes to show it.
type Effect struct {
	Cast
	Template *Template
	Events   []uint32

	tickRate int
}

// Start returns the pose at which the effect begins.
func (e *Effect) Start() (throng.Vec3, throng.Quat) { return e.Template.Start(&e.Cast) }

// At returns where a projectile is at a tick, such as the client's DrawnTick, and whether it is still flying then.
// If the caster's client draws the projectile there, it meets a nearby entity just where the server has the two meet.
func (e *Effect) At(tick float64) (position throng.Vec3, flying bool) {
	start, rotation := e.Start()
	age := (tick - float64(e.SpawnTick)) / float64(e.tickRate)
	lifetime := e.Template.Lifetime.Seconds()
	flown := e.Template.Speed * max(0, min(age, lifetime))
	position = start.Add(rotation.Forward().Scale(flown))
	return position, e.Template.Speed > 0 && age <= lifetime
}
