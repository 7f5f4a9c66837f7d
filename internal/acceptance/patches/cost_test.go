package patches_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Each benchmark runs at two sizes, beside the same work in one build.

func BenchmarkAChangeToAnInventory(b *testing.B) {
	type (
		item    struct{ ID, Count int }
		charmed struct{ ID, Count, Charm int }
	)
	for _, size := range []int{100, 1000} {
		for _, carries := range []bool{false, true} {
			b.Run(fmt.Sprintf("%d items, carries %v", size, carries), func(b *testing.B) {
				old := build[holder[[]item]]()
				throng.OnTick(old, func(h *holder[[]item], _ *throng.Tick) {
					h.V = append(h.V[1:], item{h.V[0].ID, h.V[0].Count + 1})
				})
				plainBag := make([]item, size)
				charmedBag := make([]charmed, size)
				for i := range size {
					plainBag[i] = item{ID: i}
					charmedBag[i] = charmed{ID: i, Charm: i}
				}
				var w *throngtest.World
				if carries {
					w = throngtest.New(b, build[holder[[]charmed]]())
					spawn(w, holder[[]charmed]{V: charmedBag})
				} else {
					w = throngtest.New(b, old)
					spawn(w, holder[[]item]{V: plainBag})
				}
				restart(w, old)
				for b.Loop() {
					w.Step(1)
				}
			})
		}
	}
}

func BenchmarkAStartOnAnotherBuild(b *testing.B) {
	migrating := build[holder[string]]()
	throng.Migrate(migrating, func(old struct{ V int }, h *holder[string]) { h.V = fmt.Sprint(old.V) })
	for _, size := range []int{2000, 20_000} {
		for name, next := range map[string]*throng.Game{"the same": build[holder[int]](), "migrating": migrating, "lacking the kind": throng.NewGame("patches")} {
			b.Run(fmt.Sprintf("%d entities, %s", size, name), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					w := throngtest.New(b, build[holder[int]]())
					w.Do(func(w *throng.World) {
						for i := range size {
							throng.Spawn(w, throng.Vec3{X: float64(i)}, holder[int]{V: i})
						}
					})
					b.StartTimer()
					w.Restart(next, time.Second)
					w.Step(3)
				}
			})
		}
	}
}
