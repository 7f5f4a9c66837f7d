package game

import (
	"encoding/json"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Build describes the game to other processes.
func (s *Spec) Build() *build.Build {
	b := &build.Build{Game: s.Schema.Game, Fixed: map[string]string{}, Forms: s.Forms}
	fix := func(part string, values ...any) {
		text, _ := json.Marshal(values) // the values are plain data
		b.Fixed[part] = string(text)
	}
	fix("tick_rate", s.Settings.TickRate)
	fix("the type that its filter reads", s.traitsType)
	for _, k := range s.kinds {
		b.Kinds = append(b.Kinds, build.Kind{Name: k.Name, Sent: k.Fields})
		fix("the options of "+k.Name, k.Axes, k.Step, k.Rotation, k.Streams, k.Shape != nil, k.Transient, k.Unseen, k.HasStanding, k.HasTraits)
		fix("whether "+k.Name+" is seen from beyond interest.range", k.Range > s.Settings.Interest.Range)
	}
	b.Inputs = s.describeAll(Input)
	b.Commands = s.describeAll(Command)
	b.Events = s.describeAll(Event)
	b.Calls = s.describeAll(Call)
	return b
}

func (s *Spec) describeAll(sort Sort) (all []build.Message) {
	for _, m := range s.Messages(sort) {
		described := build.Message{Message: m.describe(), Unbound: m.Unbound}
		if sort == Input {
			described.Action = s.Schema.Inputs[m.Number].Action
		}
		for _, t := range m.handlingKinds {
			described.Handlers = append(described.Handlers, s.kindOf(t).Name)
		}
		all = append(all, described)
	}
	return all
}

// Newcomer describes a process of this build to the store.
func (s *Spec) Newcomer(above wire.Node, isWorker bool) store.Newcomer {
	return store.Newcomer{Above: above, Worker: isWorker, Build: s.Forms.Hash(), Layouts: s.Forms.Layouts()}
}
