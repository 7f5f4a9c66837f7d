package patches_test

import (
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker"
)

func TestALargeEntityGetsOverADamagedRowWithinFiveMinutes(t *testing.T) {
	w := newBareWorld(t, build[hoarderV1](), hoarderV1{Bag: make([]relicV1, 20000)})
	w.earn(3)
	must(t, w.db.Update(func(tx store.Tx) error {
		rows := tx.Scan("log")
		tx.Put("log", rows[len(rows)-1].Key, []byte("damaged"))
		return nil
	}))
	w.earn(260)
	w.start(build[hoarderV1]())
	same(t, "coins", worker.StateOf[hoarderV1](w.entity()).Coins, "263")
}

type furnace struct {
	throng.Entity
	Heat  int8
	Stock []byte
}

type stoked struct{}

func (f *furnace) Tick(*throng.Tick) { f.Heat = (f.Heat + 1) % 50 }

// In each second, the furnace's Tick gives it a record for the checkpoint. A call then gives it a later one in a segment, which the store reads first.
func TestASeriesStaysNearTheSizeOfItsEntity(t *testing.T) {
	for _, size := range []int{1100, 1190, 1280} {
		g := throng.NewGame("patches")
		throng.Register[furnace](g, throng.Kind{UpdateInterval: 60})
		throng.OnCall(g, func(*furnace, *throng.Tick, stoked) {})
		w := newBareWorld(t, g, furnace{Stock: make([]byte, size)})
		f := worker.StateOf[furnace](w.entity())
		var heat int8
		for range 120 * 60 {
			must(t, w.Step(func(core *worker.Worker) {
				if f.Heat == heat {
					return
				}
				heat = f.Heat
				core.RunEntity(w.entity(), func() {
					f.Stock[0]++
					must(t, core.World().Context.(*throng.Tick).Call(f.ID(), stoked{}))
				})
			}))
		}
		live, err := w.Store.Live()
		must(t, err)
		if stored := len(live[0].Data); stored > size+500 {
			t.Errorf("an entity of %d bytes takes %d", size, stored)
		}
	}
}
