package worker_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker"
)

// tamperer is a network that keeps each batch of records, and replaces one.
type tamperer struct {
	batches     [][]byte
	toGateway   []int // the batches that went to one
	which       int
	replacement []byte
}

func (x *tamperer) Carry(_, to *sim.Node, records []byte) (time.Duration, []byte) {
	if to.Gateway != nil {
		x.toGateway = append(x.toGateway, len(x.batches))
	}
	x.batches = append(x.batches, bytes.Clone(records))
	if len(x.batches)-1 == x.which {
		return 0, x.replacement
	}
	return 0, records
}

func (*tamperer) Isolated(*sim.Node) bool { return false }

func (*tamperer) Write(*sim.Node, *store.Request) (_ time.Duration, applied, answered bool) {
	return 0, true, true
}

// run plays a world whose entities keep changing workers.
func (x *tamperer) run(t testing.TB, game *worker.Definition) (world, player error) {
	w, err := sim.New(game, sim.Config{Workers: 2, Churn: true, Faults: x, Report: func(string, error) {}})
	must(t, err)
	return play(t, w, 18)
}

// Damaged records between nodes may end the world with an error, but must not crash it, hang it or fill its memory.
func FuzzDamagedLinks(f *testing.F) {
	game := newGame()
	sound := &tamperer{which: -1}
	if world, player := sound.run(f, game); world != nil || player != nil {
		f.Fatal(world, player)
	}
	for i, batch := range sound.batches {
		if len(batch) > 20 {
			f.Add(uint8(i), batch)
		}
	}
	late := uint8(sound.toGateway[len(sound.toGateway)*2/3])
	snapshot := stream.Snapshot{Rate: stream.Rate{ID: 99, UpdateInterval: 1}}
	f.Add(late, stream.Event{ID: 99, Traits: []byte{1}}.Append(snapshot.Append(nil))) // the game has no traits
	snapshot.Update.Tick = -5
	f.Add(late, snapshot.Append(nil))
	f.Fuzz(func(t *testing.T, which uint8, records []byte) {
		x := &tamperer{which: int(which) % len(sound.batches), replacement: records}
		allocs.Limit(t, 16<<20+1000*len(records), func() { _, _ = x.run(t, game) })
	})
}
