package acceptance_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

type Stats struct {
	Level uint8
	Tags  []string
}

type Inherited struct {
	Title string `net:"all"`
}

type Everything struct {
	throng.Entity
	Inherited
	Flag    bool                       `net:"all"`
	Small   int8                       `net:"all"`
	Large   uint64                     `net:"all"`
	Ratio   float32                    `net:"all"`
	Bytes   []byte                     `net:"all"`
	Aim     throng.Vec3                `net:"all"`
	Slots   [3]int16                   `net:"all"`
	Nested  Stats                      `net:"all"`
	Friend  throng.ID                  `net:"all"`
	When    time.Time                  `net:"all"`
	ByLevel throng.Map[int32, []Stats] `net:"all"`
}

func describe(e Everything) string {
	rows := maps.Collect(e.ByLevel.All())
	e.Entity = throng.Entity{}
	e.ByLevel = throng.Map[int32, []Stats]{}
	return fmt.Sprint(e.Title, e.Flag, e.Small, e.Large, e.Ratio, string(e.Bytes), e.Aim, e.Slots, e.Nested, e.Friend, e.When, rows)
}

func TestEverySortOfFieldReachesEarlyAndLateClients(t *testing.T) {
	game := throng.NewGame("test")
	throng.Register[Everything](game, throng.Kind{Priority: throng.Background})
	w := throngtest.New(t, game)
	early := w.Join("", awful)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(100), Everything{}) })
	hold(w, early, id)
	throngtest.With(w, id, func(e *Everything, tick *throng.Tick) {
		*e = Everything{
			Inherited: Inherited{"<b>é</b>"}, Flag: true, Small: -128, Large: math.MaxUint64, Ratio: 0.25, Bytes: []byte{0, 255}, Aim: throng.Vec3{Y: 1e-9},
			Slots: [3]int16{1, -2, 3}, Nested: Stats{7, []string{"a", ""}}, Friend: id, When: tick.Time(),
		}
		e.ByLevel.Set(-4, []Stats{{Level: 1}})
		e.ByLevel.Set(200, nil)
	})
	w.Run(time.Second)
	// Writes that go round any setter are found too.
	throngtest.With(w, id, func(e *Everything, _ *throng.Tick) {
		e.Bytes[0] = 9
		e.Nested.Tags[1] = "b"
		e.ByLevel.Get(-4)[0].Level = 2
	})
	w.Run(time.Minute)
	late := w.Join("", awful)
	hold(w, late, id)
	server, _ := throngtest.Find[Everything](w, id)
	for _, c := range []*throngtest.Client{early, late} {
		var got Everything
		must(t, c.Entity(id).Decode(&got))
		same(t, "state", describe(got), describe(server.State()))
		same(t, "without a Go type", c.Entity(id).Field("ByLevel"), "map[-4:[map[Level:2 Tags:[]]] 200:[]]")
	}
}

func TestFieldsReachOnlyTheirAudience(t *testing.T) {
	w := throngtest.New(t, playerGame())
	bob := w.Connect("Bob", perfect)
	var heard []byte
	bob.Tap(func(packet []byte) bool {
		heard = append(heard, packet...)
		return true
	})
	ada, avatar := play(w, "Ada", perfect)
	change(w, avatar, func(x *Thing) {
		x.Purse = "new purse"
		x.Secret = "new secret"
		x.Name = "new name"
	})
	w.Run(time.Second)
	same(t, "Ada's view", []any{decoded(t, ada.Avatar()).Purse, ada.Avatar().Field("Secret")}, []any{"new purse", nil})
	same(t, "Bob's view", []any{bob.Entity(avatar).Field("Name"), bob.Entity(avatar).Field("Purse")}, []any{"new name", nil})
	for text, want := range map[string]bool{"new name": true, "purse of Bob": true, "purse of Ada": false, "new purse": false, "ecret": false} {
		same(t, text+" in Bob's packets", bytes.Contains(heard, []byte(text)), want)
	}
}

func TestAMapSendsOnlyTheKeysThatChanged(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", perfect)
	var thing Thing
	for i := range 1000 {
		thing.Items.Set(fmt.Sprint("item ", i), i)
	}
	id := spawn(w, at(0), thing)
	held := hold(w, c, id)
	before := c.Stats().BytesIn
	change(w, id, func(x *Thing) {
		x.Items.Set("item 500", -1)
		x.Items.Delete("item 7")
		x.Items.Set("new", 1)
	})
	items := decoded(t, held).Items
	same(t, "map", []int{items.Len(), items.Get("item 500"), items.Get("item 7"), items.Get("new"), items.Get("item 8")}, []int{1000, -1, 0, 1, 8})
	if spent := c.Stats().BytesIn - before; spent > 60 {
		t.Errorf("three keys took %d bytes", spent)
	}
	change(w, id, func(x *Thing) { x.Items = throng.Map[string, int]{} })
	same(t, "after it is replaced", decoded(t, held).Items.Len(), 0)
}

func TestAMapChangedInTheTickOfEnteringIsAppliedOnce(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	id := spawn(w, at(150), Thing{Name: "x"})
	w.Run(time.Second)
	log := record(t, c)
	change(w, id, func(x *Thing) {
		x.Items.Set("a", 1)
		x.Teleport(at(0))
	})
	w.Run(time.Second)
	same(t, "log", *log, []string{"enter x"})
	same(t, "map", c.Entity(id).Field("Items"), "map[a:1]")
}

func TestALostFieldIsNotCoveredUpByALaterOne(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", slow)
	id := spawn(w, at(0), Thing{})
	held := hold(w, c, id)
	c.Tap(func([]byte) bool { return false })
	change(w, id, func(x *Thing) { x.Name = "X" })
	c.Tap(nil)
	change(w, id, func(x *Thing) { x.Count = 7 })
	w.Run(time.Second)
	same(t, "both", []any{held.Field("Name"), held.Field("Count")}, []any{"X", 7})
}

func TestAClientThatFallsBehindGetsTheLatestValue(t *testing.T) {
	game := newGame(throng.Kind{})
	game.Settings().ClientBandwidth = 64
	w := throngtest.New(t, game)
	c := w.Join("", slow)
	id := spawn(w, at(0), Thing{Blob: make([]byte, 2000), logic: func(x *Thing, _ *throng.Tick) {
		if x.Runs <= 600 {
			x.Blob[0] = x.Blob[0] + 1
			x.Count = x.Runs
			x.Items.Set(fmt.Sprint(x.Runs%20), x.Runs)
		}
	}})
	for range 700 {
		w.Step(1)
		if w.Stats().Queued > 8000 {
			t.Fatalf("%d bytes are queued", w.Stats().Queued)
		}
	}
	got := decoded(t, c.Entity(id))
	same(t, "count", got.Count, 600)
	same(t, "map", maps.Collect(got.Items.All()), maps.Collect(view(t, w, id).State().Items.All()))
}

func TestEventsComeOnceInOrderBetweenEnterAndLeave(t *testing.T) {
	for seed := range uint64(10) {
		w := throngtest.NewWith(t, newGame(throng.Kind{Priority: throng.Background}), throngtest.Options{Seed: seed})
		c := w.Join("", awful)
		w.Run(time.Second)
		log := record(t, c)
		a := spawn(w, at(100), Thing{Name: "a"})
		throngtest.With(w, a, func(x *Thing, tick *throng.Tick) {
			must(t, errors.Join(x.Emit(Shout{N: 1}), tick.Send(c.ID(), Shout{N: 2}), x.EmitTo(c.ID(), Shout{N: 3}), x.Emit(Shout{N: 4})))
		})
		change(w, a, func(x *Thing) {
			must(t, x.Emit(Shout{N: 5}))
			x.Count = 6
			x.Despawn()
		})
		w.Run(3 * time.Second)
		same(t, "log", *log, []string{"enter a", "shout 1", "shout 2", "shout 3", "shout 4", "Count=6", "shout 5", "leave a"})
	}
}

type Spark struct{ throng.Entity }

func (s *Spark) OnSpawn(*throng.Tick) {
	_ = s.Emit(Shout{N: 1})
	s.Despawn()
}

func (s *Spark) OnDespawn(*throng.Tick) { _ = s.Emit(Shout{N: 2}) }

func TestAnEntityThatLivesForNoTickStillShowsItsEvents(t *testing.T) {
	game := newGame(throng.Kind{})
	throng.Register[Spark](game, throng.Kind{})
	w := throngtest.New(t, game)
	c := w.Join("", perfect)
	w.Step(30)
	log := record(t, c)
	w.Do(func(w *throng.World) { throng.Spawn(w, at(1), Spark{}) })
	same(t, "log", *log, []string{"enter <nil>", "shout 1", "shout 2", "leave <nil>"})
}

func TestAnEventFindsTheEntitySpawnedInItsTick(t *testing.T) {
	w := throngtest.New(t, newGame(throng.Kind{}))
	c := w.Join("", awful)
	id := spawn(w, at(0), Thing{})
	hold(w, c, id)
	known := 0
	c.OnEvent = func(event client.Event) {
		var shout Shout
		must(t, event.Decode(&shout))
		if c.Entity(shout.About) != nil {
			known++
		}
	}
	for range 10 {
		throngtest.With(w, id, func(x *Thing, tick *throng.Tick) {
			// So many nearer ones that the named one would have to wait its turn.
			for range 200 {
				throng.Spawn(tick, at(1), Thing{})
			}
			must(t, x.Emit(Shout{About: throng.Spawn(tick, at(100), Thing{})}))
		})
	}
	w.Run(10 * time.Second)
	same(t, "events whose entity was known", known, 10)
}

func TestEventsGoOnlyToTheirAudience(t *testing.T) {
	w := throngtest.New(t, playerGame())
	ada, avatar := play(w, "Ada", perfect)
	bob, _ := play(w, "Bob", perfect)
	far, farAvatar := play(w, "Far", perfect)
	change(w, farAvatar, func(x *Thing) { x.Teleport(at(150)) })
	logs := []*[]string{record(t, ada), record(t, bob), record(t, far)}
	change(w, avatar, func(x *Thing) {
		must(t, errors.Join(x.Emit(Shout{N: 1}), x.EmitTo(x.Owner(), Shout{N: 2}), x.EmitTo(bob.ID(), Shout{N: 3}), x.EmitTo(far.ID(), Shout{N: 4})))
	})
	w.Step(5)
	same(t, "logs", []any{*logs[0], *logs[1], *logs[2]}, "[[shout 1 shout 2] [shout 1 shout 3] []]")
}

func TestWhatIsLargerThanAPacketArrivesWholeOrIsRefused(t *testing.T) {
	w, mistakes := lenient(t, newGame(throng.Kind{}))
	c := w.Join("", awful)
	big := bytes.Repeat([]byte("0123456789"), 5000)
	huge := make([]byte, 300_000)
	same(t, "a huge spawn", spawn(w, at(0), Thing{Blob: huge}), 0)
	id := spawn(w, at(0), Thing{Blob: big})
	held := hold(w, c, id)
	var sizes []int
	c.OnEvent = func(event client.Event) {
		var shout Shout
		must(t, event.Decode(&shout))
		same(t, "intact", bytes.HasPrefix(big, shout.Data), true)
		sizes = append(sizes, len(shout.Data))
	}
	change(w, id, func(x *Thing) {
		must(t, x.Emit(Shout{Data: big}))
		same(t, "a huge event is refused", x.Emit(Shout{Data: huge}) != nil, true)
		must(t, x.Emit(Shout{Data: big[:3]}))
		x.Blob = huge
	})
	change(w, id, func(x *Thing) {
		x.Blob = big
		x.Count = 1
	})
	w.Until("what follows arrives", func() bool { return held.Field("Count") == int64(1) })
	same(t, "events", sizes, []int{50_000, 3})
	same(t, "the field is whole", bytes.Equal(decoded(t, held).Blob, big), true)
	same(t, "refusals", len(*mistakes), 3)
}

func TestAClientTooFarBehindOnEventsIsDroppedWithTheReason(t *testing.T) {
	w := throngtest.New(t, playerGame())
	narrow, id := play(w, "narrow", perfect)
	other, _ := play(w, "other", perfect)
	change(w, id, func(x *Thing) {
		x.logic = func(x *Thing, _ *throng.Tick) { must(t, x.EmitTo(x.Owner(), Shout{Data: make([]byte, 20_000)})) }
	})
	w.Until("it is dropped", func() bool {
		if w.Stats().Queued > 2<<20+30_000 {
			t.Fatalf("%d bytes are queued", w.Stats().Queued)
		}
		return narrow.Err != nil
	})
	if dropped, ok := errors.AsType[*client.DroppedError](narrow.Err); !ok || !strings.Contains(dropped.Reason, "too far behind") {
		t.Errorf("it ended with %v", narrow.Err)
	}
	w.Step(5)
	same(t, "counted", w.Stats().Faults["client too far behind"], 1)
	same(t, "the other client", []any{other.Err, other.Len()}, []any{nil, 1})
}

func TestClientAndServerDisagreeOnAField(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, avatar := play(w, "Ada", perfect)
	var reordered struct {
		Extra, Count int
		Name         string
	}
	change(w, avatar, func(x *Thing) { x.Count = 3 })
	must(t, c.Avatar().Decode(&reordered))
	same(t, "fields by name", reordered, "{0 3 Ada}")
	var retyped struct{ Count float64 }
	if err := c.Avatar().Decode(&retyped); err == nil || !strings.Contains(err.Error(), "Thing.Count") {
		t.Errorf("reading an int as a float gave %v", err)
	}
	type Steer struct{ X string }
	if err := c.SetInput(Steer{}); err == nil || !strings.Contains(err.Error(), "Steer.X") {
		t.Errorf("sending a string as a float gave %v", err)
	}
	type Add struct{}
	must(t, c.Command(avatar, Add{}, nil))
	w.Step(3)
	same(t, "a field that the client lacks", view(t, w, avatar).State().Diary, []string{"add 0"})
}

func TestTeleportingOutOfSightKeepsEventsAndShowsNothing(t *testing.T) {
	w := throngtest.New(t, playerGame())
	witness, _ := play(w, "witness", perfect)
	stranger, strangers := play(w, "stranger", perfect)
	change(w, strangers, func(x *Thing) { x.Teleport(at(3000)) })
	w.Do(func(w *throng.World) { w.OpenSpace("cave") })
	boss := spawn(w, at(1), Thing{Name: "boss"})
	w.Step(30)
	seen := record(t, witness)
	unseen := record(t, stranger)
	change(w, boss, func(x *Thing) { must(t, errors.Join(x.Emit(Shout{N: 1}), x.TeleportTo("cave", at(3000)))) })
	w.Step(30)
	same(t, "logs", []any{*seen, *unseen}, "[[shout 1 leave boss] []]")
}

func TestALargeBusyFieldStarvesNothingAndDropsNobody(t *testing.T) {
	for _, size := range []int{1200, 4000} {
		w := throngtest.New(t, playerGame())
		c, avatar := play(w, "", slow)
		neighbour := spawn(w, at(1), Thing{})
		change(w, avatar, func(x *Thing) {
			x.Blob = make([]byte, size)
			x.logic = func(x *Thing, _ *throng.Tick) {
				x.Blob[0]++
				must(t, x.Emit(Shout{}))
			}
		})
		w.Run(20 * time.Second)
		change(w, neighbour, func(x *Thing) { x.Count = 7 })
		newcomer := spawn(w, at(2), Thing{})
		w.Run(time.Second)
		same(t, "error, change and enter", []any{c.Err, c.Entity(neighbour).Field("Count"), c.Entity(newcomer) != nil}, []any{nil, 7, true})
	}
}

func TestAMassSpawnWaitsItsTurnDespiteAnEvent(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, avatar := play(w, "", perfect)
	throngtest.With(w, avatar, func(x *Thing, tick *throng.Tick) {
		for range 5000 {
			throng.Spawn(tick, at(1), Thing{Blob: make([]byte, 450)})
		}
		must(t, x.Emit(Shout{}))
	})
	w.Step(5)
	same(t, "error, and a short queue", []any{c.Err, w.Stats().Queued < 20_000}, []any{nil, true})
}
