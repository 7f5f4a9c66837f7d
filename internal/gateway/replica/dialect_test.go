package replica

import (
	"testing"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/evolve"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
)

func buildOf(kinds ...build.Kind) *build.Build {
	b := &build.Build{Kinds: kinds, Forms: evolve.NewForms()}
	for _, kind := range kinds {
		layout := evolve.Layout{Type: &schema.Type{Sort: schema.Struct, Fields: kind.Sent}}
		b.Forms.Kinds[kind.Name] = &evolve.Form{Layout: layout}
	}
	return b
}

func TestAWorkerOfAnotherBuildIsReadInThisBuildsTerms(t *testing.T) {
	s := newScript(t)
	fields := s.config.Schema.Kinds[Walker].Fields
	mood := schema.Field{Name: "Mood", Type: fields[Name].Type}
	ours := buildOf(build.Kind{Name: "Walker", Sent: fields})
	theirs := buildOf(build.Kind{Name: "Dragon"}, build.Kind{Name: "Walker", Sent: []schema.Field{mood, fields[Name]}})
	theirs.Events = []build.Message{{Message: schema.Message{Name: "Roar", Type: mood.Type}}}
	s.SetDialects(2, build.Between(theirs, ours), build.Between(ours, theirs))

	dragon := Snapshot(6, s.tick, 0)
	walker := Snapshot(7, s.tick, 0)
	walker.Kind = 1
	walker.Fields = Fields("glad", "Ada")
	s.from(2, dragon.Append(nil), walker.Append(nil), stream.Event{ID: 7, Message: Message(0, "roar")}.Append(nil))
	s.step("7 at 0: moved changed")

	e := s.entity(7)
	Equal(t, "the kind", e.KindNumber, Walker)
	Equal(t, "the field that both builds have", string(e.Fields[Name].Append(nil, mood.Type)), string(Value("Ada")))
	Equal(t, "a field that theirs lacks", string(e.Fields[Secret].Append(nil, mood.Type)), string(Value("")))
	Equal(t, "the events that were dropped", s.config.Faults["event of another build"], 1)
}
