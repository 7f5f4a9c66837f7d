package acceptance_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestTransactionsThatHaveGoneToABusyEntityRunOnceThoughItsWorkerIsLost(t *testing.T) {
	for name, lose := range map[string]func(*throngtest.World, *throng.Game, throng.ID){
		"crash":   func(w *throngtest.World, _ *throng.Game, bank throng.ID) { w.CrashWorkerOf(bank) },
		"drain":   func(w *throngtest.World, game *throng.Game, _ throng.ID) { must(t, w.Deploy(game)) },
		"restart": func(w *throngtest.World, game *throng.Game, _ throng.ID) { w.Restart(game, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			game := depositGame(t)
			w := throngtest.NewWith(t, game, throngtest.Options{Workers: 3})
			ids := spawnCounters(w, 41)
			bank, customers := ids[0], ids[1:]
			for tick := range 90 {
				w.Do(func(w *throng.World) {
					for n := range 4 {
						must(t, w.Call(customers[(4*tick+n)%len(customers)], VisitBank{bank}))
					}
				})
			}
			lose(w, game, bank)
			w.Run(4 * time.Second)

			begun := 0
			for _, id := range customers {
				c := counterOf(w, id)
				begun += c.Begun
				if c.Balance != -c.Begun {
					t.Errorf("a customer has begun %d deposits, and made %d", c.Begun, -c.Balance)
				}
			}
			if got := counterOf(w, bank).Balance; got != begun || begun < 300 {
				t.Errorf("%d deposits were begun, and the bank has had %d", begun, got)
			}
		})
	}
}
