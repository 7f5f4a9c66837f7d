package acceptance_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// Footstep is a cosmetic event. It decodes as a Shout.
type Footstep struct {
	N    int
	Data []byte
}

// flood is a client whose link has several seconds of one far entity's events still to carry.
type flood struct {
	*throngtest.World
	t      *testing.T
	client *throngtest.Client
	avatar throng.ID
	// other is another far entity.
	other throng.ID
	// log has what the client has heard since the flood began, but for the flood's own events, which flooded counts.
	log     *[]string
	flooded int
}

const floodEvents = 300

func newFlood(t *testing.T, game *throng.Game) *flood {
	f := &flood{World: throngtest.New(t, game), t: t}
	f.client, f.avatar = play(f.World, "", perfect)
	loud := spawn(f.World, at(100), Thing{})
	f.other = spawn(f.World, at(90), Thing{Name: "other"})
	hold(f.World, f.client, f.other)
	f.log = record(t, f.client)
	note := f.client.OnEvent
	f.client.OnEvent = func(event client.Event) {
		if event.Entity != nil && event.Entity.ID() == loud {
			f.flooded++
		} else {
			note(event)
		}
	}
	change(f.World, loud, func(x *Thing) {
		for range floodEvents {
			must(t, x.Emit(Shout{Data: make([]byte, 1000)}))
		}
	})
	return f
}

func (f *flood) shout(id throng.ID, n int) {
	change(f.World, id, func(x *Thing) { must(f.t, x.Emit(Shout{N: n})) })
}

// soon requires what the client hears in the next 200 ms.
func (f *flood) soon(want ...string) {
	f.t.Helper()
	f.Run(200 * time.Millisecond)
	same(f.t, "heard at once", *f.log, want)
	same(f.t, "the link is still full", f.flooded < floodEvents, true)
	*f.log = nil
}

// inTheEnd requires what the client hears once the flood has passed.
func (f *flood) inTheEnd(want ...string) {
	f.t.Helper()
	f.Run(8 * time.Second)
	same(f.t, "heard in the end", *f.log, want)
	same(f.t, "error, far events and bytes queued", []any{f.client.Err, f.flooded, f.Stats().Queued}, []any{nil, floodEvents, 0})
}

func TestWhatIsOwnNearOrAddressedPassesFarEvents(t *testing.T) {
	f := newFlood(t, playerGame())
	f.shout(f.other, 1)
	change(f.World, f.avatar, func(x *Thing) { x.Count = 2 })
	f.shout(f.avatar, 3)
	enemy := spawn(f.World, at(2), Thing{Name: "enemy"})
	change(f.World, enemy, func(x *Thing) { x.Count = 4 })
	f.shout(enemy, 5)
	f.Do(func(w *throng.World) { must(t, w.Send(f.client.ID(), Shout{N: 6})) })
	f.soon("Count=2", "shout 3", "enter enemy", "Count=4", "shout 5", "shout 6")
	f.inTheEnd("shout 1")
}

func TestAnEntitysEventsKeepTheirOrderWhenItBecomesUrgent(t *testing.T) {
	for name, urge := range map[string]func(*flood){
		"near": func(f *flood) { change(f.World, f.other, func(x *Thing) { x.SetPosition(at(30)) }) },
		"pinned": func(f *flood) {
			f.Do(func(w *throng.World) { must(t, w.Subscribe(f.client.ID(), f.other)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFlood(t, playerGame())
			f.shout(f.other, 1)
			f.shout(f.other, 2)
			f.soon()
			urge(f)
			f.soon("shout 1", "shout 2")
			f.shout(f.other, 3)
			f.soon("shout 3")
			f.inTheEnd()
		})
	}
}

func TestAnAddressedEventBringsItsEntitysEarlierOnes(t *testing.T) {
	f := newFlood(t, playerGame())
	f.shout(f.other, 1)
	change(f.World, f.other, func(x *Thing) {
		must(t, errors.Join(x.EmitTo(f.client.ID(), Shout{N: 2}), x.Emit(Shout{N: 3})))
	})
	f.soon("shout 1", "shout 2")
	f.inTheEnd("shout 3")
}

func TestAFarEntityLeavesAfterItsWaitingEvents(t *testing.T) {
	f := newFlood(t, playerGame())
	f.shout(f.other, 1)
	change(f.World, f.other, func(x *Thing) { x.Despawn() })
	spawn(f.World, at(2), Thing{Name: "next"})
	f.soon("enter next")
	f.inTheEnd("shout 1", "leave other")
}

func TestAnEntityThatComesBackFirstFinishesLeaving(t *testing.T) {
	f := newFlood(t, playerGame())
	f.shout(f.other, 1)
	change(f.World, f.other, func(x *Thing) { x.Teleport(at(5000)) })
	f.soon()
	change(f.World, f.other, func(x *Thing) { x.Teleport(at(90)) })
	f.shout(f.other, 2)
	f.soon("shout 1", "leave other", "enter other")
	f.inTheEnd("shout 2")
}

func TestAWaitingEventStillFindsTheEntityThatItNames(t *testing.T) {
	for _, x := range []float64{2, 80} {
		f := newFlood(t, playerGame())
		var arrow throng.ID
		throngtest.With(f.World, f.other, func(archer *Thing, tick *throng.Tick) {
			arrow = throng.Spawn(tick, at(x), Thing{Name: "arrow"})
			must(t, archer.Emit(Shout{N: 1, About: arrow}))
		})
		change(f.World, arrow, func(x *Thing) { x.Despawn() })
		f.inTheEnd("enter arrow", "shout 1", "leave arrow")
	}
}

func TestTheWaitingEventsOfAHiddenEntityAreNotSent(t *testing.T) {
	for _, leavesFirst := range []bool{false, true} {
		var veiled throng.ID
		game := playerGame()
		throng.OnFilter(game, func(_, entity throng.Subject[struct{}]) throng.Verdict {
			if entity.ID == veiled {
				return throng.Hide
			}
			return throng.Allow
		})
		f := newFlood(t, game)
		f.shout(f.other, 1)
		if leavesFirst {
			change(f.World, f.other, func(x *Thing) { x.Teleport(at(150)) })
		}
		f.soon()
		veiled = f.other
		f.inTheEnd("leave other")
		same(t, "counted", f.Stats().Faults["waiting event hidden"], 1)
	}
}

func TestEventsKeepTheirPromisesWhateverEntitiesDoOnAFullLink(t *testing.T) {
	game := playerGame()
	game.Settings().ClientBandwidth = 128
	w := throngtest.New(t, game)
	c, _ := play(w, "", throngtest.Link{Delay: 30 * time.Millisecond, Loss: 0.05})
	// heard is the last event of each entity that the client holds, and farewells those with which each despawned or left its sight.
	heard := map[throng.ID]int{}
	farewells := map[throng.ID][]int{}
	c.OnEvent = func(event client.Event) {
		var shout Shout
		must(t, event.Decode(&shout))
		if last := heard[event.Entity.ID()]; last != 0 {
			same(t, "the next event", shout.N, last+1)
		}
		heard[event.Entity.ID()] = shout.N
		same(t, "the entity that is named is known", shout.About == 0 || c.Entity(shout.About) != nil, true)
	}
	c.OnLeave = func(e *client.Entity) {
		if last := heard[e.ID()]; last != 0 && !slices.Contains(farewells[e.ID()], last) {
			t.Errorf("an entity left after event %d, and its farewells are %v", last, farewells[e.ID()])
		}
		delete(heard, e.ID())
	}
	places := []float64{10, 60, 70, 80, 90, 100, 110}
	calm := false
	var act func(*Thing, *throng.Tick)
	act = func(x *Thing, tick *throng.Tick) {
		shout := Shout{N: x.Count + 1, Data: make([]byte, 100)}
		place := at(places[x.Rand().IntN(len(places))])
		switch roll := x.Rand().IntN(1000); {
		case calm || roll >= 100:
			return
		case roll < 2 && x.Position().X < 120:
			shout.About = throng.Spawn(tick, place, Thing{logic: act})
			farewells[x.ID()] = append(farewells[x.ID()], shout.N)
			x.Despawn()
		case roll < 4:
			x.Teleport(place)
		case roll < 5:
			farewells[x.ID()] = append(farewells[x.ID()], shout.N)
			x.Teleport(at(150))
		case roll < 6:
			x.Count++
			must(t, x.EmitTo(c.ID(), shout))
			return
		}
		x.Count++
		must(t, x.Emit(shout))
	}
	w.Do(func(w *throng.World) {
		for range 60 {
			throng.Spawn(w, at(80), Thing{logic: act})
		}
	})
	w.Run(15 * time.Second)
	calm = true
	w.Until("all has arrived", func() bool { return w.Stats().Queued == 0 })
	same(t, "error, and a link that was full", []any{c.Err, w.Stats().Faults["events starved"] > 0}, []any{nil, true})
	for id, last := range heard {
		same(t, "the last event", last, view(t, w, id).State().Count)
	}
}

func TestAClientThatKeepsUpGetsATicksEventsInTheGamesOrder(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, _ := play(w, "", perfect)
	var want []string
	emitters := []throng.ID{spawn(w, at(100), Thing{}), spawn(w, at(2), Thing{}), spawn(w, at(500), Thing{}), spawn(w, at(60), Thing{})}
	w.Step(30)
	log := record(t, c)
	n := 0
	for _, id := range emitters {
		change(w, id, func(x *Thing) {
			x.logic = func(x *Thing, _ *throng.Tick) {
				for range 30 {
					n++
					must(t, x.Emit(Shout{N: n}))
					if x.Position().X < 500 {
						want = append(want, fmt.Sprint("shout ", n))
					}
				}
			}
		})
	}
	w.Step(3)
	same(t, "events", *log, want)
}

func TestAClientTooFarBehindOnFarEventsIsDroppedWithTheReason(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, _ := play(w, "", perfect)
	loud := spawn(w, at(100), Thing{})
	change(w, loud, func(x *Thing) {
		x.logic = func(x *Thing, _ *throng.Tick) { must(t, x.Emit(Shout{Data: make([]byte, 20_000)})) }
	})
	w.Until("it is dropped", func() bool {
		if queued := w.Stats().Queued; queued > 2<<20+30_000 {
			t.Fatalf("%d bytes are queued", queued)
		}
		return c.Err != nil
	})
	mentions(t, c.Err, "too far behind")
}

func TestFarEventsGoOnBesideLargeBusyFieldsAndAtALowSendRate(t *testing.T) {
	for _, c := range []struct{ sendRate, fieldBytes, eventBytes int }{{60, 4000, 300}, {5, 0, 700}} {
		game := playerGame()
		game.Settings().SendRate = c.sendRate
		w := throngtest.New(t, game)
		player, avatar := play(w, "", perfect)
		far := spawn(w, at(100), Thing{})
		hold(w, player, far)
		for _, id := range []throng.ID{avatar, far} {
			change(w, id, func(x *Thing) {
				x.logic = func(x *Thing, _ *throng.Tick) {
					x.Runs++
					x.Blob = slices.Repeat([]byte{byte(x.Runs)}, c.fieldBytes)
					if x.ID() == far {
						must(t, x.Emit(Shout{Data: make([]byte, c.eventBytes)}))
					}
				}
			})
		}
		w.Run(10 * time.Second)
		same(t, fmt.Sprint("starved, with ", c), w.Stats().Faults["events starved"], 0)
	}
}

// Busker moves, changes a field and emits an event on every run, once it has been poked.
type Busker struct {
	throng.Entity
	Count int `net:"all"`
}

func (b *Busker) Poke(*throng.Tick, Poke) { b.Count = 1 }

func (b *Busker) Tick(*throng.Tick) {
	if b.Count > 0 {
		b.Count++
		b.SetPosition(throng.Vec3{X: b.Rand().Between(40, 100), Z: b.Rand().Between(-50, 50)})
		_ = b.Emit(Shout{})
	}
}

func TestStarvationIsCounted(t *testing.T) {
	for _, c := range []struct {
		kbit    int
		starved bool
	}{{kbit: 32, starved: true}, {kbit: 4000}} {
		game := playerGame()
		throng.Register[Busker](game, throng.Kind{UpdateRate: 5})
		throng.OnCall(game, (*Busker).Poke)
		game.Settings().ClientBandwidth = c.kbit
		w := throngtest.New(t, game)
		player, _ := play(w, "", perfect)
		var crowd []throng.ID
		w.Do(func(w *throng.World) {
			for range 600 {
				crowd = append(crowd, throng.Spawn(w, at(50), Busker{}))
			}
		})
		w.Until("all have entered", func() bool { return player.Len() > len(crowd) })
		w.Do(func(w *throng.World) {
			for _, id := range crowd {
				must(t, w.Call(id, Poke{}))
			}
		})
		w.Run(4 * time.Second)
		for _, reason := range []string{"pose starved", "fields starved", "events starved"} {
			same(t, fmt.Sprint(reason, " at ", c.kbit), w.Stats().Faults[reason] > 0, c.starved)
		}
	}
}

func cosmeticGame(metres float64) *throng.Game {
	game := playerGame()
	throng.RegisterCosmeticEvent[Footstep](game, metres)
	return game
}

// footstepsHeard has entities emit a footstep each, and returns the distances of those that the client gets.
func footstepsHeard(t *testing.T, w *throngtest.World, c *throngtest.Client, walkers []throng.ID) []string {
	w.Step(30)
	log := record(t, c)
	for _, id := range walkers {
		change(w, id, func(x *Thing) { must(t, x.Emit(Footstep{N: int(x.Position().X)})) })
	}
	w.Step(5)
	return *log
}

func TestACosmeticEventHasTheRangeOfTheBuildThatEmitsIt(t *testing.T) {
	w := throngtest.New(t, cosmeticGame(20))
	c, _ := play(w, "", perfect)
	walkers := []throng.ID{spawn(w, at(20), Thing{}), spawn(w, at(21), Thing{}), spawn(w, at(100), Thing{})}
	same(t, "within 20 m", footstepsHeard(t, w, c, walkers), "[shout 20]")
	must(t, w.ReplaceWorker(cosmeticGame(50)))
	same(t, "within 50 m", footstepsHeard(t, w, c, walkers), "[shout 20 shout 21]")

	ordinary := newGame(throng.Kind{})
	throng.RegisterEvent[Poke](ordinary)
	throng.RegisterEvent[Footstep](ordinary)
	must(t, w.ReplaceGateway(ordinary))
	same(t, "through a gateway of another build", footstepsHeard(t, w, c, walkers), "[shout 20 shout 21]")
	must(t, w.ReplaceWorker(ordinary))
	same(t, "as an ordinary event", footstepsHeard(t, w, c, walkers), "[shout 20 shout 21 shout 100]")
	same(t, "drops", w.Stats().Faults["cosmetic event dropped"], 0)
}

func TestABusyLinkNeverGetsACosmeticEvent(t *testing.T) {
	f := newFlood(t, cosmeticGame(math.Inf(1)))
	change(f.World, f.avatar, func(x *Thing) {
		must(t, errors.Join(x.Emit(Footstep{N: 1}), x.EmitTo(x.Owner(), Footstep{N: 2})))
	})
	f.inTheEnd()
	same(t, "drops", f.Stats().Faults["cosmetic event dropped"], 2)
}

func TestCosmeticEventsDropNobodyAndHoldUpNothing(t *testing.T) {
	w := throngtest.New(t, cosmeticGame(20))
	c, avatar := play(w, "", perfect)
	log := record(t, c)
	const emitted = 70_000
	change(w, avatar, func(x *Thing) {
		for range emitted / 2 {
			must(t, x.Emit(Footstep{Data: make([]byte, 100)}))
		}
		for range emitted {
			must(t, x.EmitTo(x.Owner(), Footstep{}))
		}
		must(t, x.EmitTo(x.Owner(), Shout{N: 1}))
	})
	w.Step(3)
	same(t, "error, and the ordinary event", []any{c.Err, slices.Contains(*log, "shout 1")}, []any{nil, true})
	same(t, "heard or counted", len(*log)-1+int(w.Stats().Faults["cosmetic event dropped"]), emitted*3/2)
}

func TestACosmeticEventNeedsAnEntity(t *testing.T) {
	w, mistakes := lenient(t, cosmeticGame(20))
	c, _ := play(w, "", perfect)
	w.Do(func(w *throng.World) { mentions(t, w.Send(c.ID(), Footstep{}), "EmitTo") })
	same(t, "mistakes", len(*mistakes), 1)
}

func TestABadCosmeticEventIsRefusedAtStartUp(t *testing.T) {
	for _, metres := range []float64{0, -1, math.NaN()} {
		mentions(t, cosmeticGame(metres).Check(), "give it more than 0 metres")
	}
	twice := cosmeticGame(20)
	throng.RegisterEvent[Footstep](twice)
	mentions(t, twice.Check(), "keep one call")
}
