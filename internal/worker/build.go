package worker

import (
	"encoding/json"
	"maps"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Build describes the game to other processes.
func (d *Definition) Build() *build.Build {
	b := &build.Build{Game: d.Schema.Game, Fixed: map[string]string{}, Layouts: d.Layouts()}
	fix := func(part string, values ...any) {
		text, _ := json.Marshal(values) // they are plain data
		b.Fixed[part] += string(text)
	}
	fix("tick_rate", d.Settings.TickRate)
	fix("its inputs", d.Schema.Inputs)
	fix("its commands", d.Schema.Commands)
	fix("its events", d.Schema.Events)
	fix("its calls")
	for _, m := range d.tables[Call].list {
		fix("its calls", m.layout.hash)
	}
	for _, k := range d.kinds {
		var carried schema.Message
		_ = json.Unmarshal(k.layout.text, &carried) // it was made from one
		b.Kinds = append(b.Kinds, build.Kind{Name: k.Name, Carried: carried.Type.Fields, Sent: k.Fields})
		fix("its kinds", k.Name)
		fix("the options of "+k.Name, k.Axes, k.Step, k.Rotation, k.Streams, k.Shape != nil, k.Transient, k.Unseen, k.HasStanding, k.HasTraits)
		fix("whether "+k.Name+" is seen from beyond interest.range", k.Range > d.Settings.Interest.Range)
	}
	return b
}

// Meet tells the worker another node's build, before it gets any records from that node.
func (w *Worker) Meet(n wire.Node, theirs *build.Build) {
	if w.view.Gone(n) {
		return
	}
	l, ours := w.link(n), w.game.Build()
	if l.hears, l.speaks = build.Between(theirs, ours), build.Between(ours, theirs); l.hears != nil {
		// The store's map is shared.
		w.config.Layouts = maps.Clone(w.config.Layouts)
		maps.Copy(w.config.Layouts, theirs.Layouts)
		maps.Copy(w.met, theirs.Layouts)
	}
}

// remainder is an entity's fields as a build with more of them last had them. The entity carries it while it is
// on the other build, so that a roll-out loses nothing.
type remainder struct {
	layout uint64
	fields []byte
}

// readBoth sets an entity's fields from a record and its remainder, and keeps whichever has more than this build knows.
func (w *Worker) readBoth(reader *reader, fields []byte, rest remainder, e *Entity) error {
	if rest.layout == e.kind.layout.hash {
		if err := e.kind.readCarried(rest.fields, e.value()); err != nil {
			return err
		}
	}
	migrated, err := w.readFields(reader, fields, e)
	if len(reader.stored.Fields) > len(e.kind.carried) {
		rest = remainder{reader.hash, fields}
	}
	// What a migration has taken must not come back to be taken again.
	if w.met[rest.layout] != nil && rest.layout != e.kind.layout.hash && !migrated {
		e.more().remainder = &remainder{rest.layout, append([]byte(nil), rest.fields...)}
	}
	return err
}
