package acceptance_test

import (
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// This is the story that docs/patches.md tells. Package patches has the rest.

type HeroV1 struct {
	throng.Entity
	Coins  int32 `net:"all"`
	Played int
}

type HeroV2 struct {
	throng.Entity
	Gold   int64 `net:"all" throng:"was=Coins"`
	Gems   int   `net:"all"`
	Played int
}

type HeroV3 struct {
	throng.Entity
	Gold   int64         `net:"all" throng:"was=Coins"`
	Gems   int           `net:"all"`
	Played time.Duration `throng:"version=2"`
}

type (
	Shrine struct{ throng.Entity }
	Pray   struct{}
)

func lastWeeksBuild() *throng.Game {
	game := throng.NewGame("heroes")
	throng.Register[HeroV1](game, throng.Kind{Name: "Hero"})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, HeroV1{Coins: 12, Played: 90})
	})
	return game
}

func patchedBuild() *throng.Game {
	game := throng.NewGame("heroes")
	throng.Register[HeroV2](game, throng.Kind{Name: "Hero"})
	throng.Register[Shrine](game, throng.Kind{})
	throng.OnCommand(game, func(h *HeroV2, _ *throng.Tick, _ Pray) error {
		h.Gems++
		return nil
	})
	game.OnUpgrade("add the shrine", func(w *throng.World) { throng.Spawn(w, throng.Vec3{X: 5}, Shrine{}) })
	return game
}

func migratingBuild() *throng.Game {
	game := throng.NewGame("heroes")
	throng.Register[HeroV3](game, throng.Kind{Name: "Hero"})
	throng.Register[Shrine](game, throng.Kind{})
	throng.Migrate(game, func(old struct{ Played int }, h *HeroV3) { h.Played = time.Duration(old.Played) * time.Second })
	return game
}

func TestAPatchIsShippedTakenBackAndShippedAgain(t *testing.T) {
	world := throngtest.NewWith(t, lastWeeksBuild(), throngtest.Options{Workers: 2, Gateways: 2})
	ada := world.LogIn("ada", throngtest.Link{Delay: 20 * time.Millisecond})
	world.Run(time.Second)
	session := ada.ID()
	patch := patchedBuild()
	seen := func() []any {
		world.Run(time.Second)
		return []any{ada.ID() == session, ada.Len(), ada.Avatar().Field("Coins"), ada.Avatar().Field("Gems")}
	}
	if err := world.Deploy(patch); err != nil {
		t.Fatal(err)
	}
	world.Run(time.Second)
	must(t, ada.Command(ada.Avatar().ID(), Pray{}, nil))
	same(t, "with the patch", seen(), "[true 2 12 1]")
	must(t, world.Deploy(lastWeeksBuild()))
	same(t, "taken back", seen(), "[true 1 12 <nil>]")
	must(t, world.Deploy(patch))
	same(t, "shipped again", seen(), "[true 2 12 1]")
}

func TestAMigrationIsTakenBackOnlyByAWayBack(t *testing.T) {
	world := throngtest.NewWith(t, lastWeeksBuild(), throngtest.Options{Workers: 2})
	ada := world.LogIn("ada", throngtest.Link{})
	world.Run(time.Second)
	id := ada.Avatar().ID()
	must(t, world.Deploy(migratingBuild()))
	throngtest.With(world, id, func(h *HeroV3, _ *throng.Tick) { same(t, "migrated", h.Played, "1m30s") })

	game := patchedBuild()
	if err := world.Deploy(game); err == nil || !strings.Contains(err.Error(), "Hero.Played") {
		t.Fatalf("a build that would misread the hero gives %v", err)
	}
	type newer struct {
		Played time.Duration `throng:"version=2"`
	}
	throng.MigrateBack(game, []string{"Played"}, func(n newer, h *HeroV2) { h.Played = int(n.Played / time.Second) })
	must(t, world.Deploy(game))
	throngtest.With(world, id, func(h *HeroV2, _ *throng.Tick) { same(t, "taken back", h.Played, 90) })
	same(t, "the client's error", ada.Err, nil)
}

func TestWhatIsDroppedDoesNotComeBack(t *testing.T) {
	type Blessing struct{}
	patch := patchedBuild()
	throng.OnCall(patch, func(*HeroV2, *throng.Tick, Blessing) { t.Error("a dropped timer has fired") })
	world := throngtest.New(t, patch)
	var id throng.ID
	world.Do(func(w *throng.World) { id = throng.Spawn(w, throng.Vec3{}, HeroV2{Gold: 7, Gems: 3}) })
	throngtest.With(world, id, func(h *HeroV2, _ *throng.Tick) { h.After(time.Hour, Blessing{}) })

	game := lastWeeksBuild()
	throng.Drop(game, "Shrine", "Hero.Gems", "Blessing")
	world.Restart(game, time.Minute)
	world.Restart(patch, 2*time.Hour)
	world.Run(time.Second)
	same(t, "entities", world.Stats().Entities, 1)
	throngtest.With(world, id, func(h *HeroV2, _ *throng.Tick) { same(t, "gold and gems", []any{h.Gold, h.Gems}, "[7 0]") })
}
