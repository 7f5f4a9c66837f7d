package worker

import (
	"encoding/json"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Build describes the game to other processes.
func (d *Definition) Build() *build.Build {
	b := &build.Build{Game: d.Schema.Game, Fixed: map[string]string{}, Forms: d.Forms}
	fix := func(part string, values ...any) {
		text, _ := json.Marshal(values) // they are plain data
		b.Fixed[part] = string(text)
	}
	fix("tick_rate", d.Settings.TickRate)
	fix("the type that its filter reads", d.traitsType)
	for _, k := range d.kinds {
		b.Kinds = append(b.Kinds, build.Kind{Name: k.Name, Sent: k.Fields})
		fix("the options of "+k.Name, k.Axes, k.Step, k.Rotation, k.Streams, k.Shape != nil, k.Transient, k.Unseen, k.HasStanding, k.HasTraits)
		fix("whether "+k.Name+" is seen from beyond interest.range", k.Range > d.Settings.Interest.Range)
	}
	b.Inputs = d.describe(Input)
	b.Commands = d.describe(Command)
	b.Events = d.describe(Event)
	b.Calls = d.describe(Call)
	return b
}

func (d *Definition) describe(sort Sort) (all []build.Message) {
	for _, m := range d.tables[sort].list {
		described := build.Message{Message: schema.Message{Name: m.name, Type: m.codec.Type}, Unbound: m.session != nil || m.transaction != nil}
		if m.reply != nil {
			described.Reply = m.reply.Type
		}
		if sort == Input {
			described.Action = d.Schema.Inputs[m.number].Action
		}
		for _, t := range m.handled {
			described.Handlers = append(described.Handlers, d.kindOf[t].Name)
		}
		all = append(all, described)
	}
	return all
}

// Newcomer describes a process of this build to the store.
func (d *Definition) Newcomer(above wire.Node, isWorker bool) store.Newcomer {
	return store.Newcomer{Above: above, Worker: isWorker, Build: d.Forms.Hash(), Layouts: d.Forms.Layouts()}
}
