package scene_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/scene"
	"github.com/throng/throng/internal/textfile"
)

const sample = `{"viewer": {"position": [0, 0, 0], "party": 3, "guild": 1, "target": 2, "attackers": [1], "longest_ability_range": 40},
"entities": [
  {"id": 1, "position": [3, 0, 4], "class": "Player", "character": true, "party": 3, "in_combat": true, "speed": 5, "held": true},
  {"id": 2.0, "position": [90, 1, 0], "priority": "low", "update_interval": 6, "range": 200, "pinned": true, "colour": "red"},
  {"id": 3, "position": [1e3, 0, 0], "hidden": true}
], "note": [1]}`

// A scene is refused at one of its lines, or is explained, entity by entity, in a form that can be printed.
func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(sample[:200]))
	f.Add([]byte(strings.NewReplacer("40", "1e308", "200", "1e308", ": 5", ": 1e308").Replace(sample)))
	f.Add([]byte(`{"entities": [null, {"id": "1"}]}`))
	settings := throng.NewGame("g").Settings()
	f.Fuzz(func(t *testing.T, data []byte) {
		s, _, err := scene.Parse("f", data)
		if err != nil {
			at, is := errors.AsType[*textfile.Error](err)
			if !is || at.Line < 1 || at.Line > 1+strings.Count(textfile.Decode(data), "\n") || string(data) == sample {
				t.Errorf("it is refused with %v", err)
			}
			return
		}
		explained := s.Explain(settings, nil)
		if _, err := json.Marshal(explained); err != nil || len(explained) != len(s.Entities) {
			t.Errorf("%d of %d entities are explained, with %v", len(explained), len(s.Entities), err)
		}
	})
}
