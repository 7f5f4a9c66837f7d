package cluster_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng"
)

// The knights game has a first build, and two patches of that build.
type (
	Knight struct {
		throng.Entity
		Coins int32 `net:"all"`
		// Played is in seconds.
		Played int
		Bag    []Item
	}
	Item struct{ ID, Uses int }

	// MigratedKnight has renamed one field, and changed what another means.
	MigratedKnight struct {
		throng.Entity
		Gems int   `net:"all"`
		Gold int64 `net:"all" throng:"was=Coins"`
		// Played is in milliseconds.
		Played int `throng:"version=2"`
		Bag    []Item
	}

	// ExtendedKnight has only added fields.
	ExtendedKnight struct {
		throng.Entity
		Gems   int   `net:"all"`
		Coins  int32 `net:"all"`
		Played int
		Bag    []DyedItem
		// Blessings has the number of each blessing that has come, in order.
		Blessings []int
	}
	DyedItem struct {
		Colour   string
		ID, Uses int
	}

	// March earns a coin, adds a second of play, uses an item, and goes to another cell.
	March struct{ Number int }
	// Marched is the knight afterwards, as far as the build knows it.
	Marched struct {
		Build                             string
		Number, Coins, Milliseconds, Gems int
		Bag                               []DyedItem
		Blessings                         []int
	}

	// Shrine and Pray are in both patches. Blessing is a timer of the extended build, which sets the next as it fires.
	Shrine   struct{ throng.Entity }
	Pray     struct{}
	Blessing struct{ Number int }
)

const (
	playedAtFirst    = 90
	bagSize          = 3
	blessingInterval = time.Second / 2
)

func colourOf(item int) string { return fmt.Sprint("colour ", item) }

func (m March) destination() throng.Vec3 {
	return throng.Vec3{X: float64(m.Number*7%16)*64 + 32, Z: 32}
}

// rotate moves the first item to the end.
func rotate[T any](bag []T) []T { return slices.Concat(bag[1:], bag[:1]) }

func useFirst(bag []Item) []Item {
	bag[0].Uses++
	return rotate(bag)
}

func undyed(bag []Item) (dyed []DyedItem) {
	for _, item := range bag {
		dyed = append(dyed, DyedItem{ID: item.ID, Uses: item.Uses})
	}
	return dyed
}

func newKnights[K any, P throng.Embeds[K]](newKnight func() K) *throng.Game {
	game := throng.NewGame("knights")
	game.Settings().Interest.Range = 1100
	game.Settings().GhostBand = 128
	throng.Register[K, P](game, throng.Kind{Name: "Knight"})
	throng.Register[Rock](game, throng.Kind{})
	game.OnStart(spawnRocks)
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor[K, P](w, s.Client, throng.Vec3{}, newKnight())
	})
	return game
}

func addShrine(game *throng.Game) {
	throng.Register[Shrine](game, throng.Kind{})
	game.OnUpgrade("add the shrine", func(w *throng.World) { throng.Spawn(w, throng.Vec3{X: 500, Z: 32}, Shrine{}) })
}

func firstKnights() *throng.Game {
	game := newKnights(func() Knight { return Knight{Played: playedAtFirst, Bag: []Item{{ID: 1}, {ID: 2}, {ID: 3}}} })
	throng.OnRequest(game, func(k *Knight, _ *throng.Tick, m March) (Marched, error) {
		k.Coins++
		k.Played++
		k.Bag = useFirst(k.Bag)
		k.Teleport(m.destination())
		return Marched{Build: "knights-first", Number: m.Number, Coins: int(k.Coins), Milliseconds: k.Played * 1000, Bag: undyed(k.Bag)}, nil
	})
	return game
}

func migratingKnights() *throng.Game {
	game := newKnights(func() MigratedKnight { panic("every knight joins on the first build") })
	addShrine(game)
	throng.Migrate(game, func(old struct{ Played int }, k *MigratedKnight) { k.Played = old.Played * 1000 })
	// Pray takes the number that March has in the first build.
	throng.OnCommand(game, func(k *MigratedKnight, _ *throng.Tick, _ Pray) error {
		k.Gems++
		return nil
	})
	throng.OnRequest(game, func(k *MigratedKnight, _ *throng.Tick, m March) (Marched, error) {
		k.Gold++
		k.Played += 1000
		k.Bag = useFirst(k.Bag)
		k.Teleport(m.destination())
		return Marched{Build: "knights-migrating", Number: m.Number, Coins: int(k.Gold), Milliseconds: k.Played, Gems: k.Gems, Bag: undyed(k.Bag)}, nil
	})
	return game
}

func extendedKnights() *throng.Game {
	game := newKnights(func() ExtendedKnight {
		k := ExtendedKnight{Played: playedAtFirst}
		for id := 1; id <= bagSize; id++ {
			k.Bag = append(k.Bag, DyedItem{ID: id, Colour: colourOf(id)})
		}
		return k
	})
	addShrine(game)
	throng.OnSpawn(game, func(k *ExtendedKnight, _ *throng.Tick) { k.After(blessingInterval, Blessing{}) })
	throng.OnCall(game, func(k *ExtendedKnight, _ *throng.Tick, b Blessing) {
		k.Blessings = append(k.Blessings, b.Number)
		k.After(blessingInterval, Blessing{b.Number + 1})
	})
	throng.OnCommand(game, func(k *ExtendedKnight, _ *throng.Tick, _ Pray) error {
		k.Gems++
		return nil
	})
	throng.OnRequest(game, func(k *ExtendedKnight, _ *throng.Tick, m March) (Marched, error) {
		k.Coins++
		k.Played++
		k.Bag[0].Uses++
		k.Bag = rotate(k.Bag)
		k.Teleport(m.destination())
		return Marched{
			Build: "knights-extended", Number: m.Number, Coins: int(k.Coins), Milliseconds: k.Played * 1000,
			Gems: k.Gems, Bag: k.Bag, Blessings: k.Blessings,
		}, nil
	})
	return game
}
