package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Slot is one place in an inventory.
type Slot struct {
	Item  int32
	Count int16
	Wear  float32
}

// Adventurer is a player whose stamina changes on every tick.
type Adventurer struct {
	throng.Entity
	Stamina int                      `net:"all"`
	Bag     []Slot                   `net:"owner"`
	Recipes throng.Map[int32, int32] `net:"owner"`
}

// Tick changes the one number.
func (a *Adventurer) Tick(*throng.Tick) { a.Stamina++ }

const adventurers = 100

// inventoryScene has players on both sides of a seam, each with a ghost on the other side.
type inventoryScene struct {
	*scene
	players []throng.ID
}

func newInventoryScene(slots, keys int) (*inventoryScene, error) {
	s := &inventoryScene{}
	game := throng.NewGame("inventory")
	throng.Register[Adventurer](game, throng.Kind{Axes: throng.X | throng.Z, Range: 2})
	game.Settings().Interest.ExitMargin = 0
	game.OnJoin(func(w *throng.World, session throng.Session) {
		a := Adventurer{Bag: make([]Slot, slots)}
		for key := range int32(keys) {
			a.Recipes.Set(key, key)
		}
		n := len(s.players)
		at := throng.Vec3{X: float64(n%2*4 - 2), Z: float64(n) * stream.CellSize / adventurers}
		s.players = append(s.players, throng.SpawnFor(w, session.Client, at, a))
	})
	var err error
	if s.scene, err = newSceneWith(game, sim.Config{Workers: 2}); err != nil {
		return nil, err
	}
	s.start()
	s.join(usualLink())
	for range adventurers - 1 {
		s.joinDeaf(usualLink())
	}
	s.run(4 * s.Settings.TickRate)
	if ghosts := s.Workers[0].Worker.Stats().Ghosts + s.Workers[1].Worker.Stats().Ghosts; ghosts != adventurers {
		s.fail(fmt.Errorf("%d of the players have a ghost across a seam", ghosts))
	}
	return s, s.err
}

// readTime returns how long the first worker takes to read one number from each player, many times over. Half of them are ghosts there.
func (s *inventoryScene) readTime() time.Duration {
	var m meter
	readAll := func(t *throng.Tick) {
		for range 200 {
			for _, id := range s.players {
				view, found := throng.Find[Adventurer](t, id)
				if !found || throng.Read(view, func(a *Adventurer) *int { return &a.Stamina }) == 0 {
					s.fail(errors.New("a player's stamina cannot be read"))
				}
			}
		}
	}
	s.fail(s.Step(func(w *worker.Worker) {
		if w == s.Worker {
			w.RunWorld(func() { m.processor(func() { readAll(w.World().Context.(*throng.Tick)) }) })
		}
	}))
	s.observe()
	return m.cpu
}

// checkAvatar requires that the client which decodes has all of its own player.
func (s *inventoryScene) checkAvatar() error {
	avatar := s.clients[0].Avatar()
	var got, want Adventurer
	s.See(wire.EntityID(avatar.ID())).CopyState(&want)
	s.fail(avatar.Decode(&got))
	if len(got.Bag) != len(want.Bag) || got.Recipes.Len() != want.Recipes.Len() || want.Stamina-got.Stamina > s.Settings.TickRate {
		s.fail(errors.New("the client's player is not the server's"))
	}
	return s.err
}

func inventoryCliffs(repeats int) ([]Cliff, error) {
	laden, errLaden := newInventoryScene(1000, 10_000)
	bare, errBare := newInventoryScene(0, 0)
	if err := cmp.Or(errLaden, errBare); err != nil {
		return nil, err
	}
	second := bare.Settings.TickRate
	ticks := overTwin(repeats, func() time.Duration { return laden.serverTime(second) }, func() time.Duration { return bare.serverTime(second) })
	// The first reads wait for the other worker to promise its ghosts.
	for range 8 {
		laden.readTime()
		bare.readTime()
	}
	reads := overTwin(repeats, laden.readTime, bare.readTime)
	return []Cliff{
		{Name: "A tick of a player at a seam with 1,000 slots and 10,000 keys", Value: ticks, Limit: 1.5, Unit: timesTwin},
		{Name: "Reading one number from that player", Value: reads, Limit: 1.5, Unit: timesTwin},
	}, cmp.Or(laden.checkAvatar(), bare.checkAvatar())
}

// Ware is what a stall sells. It takes about 28 bytes.
type Ware struct {
	Name  string
	Price int32
}

// Stall has a map and a slice that every client gets.
type Stall struct {
	throng.Entity
	Prices throng.Map[int32, Ware] `net:"all"`
	Shelf  []Ware                  `net:"all"`
}

// stallScene is one stall, and one client who sees it.
type stallScene struct {
	*scene
	client *client.Client
	stall  throng.ID
}

func newStallScene(keys, slots int) (*stallScene, error) {
	s := &stallScene{}
	game := throng.NewGame("stall")
	throng.Register[Stall](game, throng.Kind{})
	game.OnStart(func(w *throng.World) {
		var stall Stall
		ware := Ware{Name: "a long sword of the north", Price: 100}
		for key := range int32(keys) {
			stall.Prices.Set(key, ware)
		}
		for range slots {
			stall.Shelf = append(stall.Shelf, ware)
		}
		s.stall = throng.Spawn(w, throng.Vec3{}, stall)
	})
	var err error
	if s.scene, err = newScene(game); err != nil {
		return nil, err
	}
	s.start()
	s.client = s.join(usualLink())
	s.run(4 * s.Settings.TickRate)
	return s, s.err
}

// change changes the stall ten times a second, some number of times. It returns the bytes that the client gets meanwhile.
func (s *stallScene) change(times int, change func(stall *Stall, n int32)) (bytes uint64) {
	before := s.client.Stats().BytesIn
	for n := range int32(times) {
		s.fail(s.Step(func(w *worker.Worker) {
			e := w.Find(wire.EntityID(s.stall))
			w.RunEntity(e, func() { change(worker.StateOf[Stall](e), n) })
		}))
		s.observe()
		s.run(s.Settings.TickRate/10 - 1)
	}
	return s.client.Stats().BytesIn - before
}

// checkStall requires that the client comes to have the server's stall.
func (s *stallScene) checkStall() error {
	s.run(s.Settings.TickRate)
	var got, want Stall
	s.See(wire.EntityID(s.stall)).CopyState(&want)
	held := s.client.Entity(s.stall)
	if held == nil {
		return cmp.Or(s.err, errors.New("the client does not hold the stall"))
	}
	s.fail(held.Decode(&got))
	if !slices.Equal(got.Shelf, want.Shelf) || !maps.Equal(maps.Collect(got.Prices.All()), maps.Collect(want.Prices.All())) {
		s.fail(errors.New("the client's stall is not the server's"))
	}
	return s.err
}

func resumeCliff(int) ([]Cliff, error) {
	const keys, seconds = 3000, 10
	s, err := newStallScene(keys, 0)
	if err != nil {
		return nil, err
	}
	sales := int32(0)
	reprice := func(stall *Stall, _ int32) {
		sales++
		key := sales * 37 % keys
		stall.Prices.Set(key, Ware{Name: stall.Prices.Get(key).Name[:10], Price: sales})
	}
	s.client.Reconnect()
	s.change(40, reprice) // the whole map takes about 1.5 s to come again
	if s.client.Stats().Reconnects != 1 {
		s.fail(errors.New("the client has not resumed"))
	}
	bytes := s.change(10*seconds, reprice)
	cliff := Cliff{Name: "One key of 3,000 changes ten times a second, after a resume", Value: kbit(bytes, seconds), Limit: 4, Unit: "kbit/s"}
	return []Cliff{cliff}, s.checkStall()
}

func slotCliff(int) ([]Cliff, error) {
	const slots, changes = 200, 100
	s, err := newStallScene(0, slots)
	if err != nil {
		return nil, err
	}
	bytes := s.change(changes, func(stall *Stall, n int32) { stall.Shelf[n*37%slots].Price++ })
	cliff := Cliff{Name: "One slot of 200 changes", Value: float64(bytes) / changes, Limit: 64, Unit: "bytes"}
	return []Cliff{cliff}, s.checkStall()
}
