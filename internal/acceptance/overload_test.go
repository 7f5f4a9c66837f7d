package acceptance_test

import (
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

func TestAFloodEndsItsSenderWithTheReason(t *testing.T) {
	w := throngtest.New(t, playerGame())
	eve, _ := play(w, "Eve", perfect)
	ada, avatar := play(w, "Ada", perfect)
	for range 60 {
		for range 100 {
			eve.SendRaw([]byte{0, 0, 0})
		}
		w.Step(1)
	}
	same(t, "her end", eve.Err, "dropped by the server: sending too fast: the limit is 1,024 packets or 256 KiB a second")

	// As many commands as a client can have waiting are only refused.
	results := 0
	for range 4096 {
		must(t, ada.Command(avatar, Add{1}, func(client.Payload, error) { results++ }))
	}
	w.Until("all are answered", func() bool { return results == 4096 })
	must(t, ada.Err)
}

func TestOverloadThinsFarAndLowFirstAndThenPasses(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("Ada", perfect)
	for _, x := range []struct {
		name     string
		priority throng.Priority
		at       float64
	}{{"near", throng.Normal, 10}, {"middle", throng.Normal, 50}, {"far", throng.Normal, 90}, {"low", throng.Low, 10}, {"low middle", throng.Low, 50}} {
		spawn(w, at(x.at), Thing{Name: x.name, Pace: throng.Vec3{Z: 0.1}, logic: func(e *Thing, _ *throng.Tick) { e.SetPriority(x.priority) }})
	}
	after := func(share float64, halfSeconds int) map[any]int {
		for range halfSeconds {
			w.SetLoad(share)
		}
		w.Step(120)
		counts := map[any]int{}
		c.OnMove = func(e *client.Entity) { counts[e.Field("Name")]++ }
		w.Step(480)
		c.OnMove = nil
		return counts
	}
	const usual = "map[far:40 low:120 low middle:40 middle:120 near:480]"
	same(t, "one long tick", after(3, 1), usual)
	same(t, "busy", after(0.8, 100), usual)
	same(t, "level 1", after(1, 2), "map[far:20 low:120 low middle:20 middle:120 near:480]")
	same(t, "level 2", after(1, 2), "map[far:10 low:60 low middle:10 middle:60 near:480]")
	const thinnest = "map[far:5 low:30 low middle:5 middle:30 near:480]"
	same(t, "at most", after(1, 100), thinnest)
	same(t, "still busy", after(0.6, 100), thinnest)
	same(t, "after half a minute at ease", after(0.1, 60), usual)
}
