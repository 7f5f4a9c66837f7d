package throng

import (
	"reflect"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/worker"
)

// Migrate says how to fill in a T from the fields that it used to have. Old is a struct of those fields as they were.
// The function runs once on each record that has all those fields, after the fields that need no help have been read.
//
//	throng.Migrate(game, func(old struct{ Coins int32 }, p *Player) { p.Gold = int64(old.Coins) * 100 })
//
// At least one of the old fields must be gone from T, or have another type there, or a higher version, as with the tag
// `throng:"version=2"`. Otherwise no record could show that the migration has run, and [Game.Check] refuses it.
// To add, remove or reorder fields, or to widen a number, needs no migration. To rename a field, tag it `throng:"was=OldName"`.
//
// The function must only compute: it is also run on copies, by the check command and for views of another build's entities.
func Migrate[Old, T any, P Embeds[T]](g *Game, migrate func(Old, P)) {
	MigrateMessage(g, func(old Old, state *T) { migrate(old, state) })
}

// MigrateMessage is [Migrate] for a message that may be stored: the message of a call, a timer, a job or a transaction, or the reply to an ask.
func MigrateMessage[Old, M any](g *Game, migrate func(Old, *M)) { MigrateBack(g, nil, migrate) }

// MigrateBack is a migration for a rollback, of a kind or a message. Newer is a struct of the fields that a later build's migration
// has filled in, and restores names the fields of T that this migration fills in again.
// Without such a migration, a record that the later build has migrated is unreadable.
//
//	throng.MigrateBack(game, []string{"Coins"}, func(newer struct{ Gold int64 }, p *Player) { p.Coins = int32(newer.Gold / 100) })
func MigrateBack[Newer, T any](g *Game, restores []string, migrate func(Newer, *T)) {
	worker.DefinitionOf(g).AddMigration(evolve.Migration{
		Of:       reflect.TypeFor[T](),
		Old:      reflect.TypeFor[Newer](),
		Restores: restores,
		Apply:    func(old, value any) { migrate(*old.(*Newer), value.(*T)) },
	})
}

// Drop discards, for good, data that earlier builds have stored and this build has no place for. Without Drop, Throng keeps such data.
// Each name is the name of a kind or a message, or the path to one of their fields.
//
//	throng.Drop(game, "Pet", "Player.Karma", "Player.Bag.Colour")
func Drop(g *Game, names ...string) {
	for _, name := range names {
		worker.DefinitionOf(g).Drop(name)
	}
}

// OnUpgrade adds a step that runs once in a world's life, the first time that a build with that step runs. A new world runs it too,
// after OnStart. Steps run in the order in which they were added. If a step panics, nothing of it is kept, and the server stops.
func (g *Game) OnUpgrade(name string, step func(*World)) {
	worker.DefinitionOf(g).AddUpgrade(name, func(w *worker.World) { step(&tickOf(w, 0).World) })
}

// OnEachStart sets the hook that runs whenever the world starts, after OnStart and any upgrade steps. It is for transient
// entities, which are lost whenever the world stops. The hook does not run when a worker joins a cluster that is running.
func (g *Game) OnEachStart(hook func(*World)) {
	worker.DefinitionOf(g).EachStart = func(w *worker.World) { hook(&tickOf(w, 0).World) }
}
