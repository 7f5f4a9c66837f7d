package bindings_test

import (
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/bindings"
	"github.com/throng/throng/internal/worker"
)

type (
	Chest struct {
		throng.Entity
		Gold   int                          `net:"owner"`
		Items  throng.Map[throng.ID, []Ask] `net:"all"`
		Seal   []byte                       `net:"all"`
		Secret string
	}
	Ask struct{ When time.Time }
)

func TestEverySortOfValueAndANameThatLooksLikeCode(t *testing.T) {
	game := throng.NewGame("*/ evil")
	throng.Register[Chest](game, throng.Kind{Name: "a\"; }\nalert(1)"})
	throng.OnRequest(game, func(*Chest, *throng.Tick, Ask) ([2]bool, error) { return [2]bool{}, nil })
	got := bindings.TypeScript(&worker.DefinitionOf(game).Schema)
	for _, want := range []string{
		`    "a\"; }\nalert(1)": { Gold?: number; Items: Map<bigint, { When: Date }[]>; Seal: Uint8Array };`,
		`    Ask: { value: { When: Date }; reply: boolean[] };`,
	} {
		if !strings.Contains(got, "\n"+want+"\n") || strings.Contains(got, "evil") {
			t.Errorf("there is no %s in\n%s", want, got)
		}
	}
}
