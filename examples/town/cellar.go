package town

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
)

// HatchAt is where the way down is. The way up is at a cellar's origin.
var HatchAt = throng.Vec3{X: 8, Z: -8}

// knockPause keeps one player from opening cellars by the hundred.
const knockPause = 2 * time.Second

// Hatch marks the way down.
type Hatch struct{ throng.Entity }

// Cellar is the state of one party's cellar. The first knock makes it, and opens its space.
type Cellar struct {
	throng.Entity
	Radius float64 `net:"all"`
	Visits int     `net:"all"`
}

// UseHatch is a command, Knock a player's call on a cellar, and Welcome the answer.
type (
	UseHatch struct{}
	Knock    struct{}
	Welcome  struct{ Space throng.Space }
)

func addCellars(game *throng.Game) {
	throng.Register[Hatch](game, throng.Kind{Axes: ground})
	throng.Register[Cellar](game, throng.Kind{Create: throng.AsSpace})
	throng.OnCommand(game, (*Player).UseHatch)
	throng.OnCall(game, func(c *Cellar, t *throng.Tick, _ Knock) {
		c.Visits++
		_ = t.Call(t.Caller(), Welcome{c.Space()})
	})
	throng.OnCall(game, func(p *Player, _ *throng.Tick, w Welcome) { _ = p.TeleportTo(w.Space, throng.Vec3{}) })
	game.OnSpaceEmpty(func(w *throng.World, space throng.Space) { _ = w.CloseSpace(space) })
}

// OnSpawn stocks the cellar with monsters.
func (c *Cellar) OnSpawn(t *throng.Tick) {
	c.Radius = 30
	for _, home := range []throng.Vec3{{X: 20}, {X: -20}, {Z: 20}} {
		throng.Spawn(t, home, Monster{Hunter: newHunter(strollAt(home))})
	}
}

// UseHatch goes down, alone or to the party's cellar, or comes back up.
func (p *Player) UseHatch(t *throng.Tick, _ UseHatch) error {
	name := fmt.Sprint("cellar of party ", p.Party)
	switch {
	case p.Space() != throng.Overworld:
		return p.TeleportTo(throng.Overworld, HatchAt)
	case p.Dead:
		return errors.New("the dead cannot lift the hatch")
	case p.Position().Distance(HatchAt) > Reach:
		return errors.New("the hatch is too far away")
	case t.Time().Sub(p.Knocked) < knockPause:
		return errors.New("the hatch sticks; try again in a moment")
	case p.Party == 0:
		name = fmt.Sprint("cellar of player ", p.ID())
	}
	p.Knocked = t.Time()
	return t.Call(throng.Key[Cellar](name), Knock{})
}

// OnEvicted places a player whose cellar closed while they were away.
func (p *Player) OnEvicted(*throng.Tick, throng.Space) { p.Teleport(HatchAt) }
