package build_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

type (
	older struct {
		throng.Entity
		Name string `net:"all"`
		Bag  throng.Map[int, []float32]
	}
	newer struct {
		throng.Entity
		Marks [2]int8 `net:"all"`
		Name  string  `net:"all"`
		Bag   throng.Map[int, []float32]
	}
)

func buildOf[T any, P throng.Embeds[T]]() *build.Build {
	game := throng.NewGame("g")
	throng.Register[T, P](game, throng.Kind{Name: "Thing"})
	b := worker.DefinitionOf(game).Build()
	b.Fixed = nil // it is only compared
	return b
}

// If another build passes the check, fields can be turned into its form and back, at a bounded cost.
func FuzzDescription(f *testing.F) {
	ours := buildOf[older]()
	same, _ := json.Marshal(ours)
	next, _ := json.Marshal(buildOf[newer]())
	f.Add(string(same))
	f.Add(string(next))
	f.Add(strings.ReplaceAll(string(next), `"len":2`, `"len":200000000`))
	f.Add(strings.ReplaceAll(string(next), `"elem"`, `"lost"`))
	f.Add(strings.ReplaceAll(string(next), `"Marks","type"`, `"Marks","lost"`))
	f.Add(strings.ReplaceAll(string(next), `"Marks"`, `"Name"`))
	f.Add(strings.Replace(string(next), `"Sent":[`, `"Sent":[{"name":"Name","type":{"sort":"time"}}],"Lost":[`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		var theirs build.Build
		if json.Unmarshal([]byte(text), &theirs) != nil || ours.Check(&theirs) != nil {
			if text == string(same) || text == string(next) {
				t.Fatal("a sound build is refused")
			}
			return
		}
		speaks := build.Between(ours, &theirs)
		hears := build.Between(&theirs, ours)
		allocs.Limit(t, 16*protocol.MaxValue+100*len(text), func() {
			_ = ours.CheckReads(&theirs) // it need only come back
			name := wire.AppendBlob(nil, "Ada")
			theirNumber := speaks.Kinds[0].Number
			if theirNumber < 0 {
				return
			}
			at, value := speaks.Kinds[0].Sent.Field(0, name)
			if at < 0 {
				return
			}
			if at, back := hears.Kinds[theirNumber].Sent.Field(at, value); at >= 0 && !bytes.Equal(back, name) {
				t.Errorf("%q comes back as %q", name, back)
			}
		})
	})
}
