package acceptance_test

import (
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
)

type (
	swapped        struct{ throng.Entity }
	onTicker       struct{ throng.Entity }
	generic[F any] struct {
		throng.Entity
		Field F
	}
	inheritor struct{ onTicker }
	delegator struct{ throng.Entity }
	// misspeller has a method for each way of registering one.
	misspeller struct{ throng.Entity }

	slipNote[N any] struct{ Note N }
	slipTagged      struct {
		Inner int `nett:"local"`
	}
)

func (*swapped) OnSpwan(*throng.Tick)    {}
func (*onTicker) OnTick(*throng.Tick)    {}
func (*generic[F]) OnSpwan(*throng.Tick) {}
func (d *delegator) Tick(t *throng.Tick) { d.OnTick(t) }
func (*delegator) OnTick(*throng.Tick)   {}

type (
	slipInput   struct{ N int }
	slipAction  struct{ N int }
	slipCommand struct{ N int }
	slipRequest struct{ N int }
	slipCall    struct{ N int }
	slipAsk     struct{ N int }
)

func (*misspeller) Onspawn(*throng.Tick, slipInput)                        {}
func (*misspeller) OnSpwan(*throng.Tick, slipAction)                       {}
func (*misspeller) OnDeSpawn(*throng.Tick, slipCommand) error              { return nil }
func (*misspeller) OnSlep(*throng.Tick, slipRequest) (int, error)          { return 0, nil }
func (*misspeller) Onwake(*throng.Tick, slipCall)                          {}
func (*misspeller) OnEvcted(*throng.Tick, slipAsk) (int, error)            { return 0, nil }
func (*misspeller) OnCalFailed(*throng.Tick, slipCall, throng.CallFailure) {}

//nolint:unused // only reflection looks inside these
type (
	legs  struct{}
	wings struct{}
	limbs struct {
		legs
		wings
	}
	clock     struct{}
	metronome struct{}
	gills     struct{}
	lungs     struct{}
	ticker    interface{ Tick(*throng.Tick) }

	griffin struct {
		throng.Entity
		legs
		wings
	}
	chimera struct {
		throng.Entity
		limbs
	}
	frog struct {
		throng.Entity
		gills
		lungs
	}
	puppet struct {
		throng.Entity
		*legs  `net:"local"`
		ticker `net:"local"`
	}
	counting struct {
		throng.Entity
		legs
		Tick int
	}
	pegasus struct {
		throng.Entity
		legs
		wings
	}
	musician struct {
		throng.Entity
		clock
		metronome
	}
	link struct {
		*link `net:"local"`
	}
	chain struct {
		throng.Entity
		link
	}
)

func (*legs) Tick(*throng.Tick)                   {}
func (*wings) Tick(*throng.Tick)                  {} //nolint:unused // as above
func (*pegasus) Tick(*throng.Tick)                {}
func (*clock) Tick() int                          { return 0 } //nolint:unused // as above
func (*metronome) Tick() int                      { return 0 } //nolint:unused // as above
func (*gills) OnWake(*throng.Tick, time.Duration) {}           //nolint:unused // as above
func (*lungs) OnWake(*throng.Tick, time.Duration) {}           //nolint:unused // as above

func registerPlain[T any, P throng.Embeds[T]](g *throng.Game) {
	throng.Register[T, P](g, throng.Kind{})
}

func TestSlipsAreReportedWithTheirCure(t *testing.T) {
	type Cased struct {
		throng.Entity
		Name string `Net:"all"`
	}
	type Lent struct {
		throng.Entity
		slipTagged
	}
	for _, c := range []struct {
		setUp func(*throng.Game)
		words []string
	}{
		{registerPlain[Cased], []string{"Cased.Name", `Net:"all"`, `net:"all"`}},
		{registerPlain[Lent], []string{"Lent.Inner", `"nett"`, `net:"local"`}},
		{registerPlain[holding[[]slipNote[slipTagged]]], []string{".Field[].Note.Inner", "sent whole"}},
		{registerPlain[holding[throng.Map[int, slipTagged]]], []string{".Field[].Inner", `"nett"`}},
		{throng.RegisterEvent[slipTagged], []string{"slipTagged.Inner", `net:"local"`}},

		{registerPlain[swapped], []string{"swapped.OnSpwan", "name it OnSpawn", "func(*throng.Tick)"}},
		{registerPlain[onTicker], []string{"onTicker.OnTick", "name it Tick"}},
		{registerPlain[inheritor], []string{"inheritor.OnTick", "name it Tick"}},
		{registerPlain[misspeller], []string{".Onspawn", ".OnSpwan", ".OnDeSpawn", ".OnSlep", ".Onwake", ".OnEvcted", ".OnCalFailed"}},
		{func(g *throng.Game) {
			registerPlain[swapped](g)
			throng.OnSpawn(g, func(*swapped, *throng.Tick) {})
		}, []string{"swapped.OnSpwan"}},

		{registerPlain[griffin], []string{"griffin.Tick is ambiguous", "its own Tick", "legs.Tick and wings.Tick"}},
		{registerPlain[chimera], []string{"chimera.Tick", "limbs.legs.Tick and limbs.wings.Tick"}},
		{registerPlain[frog], []string{"frog.OnWake", "gills.OnWake and lungs.OnWake"}},
		{registerPlain[puppet], []string{"puppet.Tick", "legs.Tick and ticker.Tick"}},
		{registerPlain[counting], []string{"counting.Tick is a field", "legs.Tick", "rename"}},
	} {
		game := throng.NewGame("slips")
		c.setUp(game)
		err := game.Check()
		for _, word := range c.words {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("want an error with %q, got: %v", word, err)
			}
		}
	}
}

func TestWhatOnlyLooksLikeASlipIsAccepted(t *testing.T) {
	for name, setUp := range map[string]func(*throng.Game){
		"a method given to OnTick": func(g *throng.Game) {
			registerPlain[onTicker](g)
			throng.OnTick(g, (*onTicker).OnTick)
		},
		"a method given to OnSpawn": func(g *throng.Game) {
			registerPlain[swapped](g)
			throng.OnSpawn(g, (*swapped).OnSpwan)
		},
		"a promoted method given as another hook": func(g *throng.Game) {
			registerPlain[inheritor](g)
			throng.OnSpawn(g, (*inheritor).OnTick)
		},
		"a method of a generic kind": func(g *throng.Game) {
			registerPlain[generic[int]](g)
			throng.OnTick(g, (*generic[int]).OnSpwan)
		},
		"a method that the logic calls": func(g *throng.Game) {
			registerPlain[onTicker](g)
			throng.OnTick(g, func(o *onTicker, t *throng.Tick) { o.OnTick(t) })
		},
		"handlers, given before and after Register": func(g *throng.Game) {
			throng.OnInput(g, (*misspeller).Onspawn)
			throng.OnAction(g, (*misspeller).OnSpwan)
			throng.OnCommand(g, (*misspeller).OnDeSpawn)
			registerPlain[misspeller](g)
			throng.OnRequest(g, (*misspeller).OnSlep)
			throng.OnCall(g, func(m *misspeller, t *throng.Tick, call slipCall) { m.Onwake(t, call) })
			throng.OnAsk(g, (*misspeller).OnEvcted)
			throng.OnFailed(g, (*misspeller).OnCalFailed)
		},
		"logic in place of an ambiguous Tick": func(g *throng.Game) {
			registerPlain[griffin](g)
			throng.OnTick(g, func(g *griffin, t *throng.Tick) { g.legs.Tick(t) })
		},
		"a method that the hook calls":        registerPlain[delegator],
		"a hook that shadows embedded ones":   registerPlain[pegasus],
		"ambiguous methods that are no hooks": registerPlain[musician],
		"a struct that embeds itself":         registerPlain[chain],
	} {
		game := throng.NewGame("slips")
		setUp(game)
		if err := game.Check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
