package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/sim"
)

// This file asks wide queries about things that never change, so the right answer is known whatever the seams and the delays.

const (
	stones       = 30
	stonesRadius = 400
)

// Stone stands still, though it changes workers when its cell does.
type Stone struct {
	throng.Entity
	Carving
}

// Carving has the sorts of value that could change on the way.
type Carving struct {
	Raised time.Time
	Runes  throng.Map[string, []uint64]
}

func newCarving(n int) (c Carving) {
	c.Raised = time.Date(2000, time.March, n, 20, 0, 0, 0, time.FixedZone("fair", 90*60))
	c.Runes.Set("wide", []uint64{1<<63 + uint64(n)})
	return c
}

func (c *Carving) String() string { return fmt.Sprint(c.Raised, maps.Collect(c.Runes.All())) }

// Survey is a command that often has to wait, and must not let the next command overtake it.
type Survey struct{}

type landmark struct {
	id      throng.ID
	at      throng.Vec3
	carving string
}

func (r *run) addStones(game *throng.Game) {
	throng.Register[Stone](game, throng.Kind{Unseen: true})
	throng.OnCommand(game, func(x *Trader, t *throng.Tick, _ Survey) error {
		r.survey(x, t)
		return nil
	})
}

// raiseStones may run again, if a crash undoes the start.
func (r *run) raiseStones(w *throng.World) {
	r.landmarks = nil
	for n := range stones {
		at := w.Rand().InDisc(stonesRadius)
		carving := newCarving(n)
		id := throng.Spawn(w, at, Stone{Carving: carving})
		r.landmarks = append(r.landmarks, landmark{id: id, at: at, carving: carving.String()})
	}
}

// survey asks about some far stones, and raises an alarm if the answer is not what one worker would give.
func (r *run) survey(x *Trader, t *throng.Tick) {
	random := x.Rand()
	centre := random.InDisc(stonesRadius)
	radius := random.Between(0, 256)
	var got, want []throng.ID
	for stone := range throng.Near[Stone](t.In(throng.Overworld), centre, radius) {
		got = append(got, stone.ID())
	}
	byDistance := func(a, b landmark) int { return cmp.Compare(a.at.Distance(centre), b.at.Distance(centre)) }
	for _, l := range slices.SortedFunc(slices.Values(r.landmarks), byDistance) {
		if l.at.Distance(centre) <= radius {
			want = append(want, l.id)
		}
	}
	// A lost worker's stones are nowhere until they have been restored.
	if !slices.Equal(got, want) && r.settled() {
		alarm(x, OneWorld, "within %.0f m of %v it finds %v, not %v", radius, centre, got, want)
	}
	l := r.landmarks[random.IntN(stones)]
	view, found := throng.Find[Stone](t, l.id)
	if !found {
		alarm(x, OneWorld, "it does not find stone %d", l.id)
	} else if stone := view.State(); stone.String() != l.carving || view.Position() != l.at {
		alarm(x, OneWorld, "it reads stone %d as %v at %v", l.id, &stone.Carving, view.Position())
	}
	r.surveys++
}

// settled reports whether every worker knows that all that was lost has been restored.
func (r *run) settled() bool {
	membership := r.world.Directory.View().Membership
	return !slices.ContainsFunc(r.world.Workers, func(n *sim.Node) bool { return n.Worker.Settled() != membership })
}
