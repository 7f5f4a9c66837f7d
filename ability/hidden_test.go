package ability_test

import (
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

var everyWorld = map[string]throngtest.Options{"one worker": {}, "four workers": {Workers: 4, Gateways: 2}, "churn": {Churn: true}}

// Rogue is hidden from the one client that its Shroud names.
type Rogue struct {
	throng.Entity
	Abilities ability.Book `net:"all,stream"`
	Shroud    Shroud
	Pace      vec
	// Victim is what it casts on, on each tick.
	Victim throng.ID
}

type (
	Shroud struct {
		From  throng.Client
		Blind bool
	}
	Mount struct{ Rider, Horse throng.ID }
)

// witness keeps all that one client is told of the caster's stream.
type witness struct {
	*throngtest.Client
	*ability.Observer
	id throng.Client
	// casts are those in the stream, and shown those that the observer gave the game.
	casts, shown []ability.Cast
	codec        ability.Codec
	nextSeed     int32
}

// ambush has Ada's avatar, which casts, and a target that runs. Bob and Cyd watch.
type ambush struct {
	t              *testing.T
	w              *throngtest.World
	rules          *ability.Rules
	ada, bob, cyd  *witness
	caster, target throng.ID
	clients        map[string]throng.Client
	// castsBlind has each cast hide everything from its caster.
	castsBlind bool
}

func newAmbush(t *testing.T, template ability.Template, options throngtest.Options) *ambush {
	game := throng.NewGame("ambush")
	a := &ambush{t: t, rules: ability.New(game, template), clients: map[string]throng.Client{}}
	throng.Register[Rogue](game, throng.Kind{Shape: geom.Sphere(0.5)})
	ability.Casts(a.rules, func(r *Rogue, _ *throng.Tick, _ ability.Learned) error {
		r.Shroud.Blind = a.castsBlind
		return nil
	})
	throng.OnTick(game, func(r *Rogue, tick *throng.Tick) {
		r.SetPosition(r.Position().Add(r.Pace.Scale(tick.Delta)))
		r.Pace = geom.FromYaw(tick.Delta).Rotate(r.Pace)
		if victim, found := tick.Seen(r.Victim); found {
			a.must(a.rules.Cast(r, tick, 7, ability.Aim{Origin: r.Position(), Direction: victim.Position.Sub(r.Position()), Target: r.Victim}))
		}
	})
	throng.OnTransaction(game, func(tx *throng.Transaction, m Mount) error {
		rider, err := throng.Member[Rogue](tx, m.Rider)
		if err != nil {
			return err
		}
		return rider.Attach(m.Horse)
	})
	throng.OnFilter(game, func(viewer, e throng.Subject[Shroud]) throng.Verdict {
		if e.Traits.From == viewer.Owner || viewer.Traits.Blind {
			return throng.Hide
		}
		return throng.Allow
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		a.clients[s.Name] = s.Client
		if s.Name == "Ada" {
			a.caster = throng.SpawnFor(w, s.Client, vec{X: -1}, Rogue{})
		} else {
			a.must(w.SetFocus(s.Client, throng.Overworld, vec{}))
		}
	})
	a.w = throngtest.NewWith(t, game, options)
	a.ada = a.join("Ada")
	a.bob = a.join("Bob")
	a.cyd = a.join("Cyd")
	a.with(a.caster, func(r *Rogue) { a.must(a.rules.Learn(r, 7, template.ID)) })
	a.w.Do(func(w *throng.World) { a.target = throng.Spawn(w, vec{X: 9, Z: 3}, Rogue{Pace: vec{Z: 3}}) })
	a.w.Run(time.Second)
	return a
}

func (a *ambush) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *ambush) with(id throng.ID, f func(*Rogue)) {
	throngtest.With(a.w, id, func(r *Rogue, _ *throng.Tick) { f(r) })
}

func (a *ambush) join(name string) *witness {
	x := &witness{Client: a.w.Connect(name, throngtest.Link{Delay: 50 * time.Millisecond})}
	x.Observer = ability.Observe(x.Client.Client)
	x.OnError = a.must
	x.OnCast = func(e ability.Effect) { x.shown = append(x.shown, e.Cast) }
	x.OnRefused = func(r ability.CastRefused) { a.t.Errorf("%s was refused: %s", name, r.Reason) }
	x.AddHooks(client.Hooks{OnChunk: func(chunk client.Chunk) {
		if chunk.Entity.ID() == a.caster {
			a.must(x.read(chunk))
		}
	}})
	a.w.Until(name+" holds the caster", func() bool { return x.Entity(a.caster) != nil })
	x.id = a.clients[name]
	return x
}

// read accounts for every byte of a chunk, so that a client with no cast has been sent no target, place or direction.
func (x *witness) read(chunk client.Chunk) error {
	if chunk.Keyframe {
		x.codec = ability.Codec{Caster: chunk.Entity.ID()}
	}
	x.codec.Near = x.Tick()
	for data := chunk.Data; len(data) > 0; {
		message, rest, err := x.codec.Parse(data)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case ability.Cast:
			x.casts = append(x.casts, m)
			x.nextSeed = m.Seed*1664525 + 1013904223
		case ability.NextSeed:
			x.nextSeed = m.Seed
		}
		data = rest
	}
	return nil
}

func (a *ambush) hideFrom(id throng.ID, who throng.Client) {
	a.with(id, func(r *Rogue) { r.Shroud.From = who })
}

func (a *ambush) channelOn(victim throng.ID) { a.with(a.caster, func(r *Rogue) { r.Victim = victim }) }

// finish ends the channel, and checks that each witness expects the seed that the server will use next.
func (a *ambush) finish(witnesses ...*witness) {
	a.t.Helper()
	a.channelOn(0)
	a.w.Run(2 * time.Second)
	a.with(a.caster, func(r *Rogue) {
		for _, x := range witnesses {
			if x.nextSeed != r.Abilities.Seed {
				a.t.Errorf("client %d expects the seed %d, and the server has %d", x.id, x.nextSeed, r.Abilities.Seed)
			}
		}
	})
}

var beam = ability.Template{Mode: ability.Target, Range: 50, Channelled: true}

func TestACastIsKeptFromThoseFromWhomItsTargetIsHidden(t *testing.T) {
	for world, options := range everyWorld {
		for name, mode := range map[string]ability.Mode{"target": ability.Target, "camera": ability.Camera, "muzzle": ability.SpawnerWithCameraRotation} {
			t.Run(world+"/"+name, func(t *testing.T) {
				a := newAmbush(t, ability.Template{Mode: mode, Range: 50, Channelled: true}, options)
				a.hideFrom(a.target, a.bob.id)
				a.channelOn(a.target)
				a.w.Run(2 * time.Second)
				a.finish(a.ada, a.bob, a.cyd)
				if len(a.bob.casts) > 0 {
					t.Errorf("Bob was sent %+v", a.bob.casts[0])
				}
				if len(a.cyd.shown) < 120 || a.cyd.shown[0].Target != a.target || !slices.Equal(a.cyd.shown, a.ada.shown) {
					t.Errorf("Cyd saw %d casts, and Ada %d", len(a.cyd.shown), len(a.ada.shown))
				}
			})
		}
	}
}

func TestAChannelIsSeenExactlyWhileItsTargetIs(t *testing.T) {
	for world, options := range everyWorld {
		t.Run(world, func(t *testing.T) {
			a := newAmbush(t, beam, options)
			a.channelOn(a.target)
			// The spells of hiding start and end at many places between two keyframes.
			var spells [][2]int64
			for ticks := 1; ticks < 40; ticks += 3 {
				a.w.Step(11)
				a.hideFrom(a.target, a.bob.id)
				start := a.w.Tick()
				a.w.Step(ticks)
				a.hideFrom(a.target, 0)
				spells = append(spells, [2]int64{start, a.w.Tick()})
			}
			a.w.Step(11)
			a.finish(a.bob, a.cyd)
			want := slices.DeleteFunc(slices.Clone(a.cyd.casts), func(c ability.Cast) bool {
				return slices.ContainsFunc(spells, func(spell [2]int64) bool { return c.ServerTick >= spell[0] && c.ServerTick <= spell[1] })
			})
			if len(want) < 100 || !slices.Equal(a.bob.casts, want) || !slices.Equal(a.bob.shown, want) {
				t.Errorf("Bob was sent %d casts and shown %d, which are not the %d of Cyd's that he may see", len(a.bob.casts), len(a.bob.shown), len(want))
			}
		})
	}
}

func TestALatecomerLearnsNothingOfAChannelsHiddenTarget(t *testing.T) {
	for world, options := range everyWorld {
		t.Run(world, func(t *testing.T) {
			a := newAmbush(t, beam, options)
			a.hideFrom(a.target, a.bob.id)
			a.channelOn(a.target)
			for _, id := range []throng.Client{a.bob.id, 0, a.bob.id, 0} {
				a.w.Step(47)
				a.hideFrom(a.caster, id)
			}
			a.w.Step(47)
			dee := a.join("Dee")
			a.w.Step(47)
			a.finish(a.bob, dee)
			if len(a.bob.casts) > 0 || len(a.bob.Known(a.caster)) != 1 {
				t.Errorf("Bob was sent %d casts, and knows of %v", len(a.bob.casts), a.bob.Known(a.caster))
			}
			if len(dee.casts) < 40 || !slices.Equal(dee.casts, a.cyd.casts[len(a.cyd.casts)-len(dee.casts):]) {
				t.Errorf("Dee's %d casts are not Cyd's last", len(dee.casts))
			}
		})
	}
}

func TestARequestIsAnsweredThoughItsTargetHasJustHidden(t *testing.T) {
	for world, options := range everyWorld {
		t.Run(world, func(t *testing.T) {
			a := newAmbush(t, beam, options)
			// The gateway passes the request on while Ada still holds the target, and the target hides as the request runs.
			a.castsBlind = true
			a.must(a.ada.Cast(7, ability.Aim{Target: a.target}))
			a.w.Run(3 * time.Second)
			a.must(a.ada.Cast(7, ability.AimAt(vec{}, vec{X: 3})))
			a.finish(a.ada, a.cyd)
			if len(a.ada.shown) != 2 || len(a.cyd.shown) != 2 || a.ada.shown[1].Seed != a.cyd.shown[1].Seed {
				t.Fatalf("Ada was shown %+v, and Cyd %+v", a.ada.shown, a.cyd.shown)
			}
			if answer := a.ada.casts[0]; answer.Target != 0 || answer.Position != (vec{}) {
				t.Errorf("Ada's answer was %+v", answer)
			}
		})
	}
}

func TestACastersOwnClientIsNotToldOfAHiddenTarget(t *testing.T) {
	a := newAmbush(t, beam, throngtest.Options{})
	a.hideFrom(a.target, a.ada.id)
	a.channelOn(a.target)
	a.w.Run(time.Second)
	a.finish(a.ada)
	if len(a.ada.casts) > 0 || len(a.bob.casts) < 60 {
		t.Errorf("Ada was sent %d casts, and Bob %d", len(a.ada.casts), len(a.bob.casts))
	}
}

func TestACastOnTheRiderOfAHiddenMountIsHiddenToo(t *testing.T) {
	for world, options := range everyWorld {
		t.Run(world, func(t *testing.T) {
			a := newAmbush(t, beam, options)
			a.w.Do(func(w *throng.World) {
				horse := throng.Spawn(w, vec{X: 9}, Rogue{Shroud: Shroud{From: a.bob.id}})
				a.must(w.Transact(Mount{a.target, horse}, a.target, horse))
			})
			a.w.Run(time.Second)
			a.channelOn(a.target)
			a.w.Run(time.Second)
			a.finish(a.bob, a.cyd)
			if len(a.bob.casts) > 0 || len(a.cyd.casts) < 60 {
				t.Errorf("Bob was sent %d casts, and Cyd %d", len(a.bob.casts), len(a.cyd.casts))
			}
		})
	}
}
