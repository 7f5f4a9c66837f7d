package compat_test

import (
	"fmt"
	"maps"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

// The game in this file was written against the first release. Add to it, but change nothing that it has.

// Thing has each sort of field, and all else that is saved with an entity.
type Thing struct {
	throng.Entity
	Name  string                    `net:"all"`
	Bag   throng.Map[string, int32] `net:"all"`
	Gold  int64                     `net:"owner"`
	Shade [3]uint8                  `net:"all,rated"`
	Flag  bool
	Bytes []byte
	Made  time.Time
	Path  []throng.Vec3
	Inner struct{ Weight float32 }
	Timer throng.Timer
}

type (
	Guild struct {
		throng.Entity
		Members []throng.ID
	}
	Cave struct {
		throng.Entity
		Visits int
	}

	Keyed    struct{}
	Enrol    struct{}
	Alarm    struct{ Note string }
	Ride     struct{ Rider, Mount throng.ID }
	Describe struct{}
	Disarm   struct{}

	Steer struct{ X float32 }
	Shoot struct{ Way throng.Vec3 }
	Pay   struct{ Gold int64 }
	Echo  struct{ Words string }
	Shot  struct{ Kind string }
)

func thing(name string) Thing {
	x := Thing{
		Name: name, Gold: -1 << 40, Shade: [3]uint8{1, 2, 255}, Flag: true, Bytes: []byte{0, 255},
		Made: time.Date(2001, 2, 3, 4, 5, 6, 7000, time.UTC), Path: []throng.Vec3{{X: 0.1}, {Z: -1e9}},
	}
	x.Inner.Weight = 2.5
	x.Bag.Set("épée", 3)
	return x
}

func (x *Thing) OnSpawn(t *throng.Tick) {
	_ = x.TakeKey(x.Name, Keyed{})
	_ = t.Call(throng.Key[Guild]("all"), Enrol{})
	x.Timer = x.After(100*365*24*time.Hour, Alarm{"late"})
	if x.Name == "sleeper" {
		x.SetUpdateInterval(7)
		x.SetPriority(throng.Low)
		x.SetRotation(geom.AxisAngle(throng.Vec3{X: 1}, 0.5))
		_ = x.Sleep()
	}
}

func (x *Thing) describe(*throng.Tick, Describe) (string, error) {
	p := x.Position()
	return fmt.Sprintf("%d %q in %q at %.6f, turned %.6f, on %d; %d %v %v %d; %q %v %d %v %v %v %v %v %v",
		x.ID(), x.Key(), x.Space(), []float64{p.X, p.Y, p.Z}, x.Rotation().X, x.Mount(), x.UpdateInterval(), x.Priority(), x.Asleep(), *x.Rand(),
		x.Name, maps.Collect(x.Bag.All()), x.Gold, x.Shade, x.Flag, x.Bytes, x.Made.UTC(), x.Path, x.Inner), nil
}

func newGame() *throng.Game {
	game := throng.NewGame("pinned")
	throng.Register[Thing](game, throng.Kind{Rotation: throng.WholeRotation, Shape: geom.Sphere(1)})
	throng.Register[Guild](game, throng.Kind{Create: throng.Placeless})
	throng.Register[Cave](game, throng.Kind{Create: throng.AsSpace})
	throng.OnCall(game, func(*Thing, *throng.Tick, Keyed) {})
	throng.OnCall(game, func(*Thing, *throng.Tick, Alarm) {})
	throng.OnCall(game, func(g *Guild, t *throng.Tick, _ Enrol) { g.Members = append(g.Members, t.Caller()) })
	throng.OnCall(game, func(c *Cave, t *throng.Tick, _ Enrol) {
		c.Visits++
		throng.Spawn(t, throng.Vec3{Y: -4}, thing("bat"))
	})
	throng.OnTransaction(game, func(t *throng.Transaction, m Ride) error {
		rider, err := throng.Member[Thing](t, m.Rider)
		if err != nil {
			return err
		}
		return rider.Attach(m.Mount)
	})
	throng.OnAsk(game, (*Thing).describe)
	throng.OnAsk(game, func(g *Guild, _ *throng.Tick, _ Describe) (string, error) { return fmt.Sprint(g.ID(), g.Members), nil })
	throng.OnAsk(game, func(c *Cave, _ *throng.Tick, _ Describe) (string, error) {
		return fmt.Sprint(c.ID(), c.Space(), c.Visits), nil
	})
	throng.OnAsk(game, func(x *Thing, _ *throng.Tick, _ Disarm) (bool, error) { return x.Cancel(x.Timer), nil })

	throng.RegisterEvent[Shot](game)
	throng.OnInput(game, func(x *Thing, t *throng.Tick, s Steer) { x.Move(throng.Vec3{X: float64(s.X) * t.Delta}) })
	throng.OnAction(game, func(x *Thing, t *throng.Tick, s Shoot) {
		if hit, met := t.Hit(geom.Ray(x.Position(), s.Way, 50)); met {
			_ = x.Emit(Shot{hit.Kind})
		}
	})
	throng.OnRequest(game, func(x *Thing, _ *throng.Tick, p Pay) (int64, error) {
		x.Gold = p.Gold
		x.Bag.Set("receipt", 1)
		return x.Gold, nil
	})
	throng.OnSessionCommand(game, func(_ *throng.World, s throng.Session, e Echo) (string, error) { return s.Name + ": " + e.Words, nil })

	game.OnStart(func(w *throng.World) {
		throng.Spawn(w, throng.Vec3{Z: 20}, thing("sleeper"))
		cart := throng.Spawn(w, throng.Vec3{X: 100_000.25}, thing("cart"))
		cat := throng.Spawn(w, throng.Vec3{X: 100_000.25, Y: 1}, thing("cat"))
		_ = w.Transact(Ride{cat, cart}, cat, cart)
		_ = w.Call(throng.Key[Cave]("cave"), Enrol{})
		w.OpenSpaceOnDemand("wilds")
	})
	game.OnLoad(func(w *throng.World, c throng.Cell) {
		if c.First && c.Min == (throng.Vec3{}) {
			throng.Spawn(w.In(c.Space), throng.Vec3{X: 5, Z: 5}, thing("deer"))
		}
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if s.Name == "scout" {
			_ = w.SetFocus(s.Client, "wilds", throng.Vec3{})
		} else {
			throng.SpawnFor(w, s.Client, throng.Vec3{}, thing(s.Name))
		}
	})
	return game
}
