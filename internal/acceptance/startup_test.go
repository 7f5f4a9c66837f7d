package acceptance_test

import (
	"math"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/relevance"
)

type holding[F any] struct {
	throng.Entity
	Field F
}

type (
	unexported struct {
		throng.Entity
		hidden int //nolint:unused // being there is its fault
	}
	badTag struct {
		throng.Entity
		Field int `net:"everyone"`
	}
	tagged struct {
		Inner int `net:"owner"`
	}
	tree        struct{ Children []tree }
	wrongHook   struct{ throng.Entity }
	valueHook   struct{ throng.Entity }
	notARegular struct{ throng.Entity }
)

func (*wrongHook) Tick(float64)                  {}
func (valueHook) OnSpawn(*throng.Tick)           {}
func (*notARegular) Add(*throng.Tick, Add) error { return nil }

func kind[T any, P throng.Embeds[T]](options throng.Kind) func(*throng.Game) {
	options.Name = "Bad"
	return func(g *throng.Game) { throng.Register[T, P](g, options) }
}

func TestMistakesAreNamedAtStartUp(t *testing.T) {
	none := throng.Kind{}
	for _, c := range []struct {
		setUp func(*throng.Game)
		words []string
	}{
		{kind[unexported](none), []string{"unexported.hidden", `net:"local"`}},
		{kind[holding[*Thing]](none), []string{".Field", "throng.ID"}},
		{kind[holding[Thing]](none), []string{".Field", "throng.ID"}},
		{kind[holding[*int]](none), []string{".Field", "the value itself"}},
		{kind[holding[map[string]int]](none), []string{".Field", "throng.Map"}},
		{kind[holding[[]struct{ Do func() }]](none), []string{".Field[].Do", "plain data"}},
		{kind[holding[any]](none), []string{".Field", "plain data"}},
		{kind[holding[throng.Map[float64, int]]](none), []string{".Field", "integers or strings"}},
		{kind[holding[[]struct{}]](none), []string{".Field", "hold nothing"}},
		{kind[holding[tree]](none), []string{".Field.Children[]", "holds itself"}},
		{kind[holding[tagged]](none), []string{".Field.Inner", "remove the tag"}},
		{kind[badTag](none), []string{"badTag.Field", "everyone", `"all"`}},
		{kind[wrongHook](none), []string{"Bad.Tick", "*throng.Tick"}},
		{kind[valueHook](none), []string{"Bad.OnSpawn", "pointer receiver"}},
		{kind[holding[int]](throng.Kind{UpdateInterval: 300}), []string{"Bad", "300", "1 to 255"}},
		{kind[holding[int]](throng.Kind{UpdateRate: 0.01}), []string{"Bad", "1 to 255"}},
		{kind[holding[int]](throng.Kind{UpdateRate: 10, UpdateInterval: 6}), []string{"Bad", "choose one"}},
		{kind[holding[int]](throng.Kind{Precision: math.NaN()}), []string{"Bad", "Precision"}},
		{kind[holding[int]](throng.Kind{Range: -1}), []string{"Bad", "Range"}},
		{kind[holding[int]](throng.Kind{Priority: 9}), []string{"Bad", "Priority"}},
		{kind[Thing](none), []string{"twice"}},
		{func(g *throng.Game) { throng.OnCommand(g, (*notARegular).Add) }, []string{"notARegular", "throng.Register"}},
		{func(g *throng.Game) { throng.OnCommand(g, (*Thing).Add) }, []string{"Thing", "two handlers", "Add"}},
		{func(g *throng.Game) { throng.OnFailed(g, func(*Thing, *throng.Tick, *Poke, throng.CallFailure) {}) }, []string{"Thing", "Poke", "no call"}},
		{func(g *throng.Game) {
			for range 2 {
				throng.OnFailed(g, func(*Thing, *throng.Tick, Poke, throng.CallFailure) {})
			}
		}, []string{"Thing", "two handlers", "Poke"}},
		{throng.RegisterEvent[unexported], []string{"unexported", "throng.ID"}},
		{func(g *throng.Game) { g.SetBudget("ghoul", 3) }, []string{"ghoul", "no kind"}},
		{func(g *throng.Game) {
			throng.Register[Hero](g, throng.Kind{Character: true})
			throng.Register[Hive](g, throng.Kind{Class: "HERO"})
		}, []string{"Hive is not a character"}},
		{func(g *throng.Game) {
			throng.OnFilter(g, func(_, _ throng.Subject[Aura]) throng.Verdict { return throng.Allow })
		}, []string{"Aura", "no kind has a field"}},
		{func(g *throng.Game) {
			type Twice struct {
				throng.Entity
				A, B throng.Standing
				Raw  []byte `net:"all,stream"`
			}
			throng.Register[Twice](g, throng.Kind{})
		}, []string{"2 fields of type throng.Standing", "Twice.Raw", "throng.Stream"}},
		{func(g *throng.Game) {
			type Deep struct {
				throng.Entity
				Inner struct{ S throng.Standing }
			}
			throng.Register[Deep](g, throng.Kind{Shape: geom.Sphere(-1)})
		}, []string{"Deep.Inner has a throng.Standing inside", "Shape"}},
		{func(g *throng.Game) { g.Settings().TickRate = 500 }, []string{"tick_rate", "10 to 128"}},
		{func(g *throng.Game) { g.Settings().Interest.NearRadius = 90 }, []string{"interest.near_radius", "beyond"}},
		{func(g *throng.Game) { g.Settings().Interest.LowTiers = &relevance.Tiers{FarDivisor: -1} }, []string{"interest.low_tiers.far_divisor"}},
	} {
		game := newGame(none)
		must(t, game.Check())
		c.setUp(game)
		err := game.Check()
		for _, word := range c.words {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("want an error with %q, got: %v", c.words, err)
			}
		}
	}
}
