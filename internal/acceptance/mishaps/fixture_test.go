package mishaps_test

import (
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type (
	Hero struct {
		throng.Entity
		Gold int
	}
	Chest struct {
		throng.Entity
		Gold int
	}
	Count struct{}
	Give  struct{ To throng.Client }
	Ping  struct{}
	Make  struct{}
)

// census calls each id, which loads any that is stored, and returns the gold of those that answer.
type census map[throng.ID]int

func (c census) take(w *throngtest.World, ids ...throng.ID) (total int) {
	clear(c)
	w.Do(func(w *throng.World) {
		for _, id := range ids {
			_ = w.Call(id, Count{})
		}
	})
	w.Run(time.Second)
	for _, gold := range c {
		total += gold
	}
	return total
}

func chests() (*throng.Game, census) {
	g := throng.NewGame("chests")
	c := census{}
	g.Settings().RetireAfter = time.Second
	throng.Register[Hero](g, throng.Kind{})
	throng.Register[Chest](g, throng.Kind{})
	throng.OnCall(g, func(x *Chest, _ *throng.Tick, _ Count) { c[x.ID()] = x.Gold })
	throng.OnCall(g, func(x *Hero, _ *throng.Tick, _ Count) { c[x.ID()] = x.Gold })
	return g, c
}

var spot = throng.Vec3{X: 30, Z: 30}

// places are far enough apart to be on several workers.
func places() (all []throng.Vec3) {
	for i := range 8 {
		all = append(all, throng.Vec3{X: float64(i%4)*640 + 30, Z: float64(i/4)*640 + 30})
	}
	return all
}

type (
	Courier struct{ throng.Entity }
	Parcel  struct {
		To throng.ID
		N  int
	}
	Saved struct{}
	Mint  struct{ N int }
	Vault struct {
		throng.Entity
		Gold int
	}
)

// Work is a job, and Worked its result.
type (
	Work   struct{}
	Worked struct{}
)
