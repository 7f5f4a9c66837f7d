package mishaps_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type (
	Odd struct {
		throng.Entity
		Stuff
		Fired int
	}
	Stuff struct {
		Text string
		F    float64
		G    float32
		When time.Time
		Big  []int
		Keys throng.Map[string, []string]
	}
)

// Awkward values go through a call, a timer, handovers and a restart.
func TestOddValues(t *testing.T) {
	var keys throng.Map[string, []string]
	keys.Set("é"[:1], []string{"", "\x00"})
	for name, v := range map[string]Stuff{
		"cut": {Text: "Zoë"[:3]}, "nan": {F: math.NaN(), G: float32(math.Inf(-1))}, "minus": {F: math.Copysign(0, -1)},
		"far": {When: time.Date(99999, 1, 1, 0, 0, 0, 5, time.FixedZone("x", 1234))}, "old": {When: time.Date(-5, 1, 1, 0, 0, 0, 0, time.UTC)},
		"big": {Big: make([]int, 1_500_000)}, "text": {Text: strings.Repeat("x", 5<<20)}, "keys": {Keys: keys},
	} {
		show := func(s Stuff) string {
			return fmt.Sprint(len(s.Text), s.Text[:min(9, len(s.Text))], s.F, s.G, s.When, len(s.Big), s.Keys.Get("é"[:1]))
		}
		g := throng.NewGame("odd")
		throng.Register[Odd](g, throng.Kind{})
		throng.OnCall(g, func(x *Odd, _ *throng.Tick, m Stuff) { x.Stuff = m })
		throng.OnCall(g, func(x *Odd, _ *throng.Tick, _ Ping) { x.Fired++ })
		var id throng.ID
		g.OnStart(func(w *throng.World) { id = throng.Spawn(w, spot, Odd{}) })
		w := throngtest.NewWith(t, g, throngtest.Options{Churn: true})
		throngtest.With(w, id, func(x *Odd, t *throng.Tick) {
			x.After(math.MaxInt64, Ping{})
			if name == "big" || name == "text" {
				x.Stuff = v
			} else {
				x.After(100*time.Millisecond, v)
			}
		})
		w.Step(8)
		w.Restart(g, time.Second)
		w.Step(2)
		throngtest.With(w, id, func(x *Odd, _ *throng.Tick) {
			if show(x.Stuff) != show(v) || x.Fired != 0 {
				t.Errorf("%s: %q, not %q; fired %d", name, show(x.Stuff), show(v), x.Fired)
			}
		})
	}
}
