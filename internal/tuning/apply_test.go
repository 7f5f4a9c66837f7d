package tuning_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

func load(s *settings.Settings, text string) ([]string, error) {
	changes, err := tuning.Parse("f", []byte(text))
	if err != nil {
		return nil, err
	}
	return tuning.Apply(s, changes...)
}

func TestOneResultHoweverItIsWritten(t *testing.T) {
	const plain = "tick_rate=30\ninterest.linger=500ms\nobserver.lod_bands=60:1,inf:2\nobserver.visibility_budgets=monster:30,player:40\n"
	wide := func(mark string, shifts ...int) string {
		out := []byte(mark)
		for _, u := range utf16.Encode([]rune(plain)) {
			out = append(out, byte(u>>shifts[0]), byte(u>>shifts[1]))
		}
		return string(out)
	}
	want := settings.Default()
	want.TickRate = 30
	want.Interest.Linger = 500 * time.Millisecond
	want.Observer.VisibilityBudgets = map[string]int{"player": 40, "monster": 30}
	want.Observer.LODBands = append([]relevance.Band{{Distance: 60, Interval: 1}}, want.Observer.LODBands...)
	for _, text := range []string{
		plain, "\uFEFF" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), wide("\xff\xfe", 0, 8), wide("\xfe\xff", 8, 0),
		strings.ToUpper(plain), strings.ReplaceAll(plain, "=", " \t= "), strings.ReplaceAll(plain, "\n", " # why = not\n\n; a\n// b\n"),
		strings.NewReplacer("=", `="`, "\n", "\"\n").Replace(plain), strings.NewReplacer("=", "=“", "\n", "”\n").Replace(plain),
		"TickRate = 3_0.0\n[Interest]\nlinger = 0.5\n[observer] # who\nlod_bands = [\n [inf, 2], # far\n [60, 1],\n]\nvisibility_budgets = {Player = 40, monster = '30'}",
		"tick-rate = +30\ninterest = { linger = '500 ms' }\n\"observer.lod_bands\" = ['inf:2', '60 : 1']\n[observer.visibility_budgets]\nplayer = 40\n\"monster\" = 30",
		"export THRONG_TICK_RATE=30\nTHRONG_INTEREST_LINGER=.5s\nObserverLodBands=inf:2, 60:1\nobserver_visibility_budgets=Player:40\nOBSERVER_VISIBILITY_BUDGETS_MONSTER='30' ; why",
		`{"tick_rate": 30, "interest": {"linger": 0.5}, "observer.lod_bands": "60:1,inf:2", "observer.visibility_budgets": {"player": 40, "monster": 30}}`,
	} {
		got := settings.Default()
		if warnings, err := load(&got, text); err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v and %+v", text, warnings, err, got)
		}
	}
}

func TestBadInputIsRefusedWholeByItsLine(t *testing.T) {
	for line, says := range map[string]string{
		"interest.range = NaN":                        `interest.range is "NaN"; it must be a finite number`,
		"interest.range = inf":                        "finite",
		"interest.range = 1e999":                      "finite",
		"interest.range = 0x10":                       "finite",
		"interest.range =":                            "finite",
		"interest.range = 1190":                       "add up to 1238",
		"observer.full_rate_cap = -1":                 "from 0 to",
		"observer.full_rate_cap = 2.5":                "whole",
		"observer.full_rate_cap = 1e30":               "from 0 to",
		"interest.near_radius = 90":                   "interest.near_radius is 90, beyond interest.far_radius, which is 80",
		"interest.low_tiers.far_radius = 3":           "interest.low_tiers.near_radius is 30, beyond",
		"interest.low_tiers = 3":                      "a table",
		"observer.visibility_budget_hysteresis = 0,5": "comma",
		"interest.linger = 0,5":                       "comma",
		"interest.linger = soon":                      "such as 50ms",
		"interpolation_delay = 100":                   "write 100ms",
		"observer.lod_bands = 60:1,inf":               `"inf" is not a pair`,
		"observer.lod_bands = 60:1,60:2":              "already",
		"observer.lod_bands = 60:1,":                  `"" is not a pair`,
		"observer.lod_bands = nan:1":                  "finite",
		"observer.lod_bands = -5:1":                   "from 0 to",
		"observer.visibility_budgets = a:1,b:-1":      "from 0 to",
		"observer.visibility_budgets.a = many":        "finite",
		"send_rate = 61":                              "beyond tick_rate",
		"tick_rate: 30":                               "is not key = value",
		"tick_rate = \"30":                            "the value of tick_rate",
		"a\x00=\x001\x00":                             "UTF-16 with a byte order mark",
		"[observer":                                   "is not key = value",
	} {
		s := settings.Default()
		_, err := load(&s, "observer.visibility_budgets.kept = 1\n\n"+line+"\nobserver.guild_weight = 1\n")
		if err == nil || !strings.HasPrefix(err.Error(), "f:3: ") || !strings.Contains(err.Error(), says) || !reflect.DeepEqual(s, settings.Default()) {
			t.Errorf("%s: got %v, and %+v", line, err, s)
		}
	}
}

func TestAnUnknownKeyGetsTheNearest(t *testing.T) {
	for key, nearest := range map[string]string{
		"observer.ful_rate_cap": "observer.full_rate_cap", "lod_bands": "observer.lod_bands", "interest.low_tiers.mid_divsor": "interest.low_tiers.mid_divisor",
	} {
		s := settings.Default()
		warnings, err := load(&s, key+"=1")
		if want := fmt.Sprintf("[f:1: there is no setting %q; the nearest is %s]", key, nearest); err != nil || fmt.Sprint(warnings) != want || !reflect.DeepEqual(s, settings.Default()) {
			t.Errorf("%s: got %v and %v", key, warnings, err)
		}
	}
}

func TestTiersAndBudgetsCanBeSetAndCleared(t *testing.T) {
	s := settings.Default()
	for _, step := range [][2]string{
		{"interest.low_tiers.far_divisor=0\ninterest.mid_divisor=5\nobserver.visibility_budgets=a:1,b:2", "{30 80 5 12 0} a:1,b:2"},
		{"interest.mid_divisor=6\nobserver.visibility_budgets.a=\nobserver.visibility_budgets.C=3", "{30 80 5 12 0} b:2,c:3"},
		{"interest.low_tiers=\nobserver.visibility_budgets=", "{30 80 6 12 12} "},
	} {
		_, err := load(&s, step[0])
		if got := fmt.Sprint(s.Interest.Tiers(relevance.Low), " ", s.Map()["observer.visibility_budgets"]); err != nil || got != step[1] {
			t.Errorf("%q: got %s and %v", step[0], got, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, says := range map[string]string{
		"": "[]", "observer.combat_weight=111": "[]", "observer.combat_weight=110": "idle friend", "observer.lod_bands=inf:4": "cuts",
		"observer.engagement_range=101": "ceiling", "observer.visibility_budgets=Player:1": "[]", "observer.visibility_budgets=ghoul:1": `"ghoul"`,
	} {
		s := settings.Default()
		_, err := load(&s, text)
		if got := fmt.Sprint(s.Warnings([]relevance.Class{{Name: "player"}})); err != nil || !strings.Contains(got, says) {
			t.Errorf("%s: got %s and %v", text, got, err)
		}
	}
}

func TestEveryFieldHasAKeyThatReadsWhatItPrints(t *testing.T) {
	s := settings.Default()
	fields := reflect.TypeOf(s).NumField() - 2 + reflect.TypeOf(s.Observer).NumField() + reflect.TypeOf(s.Interest).NumField() - 3 + 3*reflect.TypeFor[relevance.Tiers]().NumField()
	if len(s.Keys()) != fields {
		t.Errorf("%d keys for %d fields", len(s.Keys()), fields)
	}
	for _, k := range s.Keys() {
		for _, text := range []string{k.Text, fmt.Sprint(k.Value)} {
			again := settings.Default()
			if warnings, err := tuning.Apply(&again, settings.Change{Key: k.Name, Value: text}); err != nil || warnings != nil || !reflect.DeepEqual(again.Map(), s.Map()) {
				t.Errorf("%s=%s: got %v and %v", k.Name, text, warnings, err)
			}
		}
	}
}

func TestTheManualListsEveryKey(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	s := settings.Default()
	for _, k := range s.Keys() {
		if row := fmt.Sprintf("\n| `%s` | %s | %s | %s | ", k.Name, k.Text, k.Unit, k.Limits); !strings.Contains(string(page), row) {
			t.Errorf("there is no row%s", row)
		}
	}
	if rows := strings.Count(string(page), "\n| `"); rows != len(s.Keys()) {
		t.Errorf("%d rows for %d keys", rows, len(s.Keys()))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[observer]\nlod_bands = [[1, 2]]\nvisibility_budgets.a = 3")
	f.Add(`{"interest": {"range": 1e3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := settings.Default()
		_, _ = load(&s, text)
		if tuning.Validate(&s) != nil {
			t.Errorf("it left %v", tuning.Validate(&s))
		}
	})
}

func TestNestedJSONIsNamedByItsOwnLine(t *testing.T) {
	if _, err := load(new(settings.Default()), "{\"interest\": {\n\"linger\": 1,\n\"range\": -1}}"); !strings.HasPrefix(fmt.Sprint(err), "f:3: interest.range") {
		t.Error(err)
	}
}

func TestValidateNamesAConflictThatTheGamesCodeMade(t *testing.T) {
	s := settings.Default()
	s.TickRate = 30
	s.SendRate = 60
	if got := fmt.Sprint(tuning.Validate(&s)); got != "send_rate is 60, beyond tick_rate, which is 30" {
		t.Error(got)
	}
}
