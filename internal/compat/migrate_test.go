package compat_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/worker"
)

// widerGame has added a field to each stored type of newGame, so a migration has to rewrite every record and timer.
func widerGame() *throng.Game {
	type Thing struct {
		throng.Entity
		Added string
		Name  string                    `net:"all"`
		Bag   throng.Map[string, int32] `net:"all"`
		Gold  int64                     `net:"owner"`
		Shade [3]uint8                  `net:"all,rated"`
		Flag  bool
		Bytes []byte
		Made  time.Time
		Path  []throng.Vec3
		Inner struct{ Added, Weight float32 }
		Timer throng.Timer
	}
	type Guild struct {
		throng.Entity
		Added   string
		Members []throng.ID
	}
	type Cave struct {
		throng.Entity
		Added  string
		Visits int
	}
	type Alarm struct{ Added, Note string }
	game := throng.NewGame("pinned")
	throng.Register[Thing](game, throng.Kind{Rotation: throng.WholeRotation})
	throng.Register[Guild](game, throng.Kind{Create: throng.Placeless})
	throng.Register[Cave](game, throng.Kind{Create: throng.AsSpace})
	throng.OnCall(game, func(*Thing, *throng.Tick, Alarm) {})
	return game
}

// widerPostGame is the same for newPostGame.
func widerPostGame() *throng.Game {
	type Correspondent struct {
		throng.Entity
		Added, Name     string
		Notes, Failures []string
	}
	type Note struct{ Added, Text string }
	game := throng.NewGame("post")
	throng.Register[Correspondent](game, throng.Kind{})
	throng.OnCall(game, func(*Correspondent, *throng.Tick, Keyed) {})
	throng.OnCall(game, func(*Correspondent, *throng.Tick, Note) {})
	return game
}

// migrate rewrites a store in a build's form, as the migrate command does.
func migrate(t *testing.T, url string, build *throng.Game) survey.Result {
	game := worker.DefinitionOf(build)
	must(t, game.Check())
	db, err := persist.OpenDatabase(t.Context(), url)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	s, _, err := store.OpenExisting(db, game.Schema.Game)
	must(t, err)
	migration := survey.Migration{Forms: game.Forms, GuessChoices: game.GuessChoices, Progress: func(int, int) {}}
	result, err := migration.Run(t.Context(), s)
	must(t, err)
	return result
}

// rewriteAll migrates twice. The first run must rewrite each of the records, and the second none.
func rewriteAll(t *testing.T, url string, build func() *throng.Game, records int) {
	t.Helper()
	for _, rewritten := range []int{records, 0} {
		got := migrate(t, url, build())
		if got.Records != records || got.Rewritten != rewritten || got.Carried+got.Unreadable+len(got.Problems) > 0 {
			t.Errorf("migrate gave %+v, want %d records, %d rewritten, and no problem", got, records, rewritten)
		}
	}
}

func TestTheFirstReleasesStoreOpensWholeAfterMigrate(t *testing.T) {
	const path = "testdata/1/world.db"
	var want map[string]string
	must(t, json.Unmarshal(read(t, path+".json"), &want))
	inEachDatabaseAt(t, path, func(t *testing.T, url string, open opener) {
		// Even the same game rewrites each, to note which options the entity has chosen.
		rewriteAll(t, url, newGame, len(want))
		rewriteAll(t, url, widerGame, len(want))
		expectWhole(t, open(newGame()), want)
	})
}

func TestTheFirstReleasesUnansweredCallsOutlastMigrate(t *testing.T) {
	const correspondents = 3
	inEachDatabaseAt(t, "testdata/1/unanswered.db", func(t *testing.T, url string, open opener) {
		rewriteAll(t, url, widerPostGame, correspondents)
		expectEachCallFailedOnce(t, open)
	})
}
