package throng

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/exactjson"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// Game is a game's kinds, messages, hooks and settings. Finish setting it up before you run it.
type Game struct{ definitionHolder }

type definitionHolder = worker.Holder

// NewGame returns a game with the default settings and nothing in it.
func NewGame(name string) *Game {
	definition := &worker.Definition{
		Spec: game.Spec{
			Settings: settings.Default(),
			Schema:   schema.Schema{Game: name},
			Forms:    evolve.NewForms(),
			Standing: game.Beacon{Type: reflect.TypeFor[Standing](), Encode: appendStanding},
		},
		NewContext: func(w *worker.World) any { return &Tick{World: World{w}} },
	}
	definition.TargetOf = func(target any) game.Target {
		t, _ := target.(Target)
		return targetOf(definition, t)
	}
	return &Game{worker.Hold(definition)}
}

// Settings returns the game's settings. The game may change them while it is being set up.
func (g *Game) Settings() *settings.Settings { return &worker.DefinitionOf(g).Settings }

// Check returns every mistake in the game's kinds, messages and settings. A server does this at start-up.
func (g *Game) Check() error { return worker.DefinitionOf(g).Check() }

// SetBudget limits how many entities of a class each client holds; 0 is no limit. An operator can override it.
func (g *Game) SetBudget(class string, perClient int) {
	worker.DefinitionOf(g).SetBudget(class, perClient)
}

// Share sends a fixed value, such as a map or a table of items, to every client as it joins or reconnects.
// The value goes as JSON, and its 64-bit integers arrive exactly.
func (g *Game) Share(name string, value any) {
	definition := worker.DefinitionOf(g)
	text, err := exactjson.Marshal(value)
	if definition.Schema.Data == nil {
		definition.Schema.Data = map[string]json.RawMessage{}
	}
	definition.Schema.Data[name] = text
	size := 0
	for _, text := range definition.Schema.Data {
		size += len(text)
	}
	if err == nil && size > protocol.MaxValue {
		err = fmt.Errorf("all that is shared takes %d bytes, and the limit is %d", size, protocol.MaxValue)
	}
	if err != nil {
		definition.Fail(fmt.Errorf("sharing %s: %w", name, err))
	}
}

// ServePage has the server give browsers a folder of files, on the address that clients join. index.html may be
// inside a folder that is the only entry of files, as it is in an [embed.FS].
func (g *Game) ServePage(files fs.FS) {
	d := worker.DefinitionOf(g)
	for {
		entries, _ := fs.ReadDir(files, ".")
		if len(entries) != 1 || !entries[0].IsDir() {
			break
		}
		files, _ = fs.Sub(files, entries[0].Name()) // The name is valid, since ReadDir gave it.
	}
	if _, err := fs.Stat(files, "index.html"); err != nil {
		d.Fail(fmt.Errorf("ServePage needs a folder with an index.html: %w", err))
	}
	d.Page = files
}

// OnStart sets the hook that runs once in a world's life, before any client joins. If it panics, nothing of it is kept, and the server stops.
func (g *Game) OnStart(hook func(*World)) {
	worker.DefinitionOf(g).Start = func(w *worker.World) { hook(&tickOf(w, 0).World) }
}

// OnSpaceEmpty sets the hook that runs when no client has looked at an open space, other than the overworld, for 5 s.
// The hook may close the space. If many spaces empty at once, their hooks are spread over ticks. After a crash, the hook may run again.
func (g *Game) OnSpaceEmpty(hook func(*World, Space)) {
	worker.DefinitionOf(g).Emptied = spaceHook(hook)
}

// OnSpaceClosed sets the hook that runs at the end of the tick in which a space is closed.
func (g *Game) OnSpaceClosed(hook func(*World, Space)) {
	worker.DefinitionOf(g).Closed = spaceHook(hook)
}

func spaceHook(hook func(*World, Space)) func(*worker.World, string) {
	return func(w *worker.World, space string) { hook(&tickOf(w, 0).World, Space(space)) }
}
