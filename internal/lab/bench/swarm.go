package bench

import (
	"bytes"
	"fmt"
	"math"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Swarm rewrites its rated state on each run.
type Swarm struct {
	throng.Entity
	Members []byte `net:"all,rated"`
}

// Tick makes bytes that nothing could compress.
func (s *Swarm) Tick(*throng.Tick) {
	for i := range s.Members {
		s.Members[i] = byte(s.Rand().IntN(256))
	}
}

// Settle is the call that ends a swarm's changes.
type Settle struct{}

// Settle puts the swarm to sleep.
func (s *Swarm) Settle(*throng.Tick, Settle) { _ = s.Sleep() }

func spawnSwarms(w *throng.World) (ids []throng.ID) {
	for _, ring := range []struct{ count, radius float64 }{{count: 1, radius: 15}, {count: 6, radius: 40}, {count: 13, radius: 80}} {
		for i := range int(ring.count) {
			x, z := math.Sincos(2 * math.Pi * float64(i) / ring.count)
			at := throng.Vec3{X: x, Z: z}.Scale(ring.radius)
			ids = append(ids, throng.Spawn(w, at, Swarm{Members: make([]byte, 200)}))
		}
	}
	return ids
}

// checkSwarms stops the swarms, and fails unless the client comes to have the final state of each swarm that it holds.
func (s *scene) checkSwarms(c *client.Client, swarms []throng.ID) {
	s.fail(s.Step(func(w *worker.Worker) {
		w.RunWorld(func() {
			for _, id := range swarms {
				s.fail(w.World().Call(game.Target{ID: wire.EntityID(id)}, Settle{}))
			}
		})
	}))
	s.observe()
	s.run(s.Settings.SettleTicks + s.Settings.TickRate)
	for _, id := range swarms {
		e := c.Entity(id)
		if e == nil {
			continue
		}
		truth := s.See(wire.EntityID(id)).State().(*Swarm)
		if !bytes.Equal(e.Field("Members").([]byte), truth.Members) {
			s.fail(fmt.Errorf("the client lacks the final state of swarm %d", id))
		}
	}
}
