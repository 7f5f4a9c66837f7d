package gateway_test

import (
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/geom"
)

// Chest shows everyone what its owner last put in it.
type Chest struct {
	throng.Entity
	Contents Stow                          `net:"all"`
	Shelves  throng.Map[string, [][]int16] `net:"all"`
}

// Stow is a command with every sort of value in it.
type Stow struct {
	Label   string
	Sealed  bool
	Until   time.Time
	Shelves throng.Map[string, [][]int16]
	Bags    []Bag
}

type Bag struct {
	Weight float32
	Corner [3]uint8
	Note   []byte
	Names  []string
	Coins  throng.Map[int32, throng.Map[uint64, float64]]
}

// Swing is an action that takes a client's word for where it starts and how far it goes.
type Swing struct {
	From, Direction throng.Vec3
	Length, Angle   float64
	Target          throng.ID
}

// arena is the town's rules, with one guard, and with a chest for each player.
func arena() *throng.Game {
	game := town.New(0)
	throng.Register[Chest](game, throng.Kind{})
	throng.OnRequest(game, func(c *Chest, _ *throng.Tick, s Stow) (Stow, error) {
		c.Contents = s
		c.Shelves = s.Shelves
		return s, nil
	})
	throng.OnAction(game, func(_ *town.Player, t *throng.Tick, s Swing) {
		for _, probe := range []geom.Probe{geom.Ray(s.From, s.Direction, s.Length), geom.Cone(s.From, s.Direction, s.Length, s.Angle)} {
			if probe.Valid() && len(t.Hits(probe)) > 0 {
				t.CountRefusal("struck")
			}
		}
		t.Seen(s.Target)
	})
	game.OnStart(func(w *throng.World) {
		post := town.Stroll{Home: throng.Vec3{X: 5}, Target: throng.Vec3{X: 9}}
		throng.Spawn(w, post.Home, town.Guard{Hunter: town.Hunter{Fighter: town.Fighter{Health: town.FullHealth}, Post: post}})
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, town.Player{Fighter: town.Fighter{Health: town.FullHealth}})
		throng.SpawnFor(w, s.Client, throng.Vec3{}, Chest{})
	})
	return game
}
